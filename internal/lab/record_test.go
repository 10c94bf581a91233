package lab

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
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
			Measure: bench.Measure{Key: bench.Key{Benchmark: name, Metric: r.metric, Unit: r.unit}},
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
		alert, err := r.project.Alert(r.t.Context(), entry.Number)
		r.check(err)
		var names []string
		for _, change := range alert.Changes {
			names = append(names, change.Benchmark)
		}
		slices.Sort(names)
		line := fmt.Sprint(alert.State, " ", alert.Verdict, " ", alert.Commit.Hash, " ", strings.Join(names, ","))
		if alert.FixedBy.Hash != "" {
			line += " fixed " + alert.FixedBy.Hash
		}
		events, err := r.project.AlertEvents(r.t.Context(), alert.Number)
		r.check(err)
		got, logs = append(got, line), append(logs, fmt.Sprint(events))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("after %d commits the alerts are\n%q, want\n%q\n%s", r.next, got, want, strings.Join(logs, "\n"))
	}
}

func (r *recorder) reassess() {
	_, err := Reassess(r.t.Context(), r.project, nil)
	r.check(err)
}

func TestLifeOfAnAlert(t *testing.T) {
	database.Each(t, func(t *testing.T, location string) {
		r := newRecorder(t, location)
		r.configs = []bench.Config{"os=linux", "os=windows"}
		r.commits(15)
		r.expectAlerts()
		r.commits(6, "Parse", 150, "Print", 120)
		r.expectAlerts("open regression c15 Parse,Parse,Print,Print")
		r.commits(6, "Parse", 100, "Print", 100)
		r.expectAlerts("recovered regression c15 Parse,Parse,Print,Print fixed c21")
		r.commits(9, "Parse", 150, "Print", 120)
		r.expectAlerts("open regression c27 Parse,Parse,Print,Print")
		alert, err := r.project.Alert(t.Context(), 1)
		r.check(err)
		if got := fmt.Sprint(alert.Key, alert.Relapses, alert.Good, alert.Bad, alert.Severity, alert.Convincing, alert.Lead.Benchmark); got != "regression-c151c26c27hightrueParse" {
			t.Errorf("got %s", got)
		}
		r.commits(6, "Parse", 100, "Print", 100)
		r.expectAlerts("recovered regression c27 Parse,Parse,Print,Print fixed c36")
	})
}

