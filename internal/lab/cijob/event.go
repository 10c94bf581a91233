package cijob

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"stepwatch/internal/document"
)

// Event is what started a job, beyond the commit and the pull request.
type Event struct {
	// URL is the job's own page.
	URL string
	// Comment says that a comment started the job.
	Comment bool
	// FollowsCommit is the commit that an earlier job ran on, in a job that follows it.
	FollowsCommit string
	// Unsafe names a kind of event that gives a job secrets whoever caused it.
	Unsafe string
}

// ReadEvent reads the variables of GitHub's, Gitea's or Forgejo's Actions, or of GitLab CI.
func ReadEvent(getenv func(string) string) Event {
	var payload struct {
		WorkflowRun struct {
			HeadSHA string `json:"head_sha"`
		} `json:"workflow_run"`
	}
	if data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH")); err == nil {
		_ = json.Unmarshal(data, &payload) // with no commit, a saved check is refused
	}
	name := getenv("GITHUB_EVENT_NAME")
	event := Event{
		URL: getenv("CI_JOB_URL"), Comment: name == "issue_comment", FollowsCommit: payload.WorkflowRun.HeadSHA,
	}
	if name == "pull_request_target" {
		event.Unsafe = name
	}
	if run := getenv("GITHUB_RUN_ID"); run != "" {
		event.URL = cmp.Or(event.URL, getenv("GITHUB_SERVER_URL")+"/"+getenv("GITHUB_REPOSITORY")+"/actions/runs/"+run)
	}
	return event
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
