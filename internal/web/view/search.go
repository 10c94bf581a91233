package view

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// Order is a way to sort series.
type Order string

// The orders. All but the first put the largest or newest first.
const (
	ByName   Order = "name"
	ByChange Order = "change"
	ByRecent Order = "recent"
	ByNoise  Order = "noise"
)

// State is something that may be true of a series.
type State string

// The states. Regressed and Improved describe a series' newest change.
const (
	Regressed State = "regressed"
	Improved  State = "improved"
	Noisy     State = "noisy"
	Bimodal   State = "bimodal"
	Stopped   State = "stopped"
)

// noisyAbove is the run-to-run noise that hides most changes that people care about.
const noisyAbove = 0.05

// Query picks and orders series. Its zero value picks all, by name.
type Query struct {
	// Words must all occur in the name or metric, in any letter case.
	Words  string
	Metric string
	State  State
	Order  Order
}

// SearchText is what a Query's words are looked for in.
func SearchText(key bench.Key) string { return strings.ToLower(key.Benchmark + " " + key.Metric) }

// Search returns the indexes of the series that a query picks.
func (s *Snapshot) Search(query Query) []int {
	words := strings.Fields(strings.ToLower(query.Words))
	slices.Sort(words)
	words = slices.Compact(words)
	ordered, ok := s.orders[query.Order]
	if !ok {
		ordered = s.orders[ByName]
	}
	var found []int
	for _, series := range ordered {
		lacks := func(word string) bool { return !strings.Contains(s.lowered[series], word) }
		if (query.Metric == "" || query.Metric == s.Series[series].Metric) && !slices.ContainsFunc(words, lacks) &&
			(query.State == "" || slices.Contains(s.States(series), query.State)) {
			found = append(found, series)
		}
	}
	return found
}

// States lists what is true of a series.
func (s *Snapshot) States(series int) []State {
	summary, last := &s.Found.Series[series], s.LastChange(series)
	states := []State{}
	note := func(state State, holds bool) {
		if holds {
			states = append(states, state)
		}
	}
	note(Regressed, last != nil && last.Verdict == bench.Regression)
	note(Improved, last != nil && last.Verdict == bench.Improvement)
	note(Noisy, summary.Noise > noisyAbove)
	note(Bimodal, summary.Modes != nil)
	note(Stopped, summary.Stale)
	return states
}

func (s *Snapshot) sortSeries() {
	byName := make([]int, len(s.Series))
	size, run, noise := make([]float64, len(byName)), make([]float64, len(byName)), make([]float64, len(byName))
	for i := range byName {
		byName[i], noise[i] = i, float64(s.Found.Series[i].Noise)
		if last := s.LastChange(i); last != nil {
			size[i], run[i] = last.Size(), float64(last.Run)
		}
	}
	slices.SortFunc(byName, func(a, b int) int { return CompareKeys(s.Series[a].Key, s.Series[b].Key) })
	s.orders = map[Order][]int{ByName: byName, ByChange: descending(byName, size), ByNoise: descending(byName, noise)}
	s.orders[ByRecent] = descending(s.orders[ByChange], run)
}

// CompareKeys orders by name, with a benchmark's time before its other metrics.
func CompareKeys(a, b bench.Key) int {
	metric := func(key bench.Key) string {
		if key.Metric == bench.MetricTime {
			return ""
		}
		return key.Metric
	}
	if a.Benchmark != b.Benchmark {
		return cmp.Compare(a.Benchmark, b.Benchmark)
	}
	return cmp.Or(cmp.Compare(metric(a), metric(b)), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Unit, b.Unit))
}

func descending(series []int, measure []float64) []int {
	sorted := slices.Clone(series)
	slices.SortStableFunc(sorted, func(a, b int) int { return cmp.Compare(measure[b], measure[a]) })
	return sorted
}
