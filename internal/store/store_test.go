package store

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

const linux = bench.Config("arch=arm64&os=linux")

func openAt(t *testing.T, location string) *Store {
	t.Helper()
	s := must(Open(t.Context(), location, Create))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func onBoth(t *testing.T, test func(*testing.T, *Project)) {
	t.Helper()
	database.Each(t, func(t *testing.T, location string) { test(t, openAt(t, location).Project("")) })
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		noError(t, err)
		return value
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func timeOf(name string) bench.Measure {
	return bench.Measure{Key: bench.Key{Benchmark: name, Metric: bench.MetricTime, Unit: bench.Nanoseconds}}
}

// runOf makes a run on main from "commit<parent<grandparent" and pairs of names and values.
func runOf(line string, results ...any) *bench.Run {
	hashes := append(strings.Split(line, "<"), "")
	run := &bench.Run{RunInfo: bench.RunInfo{Commit: bench.Commit{Hash: hashes[0], Parent: hashes[1]}, Branch: "main", Config: linux}}
	if len(hashes) > 3 {
		run.Ancestors = hashes[2 : len(hashes)-1]
	}
	for i := 0; i < len(results); i += 2 {
		run.Results = append(run.Results, bench.Result{Measure: timeOf(results[i].(string)), Value: float64(results[i+1].(int))})
	}
	return run
}

func addAll(t *testing.T, p *Project, runs ...*bench.Run) {
	t.Helper()
	for _, run := range runs {
		must(p.Add(t.Context(), run, AddOptions{}))(t)
	}
}

// shown writes a history as "name: commit=value ...; ...".
func shown(t *testing.T, p *Project, branch string, selection Selection) string {
	t.Helper()
	history := must(p.History(t.Context(), linux, branch, selection))(t)
	var all []string
	for _, series := range history.Series {
		line := series.Benchmark + ":"
		for i, at := range series.At {
			line += fmt.Sprintf(" %s=%v", history.Runs[at].Commit.Hash, series.Values[i])
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func TestRunComesBackExactly(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		run := runOf("c<b<a")
		run.Commit.Subject, run.Commit.Time, run.Time = "Fix 'it'; --?", time.UnixMicro(1e15).UTC(), time.UnixMicro(2e15+1).UTC()
		run.Context = bench.Context{"cpu": "Ampere® \"Altra\""}
		for i := range 300 {
			result := bench.Result{Measure: timeOf(fmt.Sprint(strings.Repeat("long", i*10), i)), Value: math.Pi * float64(i-1)}
			if i%3 == 0 && i < 200 {
				result.Samples, result.ProcessSizes = []float64{0.1, math.SmallestNonzeroFloat64, math.MaxFloat64}, []int{1, 2}
				result.Better, result.Class, result.Harness = bench.Higher, "Class", "jmh"
			}
			run.Results = append(run.Results, result)
		}
		addAll(t, p, run)
		header, results, err := p.Run(t.Context(), 1)
		noError(t, err)
		same(t, &bench.Run{RunInfo: header.RunInfo, Results: results}, run)
	})
}

func TestSameResultsAddNothingAndFreshOnesAddSamples(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		addAll(t, p, runOf("a", "x", 10, "y", 1))
		again := runOf("a", "y", 1, "x", 10)
		again.Time = time.Now()
		added := must(p.Add(t.Context(), again, AddOptions{}))(t)
		same(t, []any{added.Duplicate, added.Number, must(p.Revision(t.Context()))(t)}, []any{true, int64(1), int64(1)})
		addAll(t, p, runOf("a", "x", 14, "y", 1), runOf("b<a", "x", 10, "y", 1))
		same(t, shown(t, p, "", Selection{}), "x: a=12 b=10; y: a=1 b=1")
		same(t, must(p.At(t.Context(), Point{Config: linux, Commit: "a"}))(t).Results[0].Samples, []float64{10, 14})
	})
}

func TestHistoryHoldsOnlyItsOwnRuns(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		pull, dirty, side, other := runOf("pull1<b", "x", 7), runOf("b<a", "x", 8), runOf("s<b", "x", 9), runOf("b<a", "x", 6)
		pull.PullRequest, dirty.Dirty, side.Branch, other.Config = 4, true, "side", "os=windows"
		addAll(t, p, side, runOf("a", "x", 1), runOf("gone<a", "x", 50), runOf("d<c<b<a", "x", 3, "y", 4), runOf("b<a", "x", 2), pull, dirty, other)
		addAll(t, p.Store().Project("another"), runOf("e<d", "x", 5))
		same(t, shown(t, p, "", Selection{}), "x: a=1 b=2 d=3; y: d=4")
		same(t, shown(t, p, "main", Selection{Last: 1, Through: "b"}), "x: b=2")
		same(t, shown(t, p, "", Selection{Keys: []bench.Key{timeOf("y").Key}}), "y: d=4")
		same(t, shown(t, p, "", Selection{Keys: []bench.Key{timeOf("none").Key}}), "")
		same(t, shown(t, p, "side", Selection{}), "x: s=9")
		same(t, must(p.At(t.Context(), Point{Config: linux, Commit: "pull"}))(t).Results[0].Value, 7.0)
		same(t, must(p.At(t.Context(), Point{Config: linux, Commit: "gone"}))(t).Results[0].Value, 50.0)
		same(t, must(p.Lines(t.Context()))(t), []Line{
			{Config: linux, Branch: "main", Main: true, Runs: 4}, {Config: "os=windows", Branch: "main", Main: true, Runs: 1}, {Config: linux, Branch: "side", Runs: 1},
		})
	})
}

