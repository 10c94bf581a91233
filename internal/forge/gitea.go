package forge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"code.gitea.io/sdk/gitea"
)

// giteaForge also serves Forgejo.
type giteaForge struct{ *connection }

// api makes a client for one call, since the library binds its context to the client.
func (g *giteaForge) api(ctx context.Context) *gitea.Client {
	// With no version to check, none of these options can fail.
	client, _ := gitea.NewClient(g.Server, gitea.SetGiteaVersion(""), gitea.SetToken(g.Token),
		gitea.SetHTTPClient(g.http), gitea.SetContext(ctx), gitea.SetUserAgent("stepwatch"))
	return client
}

// get reads what the library lacks, or cannot decode.
func (g *giteaForge) get(ctx context.Context, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, g.Server+"/api/v1/repos/"+g.Repository+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+g.Token)
	response, err := g.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer)
}

// giteaPages reads a whole listing. Some have a link to the next page, and others only a total.
func giteaPages[T any](list func(gitea.ListOptions) ([]T, *gitea.Response, error)) ([]T, error) {
	var all []T
	for page := 1; ; page++ {
		items, response, err := list(gitea.ListOptions{Page: page, PageSize: 50})
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		total, _ := strconv.Atoi(response.Header.Get("X-Total-Count"))
		if len(items) == 0 || response.NextPage == 0 && len(all) >= total {
			return all, nil
		}
	}
}

func (g *giteaForge) BodyLimit() int { return githubBodyLimit - markerRoom }

// giteaActions is the account behind a workflow's token, which has this ID on every server.
var giteaActions = User{ID: -2, Login: "gitea-actions"}

func (g *giteaForge) Self(ctx context.Context) (User, error) {
	return g.self.get(ctx, func(ctx context.Context) (User, error) {
		user, _, err := g.api(ctx).GetMyUserInfo()
		if errors.Is(err, ErrForbidden) && g.JobToken {
			return giteaActions, nil
		}
		return giteaUser(user), err
	})
}

func (g *giteaForge) Remote(ctx context.Context) (Remote, error) {
	repository, _, err := g.api(ctx).GetRepo(g.owner, g.name)
	if err != nil {
		return Remote{}, err
	}
	return g.remote(repository.DefaultBranch, "stepwatch", g.Token), nil
}

func (g *giteaForge) CanWrite(ctx context.Context, user User) (bool, error) {
	level, _, err := g.api(ctx).CollaboratorPermission(g.owner, g.name, user.Login)
	switch {
	case errors.Is(err, ErrNotFound):
		return false, nil
	case answered(err, http.StatusForbidden):
		return g.isAssignable(ctx, user, err)
	case err != nil || level == nil:
		return false, err
	}
	writers := []gitea.AccessMode{gitea.AccessModeWrite, gitea.AccessModeAdmin, gitea.AccessModeOwner}
	return giteaUser(level.User).ID == user.ID && slices.Contains(writers, level.Permission), nil
}

// isAssignable serves an account that may not ask for permissions. In a person's repository, those who can be
// assigned are the owner and the writers. An organisation is not on its own list, which has its readers too.
func (g *giteaForge) isAssignable(ctx context.Context, user User, refusal error) (bool, error) {
	assignees, _, _ := g.api(ctx).GetAssignees(g.owner, g.name)
	if !slices.ContainsFunc(assignees, func(u *gitea.User) bool { return strings.EqualFold(u.UserName, g.owner) }) {
		return false, fmt.Errorf("the bot's account must be an administrator of the repository to check permissions; "+
			"or else list people as allow under [bot]: %w", refusal)
	}
	return slices.ContainsFunc(assignees, func(u *gitea.User) bool { return u.ID == user.ID }), nil
}

func (g *giteaForge) CreateIssue(ctx context.Context, draft Draft) (Issue, error) {
	labels, err := g.labelIDs(ctx, draft.Labels)
	if err != nil {
		return Issue{}, err
	}
	options := gitea.CreateIssueOption{Title: oneLine(draft.Title, titleLimit), Body: draft.Body, Labels: labels}
	issue, _, err := g.api(ctx).CreateIssue(g.owner, g.name, options)
	if err != nil {
		return Issue{}, err
	}
	return giteaIssue(issue), nil
}

