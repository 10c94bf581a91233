package lab

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv/database"
)

func (r *recorder) judge(state alert.State) {
	r.t.Helper()
	r.check(r.project.StepAlert(r.t.Context(), 1, alert.Judgement{State: state, Actor: "maintainer"}))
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
		stored, err := r.project.Alert(t.Context(), 1)
		r.check(err)
		if got := fmt.Sprint(stored.Key, stored.Relapses, stored.Good, stored.Bad, stored.Severity, stored.Convincing, stored.Lead.Benchmark); got != "regression-c151c26c27hightrueParse" {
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
			r.judge(alert.Accepted)
			r.commits(10)
			r.expectAlerts("accepted regression c15 Parse")
			if got := len(r.record(r.measure(15, r.configs[0])).Gate.Regressed); got != 0 {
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
		"a run from a stale clone": func(r *recorder) {
			r.commits(15)
			r.commits(6, "Parse", 150)
			r.levels["Parse"] = 100
			unpushed := r.measure(r.next, r.configs[0])
			unpushed.Commit.Hash, unpushed.Commit.Parent = "local", "c12"
			unpushed.Commit.Time = unpushed.Commit.Time.Add(-time.Minute)
			if news := r.record(unpushed).Alerts; len(news) > 0 {
				r.t.Errorf("it caused %+v", news)
			}
			r.expectAlerts("open regression c15 Parse")
			r.commits(2, "Parse", 150)
			r.expectAlerts("open regression c15 Parse")
		},
		"a backfill": func(r *recorder) {
			r.next = 40
			r.commits(10)
			for commit := range 40 { // on another day's machine, and with a step of its own
				r.levels["Parse"], r.levels["Sort"] = 50, float64(100+100*(1-commit/20))
				_, err := Record(r.t.Context(), r.project, r.measure(commit, r.configs[0]), RecordOptions{Backfill: true})
				r.check(err)
			}
			r.commits(3, "Parse", 100)
			r.expectAlerts()
			r.commits(5, "Zip", 150)
			r.expectAlerts("open regression c53 Zip")
		},
		"an accepted slowdown covers no larger one in another configuration": func(r *recorder) {
			r.configs = []bench.Config{"os=linux", "os=mac", "os=windows"}
			r.commits(15)
			r.configs = r.configs[:1]
			r.commits(5, "Parse", 120)
			r.judge(alert.Accepted)
			r.configs, r.next = []bench.Config{"os=mac"}, 15
			r.commits(5, "Parse", 120)
			r.configs, r.next = []bench.Config{"os=windows"}, 15
			r.commits(5, "Parse", 300)
			r.expectAlerts("accepted regression c15 Parse,Parse", "open regression c15 Parse")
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
