package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

const githubBodyLimit = 65536

var githubPage = github.ListOptions{PerPage: 100}

type githubForge struct {
	*connection
	api *github.Client
	// app is nil with a plain token.
	app *githubApp
}

func openGitHub(base *connection, server *url.URL) (Forge, error) {
	if _, public := knownKind(server.Hostname()); base.API == "" && public {
		base.API = "https://api." + server.Host
	} else if base.API == "" {
		base.API = base.Server + "/api/v3"
	}
	base.API = strings.TrimRight(base.API, "/") + "/"
	g := &githubForge{connection: base}
	var err error
	if base.AppID != 0 {
		g.app, err = newGitHubApp(base)
		if err != nil {
			return nil, err
		}
	}
	g.api, err = githubClient(base, bearer{g.token, base.http.Transport})
	return g, err
}

func (g *githubForge) token(ctx context.Context) (string, error) {
	if g.app != nil {
		return g.app.installationToken(ctx)
	}
	return g.Token, nil
}

func (g *githubForge) BodyLimit() int { return githubBodyLimit - markerRoom }

func (g *githubForge) Remote(ctx context.Context) (Remote, error) {
	repository, _, err := g.api.Repositories.Get(ctx, g.owner, g.name)
	if err != nil {
		return Remote{}, err
	}
	token, err := g.token(ctx)
	return g.remote(repository.GetDefaultBranch(), "x-access-token", token), err
}

func (g *githubForge) CanWrite(ctx context.Context, user User) (bool, error) {
	level, _, err := g.api.Repositories.GetPermissionLevel(ctx, g.owner, g.name, url.PathEscape(user.Login))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	writes := level.GetPermission() == "write" || level.GetPermission() == "admin"
	return writes && level.GetUser().GetID() == user.ID, err
}

func (g *githubForge) CreateIssue(ctx context.Context, draft Draft) (Issue, error) {
	issue, _, err := g.api.Issues.Create(ctx, g.owner, g.name,
		github.CreateIssueRequest{Title: oneLine(draft.Title, titleLimit), Body: &draft.Body, Labels: draft.Labels})
	if err != nil {
		return Issue{}, err
	}
	return githubIssue(issue), nil
}

func (g *githubForge) EditIssue(ctx context.Context, number int, title, body string) error {
	request := github.UpdateIssueRequest{Title: new(oneLine(title, titleLimit)), Body: &body}
	_, _, err := g.api.Issues.Update(ctx, g.owner, g.name, number, request)
	return err
}

func (g *githubForge) SetIssueOpen(ctx context.Context, number int, open bool) error {
	state := "closed"
	if open {
		state = "open"
	}
	_, _, err := g.api.Issues.Update(ctx, g.owner, g.name, number, github.UpdateIssueRequest{State: &state})
	return err
}

func (g *githubForge) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return Issue{}, err
	}
	return githubIssue(issue), nil
}

func (g *githubForge) OwnIssues(ctx context.Context) ([]Issue, error) {
	self, err := g.Self(ctx)
	if err != nil {
		return nil, err
	}
	// Oldest first, so that an issue filed meanwhile shifts no page.
	options := &github.IssueListByRepoOptions{
		State: "all", Creator: self.Login, Sort: "created", Direction: "asc", ListOptions: githubPage,
	}
	var issues []Issue
	for issue, err := range g.api.Issues.ListByRepoIter(ctx, g.owner, g.name, options) {
		if err != nil {
			return nil, err
		}
		if !issue.IsPullRequest() && issue.GetUser().GetID() == self.ID {
			issues = append(issues, githubIssue(issue))
		}
	}
	return issues, nil
}

func (g *githubForge) Comments(ctx context.Context, thread Thread) ([]Comment, error) {
	options := &github.IssueListCommentsOptions{ListOptions: githubPage}
	return gather(g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, thread.Number, options), githubComment)
}

func (g *githubForge) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	const wholeRepository = 0
	options := &github.IssueListCommentsOptions{Since: new(since.UTC().Add(-time.Second)), ListOptions: githubPage}
	listed := g.api.Issues.ListCommentsIter(ctx, g.owner, g.name, wholeRepository, options)
	comments, err := gather(listed, githubComment)
	return madeSince(comments, since.Unix()), err
}

func (g *githubForge) CreateComment(ctx context.Context, thread Thread, body string) (Comment, error) {
	request := github.IssueCommentRequest{Body: body}
	comment, _, err := g.api.Issues.CreateComment(ctx, g.owner, g.name, thread.Number, request)
	if err != nil {
		return Comment{}, err
	}
	return githubComment(comment), nil
}

func (g *githubForge) EditComment(ctx context.Context, comment Comment, body string) error {
	_, _, err := g.api.Issues.UpdateComment(ctx, g.owner, g.name, comment.ID, github.IssueCommentRequest{Body: body})
	return err
}

func (g *githubForge) DeleteComment(ctx context.Context, comment Comment) error {
	_, err := g.api.Issues.DeleteComment(ctx, g.owner, g.name, comment.ID)
	return err
}

func (g *githubForge) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	pull, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, number)
	if err != nil {
		return PullRequest{}, err
	}
	return githubPull(pull), nil
}

