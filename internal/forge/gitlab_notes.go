package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
)

const wordJoiner = "\u2060"

var quickAction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([ \t]*)(/[\pL\d_]+(?:[ \t\f\v]|$))`)
})

// defuse keeps GitLab from running a line such as "/close" as the bot, by putting an invisible
// character before it. Code blocks get it too, so safety does not rest on parsing them as GitLab does.
func defuse(body string) string {
	return quickAction().ReplaceAllString(strings.ReplaceAll(body, "\r", ""), "${1}"+wordJoiner+"${2}")
}

func undefuse(body string) string { return strings.ReplaceAll(body, wordJoiner+"/", "/") }

func (g *gitlabForge) Comments(ctx context.Context, thread Thread) ([]Comment, error) {
	return g.notes(ctx, thread, time.Time{})
}

// notes reads a thread backwards as far as a time, leaving out GitLab's own notes of events.
func (g *gitlabForge) notes(ctx context.Context, thread Thread, since time.Time) ([]Comment, error) {
	order := gitlab.ListOptions{PerPage: gitlabPage.PerPage, OrderBy: "created_at", Sort: "desc"}
	var comments []Comment
	number := int64(thread.Number)
	list := func(page gitlab.PaginationOptionFunc) ([]*gitlab.Note, *gitlab.Response, error) {
		if thread.Pull {
			options := &gitlab.ListMergeRequestNotesOptions{ListOptions: order}
			return g.api.Notes.ListMergeRequestNotes(g.Repository, number, options, page, gitlab.WithContext(ctx))
		}
		options := &gitlab.ListIssueNotesOptions{ListOptions: order}
		return g.api.Notes.ListIssueNotes(g.Repository, number, options, page, gitlab.WithContext(ctx))
	}
	for note, err := range gitlab.Scan2(list) {
		if err != nil {
			return nil, err
		}
		comment := g.comment(thread, note)
		if comment.Created.Unix() < since.Unix() {
			break
		}
		// An answer to an internal note would show it to everyone.
		if note.System || note.Internal {
			continue
		}
		mayCommand := strings.Contains(comment.Body, "@") && MarkerOf(comment.Body) == ""
		if comment.Edited && mayCommand {
			comment.Edited = g.hasEditor(ctx, note.ID)
		}
		comments = append(comments, comment)
	}
	return madeSince(comments, since.Unix()), nil
}

// hasEditor tells an edit from a reaction, which also moves a note's time. Only
// GraphQL says who edited a note. Without its answer, the note counts as edited.
func (g *gitlabForge) hasEditor(ctx context.Context, id int64) bool {
	var answer struct {
		Data struct {
			Note *struct{ LastEditedBy struct{ Username string } }
		}
		Errors []struct{}
	}
	query := fmt.Sprintf(`{ note(id: "gid://gitlab/Note/%d") { lastEditedBy { username } } }`, id)
	_, err := g.api.GraphQL.Do(gitlab.GraphQLQuery{Query: query}, &answer, gitlab.WithContext(ctx))
	if err != nil || len(answer.Errors) > 0 || answer.Data.Note == nil {
		return true
	}
	const nobody = "ghost" // GitLab's stand-in where there is no user
	return cmp.Or(answer.Data.Note.LastEditedBy.Username, nobody) != nobody
}

// RecentComments reads the threads that changed, since GitLab lists no notes by project.
func (g *gitlabForge) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	// A note moves its thread's time of change at most once a minute.
	changed := since.UTC().Add(-2 * time.Minute)
	list := func(page gitlab.PaginationOptionFunc) ([]*gitlab.BasicMergeRequest, *gitlab.Response, error) {
		options := &gitlab.ListProjectMergeRequestsOptions{ListOptions: gitlabPage, UpdatedAfter: &changed}
		return g.api.MergeRequests.ListProjectMergeRequests(g.Repository, options, page, gitlab.WithContext(ctx))
	}
	threads, err := gather(gitlab.Scan2(list), func(request *gitlab.BasicMergeRequest) Thread {
		return Thread{Number: int(request.IID), Pull: true}
	})
	if err != nil {
		return nil, err
	}
	// A project may have its issues switched off.
	issues, err := g.issues(ctx, &gitlab.ListProjectIssuesOptions{UpdatedAfter: &changed})
	if err != nil && !errors.Is(err, ErrForbidden) {
		return nil, err
	}
	for _, issue := range issues {
		threads = append(threads, Thread{Number: issue.Number})
	}
	var all []Comment
	for _, thread := range threads {
		comments, err := g.notes(ctx, thread, since)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		all = append(all, comments...)
	}
	return madeSince(all, since.Unix()), nil
}

func (g *gitlabForge) CreateComment(ctx context.Context, thread Thread, body string) (Comment, error) {
	var note *gitlab.Note
	var err error
	number := int64(thread.Number)
	body = defuse(body)
	if thread.Pull {
		options := &gitlab.CreateMergeRequestNoteOptions{Body: &body}
		note, _, err = g.api.Notes.CreateMergeRequestNote(g.Repository, number, options, gitlab.WithContext(ctx))
	} else {
		options := &gitlab.CreateIssueNoteOptions{Body: &body}
		note, _, err = g.api.Notes.CreateIssueNote(g.Repository, number, options, gitlab.WithContext(ctx))
	}
	if err != nil {
		return Comment{}, err
	}
	return g.comment(thread, note), nil
}

func (g *gitlabForge) EditComment(ctx context.Context, comment Comment, body string) (err error) {
	number := int64(comment.Thread.Number)
	body = defuse(body)
	if comment.Thread.Pull {
		options := &gitlab.UpdateMergeRequestNoteOptions{Body: &body}
		_, _, err = g.api.Notes.UpdateMergeRequestNote(g.Repository, number, comment.ID, options,
			gitlab.WithContext(ctx))
	} else {
		options := &gitlab.UpdateIssueNoteOptions{Body: &body}
		_, _, err = g.api.Notes.UpdateIssueNote(g.Repository, number, comment.ID, options, gitlab.WithContext(ctx))
	}
	return err
}

func (g *gitlabForge) DeleteComment(ctx context.Context, comment Comment) error {
	remove := g.api.Notes.DeleteIssueNote
	if comment.Thread.Pull {
		remove = g.api.Notes.DeleteMergeRequestNote
	}
	_, err := remove(g.Repository, int64(comment.Thread.Number), comment.ID, gitlab.WithContext(ctx))
	return err
}

func (g *gitlabForge) comment(thread Thread, note *gitlab.Note) Comment {
	section := "issues"
	if thread.Pull {
		section = "merge_requests"
	}
	comment := Comment{
		ID: note.ID, Thread: thread, Author: User{ID: note.Author.ID, Login: note.Author.Username},
		Body: undefuse(note.Body),
		URL:  fmt.Sprintf("%s/-/%s/%d#note_%d", g.URL(), section, thread.Number, note.ID),
	}
	if note.CreatedAt != nil && note.UpdatedAt != nil {
		// The two times of a new note can differ by a moment.
		comment.Created, comment.Edited = *note.CreatedAt, note.UpdatedAt.Sub(*note.CreatedAt) >= time.Second
	}
	return comment
}
