package filer

import (
	"context"
	"errors"
	"io"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/job"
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

func (b *backlog) Run(_ context.Context, key string, spec job.Spec) (Attempt, error) {
	if _, known := b.started[key]; !known {
		b.started[key] = spec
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
		"range": func(stored *alert.Alert) { stored.Good = hashOf(26) },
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

func TestOnlyCommitsOnABranchAreTrusted(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	commit := func(name string) string { repo.Write(name, name); return repo.Commit(name) }
	base, head := commit("base"), commit("head")
	repo.Git("checkout", "--quiet", "--detach")
	forked := commit("forked")
	repo.Git("update-ref", "refs/pull/1/head", forked)
	workers := Workers{Source: SourceAt(repo.Dir), Branches: func(context.Context, ...string) (*git.Repo, error) { return &git.Repo{Dir: repo.Dir}, nil }}
	for ends, want := range map[[2]string]bool{{base, head}: true, {base, forked}: false, {forked, head}: false, {base, hashOf(1)}: false} {
		spec := job.Spec{Base: ends[0], Head: ends[1], Trusted: true}
		if err := workers.locate(t.Context(), &spec); err != nil || spec.Trusted != want {
			t.Errorf("%v: trusted is %v, with error %v", ends, spec.Trusted, err)
		}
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
			if w.issues(0); len(runner.ran) != 1 {
				t.Errorf("the dry run made %d paired runs", len(runner.ran))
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
