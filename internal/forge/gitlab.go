package forge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"
)

// gitlabBodyLimit leaves room below a million for defusing a body that is all quick actions.
const gitlabBodyLimit = 490_000

var gitlabPage = gitlab.ListOptions{PerPage: 100}

type gitlabForge struct {
	*connection
	api *gitlab.Client
}

func openGitLab(base *connection) (Forge, error) {
	// The library's own retries would repeat a POST after a server error.
	api, err := gitlab.NewClient(base.Token,
		gitlab.WithBaseURL(base.Server+"/api/v4"), gitlab.WithHTTPClient(base.http),
		gitlab.WithoutRetries(), gitlab.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)),
		gitlab.WithUserAgent("stepwatch"))
	return &gitlabForge{base, api}, err
}

func (g *gitlabForge) BodyLimit() int { return gitlabBodyLimit }

func (g *gitlabForge) Self(ctx context.Context) (User, error) {
	return g.self.get(ctx, func(ctx context.Context) (User, error) {
		user, _, err := g.api.Users.CurrentUser(gitlab.WithContext(ctx))
		if err != nil {
			return User{}, err
		}
		return User{ID: user.ID, Login: user.Username}, nil
	})
}

func (g *gitlabForge) Remote(ctx context.Context) (Remote, error) {
	project, _, err := g.api.Projects.GetProject(g.Repository, nil, gitlab.WithContext(ctx))
	if err != nil {
		return Remote{}, err
	}
	return g.remote(project.DefaultBranch, "oauth2", g.Token), nil
}

func (g *gitlabForge) CanWrite(ctx context.Context, user User) (bool, error) {
	member, _, err := g.api.ProjectMembers.GetInheritedProjectMember(g.Repository, user.ID, gitlab.WithContext(ctx))
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && member.State == "active" && member.AccessLevel >= gitlab.DeveloperPermissions, err
}

func (g *gitlabForge) CreateIssue(ctx context.Context, draft Draft) (Issue, error) {
	options := &gitlab.CreateIssueOptions{
		Title: new(oneLine(draft.Title, titleLimit)), Description: new(defuse(draft.Body)),
	}
	if len(draft.Labels) > 0 {
		options.Labels = new(gitlab.LabelOptions(draft.Labels))
	}
	issue, _, err := g.api.Issues.CreateIssue(g.Repository, options, gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, err
	}
	return gitlabIssue(issue), nil
}

func (g *gitlabForge) EditIssue(ctx context.Context, number int, title, body string) error {
	options := &gitlab.UpdateIssueOptions{Title: new(oneLine(title, titleLimit)), Description: new(defuse(body))}
	_, _, err := g.api.Issues.UpdateIssue(g.Repository, int64(number), options, gitlab.WithContext(ctx))
	return err
}

func (g *gitlabForge) SetIssueOpen(ctx context.Context, number int, open bool) error {
	event := "close"
	if open {
		event = "reopen"
	}
	options := &gitlab.UpdateIssueOptions{StateEvent: &event}
	_, _, err := g.api.Issues.UpdateIssue(g.Repository, int64(number), options, gitlab.WithContext(ctx))
	return err
}

func (g *gitlabForge) Issue(ctx context.Context, number int) (Issue, error) {
	issue, _, err := g.api.Issues.GetIssue(g.Repository, int64(number), gitlab.WithContext(ctx))
	if err != nil {
		return Issue{}, err
	}
	return gitlabIssue(issue), nil
}

func (g *gitlabForge) OwnIssues(ctx context.Context) ([]Issue, error) {
	self, err := g.Self(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := g.issues(ctx, &gitlab.ListProjectIssuesOptions{AuthorID: &self.ID})
	return slices.DeleteFunc(issues, func(issue Issue) bool { return issue.Author.ID != self.ID }), err
}

func (g *gitlabForge) issues(ctx context.Context, options *gitlab.ListProjectIssuesOptions) ([]Issue, error) {
	options.ListOptions, options.OrderBy, options.Sort = gitlabPage, new("created_at"), new("asc")
	return gather(gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.Issue, *gitlab.Response, error) {
		return g.api.Issues.ListProjectIssues(g.Repository, options, page, gitlab.WithContext(ctx))
	}), gitlabIssue)
}

