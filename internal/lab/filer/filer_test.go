package filer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/forgetest"
)

var (
	labMachine = job.Machine{OS: "linux", Arch: "amd64", CPU: "Model A", Cores: 2}
	labConfig  = bench.NewConfig(map[string]string{"os": "linux", "arch": "amd64"})
	parseKey   = bench.Key{Benchmark: "pkg.Parse<@all>", Metric: bench.MetricTime, Unit: bench.Nanoseconds}
)

// script is a runner whose experiments end as a test says.
type script struct {
	machine job.Machine
	verdict bench.Verdict
	failure *job.Failure
	pending bool
	// suspects are the commits that a bisection cannot tell apart.
	suspects []string
	// culprit is the commit that a bisection finds, if that is not the end of its range.
	culprit int
	ran     []job.Spec
}

func (s *script) Places(context.Context) ([]Place, error) { return []Place{{Machine: s.machine}}, nil }

func (s *script) Cancel(context.Context, string, string) error { return nil }

func (s *script) Run(_ context.Context, _ string, build func() (job.Spec, error)) (Attempt, error) {
	spec, err := build()
	attempt := Attempt{Spec: spec}
	if s.pending || err != nil {
		return attempt, err
	}
	s.ran = append(s.ran, spec)
	moved := compare.Comparison{Measure: bench.Measure{Key: parseKey}, Base: 100, Head: 150, Ratio: 1.5, Verdict: s.verdict}
	attempt.Outcome = &job.Outcome{Machine: s.machine, Failure: s.failure}
	switch {
	case s.failure != nil:
	case spec.Kind == job.Bisect && s.culprit != 0:
		moved.Head, moved.Ratio = 173, 1.73
		commit := bench.Commit{Hash: hashOf(s.culprit), Subject: "guilty"}
		step := measure.Change{Commit: commit, Base: hashOf(s.culprit - 1), Comparison: moved}
		attempt.Outcome.Bisection = &measure.Bisection{Steps: []measure.Change{step}}
	case spec.Kind == job.Bisect:
		attempt.Outcome.Bisection = &measure.Bisection{Steps: []measure.Change{{Commit: bench.Commit{Hash: spec.Head, Subject: "guilty"}, Base: spec.Base, Candidates: s.suspects, Comparison: moved}}}
	case spec.Profiler:
		attempt.Outcome.Profiles = []job.Profiled{{Difference: &profile.Difference{Headline: "All of the slowdown is in `decode`."}}}
	default:
		attempt.Outcome.Comparison = &measure.Outcome{Result: compare.Result{Comparisons: []compare.Comparison{moved}}}
	}
	return attempt, nil
}

// world is a project with a steady history, and a forge.
type world struct {
	*testing.T
	*Filer
	site    *forgetest.Site
	random  *rand.Rand
	config  bench.Config
	commits int
	// recorded is what became of the last run.
	recorded *lab.Recorded
	// others is how many further benchmarks move with Parse.
	others int
}

func newWorld(t *testing.T, runner Runner) *world {
	t.Parallel()
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "history.db"), store.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	w := &world{T: t, config: labConfig, site: forgetest.GitHub(t), random: rand.New(rand.NewPCG(1, 1))}
	settings := &config.Config{Suites: map[string]config.Suite{"default": {Harness: "go"}}}
	w.Filer = &Filer{Project: db.Project(""), Settings: settings, Runner: runner, Forge: w.site.As(w.site.Bot), Owner: "test"}
	w.Origin.Source = func(context.Context) (job.Source, error) { return job.Source{URL: "somewhere"}, nil }
	return w
}

func hashOf(commit int) string { return fmt.Sprintf("%04x%036d", 0xa000+commit, 0) }

