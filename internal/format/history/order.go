package history

import (
	"cmp"
	"container/heap"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/sheet"
)

// order lists the runs oldest first: by date, and by the order of rows where dates tie or are absent.
func (t *Timeline) order() []int32 {
	order := t.rowOrder()
	firstDated := slices.IndexFunc(order, func(run int32) bool { return !t.Runs[run].Date().IsZero() })
	if firstDated < 0 {
		return order
	}
	date, rises, falls := t.Runs[order[firstDated]].Date(), false, false
	for _, run := range order {
		if t.Runs[run].Date().IsZero() {
			t.Runs[run].Time = date // keeps it beside the row above
		}
		rises, falls = rises || t.Runs[run].Date().After(date), falls || t.Runs[run].Date().Before(date)
		date = t.Runs[run].Date()
	}
	if falls && !rises { // newest first, so also within one day
		slices.Reverse(order)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return t.Runs[a].Date().Compare(t.Runs[b].Date()) })
	return order
}

// rowOrder merges the orders in which the series list their runs. First mention
// alone would be wrong in a file ordered by benchmark whose first benchmark has gaps.
func (t *Timeline) rowOrder() []int32 {
	successors, waiting := t.successors()
	order, placed := make([]int32, 0, len(t.Runs)), make([]bool, len(t.Runs))
	var ready runHeap
	for run, count := range waiting {
		if count == 0 {
			ready = append(ready, int32(run))
		}
	}
	for unplaced := int32(0); len(order) < len(t.Runs); {
		for placed[unplaced] {
			unplaced++
		}
		run := unplaced // where series contradict each other, first mention decides
		if len(ready) > 0 {
			run = heap.Pop(&ready).(int32)
		}
		order, placed[run] = append(order, run), true
		for _, next := range successors[run] {
			waiting[next]--
			if waiting[next] == 0 && !placed[next] {
				heap.Push(&ready, next)
			}
		}
	}
	return order
}

// successors lists the runs that directly follow each run in some series, and counts each run's
// mentions in those lists.
func (t *Timeline) successors() (successors [][]int32, mentions []int) {
	successors, mentions = make([][]int32, len(t.Runs)), make([]int, len(t.Runs))
	if !slices.ContainsFunc(t.series, func(s *Series) bool { return !slices.IsSorted(s.At) }) {
		return successors, mentions
	}
	seenIn := make([]*Series, len(t.Runs))
	for _, series := range t.series {
		previous := int32(-1)
		for _, run := range series.At {
			if seenIn[run] == series {
				continue
			}
			if previous >= 0 && !slices.Contains(successors[previous][:min(len(successors[previous]), 8)], run) {
				successors[previous] = append(successors[previous], run)
				mentions[run]++
			}
			seenIn[run], previous = series, run
		}
	}
	return successors, mentions
}

type runHeap []int32

func (h runHeap) Len() int { return len(h) }

func (h runHeap) Less(i, j int) bool { return h[i] < h[j] }

func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h *runHeap) Push(run any) { *h = append(*h, run.(int32)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// folded sorts the points by run, and makes those of one run the repeats of one point.
func (g *Series) folded() bench.Series {
	ascending := true
	for i := 1; i < len(g.At) && ascending; i++ {
		ascending = g.At[i-1] < g.At[i]
	}
	if ascending && g.Samples == nil {
		return g.Series
	}
	points := make([]int32, len(g.At))
	for i := range points {
		points[i] = int32(i)
	}
	slices.SortFunc(points, func(a, b int32) int { return cmp.Or(cmp.Compare(g.At[a], g.At[b]), cmp.Compare(a, b)) })
	values := make([]float64, len(points))
	for i, point := range points {
		values[i] = g.Values[point]
	}
	folded := bench.Series{Measure: g.Measure}
	for start, end := 0, 0; start < len(points); start = end {
		for end < len(points) && g.At[points[end]] == g.At[points[start]] {
			end++
		}
		repeats := values[start:end:end]
		appendPoint(&folded, g.At[points[start]], sheet.Median(repeats), g.samplesOf(points[start:end], repeats))
	}
	return folded
}

func (g *Series) samplesOf(points []int32, values []float64) []float64 {
	if g.Samples == nil {
		return values
	}
	var samples []float64
	for i, point := range points {
		samples = append(samples, g.Samples[point]...)
		if len(g.Samples[point]) == 0 {
			samples = append(samples, values[i])
		}
	}
	return samples
}

func appendPoint(series *bench.Series, run int32, value float64, samples []float64) {
	if len(samples) < 2 {
		samples = nil
	} else if series.Samples == nil {
		series.Samples, series.Errors = make([][]float64, len(series.At)), make([]float32, len(series.At))
	}
	series.At, series.Values = append(series.At, run), append(series.Values, value)
	if series.Samples != nil {
		series.Samples, series.Errors = append(series.Samples, samples), append(series.Errors, bench.RepeatError(samples))
	}
}
