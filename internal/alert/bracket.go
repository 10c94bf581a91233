package alert

import (
	"math"
	"slices"

	"stepwatch/internal/stats"
)

// bracket is where the values of a series put a step.
type bracket struct {
	// The cause is after base, up to head, and run is the likeliest. All are within first and last.
	base, run, head int
	first, last     int
}

// bracket checks the detector's place for a step against the values. The detector takes steps in quick
// succession for one, and is then sure of a commit that made only a part of it. So the range is widened
// until its ends are at the two levels, but never across a step that was judged or measured.
func (w *Window) bracket(t *trace) bracket {
	c, series := t.found, &w.History.Series[t.series]
	at := series.Search(c.Run)
	lowest := max(series.Search(c.From), at-farthestMove)
	highest := min(series.Search(c.To), at+farthestMove, len(series.At)-1)
	step := math.Abs(c.After - c.Before)
	threshold := w.Found.Series[t.series].Threshold
	near := func(level float64, values []float64) float64 {
		return max(reach(values), threshold*math.Abs(level)) / step
	}
	nearBefore := near(c.Before, series.Values[max(0, at-runsBefore):at])
	nearAfter := near(c.After, series.Values[at:min(at+runsBefore, len(series.At))])
	base, head := series.Search(c.Base), series.Search(c.Head)
	for base > lowest && t.share(series.Values[base]) > nearBefore {
		base--
	}
	for head < highest && 1-t.share(series.Values[head]) > nearAfter {
		head++
	}
	if max(nearBefore, nearAfter) < halfway {
		at = largestJump(t, series.Values, base, head, at)
	}
	b := bracket{int(series.At[base]), int(series.At[at]), int(series.At[head]), c.From, c.To}
	b.base, b.head = min(b.base, c.Base), max(b.head, c.Head)
	for _, anchor := range w.anchors[t.series] {
		if anchor != t && anchor.found != c && anchor.run == b.run && anchor.Verdict == t.Verdict {
			b = w.recurrence(t, anchor, b)
		}
		switch {
		case anchor == t || anchor.found == c:
		case anchor.run < b.run:
			b.first = max(b.first, anchor.run)
		case anchor.run > b.run:
			b.last = min(b.last, anchor.run-1)
		}
	}
	b.base, b.head = max(b.base, b.first), min(b.head, b.last)
	return b
}

// recurrence finds where a step came again, which the detector puts at the place of one that has been undone since.
func (w *Window) recurrence(t, undone *trace, b bracket) bracket {
	series, back := &w.History.Series[t.series], w.cameBackAt(undone)
	if back < 0 {
		return b
	}
	isHigh := func(value float64) bool { return t.share(value) >= halfway }
	again := back + slices.IndexFunc(series.Values[back:], isHigh)
	if again <= back || int(series.At[again]) > b.last {
		return b
	}
	run := int(series.At[again])
	return bracket{int(series.At[again-1]), run, run, int(series.At[back]), b.last}
}

// reach is how far noise takes a value from its level. Unlike the series' own noise, it is not inflated by
// a step that the detector missed.
func reach(values []float64) float64 {
	if len(values) < leastLevel {
		return 0
	}
	gaps := make([]float64, len(values)-1)
	for i := range gaps {
		gaps[i] = math.Abs(values[i+1] - values[i])
	}
	return sigmas * stats.Median(gaps) // the median gap of normal noise is 0.95 standard deviations
}

// largestJump is the position at which most of a step is made, if that is plainly not the likeliest one.
func largestJump(t *trace, values []float64, base, head, likeliest int) int {
	jump := func(at int) float64 { return t.share(values[at]) - t.share(values[at-1]) }
	for at := base + 1; at <= head; at++ {
		if jump(at) > jump(likeliest)+halfway {
			likeliest = at
		}
	}
	return likeliest
}

// anchorsOf lists, by series, the steps that stand by a judgement or a measurement.
func anchorsOf(watches []*watch) map[int][]*trace {
	anchors := map[int][]*trace{}
	for _, a := range watches {
		for _, t := range a.traces {
			if a.Judged() || t.Confirmed {
				anchors[t.series] = append(anchors[t.series], t)
			}
		}
	}
	return anchors
}
