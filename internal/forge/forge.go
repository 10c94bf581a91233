// Package forge puts GitHub, GitLab and Gitea/Forgejo behind one small interface.
package forge

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"
)

// Forge is one repository on a forge, seen through one account. It is safe for concurrent use.
//
// CreateIssue and CreateComment post each time they are called; EnsureIssue and
// UpsertComment are the forms that can be repeated.
type Forge interface {
	// Self is the account that posts.
	Self(ctx context.Context) (User, error)
	// Remote tells git how to reach the repository. It may hold a token that expires within the hour.
	Remote(ctx context.Context) (Remote, error)
	// CanWrite reports whether a user may push to the repository.
	CanWrite(ctx context.Context, user User) (bool, error)

	// CreateIssue makes any of the draft's labels that the repository lacks.
	CreateIssue(ctx context.Context, draft Draft) (Issue, error)
	EditIssue(ctx context.Context, number int, title, body string) error
	// SetIssueOpen closes or reopens an issue.
	SetIssueOpen(ctx context.Context, number int, open bool) error
	Issue(ctx context.Context, number int) (Issue, error)
	// OwnIssues lists the issues that Self wrote, open or closed, without ClosedBy.
	OwnIssues(ctx context.Context) ([]Issue, error)

	// Comments lists all of a thread's comments, oldest first.
	Comments(ctx context.Context, thread Thread) ([]Comment, error)
	// RecentComments lists the comments made anywhere in the repository since a time, oldest first.
	RecentComments(ctx context.Context, since time.Time) ([]Comment, error)
	CreateComment(ctx context.Context, thread Thread, body string) (Comment, error)
	EditComment(ctx context.Context, comment Comment, body string) error
	DeleteComment(ctx context.Context, comment Comment) error

	PullRequest(ctx context.Context, number int) (PullRequest, error)
	// PullRequestOf finds the merged pull request that brought a commit, or fails with ErrNotFound.
	PullRequestOf(ctx context.Context, commit string) (PullRequest, error)
	// LastPush is a time, by the forge's clock, since which the pull request has had this head.
	// It is zero where the forge cannot yet vouch for one.
	LastPush(ctx context.Context, pull PullRequest) (time.Time, error)

	SetStatus(ctx context.Context, commit string, status Status) error
	// StateOf is a commit's newest status of a name, or "". It fails with errors.ErrUnsupported on GitLab.
	StateOf(ctx context.Context, commit, name string) (State, error)
	// UploadImage stores a picture for an existing issue and returns the address
	// to embed, or fails with errors.ErrUnsupported.
	UploadImage(ctx context.Context, issue int, name string, data []byte) (string, error)
	// BodyLimit is how many bytes of Markdown fit in an issue or a comment, beside a marker.
	BodyLimit() int
}

// User is an account. Only its ID is lasting: a login can pass to someone else.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

// Remote is a repository as git sees it.
type Remote struct {
	URL           string
	DefaultBranch string
	// Env gives git the password for URL alone, and keeps it out of arguments and files.
	Env []string
	// Server is the forge's address, and Header what opens the repositories there that the token may read.
	Server, Header string
}

// Thread is an issue or a pull request. GitLab numbers the two apart.
type Thread struct {
	Number int  `json:"number"`
	Pull   bool `json:"pull"`
}

// Draft is an issue that is yet to be filed.
type Draft struct {
	Title, Body string
	Labels      []string
}

// Issue is a filed issue.
type Issue struct {
	Number           int
	Title, Body, URL string
	Labels           []string
	Author           User
	Open             bool
	// ClosedBy is zero while the issue is open, and where the account is gone.
	ClosedBy User
	// Updated also moves with each comment.
	Updated time.Time
}

// Comment is a comment in a thread's conversation.
type Comment struct {
	ID      int64     `json:"id"`
	Thread  Thread    `json:"thread"`
	Author  User      `json:"author"`
	Body    string    `json:"body"`
	URL     string    `json:"url"`
	Created time.Time `json:"created"`
	// Edited says that Body may not be what Author wrote.
	Edited bool `json:"edited"`
}

// PullRequest is a pull or merge request.
type PullRequest struct {
	Number int
	Author User
	Labels []string
	// Head is the newest commit, and Ref the name under which the base repository serves it.
	Head, Ref string
	// Base is a commit of BaseBranch whose merge base with Head is where the
	// pull request starts, even after it has been merged.
	Base, BaseBranch string
	// Fork says that the head lives in another repository.
	Fork         bool
	Open, Merged bool
}

// HasLabel ignores case, as GitHub does when a label is made.
func (p PullRequest) HasLabel(name string) bool {
	return slices.ContainsFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// State is the outcome that a commit status shows.
type State string

// The states of a commit status.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
	// Error says that the check could not reach a verdict. GitLab shows it as a failure.
	Error State = "error"
)

// Status is a check's mark on a commit. A later one with the same Name replaces it.
type Status struct {
	Name, Description, URL string
	State                  State
}

// gather converts every item of a paged listing.
func gather[From, To any](items iter.Seq2[From, error], convert func(From) To) ([]To, error) {
	var all []To
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, convert(item))
	}
	return all, nil
}
