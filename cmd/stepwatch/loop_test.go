package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"stepwatch/internal/demo/sample"
	"stepwatch/internal/forge"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

// The threshold is wide because other tests load the machine; the sample's slowdown is several times that.
const loopSettings = `[suite.default]
harness = "go"
args = ["-bench=Parse"]

[detect]
threshold = "30%"

[alerts]
improvements = false
`

// sampleSite is a forge whose repository holds the sample project.
type sampleSite struct {
	*forgetest.Site
	t       *testing.T
	project *sample.Project
	edits   int
}

func newSampleSite(t *testing.T, site *forgetest.Site) *sampleSite {
	project, err := sample.Create(site.Repo.Dir, map[string]string{"stepwatch.toml": loopSettings})
	if err != nil {
		t.Fatal(err)
	}
	site.Push("main")
	return &sampleSite{Site: site, t: t, project: project}
}

func (s *sampleSite) apply(edit sample.Edit) string {
	s.t.Helper()
	hash, err := s.project.Apply(edit)
	if err != nil {
		s.t.Fatal(err)
	}
	return hash
}

func (s *sampleSite) harmless() {
	s.edits++
	s.apply(sample.Harmless(s.edits))
}

// pull opens a pull request with one edit, and leaves its branch checked out.
func (s *sampleSite) pull(branch string, edit sample.Edit) (forge.Thread, string) {
	s.Repo.Git("checkout", "--quiet", "-b", branch)
	hash := s.apply(edit)
	return s.OpenPull(branch, edit.Subject), hash
}

// measure pushes main, runs its benchmark as a CI job would, and returns the result file.
// Coverage counters stand in for a slow machine: the numbers are real, and no commit is behind them.
func (s *sampleSite) measure(slowMachine bool) string {
	s.t.Helper()
	s.Push("main")
	// Repeats far shorter than a time slice mostly escape the other tests that load the machine.
	args := []string{"test", "-vet=off", "-bench=Parse", "-benchtime=300x", "-count=21"}
	if slowMachine {
		args = append(args, "-covermode=atomic")
	}
	benchmark := exec.Command("go", args...)
	benchmark.Dir = s.Repo.Dir
	output, err := benchmark.CombinedOutput()
	path := filepath.Join(s.t.TempDir(), "results.txt")
	if err == nil {
		err = os.WriteFile(path, output, 0o644)
	}
	if err != nil {
		s.t.Fatalf("%v: %s", err, output)
	}
	return path
}

func (s *sampleSite) issues() []forge.Issue {
	s.t.Helper()
	issues, err := s.As(s.Bot).OwnIssues(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return issues
}

// theIssue waits for the one issue to be as a test expects, and fails at once on a second.
func (s *sampleSite) theIssue(what string, holds func(forge.Issue) bool) (issue forge.Issue) {
	s.t.Helper()
	testenv.Await(s.t, what, func() bool {
		issues := s.issues()
		if len(issues) > 1 {
			s.t.Fatalf("%d issues: %+v", len(issues), issues)
		}
		if len(issues) == 1 {
			issue = issues[0]
		}
		return len(issues) == 1 && holds(issue)
	})
	return issue
}

// The whole loop, with a real forge, a real server and real measurements. It
// is not parallel, since a history needs a machine that stays about the same.
func TestFromASlowdownToItsRecoveryOnGitea(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		testenv.Lacks(t, err.Error())
	}
	site := newSampleSite(t, forgetest.Gitea(t))
	server := newBotServer(t, site.Site)
	server.start("300ms")
	database := filepath.Join(server.dir, "lab.db")
	token := strings.TrimSpace(expect(t, 0, server.dir, "token", "create", "--db", database, "--project", "demo", "--name", "ci").stdout)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(expect(t, 0, server.dir, "alerts", "--all", "--db", database).stdout, expect(t, 0, server.dir, "detect", "--explain", "--db", database).stdout)
		}
	})
	push := func(times int, slowMachine bool) {
		for range times {
			site.harmless()
			upload := command(t, site.Repo.Dir, "record", "--server", "http://"+server.address, "--project", "demo", site.measure(slowMachine))
			upload.Env = append(upload.Env, "STEPWATCH_TOKEN="+token)
			if got := finish(t, upload); got.status != 0 {
				t.Fatalf("%+v", got)
			}
		}
	}
	push(8, false)

	push(6, true)
	testenv.Await(t, "the alert to be put down to the machine", func() bool {
		return strings.Contains(expect(t, 0, server.dir, "alerts", "--all", "--db", database).stdout, "machine") || len(site.issues()) > 0
	})
	push(8, false)
	if issues := site.issues(); len(issues) != 0 {
		t.Fatalf("a slow machine filed %+v", issues)
	}

	killed := make(chan struct{})
	site.harmless()
	site.Push("main")
	guilty, culprit := site.pull("overflow", sample.Slowdown)
	site.Merge(guilty)
	site.LoseNextAnswer(sync.OnceFunc(func() { killLabProcess(server.process); close(killed) }))
	site.harmless()
	for range 6 { // straight to the database, since the server is to die at some point
		site.harmless()
		expect(t, 0, site.Repo.Dir, "record", "--db", database, "--project", "demo", site.measure(false))
	}
	testenv.Await(t, "the server to be killed as it posts", func() bool { return isClosed(killed) })
	server.start("300ms")
	issue := site.theIssue("the issue with its graphs", func(issue forge.Issue) bool { return strings.Contains(issue.Body, "![") })
	mentions(t, issue.Body, "**Confirmed**", "**Culprit:** [`"+culprit[:10], sample.SlowFunction, "Benchmark"+sample.SlowBenchmark, "/artifacts/")
	testenv.Await(t, "the comment on the culprit's pull request", func() bool { return len(site.Replies(guilty)) == 1 })

	fix, _ := site.pull("fix", sample.Recovery)
	site.Say(site.Stranger, fix, "@stepwatch")
	site.Say(site.Maintainer, fix, "@stepwatch")
	mentions(t, server.finished(fix, 1), "improvement", "Benchmark"+sample.SlowBenchmark)
	merge := site.Merge(fix)
	expect(t, 0, site.Repo.Dir, "record", "--db", database, "--project", "demo", site.measure(false))
	push(6, false)
	site.theIssue("the issue to be closed", func(issue forge.Issue) bool { return !issue.Open })
	if replies := site.Replies(forge.Thread{Number: issue.Number}); len(replies) != 1 || !strings.Contains(replies[0].Body, "**Recovered** at [`"+merge[:10]) {
		t.Errorf("the closing comment should name %s: %+v", merge, replies)
	}
}

func isClosed(channel chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
