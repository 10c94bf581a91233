package git

import (
	"cmp"
	"encoding/json"
	"os"
	"strconv"
	"strings"
)

// CI is what a CI system's variables say about the job.
type CI struct {
	// System is "github", "gitlab", "gitea" or "forgejo", and empty elsewhere.
	System string
	// Commit is the real commit: on a pull request its head, never the merge that the forge made up.
	Commit string
	// Checkout is the commit that the job checks out unless told otherwise, which may be that merge.
	Checkout string
	// Branch is empty for a tag.
	Branch        string
	DefaultBranch string
	PullRequest   int
	// BaseBranch is what a pull request is to be merged into.
	BaseBranch string
}

// FromCI reads the variables of GitHub, GitLab, Gitea or Forgejo, through os.Getenv or the like.
func FromCI(getenv func(string) string) CI {
	switch {
	case getenv("GITLAB_CI") != "":
		return fromGitLab(getenv)
	case getenv("FORGEJO_ACTIONS") != "": // these two set GitHub's variables as well
		return fromActions("forgejo", getenv)
	case getenv("GITEA_ACTIONS") != "":
		return fromActions("gitea", getenv)
	case getenv("GITHUB_ACTIONS") != "":
		return fromActions("github", getenv)
	}
	return CI{}
}

func fromGitLab(getenv func(string) string) CI {
	number, _ := strconv.Atoi(cmp.Or(getenv("CI_MERGE_REQUEST_IID"), getenv("CI_EXTERNAL_PULL_REQUEST_IID")))
	return CI{
		System:        "gitlab",
		Commit:        cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), getenv("CI_COMMIT_SHA")),
		Checkout:      getenv("CI_COMMIT_SHA"),
		Branch:        cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"), getenv("CI_COMMIT_BRANCH")),
		DefaultBranch: getenv("CI_DEFAULT_BRANCH"),
		PullRequest:   number,
		BaseBranch:    cmp.Or(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), getenv("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_NAME")),
	}
}

type actionsEvent struct {
	PullRequest struct {
		Number     int
		Head, Base struct{ SHA, Ref string }
	} `json:"pull_request"`
	Repository struct {
		DefaultBranch string `json:"default_branch"`
	}
}

func fromActions(system string, getenv func(string) string) CI {
	variable := func(name string) string { return cmp.Or(getenv("FORGEJO_"+name), getenv("GITHUB_"+name)) }
	var event actionsEvent
	if data, err := os.ReadFile(variable("EVENT_PATH")); err == nil {
		_ = json.Unmarshal(data, &event) // the variables alone still tell a pull request from a push
	}
	pull := event.PullRequest
	ci := CI{
		System: system, Commit: cmp.Or(pull.Head.SHA, variable("SHA")), Checkout: variable("SHA"),
		Branch: cmp.Or(variable("HEAD_REF"), pull.Head.Ref), DefaultBranch: event.Repository.DefaultBranch,
		PullRequest: pull.Number, BaseBranch: cmp.Or(variable("BASE_REF"), pull.Base.Ref),
	}
	if rest, ok := strings.CutPrefix(variable("REF"), "refs/pull/"); ok && ci.PullRequest == 0 {
		number, _, _ := strings.Cut(rest, "/")
		ci.PullRequest, _ = strconv.Atoi(number)
	}
	if branch, ok := strings.CutPrefix(variable("REF"), "refs/heads/"); ok && ci.Branch == "" {
		ci.Branch = branch
	}
	return ci
}
