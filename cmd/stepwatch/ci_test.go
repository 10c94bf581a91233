package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/demo/sample"
	"stepwatch/internal/forge"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// action runs stepwatch as a step of a GitHub workflow, and returns the job's summary too.
func (s *sampleSite) action(status int, event, payload string, args ...string) (got outcome, summary string) {
	s.t.Helper()
	dir := s.t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "event.json"), []byte(payload), 0o644); err != nil {
		s.t.Fatal(err)
	}
	cmd := command(s.t, s.Repo.Dir, args...)
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	cmd.Env = append(cmd.Env, "GITHUB_ACTIONS=true", "GITHUB_SERVER_URL="+s.Server, "GITHUB_API_URL="+s.Server+"/api/v3",
		"GITHUB_REPOSITORY="+forgetest.Repository, "GITHUB_TOKEN="+forgetest.Actions.Token, "GITHUB_RUN_ID=5", "GITHUB_REF=refs/heads/main",
		"GITHUB_SHA="+s.Repo.Git("rev-parse", "HEAD"), "GITHUB_EVENT_NAME="+event, "GITHUB_EVENT_PATH="+filepath.Join(dir, "event.json"),
		"GITHUB_STEP_SUMMARY="+filepath.Join(dir, "summary.md"),
		"XDG_CACHE_HOME="+filepath.Join(filepath.Dir(s.Repo.Dir), "cache"), "GOCACHE="+strings.TrimSpace(string(goCache)))
	if got = finish(s.t, cmd); got.status != status {
		s.t.Fatalf("stepwatch %q: %+v", args, got)
	}
	written, _ := os.ReadFile(filepath.Join(dir, "summary.md"))
	return got, string(written)
}

func newActionsSite(t *testing.T) *sampleSite {
	t.Parallel()
	site := newSampleSite(t, forgetest.GitHub(t))
	site.Bot = forgetest.Actions
	return site
}

// The history is written out here, so that it is steady on a loaded machine; the job's own paired runs are real.
func TestACIJobConfirmsFilesAndTakesTriage(t *testing.T) {
	site := newActionsSite(t)
	push := func(nanoseconds int, flags ...string) outcome {
		site.Push("main")
		results := filepath.Join(t.TempDir(), "results.txt")
		line := fmt.Sprintf("pkg: logscan\nBenchmarkParse 1000 %d ns/op\n", nanoseconds+site.edits%3)
		if err := os.WriteFile(results, []byte(line), 0o644); err != nil {
			t.Fatal(err)
		}
		got, _ := site.action(0, "push", "{}", append([]string{"ci", results}, flags...)...)
		return got
	}
	for range 8 {
		site.harmless()
		push(400)
	}
	culprit := site.apply(sample.Slowdown)
	push(2000)
	for tries := 0; len(site.issues()) == 0 && tries < 5; tries++ {
		site.harmless()
		push(2000)
	}
	issue := site.theIssue("the issue", func(forge.Issue) bool { return true })
	mentions(t, issue.Body, "**Confirmed**", "**Culprit:** [`"+culprit[:10], sample.SlowFunction, "/actions/runs/5")
	detected, _ := site.action(0, "push", "{}", "data", "detect", "--format", "json")
	mentions(t, detected.stdout, `"commit": "`+culprit)

	thread := forge.Thread{Number: issue.Number}
	site.Say(site.Stranger, thread, "@stepwatch noise")
	site.action(0, "issue_comment", "{}", "ci")
	site.Say(site.Maintainer, thread, "@stepwatch accept")
	rehearsed, _ := site.action(0, "issue_comment", "{}", "ci", "--dry-run")
	if mentions(t, rehearsed.stdout, "**Accepted**"); !site.issues()[0].Open {
		t.Fatal("a stranger or a dry run closed the issue")
	}
	site.action(0, "issue_comment", "{}", "ci")
	if replies := site.Replies(thread); site.issues()[0].Open || len(replies) != 1 {
		t.Errorf("the issue should be closed, with one comment: %+v", replies)
	}
}

func TestAPullRequestGetsOneCommentAStatusAndASummary(t *testing.T) {
	site := newActionsSite(t)
	pull, head := site.pull("overflow", sample.Slowdown)
	payload := fmt.Sprintf(`{"pull_request": {"number": %d, "head": {"sha": %q}}}`, pull.Number, head)
	saved := filepath.Join(t.TempDir(), "check.json")
	_, summary := site.action(0, "pull_request", payload, "ci", "--save", saved)
	mentions(t, summary, "BenchmarkParse", "regression", sample.SlowFunction, "changed here")
	site.action(2, "pull_request_target", payload, "ci")
	site.action(2, "workflow_run", `{"workflow_run": {"head_sha": "of another job"}}`, "ci", "--post", saved)
	if replies := site.Replies(pull); len(replies) != 0 {
		t.Fatalf("posted too soon: %+v", replies)
	}

	follows := fmt.Sprintf(`{"workflow_run": {"head_sha": %q}}`, head)
	site.action(1, "workflow_run", follows, "ci", "--post", saved, "--fail-on", "regression")
	if state := site.Statuses(head)["stepwatch"]; state != forge.Failure {
		t.Errorf("the status is %q", state)
	}
	site.Label(pull, "performance-accepted")
	labelled := `{"action": "labeled", ` + payload[1:]
	if got, _ := site.action(0, "pull_request", labelled, "ci", "--fail-on", "regression"); strings.Contains(got.stderr, "building") {
		t.Errorf("a label measured again:\n%s", got.stderr)
	}
	if replies, state := site.Replies(pull), site.Statuses(head)["stepwatch"]; len(replies) != 1 || state != forge.Success {
		t.Fatalf("status %q, comments %+v", state, replies)
	}
	mentions(t, site.Replies(pull)[0].Body, "accepts the slowdown", "BenchmarkParse")
}

// With the action in place of YOUR-COPY, actionlint also checks the workflows' inputs against action.yml.
func TestTheWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	actionlint := testenv.Program(t, "actionlint")
	repo := testenv.NewRepo(t)
	workflows, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "ci", "*.yml"))
	if len(workflows) == 0 {
		t.Fatal("there are no example workflows")
	}
	for _, path := range append(workflows, filepath.Join(testenv.Root(), "action.yml")) {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := filepath.Base(path)
		if name != "action.yml" {
			name = ".github/workflows/" + name
		}
		repo.Write(name, strings.ReplaceAll(string(content), "YOUR-COPY/stepwatch@main", "./"))
	}
	lint := exec.Command(actionlint)
	lint.Dir = repo.Dir
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestACIJobMeasuresASuspectInPairsBeforeItFails(t *testing.T) {
	site := newActionsSite(t)
	push := func(status, nanoseconds int) outcome {
		site.Push("main")
		results := filepath.Join(t.TempDir(), "results.txt")
		line := fmt.Sprintf("pkg: logscan\nBenchmarkParse 1000 %d ns/op\n", nanoseconds+site.edits%3)
		if err := os.WriteFile(results, []byte(line), 0o644); err != nil {
			t.Fatal(err)
		}
		got, _ := site.action(status, "push", "{}", "ci", results, "--fail-on", "regression")
		return got
	}
	for range 6 {
		site.harmless()
		push(0, 400)
	}
	site.harmless()
	mentions(t, push(0, 2000).stdout, "1 cleared suspect", "cleared by a paired run")
	site.harmless()
	push(0, 400)
	site.apply(sample.Slowdown)
	mentions(t, push(1, 2000).stdout, "1 regression", "; paired ")
}