func TestHiddenRunKeepsTheOrderAndComesBack(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		addAll(t, p, runOf("c<b", "x", 3), runOf("b<a", "x", 99), runOf("a", "x", 1))
		noError(t, p.SetHidden(t.Context(), true, 2))
		same(t, shown(t, p, "", Selection{}), "x: a=1 c=3")
		same(t, errors.Is(p.SetHidden(t.Context(), false, 2, 9), ErrNotFound), true)
		same(t, len(must(p.Runs(t.Context(), RunFilter{OnlyHidden: true, Branch: "main"}))(t)), 1)
		noError(t, p.SetHidden(t.Context(), false, 2))
		same(t, shown(t, p, "", Selection{}), "x: a=1 b=99 c=3")
	})
}

func TestRenameJoinsHistoriesAndCanBeUndone(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		addAll(t, p, runOf("a", "old", 1, "other", 7), runOf("b<a", "new", 2), runOf("c<b", "newer", 3))
		same(t, errors.Is(p.Rename(t.Context(), Rename{"old", "other"}), ErrInvalid), true)
		same(t, fmt.Sprint(p.Rename(t.Context(), Rename{"olt", "new"})), `benchmark "olt" is not found; the nearest is "old"`)
		for _, rename := range []Rename{{"old", "new"}, {"old", "new"}, {"new", "newer"}} {
			noError(t, p.Rename(t.Context(), rename))
		}
		same(t, shown(t, p, "", Selection{}), "newer: a=1 b=2 c=3; other: a=7")
		noError(t, p.Unrename(t.Context(), Rename{"new", "newer"}))
		noError(t, p.Rename(t.Context(), Rename{"new", "old"}))
		same(t, shown(t, p, "", Selection{}), "old: a=1 b=2; other: a=7; newer: c=3")
	})
}

// A wide suite is read in several passes, and a renamed series has points in more than one.
func TestWideSuiteComesBackWhole(t *testing.T) {
	const width = 4200
	first, second := []any{"new", 1}, []any{}
	want := []string{"new: a=1 b=2 c=3"}
	for i := range width {
		name := fmt.Sprint("case", i)
		first, second = append(first, name, i+1), append(second, name, i+2)
		want = append(want, fmt.Sprintf("%s: a=%d b=%d", name, i+1, i+2))
	}
	onBoth(t, func(t *testing.T, p *Project) {
		addAll(t, p, runOf("a", first...), runOf("b<a", append(second, "old", 2)...), runOf("c<b", "new", 3))
		noError(t, p.Rename(t.Context(), Rename{"old", "new"}))
		same(t, strings.Split(shown(t, p, "", Selection{}), "; "), want)
	})
}

func TestHistoryFollowsARenamedMainBranch(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		old, pull := runOf("a", "x", 1), runOf("p<a", "x", 5)
		old.Branch, pull.PullRequest = "master", 1
		must(p.Add(t.Context(), old, AddOptions{MainBranch: "master"}))(t)
		must(p.Add(t.Context(), runOf("b<a", "x", 2), AddOptions{MainBranch: "main"}))(t)
		must(p.Add(t.Context(), pull, AddOptions{MainBranch: "mine"}))(t)
		same(t, shown(t, p, "", Selection{}), "x: a=1 b=2")
	})
}

func TestBadRunsAreRefusedWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, p *Project) {
		for name, spoil := range map[string]func(*bench.Run){
			"no commit":   func(r *bench.Run) { r.Commit.Hash = "" },
			"no results":  func(r *bench.Run) { r.Results = nil },
			"twice":       func(r *bench.Run) { r.Results[1] = r.Results[0] },
			"NaN":         func(r *bench.Run) { r.Results[1].Samples = []float64{math.NaN()} },
			"processes":   func(r *bench.Run) { r.Results[1].ProcessSizes = []int{2} },
			"long branch": func(r *bench.Run) { r.Branch = strings.Repeat("b", 3000) },
			"NUL":         func(r *bench.Run) { r.Commit.Hash = "a\x00" },
		} {
			run := runOf("a", "x", 1, "y", 2)
			spoil(run)
			if _, err := p.Add(t.Context(), run, AddOptions{}); !errors.Is(err, ErrInvalid) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		same(t, must(p.Store().Projects(t.Context()))(t), []string{})
		addAll(t, p, runOf("a", "x\x00\xff", 1), runOf("b<a", "x\x00\xff", 2))
		same(t, shown(t, p, "", Selection{}), "x\uFFFD\uFFFD: a=1 b=2")
	})
}

func TestConcurrentWritersLoseAndDoubleNothing(t *testing.T) {
	database.Each(t, func(t *testing.T, location string) {
		var group sync.WaitGroup
		for i := range 24 {
			group.Go(func() {
				s, err := Open(t.Context(), location, Create)
				if err == nil {
					_, err = s.Project("").Add(t.Context(), runOf(fmt.Sprint(i/2), "shared", i/2, fmt.Sprint("own", i/2), 1), AddOptions{})
					err = errors.Join(err, s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		p := openAt(t, location).Project("")
		history := must(p.History(t.Context(), linux, "", Selection{}))(t)
		same(t, []int{len(must(p.Runs(t.Context(), RunFilter{}))(t)), len(history.Series), len(history.Series[0].At)}, []int{12, 13, 12})
	})
}