// labelIDs makes the labels that are missing. As on the other forges, an account that may not do so goes without.
func (g *giteaForge) labelIDs(ctx context.Context, names []string) (ids []int64, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	labels, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return g.api(ctx).ListRepoLabels(g.owner, g.name, gitea.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	// This fails where the owner is a person.
	shared, _ := giteaPages(func(page gitea.ListOptions) ([]*gitea.Label, *gitea.Response, error) {
		return g.api(ctx).ListOrgLabels(g.owner, gitea.ListOrgLabelsOptions{ListOptions: page})
	})
	labels = append(labels, shared...)
	for _, name := range names {
		index := slices.IndexFunc(labels, func(label *gitea.Label) bool { return strings.EqualFold(label.Name, name) })
		if index >= 0 {
			ids = append(ids, labels[index].ID)
			continue
		}
		label, _, err := g.api(ctx).CreateLabel(g.owner, g.name, gitea.CreateLabelOption{Name: name, Color: "#ededed"})
		if err == nil {
			ids = append(ids, label.ID)
		} else if !errors.Is(err, ErrForbidden) {
			return nil, err
		}
	}
	return ids, nil
}

func (g *giteaForge) EditIssue(ctx context.Context, number int, title, body string) error {
	options := gitea.EditIssueOption{Title: oneLine(title, titleLimit), Body: &body}
	_, _, err := g.api(ctx).EditIssue(g.owner, g.name, int64(number), options)
	return err
}

func (g *giteaForge) SetIssueOpen(ctx context.Context, number int, open bool) error {
	state := gitea.StateClosed
	if open {
		state = gitea.StateOpen
	}
	_, _, err := g.api(ctx).EditIssue(g.owner, g.name, int64(number), gitea.EditIssueOption{State: &state})
	return err
}

func (g *giteaForge) Issue(ctx context.Context, number int) (Issue, error) {
	from, _, err := g.api(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil {
		return Issue{}, err
	}
	issue := giteaIssue(from)
	if issue.Open {
		return issue, nil
	}
	closing, err := g.lastEvent(ctx, number, "close")
	issue.ClosedBy = closing.User
	return issue, err
}

type giteaEvent struct {
	ID      int64     `json:"id"`
	Type    string    `json:"type"`
	User    User      `json:"user"`
	Body    string    `json:"body"`
	Created time.Time `json:"created_at"`
}

// lastEvent is the newest of a kind in a thread's timeline, or zero. The timeline has neither links nor a true total.
func (g *giteaForge) lastEvent(ctx context.Context, number int, kind string) (last giteaEvent, err error) {
	var previous int64
	for page := 1; ; page++ {
		var events []giteaEvent
		err := g.get(ctx, fmt.Sprintf("/issues/%d/timeline?limit=50&page=%d", number, page), &events)
		if err != nil || len(events) == 0 || events[0].ID == previous {
			return last, err
		}
		previous = events[0].ID
		for _, event := range events {
			if event.Type == kind {
				last = event
			}
		}
	}
}

// OwnIssues gives no keyword, so Gitea answers from its database and not from its search index.
func (g *giteaForge) OwnIssues(ctx context.Context) (issues []Issue, err error) {
	self, err := g.Self(ctx)
	if err != nil {
		return nil, err
	}
	options := gitea.ListIssueOption{State: gitea.StateAll, Type: gitea.IssueTypeIssue}
	if self.ID != giteaActions.ID {
		options.CreatedBy = self.Login
	}
	listed, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Issue, *gitea.Response, error) {
		options.ListOptions = page
		return g.api(ctx).ListRepoIssues(g.owner, g.name, options)
	})
	for _, issue := range slices.Backward(listed) {
		if giteaUser(issue.Poster).ID == self.ID {
			issues = append(issues, giteaIssue(issue))
		}
	}
	return issues, err
}