// record adds runs at a level. Only every other commit is measured, so each range needs bisecting.
func (w *world) record(runs int, level float64) {
	w.Helper()
	for range runs {
		w.commits += 2
		run := &bench.Run{RunInfo: bench.RunInfo{
			Commit:    bench.Commit{Hash: hashOf(w.commits), Parent: hashOf(w.commits - 1), Time: time.Unix(1.7e9+3600*int64(w.commits), 0)},
			Ancestors: []string{hashOf(w.commits - 2)}, Branch: "main", Config: w.config, Context: bench.Context{bench.ContextCPU: labMachine.CPU},
		}}
		for i := range 1 + w.others {
			key := parseKey
			if i > 0 {
				key.Benchmark = fmt.Sprintf("pkg.%s%d", strings.Repeat("Long", 40), i)
			}
			run.Results = append(run.Results, bench.Result{Measure: bench.Measure{Key: key, Harness: "go"}, Value: level * (1 + 0.01*w.random.NormFloat64())})
		}
		w.recorded = testenv.Must(lab.Record(w.Context(), w.Project, run, lab.RecordOptions{}))
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) slowDown() { w.record(15, 100); w.record(8, 150) }

// issues steps twice, since a repeat must change nothing, and insists on a number of issues.
func (w *world) issues(want int) []forge.Issue {
	w.Helper()
	w.must(w.Step(w.Context()))
	w.must(w.Step(w.Context()))
	issues, err := w.site.As(w.site.Bot).OwnIssues(w.Context())
	w.must(err)
	if len(issues) != want {
		w.Fatalf("%d issues, want %d: %+v", len(issues), want, issues)
	}
	return issues
}

func (w *world) says(text string, parts ...string) {
	w.Helper()
	testenv.Mentions(w, text, parts...)
}

// lastReply insists on the issue's state and its number of comments.
func (w *world) lastReply(open bool, count int) string {
	w.Helper()
	issue := w.issues(1)[0]
	replies := w.site.Replies(forge.Thread{Number: issue.Number})
	if issue.Open != open || len(replies) != count {
		w.Fatalf("open is %v with %d comments, want %v with %d: %+v", issue.Open, len(replies), open, count, replies)
	}
	return replies[count-1].Body
}

func (w *world) notifyAt(address string) {
	notifier, err := forge.NewNotifier(forge.Secrets{Getenv: func(name string) string { return map[string]string{"STEPWATCH_NOTIFY_URL": address}[name] }})
	w.must(err)
	w.Notifier = notifier
}

func (w *world) state() alert.State {
	w.Helper()
	stored, err := w.Project.Alert(w.Context(), 1)
	w.must(err)
	return stored.State
}

func TestAnAlertIsFiledClosedAndReopened(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Regression}
	w := newWorld(t, runner)
	w.slowDown()
	issue := w.issues(1)[0]
	w.says(issue.Title, "[Perf] linux/amd64: regression in pkg.Parse<@all> at "+hashOf(32)[:10])
	w.says(issue.Body, "**Confirmed**", "**Culprit:** `"+hashOf(32)[:10], "`decode`", "Run Information", "Test/Base", "`pkg.Parse<@all>`", "go test")
	if len(runner.ran) != 3 || runner.ran[0].Base != hashOf(30) || issue.Labels[0] != "performance-regression" {
		t.Errorf("labels %v after %+v", issue.Labels, runner.ran)
	}

	w.record(8, 100)
	w.says(w.lastReply(false, 1), "**Recovered** at `"+hashOf(48)[:10])
	w.record(8, 150)
	w.says(w.lastReply(true, 2), "**Relapsed** at `"+hashOf(64)[:10])
	w.must(Act(t.Context(), w.Project, 1, Action{Verb: "accept", Actor: "maintainer"}))
	w.says(w.lastReply(false, 3), "**Accepted**", "`maintainer`")
}

func TestAnIssueThatAPersonClosedStaysClosed(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	w.must(w.site.As(w.site.Maintainer).SetIssueOpen(t.Context(), w.issues(1)[0].Number, false))
	w.record(8, 100)
	w.lastReply(false, 1)
	w.record(8, 150)
	w.says(w.lastReply(false, 2), "stays closed")
}

func TestOnlyUnchangedOnItsOwnKindOfMachineClearsAnAlert(t *testing.T) {
	other := labMachine
	other.CPU = "Model B"
	for name, c := range map[string]struct {
		runner Runner
		reason string
	}{
		"own kind":     {&script{machine: labMachine, verdict: bench.Unchanged}, ""},
		"other CPU":    {&script{machine: other, verdict: bench.Unchanged}, "it ran on Model B"},
		"other arch":   {&script{machine: job.Machine{OS: "linux", Arch: "arm64"}}, "no worker for linux/amd64"},
		"inconclusive": {&script{machine: labMachine, verdict: bench.Inconclusive}, "inconclusive"},
		"opposite":     {&script{machine: labMachine, verdict: bench.Improvement}, "inconclusive"},
		"failed build": {&script{machine: labMachine, failure: &job.Failure{Message: "the build failed", Output: "undefined: x"}}, "undefined: x"},
		"no worker":    {nil, "there is no worker"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.runner)
			w.slowDown()
			if c.reason != "" {
				w.says(w.issues(1)[0].Body, "**Unconfirmed:**", c.reason)
			} else if w.issues(0); w.state() != alert.Machine {
				t.Errorf("the alert is %s", w.state())
			}
		})
	}
}

