// Package view holds histories in memory with what was found in them, in the
// shapes that pages and the API ask for. It knows nothing of HTTP or SQL.
package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
)

// Snapshot is a settled history and its changes at one moment. It is never altered.
// Its series may lack their values until With has read them.
type Snapshot struct {
	*bench.History
	*analysis
	// points counts the values that the cache holds.
	points int
}

// analysis is what a snapshot keeps when it gives up its values.
type analysis struct {
	Found *detect.Result
	// Metrics are the names of its metrics, sorted.
	Metrics []string
	Names   report.Names
	Heat    Heat

	load      Loader
	allPoints int
	runs      map[string]int
	lowered   []string
	orders    map[Order][]int
	netMutex  sync.Mutex
	nets      map[int]*NetChange
}

// NewSnapshot reads a settled history, detects its changes, and indexes it.
func NewSnapshot(ctx context.Context, load Loader, rules policy.Policy) (*Snapshot, error) {
	history, err := load(ctx, nil)
	if err != nil {
		return nil, err
	}
	compact(history)
	s := &Snapshot{History: history, analysis: &analysis{
		Found: detect.Detect(history, rules), load: load,
		runs: make(map[string]int, len(history.Runs)), nets: map[int]*NetChange{},
	}}
	for i, run := range history.Runs {
		s.runs[run.Commit.Hash] = i
	}
	s.lowered = make([]string, len(history.Series))
	metrics := map[string]bool{}
	for i := range history.Series {
		series := &history.Series[i]
		s.lowered[i], metrics[series.Metric] = SearchText(series.Key), true
		s.points += len(series.At)
	}
	s.Metrics, s.allPoints = slices.Sorted(maps.Keys(metrics)), s.points
	s.sortSeries()
	s.Names, s.Heat = report.NewNames(history.Series), s.mapHeat()
	return s, nil
}

// compact drops the room that loading left for growth, and lets the series that have every run share their indexes.
func compact(history *bench.History) {
	var everyRun []int32
	for i := range history.Series {
		series := &history.Series[i]
		if len(series.At) == len(history.Runs) {
			if everyRun == nil {
				everyRun = series.At
			}
			series.At = everyRun
		}
		if spare := cap(series.Values) - len(series.Values); spare > len(series.Values)/8 {
			series.Values, series.Errors = slices.Clone(series.Values), slices.Clone(series.Errors)
		}
	}
}

// leastAbbreviation keeps a short label such as "12" from being taken for the start of "1234".
const leastAbbreviation = 6

// RunOf finds the run of a commit, given whole or as a prefix that no other has.
func (s *Snapshot) RunOf(commit string) (int, bool) {
	if run, ok := s.runs[commit]; ok || len(commit) < leastAbbreviation {
		return run, ok
	}
	found, matches := 0, 0
	for run := range s.Runs {
		if strings.HasPrefix(s.Runs[run].Commit.Hash, strings.ToLower(commit)) {
			found, matches = run, matches+1
		}
	}
	return found, matches == 1
}

// SeriesOf finds a series by its key.
func (s *Snapshot) SeriesOf(key bench.Key) (int, bool) {
	byName := s.orders[ByName]
	at, found := slices.BinarySearchFunc(byName, key, func(series int, key bench.Key) int {
		return CompareKeys(s.Series[series].Key, key)
	})
	if !found {
		return 0, false
	}
	return byName[at], true
}

// Named lists the series of one benchmark, by metric.
func (s *Snapshot) Named(benchmark string) []int {
	byName := s.orders[ByName]
	first, _ := slices.BinarySearchFunc(byName, benchmark, func(series int, name string) int {
		return cmp.Compare(s.Series[series].Benchmark, name)
	})
	end := first
	for end < len(byName) && s.Series[byName[end]].Benchmark == benchmark {
		end++
	}
	return byName[first:end:end]
}

// LastChange is a series' newest change, or nil.
func (s *Snapshot) LastChange(series int) *detect.Change {
	changes := s.Found.Series[series].Changes
	if len(changes) == 0 {
		return nil
	}
	return &s.Found.Changes[changes[len(changes)-1]]
}
