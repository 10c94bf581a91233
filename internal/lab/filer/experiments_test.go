package filer

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

// backlog is a runner whose paired runs find no change in what they were first asked about, once they may end.
type backlog struct {
	started map[string]job.Spec
	mayEnd  bool
	refusal error
}

func (*backlog) Places(context.Context) ([]Place, error) { return []Place{{Machine: labMachine}}, nil }

func (*backlog) Cancel(context.Context, string, string) error { return nil }

func (b *backlog) Run(_ context.Context, key string, build func() (job.Spec, error)) (Attempt, error) {
	if _, known := b.started[key]; !known {
		b.started[key] = testenv.Must(build())
	}
	attempt := Attempt{Spec: b.started[key]}
	if b.mayEnd {
		attempt.Outcome = &job.Outcome{Machine: labMachine, Comparison: &measure.Outcome{}}
		for _, name := range attempt.Spec.Cases {
			key := bench.Key{Benchmark: name, Metric: parseKey.Metric, Unit: parseKey.Unit}
			attempt.Outcome.Comparison.Comparisons = append(attempt.Outcome.Comparison.Comparisons, compare.Comparison{Measure: bench.Measure{Key: key}, Verdict: bench.Unchanged})
		}
	}
	return attempt, b.refusal
}

func (w *world) changeAlert(change func(*alert.Alert)) {
	w.Helper()
	w.must(w.Project.UpdateAlerts(w.Context(), func(alerts *store.AlertTx) error {
		stored, err := alerts.Get(w.Context(), 1)
		if err != nil {
			return err
		}
		change(stored)
		return alerts.Save(w.Context(), stored, nil)
	}))
}

func TestAnAlertThatOutgrowsItsPairedRunIsMeasuredAgain(t *testing.T) {
	for name, grow := range map[string]func(*alert.Alert){
		"range": func(stored *alert.Alert) {
			stored.Blamed[labConfig] = alert.Range{Good: hashOf(26), Bad: stored.Bad}
		},
		"benchmarks": func(stored *alert.Alert) {
			further := stored.Lead
			further.Benchmark = "pkg.Scan"
			stored.Changes, stored.ChangeCount = append(stored.Changes, further), 2
		},
	} {
		t.Run(name, func(t *testing.T) {
			runner := &backlog{started: map[string]job.Spec{}}
			w := newWorld(t, runner)
			w.slowDown()
			w.issues(0)
			w.changeAlert(grow)
			runner.mayEnd = true
			if w.issues(0); len(runner.started) != 2 || w.state() != alert.Machine {
				t.Errorf("the alert is %s after %d paired runs, want it cleared by a second", w.state(), len(runner.started))
			}
		})
	}
}

func TestARelapseReopensTheIssueOnlyOnceItIsConfirmed(t *testing.T) {
	for verdict, reopens := range map[bench.Verdict]bool{bench.Regression: true, bench.Unchanged: false} {
		t.Run(string(verdict), func(t *testing.T) {
			runner := &script{machine: labMachine, verdict: bench.Regression}
			w := newWorld(t, runner)
			w.slowDown()
			w.issues(1)
			w.record(8, 100)
			w.lastReply(false, 1)
			runner.pending, runner.verdict = true, verdict
			w.record(8, 150)
			w.lastReply(false, 1)
			if runner.pending = false; reopens {
				w.says(w.lastReply(true, 2), "**Relapsed**")
			} else {
				w.lastReply(false, 1)
			}
		})
	}
}

func TestADryRunLeavesNoEvidenceThatWouldStandInForTheRealOnes(t *testing.T) {
	for _, verdict := range []bench.Verdict{bench.Inconclusive, bench.Unchanged} {
		t.Run(string(verdict), func(t *testing.T) {
			runner := &script{machine: labMachine, verdict: verdict}
			w := newWorld(t, runner)
			w.slowDown()
			connected := w.Forge
			w.Forge, w.Rehearsal = forge.DryRun(connected, io.Discard), &Rehearsal{}
			if w.issues(0); len(runner.ran) == 0 || len(runner.ran) > 2 {
				t.Errorf("two steps of a dry run made %d paired runs", len(runner.ran))
			}
			w.Forge, w.Rehearsal, runner.verdict = connected, nil, bench.Regression
			w.says(w.issues(1)[0].Body, "**Confirmed**")
		})
	}
}