func (g *giteaForge) Comments(ctx context.Context, thread Thread) ([]Comment, error) {
	listed, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Comment, *gitea.Response, error) {
		options := gitea.ListIssueCommentOptions{ListOptions: page}
		return g.api(ctx).ListIssueComments(g.owner, g.name, int64(thread.Number), options)
	})
	return giteaComments(listed, time.Time{}), err
}

func (g *giteaForge) RecentComments(ctx context.Context, since time.Time) ([]Comment, error) {
	listed, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Comment, *gitea.Response, error) {
		options := gitea.ListIssueCommentOptions{ListOptions: page, Since: since.UTC()}
		return g.api(ctx).ListRepoIssueComments(g.owner, g.name, options)
	})
	return giteaComments(listed, since), err
}

func (g *giteaForge) CreateComment(ctx context.Context, thread Thread, body string) (Comment, error) {
	options := gitea.CreateIssueCommentOption{Body: body}
	comment, _, err := g.api(ctx).CreateIssueComment(g.owner, g.name, int64(thread.Number), options)
	if err != nil {
		return Comment{}, err
	}
	return giteaComment(comment), nil
}

func (g *giteaForge) EditComment(ctx context.Context, comment Comment, body string) error {
	_, _, err := g.api(ctx).EditIssueComment(g.owner, g.name, comment.ID, gitea.EditIssueCommentOption{Body: body})
	return err
}

func (g *giteaForge) DeleteComment(ctx context.Context, comment Comment) error {
	_, err := g.api(ctx).DeleteIssueComment(g.owner, g.name, comment.ID)
	return err
}

func (g *giteaForge) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	return giteaPull(g.api(ctx).GetPullRequest(g.owner, g.name, int64(number)))
}

// PullRequestOf knows only the commit that a merge ended with, which is the one on the branch's first-parent line.
func (g *giteaForge) PullRequestOf(ctx context.Context, commit string) (PullRequest, error) {
	return giteaPull(g.api(ctx).GetCommitPullRequest(g.owner, g.name, commit))
}

func (g *giteaForge) LastPush(ctx context.Context, pull PullRequest) (time.Time, error) {
	event, err := g.lastEvent(ctx, pull.Number, "pull_push")
	var push struct {
		Commits []string `json:"commit_ids"`
	}
	// The event is written a moment after the branch moves, so it counts only if it ends at this head.
	if err != nil || json.Unmarshal([]byte(event.Body), &push) != nil || len(push.Commits) == 0 ||
		push.Commits[len(push.Commits)-1] != pull.Head {
		return time.Time{}, err
	}
	return event.Created, nil
}

func (g *giteaForge) SetStatus(ctx context.Context, commit string, status Status) error {
	_, _, err := g.api(ctx).CreateStatus(g.owner, g.name, commit, gitea.CreateStatusOption{
		State: gitea.StatusState(status.State), Context: status.Name, Description: oneLine(status.Description, 255),
		TargetURL: status.URL,
	})
	return err
}

func (g *giteaForge) StateOf(ctx context.Context, commit, name string) (State, error) {
	statuses, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.Status, *gitea.Response, error) {
		return g.api(ctx).ListStatuses(g.owner, g.name, commit, gitea.ListStatusesOption{ListOptions: page})
	})
	newest := &gitea.Status{}
	for _, status := range statuses {
		if status.Context == name && status.ID > newest.ID {
			newest = status
		}
	}
	return State(newest.State), err
}

// UploadImage names the attachment after its content, so that a repeat adds nothing to the issue.
func (g *giteaForge) UploadImage(ctx context.Context, issue int, name string, data []byte) (string, error) {
	digest := sha256.Sum256(data)
	name = fmt.Sprintf("%x-%s", digest[:4], name)
	var attached []gitea.Attachment
	if err := g.get(ctx, fmt.Sprintf("/issues/%d/assets", issue), &attached); err != nil {
		return "", err
	}
	if index := slices.IndexFunc(attached, func(a gitea.Attachment) bool { return a.Name == name }); index >= 0 {
		return attached[index].DownloadURL, nil
	}
	attachment, _, err := g.api(ctx).CreateIssueAttachment(g.owner, g.name, int64(issue), bytes.NewReader(data), name)
	if err != nil {
		return "", err
	}
	return attachment.DownloadURL, nil
}
