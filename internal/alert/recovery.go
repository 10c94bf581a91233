package alert

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/stats"
)

const (
	// leftOver is the share of a step that may remain in a series that has recovered.
	leftOver = 0.25
	halfway  = 0.5
	// leastLevel is the fewest results that make a level, and nearbyRuns is how many from a commit on say which it has.
	leastLevel, nearbyRuns = 3, 5
	// grace is for how many commits the detector may miss a change before it is gone.
	grace = 5
	// runsBefore is how many results before a change say what its old level was.
	runsBefore = 25
)

// read brings an alert's traces up to date: their figures, their recovery, and whether they are still there.
func (w *Window) read(a *watch) {
	for _, t := range a.traces {
		if t.series < 0 { // all its runs are hidden, removed or older than the window
			t.Gone, t.Stale = w.Start == 0, true
			continue
		}
		t.Stale = w.Found.Series[t.series].Stale
		if a.State == Withdrawn && t.found != nil { // it starts afresh
			t.Convincing, t.RevealedBy, t.FixedBy = false, cmp.Or(w.Recorded, w.newest()), bench.Commit{}
		}
		if t.found != nil && min(t.run, t.found.Run) >= w.FirstSure {
			w.describe(t)
		}
		if !w.findFix(a, t) {
			w.checkLevels(a, t)
		}
	}
	w.shareFix(a)
	for _, t := range a.past {
		if t.series >= 0 {
			w.findFix(a, t)
		}
	}
}

// shareFix looks at the other series from the alert's first fix on, since the return of a noisy one may be too
// slight to be detected.
func (w *Window) shareFix(a *watch) {
	fix := len(w.History.Runs)
	for _, t := range a.traces {
		if t.fixed() {
			fix = min(fix, w.locate(t.FixedBy))
		}
	}
	if a.FixedBy.Hash != "" && !slices.ContainsFunc(a.traces, func(t *trace) bool { return t.Confirmed }) {
		fix = min(fix, w.locate(a.FixedBy))
	}
	for _, t := range a.traces {
		if t.series < 0 || t.Gone || t.fixed() || fix <= max(t.run, 0) {
			continue
		}
		since := w.valuesFrom(t, fix)
		if len(since) > 0 && t.share(stats.Median(since)) < halfway {
			t.FixedBy = w.commit(fix)
		}
		t.Lingers = !t.fixed() && len(since) >= leastLevel
	}
}

// findFix looks for the first later change that takes a trace back. That, and
// any step on the way there, are its returns, unless they are news of their own.
func (w *Window) findFix(a *watch, t *trace) bool {
	unproven := !t.Convincing && !t.Confirmed && t.run >= w.FirstSure
	if t.found == nil && (a.State == Withdrawn || unproven) {
		return false
	}
	if t.fixed() && w.Start > 0 && w.locate(t.FixedBy) < w.FirstSure {
		return true
	}
	summary := &w.Found.Series[t.series]
	for _, index := range summary.Changes {
		c := &w.Found.Changes[index]
		if c.Run <= t.run || c.Verdict == t.Verdict {
			continue
		}
		left := t.share(c.After)
		slight := !summary.Counts(bench.NewChange(t.Before, c.After).Size())
		overshoots := left < -halfway && !slight
		// Losing an improvement is a regression like any other, unless the improvement was never real.
		if !overshoots && (t.Verdict == bench.Regression || a.dismissed()) {
			t.returns = append(t.returns, c)
		}
		if left <= leftOver || slight && left < halfway || t.found != nil && t.found.UndoneBy == index {
			t.FixedBy = w.commit(c.Run)
			return true
		}
	}
	return false
}

// checkLevels goes by the values themselves where the detector reports no
// change or no return, as when it takes a short regression for outliers.
func (w *Window) checkLevels(a *watch, t *trace) {
	if t.fixed() {
		after := w.valuesFrom(t, w.locate(t.FixedBy))
		if len(after) > 0 && t.share(stats.Median(after[:min(nearbyRuns, len(after))])) < halfway {
			return
		}
		t.FixedBy = bench.Commit{}
	}
	if t.found != nil || t.run < w.FirstSure {
		return
	}
	values := w.valuesFrom(t, t.run)
	held, proven := t.held(values, w.has(t.Commit.Hash))
	after := values[held:]
	switch {
	case a.State == Withdrawn:
		t.Gone = true
	case proven && len(after) >= leastLevel && t.share(stats.Median(after)) <= leftOver:
		series := &w.History.Series[t.series]
		t.FixedBy = w.commit(int(series.At[len(series.At)-len(after)]))
	case proven && len(after) > 0 && len(after) < leastLevel: // too soon to say
	default:
		t.Gone = !t.Confirmed && !w.stillShows(t)
	}
}

// held counts the first values that are at the trace's new level, and reports whether they were surely no outliers.
func (t *trace) held(values []float64, onLine bool) (count int, proven bool) {
	if !t.Confirmed {
		for count < len(values) && t.share(values[count]) >= halfway {
			count++
		}
		return count, t.Convincing && count >= leastLevel && (count <= grace || t.IsClear(count))
	}
	// The step is known to be there, so what counts is where the values are best cut in two.
	sum, best := 0.0, 0.0
	if onLine {
		best = math.Inf(-1)
	}
	for i, value := range values {
		sum += min(max(t.share(value), 0), 1) - halfway
		if sum > best {
			count, best = i+1, sum
		}
	}
	return count, true
}

// stillShows reports whether a change that the detector has lately stopped reporting is there in the values.
func (w *Window) stillShows(t *trace) bool {
	// The detector may still see the step, and only hold it back as no news in a suite that has turned restless.
	isHeld := func(shift detect.Shift) bool {
		return shift.Verdict == t.Verdict && shift.Base-nearbyRuns < t.run && t.run <= shift.Head+nearbyRuns
	}
	if slices.ContainsFunc(w.Found.Series[t.series].Held, isHeld) {
		return true
	}
	series := &w.History.Series[t.series]
	first := series.Search(t.run)
	before, after := series.Values[max(0, first-runsBefore):first], series.Values[first:]
	if len(before) == 0 || len(after) == 0 || w.age(t.LastSeen) >= grace {
		return false
	}
	return t.share(stats.Median(after))-t.share(stats.Median(before)) >= halfway
}

// cameBackAt is the position in its series from which a trace is plainly back at its old level, or -1.
func (w *Window) cameBackAt(t *trace) int {
	if !t.IsClear(nearbyRuns) {
		return -1
	}
	series := &w.History.Series[t.series]
	risen, streak := false, 0
	for at := series.Search(t.run); at < len(series.Values); at++ {
		share := t.share(series.Values[at])
		risen = risen || share >= halfway
		streak++
		if share > leftOver || !risen {
			streak = 0
		}
		if streak == leastLevel {
			return at + 1 - leastLevel
		}
	}
	return -1
}

// valuesFrom is the results of a trace's series from a run on.
func (w *Window) valuesFrom(t *trace, run int) []float64 {
	series := &w.History.Series[t.series]
	return series.Values[series.Search(run):]
}
