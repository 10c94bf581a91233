package lab

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv/database"
)

// recorder plays a project's CI. Its commits are c0, c1 and so on, an hour apart.
type recorder struct {
	t       *testing.T
	project *store.Project
	random  *rand.Rand
	// levels are the benchmarks' true values.
	levels  map[string]float64
	noise   float64
	configs []bench.Config
	metric  string
	unit    bench.Unit
	better  bench.Direction
	next    int
	last    *Recorded
}

func newRecorder(t *testing.T, location string) *recorder {
	db, err := store.Open(t.Context(), location, store.Create)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	r := &recorder{t: t, project: db.Project(""), random: rand.New(rand.NewPCG(7, 7)), levels: map[string]float64{}, noise: 0.01, configs: []bench.Config{"os=linux"}}
	r.metric, r.unit = bench.MetricTime, bench.Nanoseconds
	for _, name := range strings.Fields("Parse Print Sort Hash Zip Scan Load Save") {
		r.levels[name] = 100
	}
	return r
}

func (r *recorder) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *recorder) measure(commit int, config bench.Config) *bench.Run {
	run := &bench.Run{RunInfo: bench.RunInfo{Branch: "main", Config: config, Commit: bench.Commit{
		Hash: fmt.Sprint("c", commit), Parent: fmt.Sprint("c", commit-1), Time: time.Unix(1.7e9+3600*int64(commit), 0),
	}}}
	for _, name := range slices.Sorted(maps.Keys(r.levels)) {
		run.Results = append(run.Results, bench.Result{
			Measure: bench.Measure{Key: bench.Key{Benchmark: name, Metric: r.metric, Unit: r.unit}, Better: r.better},
			Value:   r.levels[name] * (1 + r.noise*r.random.NormFloat64()),
		})
	}
	return run
}

func (r *recorder) record(run *bench.Run) *Recorded {
	r.t.Helper()
	var err error
	r.last, err = Record(r.t.Context(), r.project, run, RecordOptions{})
	r.check(err)
	return r.last
}

// commits records that many commits, after setting levels from pairs of names and values.
func (r *recorder) commits(count int, levels ...any) {
	r.t.Helper()
	for i := 0; i < len(levels); i += 2 {
		r.levels[levels[i].(string)] = float64(levels[i+1].(int))
	}
	for range count {
		for _, config := range r.configs {
			r.record(r.measure(r.next, config))
		}
		r.next++
	}
}

// importCommits is commits for an import.
func (r *recorder) importCommits(count int) {
	history := &bench.History{Config: r.configs[0], Series: make([]bench.Series, len(r.levels))}
	for at := range count {
		run := r.measure(r.next, history.Config)
		history.Runs, r.next = append(history.Runs, run.RunInfo), r.next+1
		for i, result := range run.Results {
			s := &history.Series[i]
			s.Measure, s.At, s.Values = result.Measure, append(s.At, int32(at)), append(s.Values, result.Value)
		}
	}
	_, err := r.project.Import(r.t.Context(), []*bench.History{history}, "", nil)
	r.check(err)
}

// expectAlerts compares all alerts, oldest first, as "state verdict commit benchmarks [fixed commit]".
func (r *recorder) expectAlerts(want ...string) {
	r.t.Helper()
	listed, err := r.project.Alerts(r.t.Context(), store.AlertFilter{})
	r.check(err)
	var got, logs []string
	for _, entry := range slices.Backward(listed) {
		stored, err := r.project.Alert(r.t.Context(), entry.Number)
		r.check(err)
		var names []string
		for _, change := range stored.Changes {
			names = append(names, change.Benchmark)
		}
		slices.Sort(names)
		line := fmt.Sprint(stored.State, " ", stored.Verdict, " ", stored.Commit.Hash, " ", strings.Join(names, ","))
		if stored.FixedBy.Hash != "" {
			line += " fixed " + stored.FixedBy.Hash
		}
		events, err := r.project.AlertEvents(r.t.Context(), stored.Number)
		r.check(err)
		got, logs = append(got, line), append(logs, fmt.Sprint(events))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("after %d commits the alerts are\n%q, want\n%q\n%s", r.next, got, want, strings.Join(logs, "\n"))
	}
}

func TestOneRunIsJudgedTheSameEachTime(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	if r.commits(1); r.last.Judged != 0 {
		t.Errorf("%d results were judged with no history", r.last.Judged)
	}
	r.commits(14)
	r.commits(8, "Sort", 200)
	r.levels["Parse"], r.levels["Sort"] = 130, 100
	pull := r.measure(99, r.configs[0])
	pull.PullRequest, pull.Commit.Parent = 5, "c12" // from before main's own change
	r.levels["Sort"] = 200
	dirty, pushed := r.measure(22, r.configs[0]), r.measure(23, r.configs[0])
	dirty.Dirty = true
	for _, run := range []*bench.Run{pull, dirty, pushed} {
		for attempt := range 2 {
			got := r.record(run)
			if got.Run.Duplicate != (attempt == 1) || got.Judged != 8 || len(got.Gate.Regressed) != 1 || len(got.Changes) != 1 || got.Changes[0].Benchmark != "Parse" {
				t.Fatalf("%s: got %+v", run.Commit.Hash, got)
			}
		}
		if run.Aside() {
			r.expectAlerts("open regression c15 Sort")
		}
	}
}

func TestPullRequestIsNotBlamedForTheCommitThatItBuildsOn(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	r.commits(45)
	if r.commits(1, "Parse", 130); len(r.last.Gate.Regressed) != 1 {
		t.Errorf("the commit itself has %+v", r.last.Changes)
	}
	pull := r.measure(r.next, r.configs[0])
	if pull.PullRequest = 1; len(r.record(pull).Changes) > 0 {
		t.Errorf("got %+v", r.last.Changes)
	}
}

func TestGateHoldsOnAMachineWithSpikes(t *testing.T) {
	r := newRecorder(t, database.SQLite(t))
	for i := range 100 {
		r.levels[fmt.Sprint("Case", i)] = 100
	}
	spiky := func() *bench.Run {
		run := r.measure(r.next, r.configs[0])
		for i := range run.Results {
			if r.random.Float64() < 0.01 {
				run.Results[i].Value *= 1.1 + 0.3*r.random.Float64()
			}
		}
		r.next++
		return run
	}
	for range 40 {
		_, err := r.project.Add(t.Context(), spiky(), store.AddOptions{})
		r.check(err)
	}
	failed := 0
	for i := range 21 {
		run := spiky()
		if run.PullRequest = 1; i == 20 {
			run.Results[3].Value *= 2
		}
		failed += min(1, len(r.record(run).Gate.Regressed))
	}
	if failed > 2 || len(r.last.Gate.Regressed) != 1 {
		t.Errorf("%d of 21 runs failed, and the one that doubled has %d regressions", failed, len(r.last.Gate.Regressed))
	}
}
