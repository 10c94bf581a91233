package lab

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv/database"
)

// failing records that many commits, and lists those that the gate did not pass.
func (r *recorder) failing(count int) (commits []int) {
	for range count {
		r.commits(1)
		if r.last.Gate.Status != policy.Pass {
			commits = append(commits, r.next-1)
		}
	}
	return commits
}

func (r *recorder) says(phrases ...string) {
	r.t.Helper()
	got := r.last.Document(&config.Config{}).Markdown()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			r.t.Errorf("%q is not in\n%s", phrase, got)
		}
	}
}

func TestARegressionFailsTheGateOnce(t *testing.T) {
	for level, own := range map[float64]bool{200: true, 120: true, 104: false} {
		r := newRecorder(t, database.SQLite(t))
		r.importCommits(40)
		r.levels["Parse"] = level
		got := r.failing(20)
		if len(got) != 1 || (got[0] == 40) != own {
			t.Errorf("a step to %v at commit 40 failed the gate at %v", level, got)
		}
	}
}

func TestASecondRegressionFailsTheGateAgain(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	r.importCommits(40)
	r.commits(1, "Parse", 150)
	r.levels["Parse"] = 250
	if got := r.failing(8); !slices.Equal(got, []int{41}) {
		t.Errorf("failed at %v", got)
	}
}

func TestThroughputThatStopsIsARegression(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	r.metric, r.unit, r.better = bench.MetricThroughput, bench.OpsPerSecond, bench.Higher
	r.importCommits(99)
	r.levels["Parse"] = 0
	if got := r.failing(3); !slices.Equal(got, []int{99}) {
		t.Errorf("failed at %v", got)
	}
	r.expectAlerts("open regression c99 Parse")
}

func TestUnusableResultsAreNotPassed(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	r.importCommits(10)
	for _, value := range []int{0, -5} {
		r.commits(1, "Parse", value)
		reasons := strings.Join(r.last.Gate.Reasons, "")
		if r.last.Gate.Status != policy.Unjudged || !strings.Contains(reasons, "Parse gave") || r.last.Run.ResultCount != 7 {
			t.Errorf("a time of %d: %+v", value, r.last)
		}
		if len(r.last.Changes)+len(r.last.Vanished) > 0 {
			t.Errorf("a time of %d is a change: %+v", value, r.last)
		}
	}
	r.says("No usable result: `Parse`")
	r.levels = map[string]float64{"Parse": 0}
	if _, err := Record(t.Context(), r.project, r.measure(r.next, ""), RecordOptions{}); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("a run with nothing usable: %v", err)
	}
}

func TestVerdictSaysWhatItCouldSee(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	for i := range 30 {
		r.commits(1, "Zip", 100+i*37%41)
	}
	delete(r.levels, "Scan")
	r.commits(1, "Fresh", 7)
	r.says("in 6 benchmarks; 1 is too noisy to show less than", "Vanished: `Scan`", "Appeared: `Fresh`")
	seen := r.last.Sensitivity
	if r.last.Gate.Status != policy.Pass || seen.Visible < 0.03 || seen.Visible > 0.12 || seen.Noisy[0].Benchmark != "Zip" {
		t.Errorf("got %+v", r.last)
	}
}

func TestAnotherJobsBenchmarksHaveNotVanished(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	for commit := range 3 {
		for results := range slices.Chunk(r.measure(commit, "").Results, 4) {
			run := r.measure(commit, "")
			run.Results = results
			if got := r.record(run).Vanished; len(got) > 0 {
				t.Errorf("commit %d: %v vanished", commit, got)
			}
		}
	}
}

func TestRecordingFollowsThePolicy(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	r.importCommits(20)
	settings := &config.Config{}
	settings.Detect.Overrides = []config.Override{
		{Benchmark: regexp.MustCompile("Parse"), Ignore: new(true)},
		{Benchmark: regexp.MustCompile("Print"), ReportOnly: new(true)},
	}
	r.levels["Parse"], r.levels["Print"] = 200, 200
	for commit := 20; commit < 25; commit++ {
		got, err := Record(t.Context(), r.project, r.measure(commit, r.configs[0]), RecordOptions{Settings: settings})
		r.check(err)
		if got.Gate.Status != policy.Pass || commit == 20 && (len(got.Changes) != 1 || got.Changes[0].Excuse != ReportOnly) {
			t.Errorf("commit %d: %+v", commit, got)
		}
	}
	r.expectAlerts("open regression c20 Print")
}

func TestAPairedRunWeighsASuspect(t *testing.T) {
	for _, c := range []struct {
		verdict bench.Verdict
		high    bench.Optional
		want    policy.Status
	}{
		{bench.Regression, 1.6, policy.Fail},
		{bench.Unchanged, 1.01, policy.Pass},
		{bench.Inconclusive, 1.08, policy.Pass},
		{bench.Inconclusive, 1.4, policy.Fail},
		{"", 1, policy.Fail},
	} {
		t.Run(fmt.Sprint(c.verdict, c.high), func(t *testing.T) {
			r := newRecorder(t, database.SQLite(t))
			r.importCommits(20)
			r.commits(1, "Parse", 150)
			paired := bench.Change{Before: 100, After: 100, Ratio: 1, Low: 0.99, High: c.high}
			r.last.Weigh("c19", "c20", []policy.Finding{{Measure: r.last.Changes[0].Measure, Change: paired, Verdict: c.verdict}})
			if r.last.Gate.Status != c.want {
				t.Errorf("got %+v", r.last.Gate)
			}
		})
	}
}