func (g *gitlabForge) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	from, _, err := g.api.MergeRequests.GetMergeRequest(g.Repository, int64(number), nil, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, err
	}
	if from.DiffRefs.BaseSha == "" {
		return PullRequest{}, fmt.Errorf("%w: GitLab is still preparing merge request %d", ErrUnavailable, number)
	}
	pull := PullRequest{
		Number: number, Labels: from.Labels,
		Head: from.SHA, Ref: fmt.Sprintf("refs/merge-requests/%d/head", number),
		Base: from.DiffRefs.BaseSha, BaseBranch: from.TargetBranch,
		Fork: from.SourceProjectID != from.TargetProjectID, Open: from.State == "opened",
		Merged: from.State == "merged",
	}
	if from.Author != nil {
		pull.Author = User{ID: from.Author.ID, Login: from.Author.Username}
	}
	return pull, nil
}

func (g *gitlabForge) PullRequestOf(ctx context.Context, commit string) (PullRequest, error) {
	requests, _, err := g.api.Commits.ListMergeRequestsByCommit(g.Repository, commit, gitlab.WithContext(ctx))
	if err != nil {
		return PullRequest{}, err
	}
	for _, request := range requests {
		if request.State == "merged" {
			return g.PullRequest(ctx, int(request.IID))
		}
	}
	return PullRequest{}, noPullRequest(commit)
}

// LastPush reads the merge request's versions, of which each push makes one, newest first.
func (g *gitlabForge) LastPush(ctx context.Context, pull PullRequest) (since time.Time, err error) {
	options := &gitlab.GetMergeRequestDiffVersionsOptions{ListOptions: gitlabPage}
	versions, _, err := g.api.MergeRequests.GetMergeRequestDiffVersions(g.Repository, int64(pull.Number), options,
		gitlab.WithContext(ctx))
	for _, version := range versions {
		if version.HeadCommitSHA != pull.Head || version.CreatedAt == nil {
			break
		}
		since = *version.CreatedAt
	}
	return since, err
}

func (g *gitlabForge) SetStatus(ctx context.Context, commit string, status Status) error {
	options := &gitlab.SetCommitStatusOptions{
		State: gitlab.BuildStateValue(status.State), Name: &status.Name,
		Description: new(oneLine(status.Description, 255)),
	}
	if status.State == Failure || status.State == Error {
		options.State = gitlab.Failed
	}
	if status.URL != "" {
		options.TargetURL = &status.URL
	}
	_, _, err := g.api.Commits.SetCommitStatus(g.Repository, commit, options, gitlab.WithContext(ctx))
	// GitLab refuses to make a pending status pending again.
	if status.State == Pending && answered(err, http.StatusBadRequest) &&
		strings.Contains(err.Error(), "Cannot transition") {
		return nil
	}
	return err
}

func (g *gitlabForge) StateOf(context.Context, string, string) (State, error) {
	return "", errors.ErrUnsupported
}

func (g *gitlabForge) UploadImage(ctx context.Context, _ int, name string, data []byte) (string, error) {
	upload, _, err := g.api.ProjectMarkdownUploads.UploadProjectMarkdown(g.Repository, bytes.NewReader(data), name,
		gitlab.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return g.Server + upload.FullPath, nil
}

func gitlabIssue(from *gitlab.Issue) Issue {
	issue := Issue{
		Number: int(from.IID), Title: from.Title, Body: undefuse(from.Description), URL: from.WebURL,
		Labels: from.Labels, Open: from.State == "opened",
	}
	if from.Author != nil {
		issue.Author = User{ID: from.Author.ID, Login: from.Author.Username}
	}
	if from.UpdatedAt != nil {
		issue.Updated = *from.UpdatedAt
	}
	if from.ClosedBy != nil && !issue.Open {
		issue.ClosedBy = User{ID: from.ClosedBy.ID, Login: from.ClosedBy.Username}
	}
	return issue
}