func TestFilingWaitsForAJobAndLaterEvidenceUpdatesTheIssue(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Inconclusive, pending: true}
	w := newWorld(t, runner)
	w.slowDown()
	w.issues(0)
	runner.pending = false
	w.says(w.issues(1)[0].Body, "**Unconfirmed:**")
	runner.verdict = bench.Regression
	for range 2 { // one comment, delivered twice
		w.must(Act(t.Context(), w.Project, 1, Action{Verb: "confirm", Actor: "maintainer", Occasion: "in comment 7"}))
		w.says(w.issues(1)[0].Body, "**Confirmed**", "**Culprit:**")
	}
	if len(runner.ran) != 5 {
		t.Errorf("%d experiments, want three confirmations, a bisection and a profile", len(runner.ran))
	}
}

func TestImprovementsHaveTheirOwnLabelOrAreLeftOut(t *testing.T) {
	w := newWorld(t, nil)
	w.record(15, 150)
	w.record(8, 100)
	w.Settings.Alerts.Improvements = new(false)
	w.issues(0)
	w.Settings.Alerts.Improvements = nil
	w.says(strings.Join(w.issues(1)[0].Labels, ","), "performance-improvement")
}

func TestALongReportContinuesInComments(t *testing.T) {
	w := newWorld(t, nil)
	w.others = 400
	w.slowDown()
	issue := w.issues(1)[0]
	whole := issue.Body
	for _, reply := range w.site.Replies(forge.Thread{Number: issue.Number}) {
		whole += reply.Body
	}
	w.says(issue.Body, "continues in the comments")
	for i := 1; i <= w.others; i++ {
		w.says(whole, fmt.Sprintf("Long%d`", i))
	}
}

func TestACrashBetweenPostingAndRecordingFilesNothingTwice(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	ctx, crash := context.WithCancel(t.Context())
	w.site.LoseNextAnswer(crash)
	if err := w.Step(ctx); err == nil {
		t.Fatal("the step survived its crash")
	}
	w.record(8, 100) // it even recovers before the filer is back
	w.lastReply(false, 1)
}

func TestFilersSideBySideFileOnce(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	var filers sync.WaitGroup
	for i := range 6 {
		rival := *w.Filer
		rival.Owner = fmt.Sprint("rival ", i)
		filers.Go(func() {
			if err := rival.Step(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	filers.Wait()
	w.issues(1)
}

func TestAnHourOfOutageLosesNothing(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	w.site.Intercept(func(answer http.ResponseWriter, _ *http.Request, _ http.Handler) {
		answer.WriteHeader(http.StatusServiceUnavailable)
	})
	for w.site.Clock.Skipped() < time.Hour {
		if err := w.Step(t.Context()); !errors.Is(err, forge.ErrUnavailable) {
			t.Fatalf("during the outage: %v", err)
		}
		w.site.Clock.Skip(longestBackoff)
	}
	w.site.Intercept(nil)
	w.issues(1)
}

func TestADryRunPrintsAndLeavesTheRealFilingToBeDone(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	var printed bytes.Buffer
	connected := w.Forge
	w.Forge, w.Rehearsal = forge.DryRun(connected, &printed), &Rehearsal{}
	w.issues(0)
	if count := strings.Count(printed.String(), "Run Information"); count != 1 {
		t.Errorf("the issue was printed %d times:\n%s", count, &printed)
	}
	w.Forge, w.Rehearsal = connected, nil
	w.issues(1)
}

func TestTheWebhookHearsOfEachStandingOnce(t *testing.T) {
	w := newWorld(t, nil)
	heard := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		heard <- string(body)
	}))
	defer server.Close()
	w.notifyAt(server.URL)
	w.slowDown()
	address := w.issues(1)[0].URL
	w.record(8, 100)
	if w.issues(1); len(heard) != 2 {
		t.Fatalf("%d messages, want 2", len(heard))
	}
	w.says(<-heard, "regression in", address)
	w.says(<-heard, "Recovered")
}
