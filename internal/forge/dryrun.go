package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"stepwatch/internal/text"
)

// firstPretended is above any real issue's number, and the IDs of pretended comments are above any real one.
const (
	firstPretended        = 1_000_000_000
	firstPretendedComment = 1 << 60
)

// DryRun prints what would be posted and posts nothing. It reads from real, which
// may be nil, and remembers its own posts, so that a repeat prints nothing new.
func DryRun(real Forge, out io.Writer) Forge {
	if real == nil {
		return &dryRun{reader: nowhere{}, out: out}
	}
	return &dryRun{reader: real, out: out}
}

// reader is the part of a Forge that changes nothing.
type reader interface {
	Self(ctx context.Context) (User, error)
	Remote(ctx context.Context) (Remote, error)
	CanWrite(ctx context.Context, user User) (bool, error)
	Issue(ctx context.Context, number int) (Issue, error)
	OwnIssues(ctx context.Context) ([]Issue, error)
	Comments(ctx context.Context, thread Thread) ([]Comment, error)
	RecentComments(ctx context.Context, since time.Time) ([]Comment, error)
	PullRequest(ctx context.Context, number int) (PullRequest, error)
	PullRequestOf(ctx context.Context, commit string) (PullRequest, error)
	LastPush(ctx context.Context, pull PullRequest) (time.Time, error)
	StateOf(ctx context.Context, commit, name string) (State, error)
	BodyLimit() int
}

type dryRun struct {
	reader
	out      io.Writer
	mutex    sync.Mutex
	issues   []Issue
	comments []Comment
}

func (d *dryRun) show(body, format string, args ...any) error {
	hidden := func(line string) bool { return strings.HasPrefix(line, markerStart) }
	body = strings.Join(slices.DeleteFunc(strings.Split(body, "\n"), hidden), "\n")
	action := text.Line(fmt.Sprintf(format, args...))
	_, err := fmt.Fprintf(d.out, "=== Would %s\n%s\n", action, text.Block(strings.TrimSpace(body)))
	return err
}

func (t Thread) String() string {
	switch {
	case t.Number >= firstPretended:
		return "the new issue"
	case t.Pull && t.Number == 0:
		return "the pull request"
	case t.Pull:
		return fmt.Sprintf("pull request %d", t.Number)
	}
	return fmt.Sprintf("issue %d", t.Number)
}

func (d *dryRun) CreateIssue(ctx context.Context, draft Draft) (Issue, error) {
	self, err := d.Self(ctx)
	if err != nil {
		return Issue{}, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	issue := Issue{
		Number: firstPretended + len(d.issues), Title: draft.Title, Body: draft.Body, Labels: draft.Labels,
		Author: self, Open: true,
	}
	d.issues = append(d.issues, issue)
	return issue, d.show(draft.Body, "file an issue, labelled [%s]: %s", strings.Join(draft.Labels, ", "), draft.Title)
}

// pretended returns the issue with that number if this dry run made it up.
func (d *dryRun) pretended(number int) *Issue {
	if index := number - firstPretended; index >= 0 && index < len(d.issues) {
		return &d.issues[index]
	}
	return nil
}

func (d *dryRun) EditIssue(_ context.Context, number int, title, body string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if issue := d.pretended(number); issue != nil {
		issue.Title, issue.Body = title, body
	}
	return d.show(body, "edit %s: %s", Thread{Number: number}, title)
}

func (d *dryRun) SetIssueOpen(_ context.Context, number int, open bool) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	issue := d.pretended(number)
	if issue == nil {
		issue = &Issue{}
	}
	if issue.Open, issue.ClosedBy = open, (User{}); open {
		return d.show("", "reopen %s", Thread{Number: number})
	}
	issue.ClosedBy = issue.Author
	return d.show("", "close %s", Thread{Number: number})
}

func (d *dryRun) Issue(ctx context.Context, number int) (Issue, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if issue := d.pretended(number); issue != nil {
		return *issue, nil
	}
	return d.reader.Issue(ctx, number)
}

func (d *dryRun) OwnIssues(ctx context.Context) ([]Issue, error) {
	issues, err := d.reader.OwnIssues(ctx)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return append(issues, d.issues...), err
}

func (d *dryRun) Comments(ctx context.Context, thread Thread) (comments []Comment, err error) {
	if thread.Number < firstPretended {
		comments, err = d.reader.Comments(ctx, thread)
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, comment := range d.comments {
		if comment.Thread == thread {
			comments = append(comments, comment)
		}
	}
	return comments, err
}

func (d *dryRun) CreateComment(ctx context.Context, thread Thread, body string) (Comment, error) {
	self, err := d.Self(ctx)
	if err != nil {
		return Comment{}, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	comment := Comment{
		ID: firstPretendedComment + int64(len(d.comments)), Thread: thread, Author: self, Body: body,
		Created: time.Now(),
	}
	d.comments = append(d.comments, comment)
	return comment, d.show(body, "comment on %s", thread)
}

func (d *dryRun) EditComment(_ context.Context, comment Comment, body string) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if index := slices.IndexFunc(d.comments, func(c Comment) bool { return c.ID == comment.ID }); index >= 0 {
		d.comments[index].Body = body
	}
	return d.show(body, "edit a comment on %s", comment.Thread)
}

func (d *dryRun) DeleteComment(_ context.Context, comment Comment) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.show("", "delete a comment on %s", comment.Thread)
}

func (d *dryRun) SetStatus(_ context.Context, commit string, status Status) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.show(status.Description, "set the status %s of %s to %s", status.Name, commit, status.State)
}

func (*dryRun) UploadImage(context.Context, int, string, []byte) (string, error) {
	return "", errors.ErrUnsupported
}

// nowhere reads as an empty repository.
type nowhere struct{}

func (nowhere) Self(context.Context) (User, error)                  { return User{ID: 1, Login: "stepwatch"}, nil }
func (nowhere) Remote(context.Context) (Remote, error)              { return Remote{}, ErrUnconfigured }
func (nowhere) CanWrite(context.Context, User) (bool, error)        { return false, nil }
func (nowhere) Issue(context.Context, int) (Issue, error)           { return Issue{}, ErrNotFound }
func (nowhere) OwnIssues(context.Context) ([]Issue, error)          { return nil, nil }
func (nowhere) Comments(context.Context, Thread) ([]Comment, error) { return nil, nil }
func (nowhere) BodyLimit() int                                      { return githubBodyLimit - markerRoom }

func (nowhere) RecentComments(context.Context, time.Time) ([]Comment, error) { return nil, nil }

func (nowhere) PullRequest(context.Context, int) (PullRequest, error) {
	return PullRequest{}, ErrNotFound
}

func (nowhere) PullRequestOf(context.Context, string) (PullRequest, error) {
	return PullRequest{}, ErrNotFound
}

func (nowhere) LastPush(context.Context, PullRequest) (time.Time, error) { return time.Time{}, nil }

func (nowhere) StateOf(context.Context, string, string) (State, error) { return "", nil }