func TestAnExperimentThatNeverEndsDelaysTheIssueButDoesNotLoseIt(t *testing.T) {
	w := newWorld(t, &backlog{started: map[string]job.Spec{}, refusal: errors.New("the commits cannot be fetched")})
	w.slowDown()
	failingSteps := func(wantIssues int) []forge.Issue {
		w.Helper()
		for range 3 {
			if err := w.Step(t.Context()); err == nil {
				t.Fatal("the failure was not reported")
			}
		}
		issues, err := w.Forge.OwnIssues(t.Context())
		if err != nil || len(issues) != wantIssues {
			t.Fatalf("%d issues, want %d: %v", len(issues), wantIssues, err)
		}
		return issues
	}
	failingSteps(0)
	c, err := w.open(t.Context(), 1)
	w.must(err)
	c.Pending.Since = c.Pending.Since.Add(-2 * longestFailing)
	w.must(c.save(t.Context()))
	w.says(failingSteps(1)[0].Body, "**Unconfirmed:**", "never ended")
}

func TestACIJobAnswersForItsOwnConfigurationAlone(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Unchanged}
	w := newWorld(t, runner)
	w.config = bench.NewConfig(map[string]string{"os": "linux", "arch": "amd64", "go": "1.25"})
	w.Settings.Suites["other"] = w.Settings.Suites["default"]
	w.slowDown()
	for _, share := range []*Share{{Config: labConfig}, {Config: w.config, Benchmarks: map[string]bool{"of another suite": true}}} {
		w.Share = share
		if w.issues(0); len(runner.ran) != 0 {
			t.Fatalf("%+v measured another job's benchmarks", share)
		}
	}
	w.Share = &Share{Config: w.config, Suite: "other"}
	if w.issues(0); w.state() != alert.Machine || runner.ran[0].SuiteName != "other" {
		t.Errorf("the alert is %s after %+v", w.state(), runner.ran)
	}
}

func TestAnAlertThatNoCIJobAnswersForIsFiledInTheEnd(t *testing.T) {
	w := newWorld(t, &script{machine: labMachine, verdict: bench.Regression})
	w.slowDown()
	w.Share = &Share{Config: bench.NewConfig(map[string]string{"os": "darwin"})}
	w.issues(0)
	w.changeAlert(func(stored *alert.Alert) { stored.Updated = stored.Updated.Add(-2 * longestWait) })
	w.says(w.issues(1)[0].Body, "**Unconfirmed:**", "no CI job")
}

func TestAConfirmedChangeIsNeverWithdrawnButRecovers(t *testing.T) {
	w := newWorld(t, &script{machine: labMachine, verdict: bench.Regression})
	w.record(15, 100)
	w.record(2, 150) // too few for the detector, once the level is back
	w.issues(1)
	w.record(8, 100)
	w.says(w.lastReply(false, 1), "**Recovered** at `"+hashOf(36)[:10])
}

func TestTheCulpritAndOneFigureStandEverywhere(t *testing.T) {
	w := newWorld(t, &script{machine: labMachine, verdict: bench.Regression, culprit: 31})
	w.slowDown()
	w.issues(1)
	w.record(3, 150)
	issue := w.issues(1)[0]
	parent, culprit, guess := hashOf(30)[:10], hashOf(31)[:10], hashOf(32)[:10]
	listed := lab.AlertList(testenv.Must(w.Project.Alerts(t.Context(), store.AlertFilter{})), w.Settings).Markdown()
	w.says(issue.Title, "pkg.Parse", culprit)
	w.says(issue.Body, "stepwatch compare "+parent+" "+culprit, "git checkout "+culprit, "+73", "1.73")
	w.says(listed, culprit, "+73")
	_, body, _ := strings.Cut(issue.Body, "-->") // the hidden marker keeps the alert's first key
	stray := regexp.MustCompile(guess + `|Likeliest|\b1\.(49|50|51)|\+(49|50|51)`).FindString(issue.Title + body + listed)
	if stray != "" {
		t.Errorf("%q is left in\n%s\n%s", stray, issue.Body, listed)
	}
}

