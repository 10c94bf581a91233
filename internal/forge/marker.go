package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	markerStart, markerEnd = "<!-- stepwatch:", " -->"
	// markerRoom is what BodyLimit leaves free for a marker.
	markerRoom = 512
	titleLimit = 250
)

// Marked puts a hidden marker for key before a body, which it cuts if that is too long for the forge.
// Only the first line counts as a marker, so text quoted in a body cannot pose as one.
func Marked(f Forge, key, body string) string {
	if limit := f.BodyLimit(); len(body) > limit {
		const note = "\n\n… (cut to fit)"
		body = strings.ToValidUTF8(body[:limit-len(note)], "") + note
	}
	return markerStart + url.QueryEscape(key) + markerEnd + "\n\n" + body
}

// MarkerOf returns the key that a body is marked with, or "". Anyone can write
// a marker, so it means something only where the author is Self.
func MarkerOf(body string) string {
	rest, marked := strings.CutPrefix(body, markerStart)
	escaped, _, closed := strings.Cut(rest, markerEnd)
	if key, err := url.QueryUnescape(escaped); marked && closed && err == nil {
		return key
	}
	return ""
}

// posting keeps two goroutines from posting under one key at once.
var posting [64]sync.Mutex

func lockKey(key string) (unlock func()) {
	lock := &posting[crc32.ChecksumIEEE([]byte(key))%uint32(len(posting))]
	lock.Lock()
	return lock.Unlock
}

// FindIssue returns the account's own issue with that key, open or closed, or fails with ErrNotFound.
func FindIssue(ctx context.Context, f Forge, key string) (Issue, error) {
	issue, found, err := oldestIssue(ctx, f, key)
	if err == nil && !found {
		err = fmt.Errorf("issue %q: %w", key, ErrNotFound)
	}
	return issue, err
}

// EnsureIssue files a draft under a key unless that was done before, in which case it changes nothing.
// It is safe to repeat after any failure. Edit the issue with UpdateIssue, which keeps the marker.
func EnsureIssue(ctx context.Context, f Forge, key string, draft Draft) (Issue, error) {
	defer lockKey(key)()
	if issue, found, err := oldestIssue(ctx, f, key); found || err != nil {
		return issue, err
	}
	draft.Body = Marked(f, key, draft.Body)
	created, failure := f.CreateIssue(ctx, draft)
	if failure != nil && !errors.Is(failure, ErrUnavailable) {
		return Issue{}, failure
	}
	// The second look finds a post whose answer was lost, or one that another process made meanwhile.
	if issue, found, _ := oldestIssue(ctx, f, key); found {
		return issue, nil
	}
	return created, failure
}

// UpdateIssue replaces the title and body of an issue that EnsureIssue filed.
func UpdateIssue(ctx context.Context, f Forge, number int, key, title, body string) error {
	return f.EditIssue(ctx, number, title, Marked(f, key, body))
}

// oldestIssue also withdraws later twins. No forge can create an issue
// conditionally, so processes that share no lock may race to it.
func oldestIssue(ctx context.Context, f Forge, key string) (oldest Issue, found bool, err error) {
	issues, err := f.OwnIssues(ctx)
	issues = slices.DeleteFunc(issues, func(issue Issue) bool { return MarkerOf(issue.Body) != key })
	if err != nil || len(issues) == 0 {
		return Issue{}, false, err
	}
	oldest = slices.MinFunc(issues, func(a, b Issue) int { return cmp.Compare(a.Number, b.Number) })
	for _, twin := range issues {
		if twin.Number == oldest.Number {
			continue
		}
		if err := f.SetIssueOpen(ctx, twin.Number, false); err != nil {
			return oldest, true, err
		}
		body := fmt.Sprintf("Duplicate of #%d", oldest.Number)
		if err := f.EditIssue(ctx, twin.Number, twin.Title, body); err != nil {
			return oldest, true, err
		}
	}
	if !oldest.Open {
		oldest, err = f.Issue(ctx, oldest.Number)
	}
	return oldest, err == nil, err
}

// UpsertComment makes the account's one comment with that key in a thread say body: it
// posts it, edits it or leaves it be. It is safe to repeat after any failure.
func UpsertComment(ctx context.Context, f Forge, thread Thread, key, body string) (Comment, error) {
	defer lockKey(key)()
	body = Marked(f, key, body)
	comment, found, err := oldestComment(ctx, f, thread, key)
	if err != nil {
		return Comment{}, err
	}
	if !found {
		created, failure := f.CreateComment(ctx, thread, body)
		if failure != nil && !errors.Is(failure, ErrUnavailable) {
			return Comment{}, failure
		}
		comment, found, _ = oldestComment(ctx, f, thread, key)
		if !found {
			return created, failure
		}
	}
	if strings.TrimSpace(comment.Body) == strings.TrimSpace(body) {
		return comment, nil
	}
	comment.Body = body
	return comment, f.EditComment(ctx, comment, body)
}

// FindComment returns the account's own comment with that key in a thread, or fails with ErrNotFound.
func FindComment(ctx context.Context, f Forge, thread Thread, key string) (Comment, error) {
	comment, found, err := oldestComment(ctx, f, thread, key)
	if err == nil && !found {
		err = fmt.Errorf("comment %q: %w", key, ErrNotFound)
	}
	return comment, err
}

// oldestComment also deletes later twins.
func oldestComment(ctx context.Context, f Forge, thread Thread, key string) (oldest Comment, found bool, err error) {
	self, err := f.Self(ctx)
	if err != nil {
		return Comment{}, false, err
	}
	comments, err := f.Comments(ctx, thread)
	comments = slices.DeleteFunc(comments, func(c Comment) bool {
		return c.Author.ID != self.ID || MarkerOf(c.Body) != key
	})
	if err != nil || len(comments) == 0 {
		return Comment{}, false, err
	}
	for _, twin := range comments[1:] {
		if err := f.DeleteComment(ctx, twin); err != nil && !errors.Is(err, ErrNotFound) {
			return comments[0], true, err
		}
	}
	return comments[0], true, nil
}

// madeSince keeps the comments made at or after a time, oldest first. Forges count in whole seconds.
func madeSince(comments []Comment, since int64) []Comment {
	comments = slices.DeleteFunc(comments, func(c Comment) bool { return c.Created.Unix() < since })
	slices.SortFunc(comments, func(a, b Comment) int { return cmp.Compare(a.ID, b.ID) })
	// A listing that changes while it is paged can show a comment twice.
	return slices.CompactFunc(comments, func(a, b Comment) bool { return a.ID == b.ID })
}
