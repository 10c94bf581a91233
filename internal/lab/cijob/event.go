package cijob

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
)

// Event is what started a job.
type Event struct {
	git.CI
	// Request has what the CI tells of a pull request, without asking the forge.
	Request
	// URL is the job's own page.
	URL string
	// Name and Place tell the job from the others of its matrix.
	Name  string
	Place measure.Shard
	// Comment says that a comment started the job, and Issue where that was made.
	Comment bool
	Issue   int
	// Relabel says that only the pull request's labels have changed.
	Relabel bool
	// FollowsCommit is the commit that an earlier job ran on, in a job that follows it.
	FollowsCommit string
	// Unsafe names a kind of event that gives a job secrets whoever caused it.
	Unsafe string
}

// InCI is false on someone's own machine.
func (e Event) InCI() bool { return e.System != "" }

func (e Event) onGitLab() bool { return e.System == "gitlab" }

// ReadEvent reads the variables of GitHub's, Gitea's or Forgejo's Actions, or of GitLab CI.
func ReadEvent(getenv func(string) string) Event {
	event := Event{CI: git.FromCI(getenv)}
	event.Number, event.Head = event.PullRequest, event.Commit
	if event.onGitLab() {
		event.readGitLab(getenv)
	} else if event.InCI() {
		event.readActions(getenv)
	}
	return event
}

func (e *Event) readGitLab(getenv func(string) string) {
	e.URL, e.Base = getenv("CI_JOB_URL"), getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA")
	e.Labels = strings.Split(getenv("CI_MERGE_REQUEST_LABELS"), ",")
	e.Name = cmp.Or(getenv("CI_JOB_GROUP_NAME"), jobGroup(getenv("CI_JOB_NAME")))
	e.Place, _ = measure.ParseShard(getenv("CI_NODE_INDEX") + "/" + getenv("CI_NODE_TOTAL"))
	if e.Number != 0 || e.Branch == "" || e.Branch == e.DefaultBranch {
		return
	}
	// A branch's pipeline is told of its merge requests too, as "group/project!12".
	for open := range strings.SplitSeq(getenv("CI_OPEN_MERGE_REQUESTS"), ",") {
		if number, ours := strings.CutPrefix(open, getenv("CI_PROJECT_PATH")+"!"); ours && e.Number == 0 {
			e.Number, _ = strconv.Atoi(number)
		}
	}
}

// jobGroup drops what GitLab adds to the name of a parallel job: " 2/4" or ": [arm64]".
func jobGroup(name string) string {
	return regexp.MustCompile(`( \[?\d+/\d+\]?|: \[.*\])$`).ReplaceAllString(name, "")
}

type actionsPayload struct {
	Action      string
	Issue       struct{ Number int }
	PullRequest struct {
		Base   struct{ SHA string }
		Labels []struct{ Name string }
	} `json:"pull_request"`
	WorkflowRun struct {
		HeadSHA string `json:"head_sha"`
	} `json:"workflow_run"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

func (e *Event) readActions(getenv func(string) string) {
	var payload actionsPayload
	if data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(data, &payload) // with no commit, a saved check is refused
	}
	if run := getenv("GITHUB_RUN_ID"); run != "" {
		e.URL = getenv("GITHUB_SERVER_URL") + "/" + getenv("GITHUB_REPOSITORY") + "/actions/runs/" + run
	}
	// Only the action can see a job's place in its matrix, which it counts from 0.
	index, _ := strconv.Atoi(getenv("STEPWATCH_JOB_INDEX"))
	total, _ := strconv.Atoi(getenv("STEPWATCH_JOB_TOTAL"))
	if e.Name = getenv("GITHUB_JOB"); index < total {
		e.Place = measure.Shard{Index: index + 1, Count: total}
	}
	e.Base, e.FollowsCommit = payload.PullRequest.Base.SHA, payload.WorkflowRun.HeadSHA
	for _, label := range payload.PullRequest.Labels {
		e.Labels = append(e.Labels, label.Name)
	}
	labelling := []string{"labeled", "unlabeled", "label_updated", "label_cleared"} // the last two are Gitea's
	e.Relabel = e.Number != 0 && slices.Contains(labelling, payload.Action)
	switch name := getenv("GITHUB_EVENT_NAME"); name {
	case "issue_comment":
		e.Comment, e.Issue = true, payload.Issue.Number
	case "pull_request_target":
		e.Unsafe = name
	case "merge_group":
		group := payload.MergeGroup
		e.Queued, e.Head, e.Base = true, cmp.Or(group.HeadSHA, e.Commit), group.BaseSHA
		e.BaseBranch = strings.TrimPrefix(group.BaseRef, "refs/heads/")
		// The queue's branch is gh-readonly-queue/BASE/pr-NUMBER-HASH.
		if found := regexp.MustCompile(`/pr-(\d+)-\w+$`).FindStringSubmatch(group.HeadRef); found != nil {
			e.Number, _ = strconv.Atoi(found[1])
		}
	}
}

// summaryLimit is a share of GitHub's 1 MiB for a step, which gets a few reports.
const summaryLimit = 300 << 10

// Summarise adds a report to the job's summary page, where the CI has one.
func Summarise(getenv func(string) string, doc *document.Document) error {
	path := getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(doc.MarkdownParts(summaryLimit)[0])
	return errors.Join(err, file.Close())
}