func TestTheReportOfARecordingTakesTheCulpritFoundSince(t *testing.T) {
	w := newWorld(t, &script{machine: labMachine, verdict: bench.Regression, culprit: 31})
	w.record(15, 100)
	for len(w.recorded.Alerts) == 0 && w.commits < 50 {
		w.record(1, 150)
	}
	w.issues(1)
	w.must(w.recorded.Revise(t.Context(), w.Project))
	w.says(w.recorded.Document(w.Settings).Markdown(), "opened at `"+hashOf(31)[:10], "1.73")
}

func TestAnInconclusiveConfirmationIsTriedAgainForLonger(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Inconclusive}
	w := newWorld(t, runner)
	w.Settings.Alerts.Budget.Duration = time.Minute
	w.slowDown()
	w.says(w.issues(1)[0].Body, "**Unconfirmed:**")
	runner.verdict = bench.Regression
	w.says(w.issues(1)[0].Body, "**Confirmed**")
	if budget := runner.ran[2].Budget; budget != 4*time.Minute {
		t.Errorf("the third attempt had %v", budget)
	}
}

// queued is a runner with a real queue, and a worker that never gets round to anything.
type queued struct{ Workers }

func (queued) Places(context.Context) ([]Place, error) { return []Place{{Machine: labMachine}}, nil }

func TestAcceptingCancelsTheJobAndReopeningStartsAnother(t *testing.T) {
	w := newWorld(t, nil)
	jobs := testenv.Must(queue.Open(t.Context(), w.Project.Store(), queue.Options{}))
	w.Runner = queued{Workers{jobs, w.Project.Name}}
	w.slowDown()
	expect := func(verb string, want ...string) {
		t.Helper()
		w.must(Act(t.Context(), w.Project, 1, Action{Verb: verb, Actor: "maintainer"}))
		w.issues(1)
		var got []string
		for _, listed := range testenv.Must(jobs.List(t.Context(), queue.Filter{})) {
			got = append(got, listed.Note)
			if listed.Spec.Trusted {
				t.Error("a commit that no branch is known to have is trusted")
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %s the jobs are %q, want %q", verb, got, want)
		}
	}
	const waiting, cancelled = "no worker is running", "cancelled since alert 1 is accepted"
	expect("confirm", waiting)
	expect("accept", cancelled)
	expect("reopen", waiting, cancelled)
}

func TestACommentJudgesOnlyWhatItsIssueShowed(t *testing.T) {
	w := newWorld(t, nil)
	w.slowDown()
	comment := forge.Comment{ID: 7, Thread: forge.Thread{Number: w.issues(1)[0].Number}}
	w.changeAlert(func(stored *alert.Alert) { stored.Lead.Ratio = 3 })
	if _, err := ActOn(t.Context(), w.Project, comment, "accept"); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("got %v, want a refusal", err)
	}
	w.issues(1)
	for _, want := range []alert.State{alert.Open, alert.Accepted} { // the same comment again, and then a new one
		testenv.Must(ActOn(t.Context(), w.Project, comment, "accept"))
		if comment.ID++; w.state() != want {
			t.Errorf("the alert is %s, want %s", w.state(), want)
		}
	}
}

func TestABenchmarkThatWasNeverMeasuredIsNotCalledConfirmed(t *testing.T) {
	w := newWorld(t, &script{machine: labMachine, verdict: bench.Regression})
	w.others = 1 // the script has no result for it
	w.slowDown()
	w.says(w.issues(1)[0].Body, "**Confirmed**", "marked as unconfirmed", "| unconfirmed |")
}

func TestADryRunAnswersARequestOnce(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Regression}
	w := newWorld(t, runner)
	w.slowDown()
	w.must(Act(t.Context(), w.Project, 1, Action{Verb: "confirm", Actor: "maintainer"}))
	w.Forge, w.Rehearsal = forge.DryRun(w.Forge, io.Discard), &Rehearsal{}
	if w.issues(0); len(runner.ran) != 3 {
		t.Errorf("%d experiments, want a confirmation, a bisection and a profile", len(runner.ran))
	}
}