func TestHistoriesAndTheirAlerts(t *testing.T) {
	for name, play := range map[string]func(r *recorder){
		"one benchmark alone": func(r *recorder) {
			r.levels = map[string]float64{"Only": 100}
			r.commits(15)
			r.commits(8, "Only", 150)
			r.commits(8, "Only", 100)
			r.expectAlerts("recovered regression c15 Only fixed c23")
		},
		"a large step early in a very noisy history": func(r *recorder) {
			r.levels = map[string]float64{}
			for _, value := range []int{1812, 2311, 2890, 1713, 2062, 1360, 2184, 3083, 22653, 8203, 13489, 14775, 6756, 14458} {
				r.commits(1, "Only", value)
			}
			r.expectAlerts("open regression c8 Only")
		},
		"two causes": func(r *recorder) {
			r.commits(15)
			r.commits(3, "Parse", 150)
			r.commits(6, "Sort", 150, "Hash", 50)
			r.expectAlerts("open regression c15 Parse", "open regression c18 Sort", "open improvement c18 Hash")
		},
		"a second step in one series": func(r *recorder) {
			r.commits(15)
			r.commits(8, "Parse", 150)
			r.commits(8, "Parse", 220)
			r.expectAlerts("open regression c15 Parse", "open regression c23 Parse")
			r.commits(6, "Parse", 100)
			r.expectAlerts("recovered regression c15 Parse fixed c31", "recovered regression c23 Parse fixed c31")
		},
		"a quick revert": func(r *recorder) {
			r.commits(15)
			r.commits(4, "Parse", 150)
			r.commits(8, "Parse", 100)
			r.expectAlerts("recovered regression c15 Parse fixed c19")
		},
		"half a fix": func(r *recorder) {
			r.commits(15)
			r.commits(6, "Parse", 150, "Print", 150)
			r.commits(6, "Parse", 100)
			r.expectAlerts("open regression c15 Parse,Print")
		},
		"a fix that goes further": func(r *recorder) {
			r.commits(15)
			r.commits(8, "Parse", 120)
			r.commits(6, "Parse", 50)
			r.expectAlerts("recovered regression c15 Parse fixed c23", "open improvement c23 Parse")
		},
		"a lost improvement": func(r *recorder) {
			r.commits(15)
			r.commits(10, "Parse", 50)
			r.commits(6, "Parse", 100)
			r.expectAlerts("recovered improvement c15 Parse fixed c25", "open regression c25 Parse")
		},
		"triage lasts": func(r *recorder) {
			r.commits(15)
			r.commits(5, "Parse", 150)
			_, err := r.project.SetAlertState(r.t.Context(), 1, store.AlertAccepted, "maintainer", "")
			r.check(err)
			r.commits(10)
			r.expectAlerts("accepted regression c15 Parse")
			if got := r.record(r.measure(15, r.configs[0])).Regressions(); got != 0 {
				r.t.Errorf("an accepted slowdown fails the gate with %d regressions", got)
			}
		},
		"imported history": func(r *recorder) {
			r.importCommits(20)
			r.levels["Parse"] = 200
			r.importCommits(20)
			r.commits(4)
			r.expectAlerts()
			r.commits(5, "Sort", 150)
			r.expectAlerts("open regression c44 Sort")
		},
		"a fix after the window has moved on": func(r *recorder) {
			r.importCommits(30)
			r.commits(5, "Parse", 150)
			for range 12 {
				r.importCommits(19)
				r.commits(1)
			}
			r.expectAlerts("open regression c30 Parse")
			r.commits(6, "Parse", 100)
			for range 12 {
				r.expectAlerts("recovered regression c30 Parse fixed c275")
				r.importCommits(19)
				r.commits(1)
			}
		},
		"hidden runs": func(r *recorder) {
			r.commits(15)
			r.commits(4, "Parse", 150)
			r.check(r.project.SetHidden(r.t.Context(), true, 16, 17, 18, 19))
			r.reassess()
			r.expectAlerts("withdrawn regression c15 Parse")
			r.check(r.project.SetHidden(r.t.Context(), false, 17, 18, 19))
			r.reassess()
			r.expectAlerts("open regression c16 Parse")
		},
		"a commit measured late moves the alert": func(r *recorder) {
			r.commits(15)
			r.next++
			r.commits(5, "Parse", 150)
			r.expectAlerts("open regression c16 Parse")
			r.record(r.measure(15, r.configs[0]))
			r.expectAlerts("open regression c15 Parse")
		},
		"a force-push": func(r *recorder) {
			r.commits(15)
			r.commits(4, "Parse", 150)
			r.levels["Parse"] = 100
			rewritten := r.measure(r.next, r.configs[0])
			rewritten.Commit.Parent, r.next = "c14", r.next+1
			r.record(rewritten)
			r.commits(3)
			r.expectAlerts("withdrawn regression c15 Parse")
		},
		"a nightly configuration joins": func(r *recorder) {
			for night := range 20 {
				if night == 14 {
					r.commits(1)
					r.levels["Parse"] = 150
				}
				r.commits(3)
				r.record(r.measure(r.next-1, "os=nightly"))
			}
			r.expectAlerts("open regression c43 Parse,Parse")
		},
		"a rename": func(r *recorder) {
			r.commits(15)
			r.commits(5, "Parse", 150)
			delete(r.levels, "Parse")
			r.commits(1, "Parser", 150, "Unrelated", 150)
			if want := []store.Rename{{Old: "Parse", New: "Parser"}}; !slices.Equal(r.last.Renames, want) {
				r.t.Fatalf("suggested %v", r.last.Renames)
			}
			r.check(r.project.Rename(r.t.Context(), r.last.Renames[0]))
			r.commits(6, "Parser", 100)
			r.expectAlerts("recovered regression c15 Parser fixed c21")
		},
		"a count that leaves zero": func(r *recorder) {
			r.noise, r.metric, r.unit = 0, bench.MetricAllocs, bench.Count
			r.commits(8, "Parse", 0, "Print", -5)
			r.commits(1, "Parse", 1)
			r.expectAlerts("open regression c8 Parse")
			r.commits(1, "Parse", 0)
			r.commits(4)
			r.expectAlerts("recovered regression c8 Parse fixed c9")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			play(newRecorder(t, database.SQLite(t)))
		})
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
			if got.Run.Duplicate != (attempt == 1) || got.Judged != 8 || got.Regressions() != 1 || len(got.Changes) != 1 || got.Changes[0].Benchmark != "Parse" {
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
	if r.commits(1, "Parse", 130); r.last.Regressions() != 1 {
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
		failed += min(1, r.record(run).Regressions())
	}
	if failed > 2 || r.last.Regressions() != 1 {
		t.Errorf("%d of 21 runs failed, and the one that doubled has %d regressions", failed, r.last.Regressions())
	}
}

func TestConcurrentRecordersRaiseOneAlert(t *testing.T) {
	database.Each(t, func(t *testing.T, location string) {
		r := newRecorder(t, location)
		r.commits(12)
		r.levels["Parse"] = 150
		var group sync.WaitGroup
		for i := range 50 {
			run := r.measure(12+i, r.configs[0])
			group.Go(func() {
				if _, err := Record(t.Context(), r.project, run, RecordOptions{}); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		r.expectAlerts("open regression c12 Parse")
		if runs, err := r.project.Runs(t.Context(), store.RunFilter{}); err != nil || len(runs) != 62 {
			t.Errorf("%d runs: %v", len(runs), err)
		}
	})
}