func (g *githubForge) PullRequestOf(ctx context.Context, commit string) (PullRequest, error) {
	pulls, _, err := g.api.PullRequests.ListPullRequestsWithCommit(ctx, g.owner, g.name, url.PathEscape(commit),
		new(githubPage))
	if err != nil && !answered(err, http.StatusUnprocessableEntity) {
		return PullRequest{}, err
	}
	for _, pull := range pulls {
		// In a fork, the list also holds the pull requests of the repository it came from.
		if pull.MergedAt != nil && strings.EqualFold(pull.GetBase().GetRepo().GetFullName(), g.Repository) {
			return githubPull(pull), nil
		}
	}
	return PullRequest{}, noPullRequest(commit)
}

func noPullRequest(commit string) error {
	return fmt.Errorf("the pull request of %s: %w", commit, ErrNotFound)
}

// LastPush cannot use the commit's own date, which its author chooses. It uses the branch's
// activity or, where the token cannot see that, the last push to any branch of its repository.
func (g *githubForge) LastPush(ctx context.Context, known PullRequest) (time.Time, error) {
	pull, _, err := g.api.PullRequests.Get(ctx, g.owner, g.name, known.Number)
	if err != nil || pull.GetHead().GetSHA() != known.Head {
		return time.Time{}, err
	}
	source := pull.GetHead().GetRepo()
	if source == nil {
		return pull.GetUpdatedAt().Time, nil
	}
	var activity []struct {
		After     string    `json:"after"`
		Timestamp time.Time `json:"timestamp"`
	}
	query := url.Values{"ref": {"refs/heads/" + pull.GetHead().GetRef()}, "per_page": {"1"}}
	err = g.call(ctx, http.MethodGet, "repos/"+source.GetFullName()+"/activity?"+query.Encode(), nil, &activity)
	if errors.Is(err, ErrUnavailable) {
		return time.Time{}, err
	}
	if len(activity) > 0 && activity[0].After == known.Head {
		return activity[0].Timestamp, nil
	}
	return source.GetPushedAt().Time, nil
}

func (g *githubForge) call(ctx context.Context, method, address string, body, answer any) error {
	request, err := g.api.NewRequest(ctx, method, address, body)
	if err == nil {
		_, err = g.api.Do(request, answer)
	}
	return err
}

func (g *githubForge) SetStatus(ctx context.Context, commit string, status Status) error {
	// GitHub refuses a description with characters beyond the Basic Multilingual Plane.
	description := string(slices.DeleteFunc([]rune(status.Description), func(r rune) bool { return r > 0xFFFF }))
	request := github.RepoStatus{
		State: new(string(status.State)), Context: &status.Name, Description: new(oneLine(description, 140)),
	}
	if status.URL != "" {
		request.TargetURL = &status.URL
	}
	_, _, err := g.api.Repositories.CreateStatus(ctx, g.owner, g.name, commit, request)
	return err
}

func (g *githubForge) StateOf(ctx context.Context, commit, name string) (State, error) {
	for status, err := range g.api.Repositories.ListStatusesIter(ctx, g.owner, g.name, commit, new(githubPage)) {
		if err != nil || status.GetContext() == name { // the newest come first
			return State(status.GetState()), err
		}
	}
	return "", nil
}

func (g *githubForge) UploadImage(context.Context, int, string, []byte) (string, error) {
	return "", errors.ErrUnsupported
}

func githubUser(user *github.User) User { return User{ID: user.GetID(), Login: user.GetLogin()} }

func githubLabels(labels []*github.Label) (names []string) {
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names
}

func githubIssue(from *github.Issue) Issue {
	issue := Issue{
		Number: from.GetNumber(), Title: from.GetTitle(), Body: from.GetBody(), URL: from.GetHTMLURL(),
		Labels: githubLabels(from.Labels), Author: githubUser(from.User), Open: from.GetState() == "open",
		Updated: from.GetUpdatedAt().Time,
	}
	if !issue.Open {
		issue.ClosedBy = githubUser(from.ClosedBy)
	}
	return issue
}

func githubComment(from *github.IssueComment) Comment {
	return Comment{
		ID: from.GetID(), Thread: threadAt(from.GetHTMLURL()), Author: githubUser(from.User), Body: from.GetBody(),
		URL: from.GetHTMLURL(), Created: from.GetCreatedAt().Time,
		Edited: from.GetUpdatedAt().After(from.GetCreatedAt().Time),
	}
}

// threadAt reads a comment's address on GitHub or Gitea, such as …/pull/7#issuecomment-1.
func threadAt(address string) Thread {
	page, _, _ := strings.Cut(address, "#")
	number, _ := strconv.Atoi(path.Base(page))
	return Thread{Number: number, Pull: path.Base(path.Dir(page)) != "issues"}
}

func githubPull(from *github.PullRequest) PullRequest {
	return PullRequest{
		Number: from.GetNumber(), Author: githubUser(from.User),
		Labels: githubLabels(from.Labels), Head: from.GetHead().GetSHA(),
		Ref:  fmt.Sprintf("refs/pull/%d/head", from.GetNumber()),
		Base: from.GetBase().GetSHA(), BaseBranch: from.GetBase().GetRef(),
		Fork: from.GetHead().GetRepo().GetID() != from.GetBase().GetRepo().GetID(),
		Open: from.GetState() == "open", Merged: from.MergedAt != nil,
	}
}
