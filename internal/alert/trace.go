package alert

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/stats"
)

// farthestMove is by how many results an estimate may move and be the same change.
const farthestMove = 10

// trace is a change in the history's terms, and where it stands in the window.
type trace struct {
	Sighting
	// stored is the change as the alert has it, and nil for one that is new.
	stored *Change
	series int // or -1
	run    int // negative if it lies before the window
	// first and last are the runs between its series' neighbouring steps, once it has been described.
	first, last int
	// found is the detector's counterpart, and returns are its later changes that lead back to the old level.
	found   *detect.Change
	returns []*detect.Change
}

// traces places the changes that are in the window's configuration.
func (w *Window) traces(changes []Change, seriesOf map[bench.Key]int) []*trace {
	var traces []*trace
	for i, change := range changes {
		if change.Config != w.Config {
			continue
		}
		estimate := change.Estimate()
		change.Span, change.Change, change.History = estimate.Span, estimate.Change, nil
		t := &trace{Sighting: Sighting{Change: change}, stored: &changes[i], series: -1, run: w.locate(change.Commit)}
		if w.has(change.Good) && !w.has(change.Commit.Hash) { // its own commit was hidden or removed
			t.run = w.place(change.Good) + 1
		}
		if series, measured := seriesOf[change.Key]; measured {
			t.series = series
		}
		traces = append(traces, t)
	}
	return traces
}

// share says how much of the step a value has: 0 at the old level, 1 at the new.
func (t *trace) share(value float64) float64 { return (value - t.Before) / (t.After - t.Before) }

// describe takes a trace's figures from the detector's change.
func (w *Window) describe(t *trace) {
	c, summary := t.found, &w.Found.Series[t.series]
	t.Config, t.Measure, t.Verdict = w.Config, w.History.Series[t.series].Measure, c.Verdict
	t.Change.Change = bench.Change{Before: c.Before, After: c.After, Ratio: c.Ratio, Low: c.Low, High: c.High}
	t.Noise, t.LastSeen = summary.Noise, w.newest()
	b := w.bracket(t)
	t.Span, t.run, t.first, t.last = w.span(b.base, b.run, b.head), b.run, b.first, b.last
	series := &w.History.Series[t.series]
	before := series.Values[series.Search(b.first):series.Search(b.run)]
	if b.first > c.From && len(before) > 0 && t.share(stats.Median(before)) < halfway {
		t.Change.Change = bench.NewChange(stats.Median(before), c.After) // the rest is the earlier step's
	}
	age := 0
	if t.RevealedBy != "" {
		age = w.age(t.RevealedBy)
	}
	t.Convincing = t.Convincing || Convincing(w.Found, c, age)
	group := &w.Found.Groups[c.Group]
	likeliest := group.Run
	if b.run != c.Run || group.Run <= b.first || group.Run > b.last {
		likeliest = b.run
	}
	base, head := max(min(b.base, group.Base), b.first), min(max(b.head, group.Head), b.last)
	t.Cause = &Cause{w.span(base, likeliest, head), group.SuiteWide}
}

// match gives each stored change its counterpart among the detector's, which are worked out afresh each
// time. Those that stand where it would be shown choose first, then those that overlap it, then those that have moved.
func (w *Window) match(watches []*watch) {
	taken := map[*detect.Change]bool{}
	for _, isNear := range []func(*watch, *trace, *detect.Change) bool{w.coincides, w.overlaps, w.moved} {
		for _, a := range watches {
			for _, t := range slices.Concat(a.traces, a.past) {
				if t.found != nil || t.series < 0 {
					continue
				}
				t.found = w.nearest(t, func(c *detect.Change) bool {
					return !taken[c] && c.Verdict == t.Verdict && isNear(a, t, c) && w.mayClaim(a, t, c)
				})
				taken[t.found] = true
			}
		}
	}
}

func (w *Window) nearest(t *trace, fits func(*detect.Change) bool) *detect.Change {
	var best *detect.Change
	distance := func(c *detect.Change) int { return max(c.Run-t.run, t.run-c.Run) }
	for _, index := range w.Found.Series[t.series].Changes {
		c := &w.Found.Changes[index]
		if fits(c) && (best == nil || distance(c) < distance(best)) {
			best = c
		}
	}
	return best
}

// sight is the trace that a change would make if it were new.
func (w *Window) sight(c *detect.Change) *trace {
	t := &trace{series: c.Series, found: c}
	w.describe(t)
	return t
}

// coincides reports whether a change would be shown at a trace's commit, which need not be the detector's own place.
func (w *Window) coincides(a *watch, t *trace, c *detect.Change) bool {
	return a.State != Withdrawn && c.From < t.run && t.run <= c.To && w.sight(c).run == t.run
}

// overlaps reports whether a change has a candidate commit in common with a trace.
func (w *Window) overlaps(_ *watch, t *trace, c *detect.Change) bool {
	base, head := w.bounds(t.Span, t.run)
	return c.Base < head && base < c.Head
}

// moved reports whether a change near a trace leaves the same level, with no other change between them.
// A judgement stays with its commit, unless a paired run has shown that the step is there.
func (w *Window) moved(a *watch, t *trace, c *detect.Change) bool {
	if a.Judged() && !t.Confirmed || t.fixed() || !w.has(t.Commit.Hash) {
		return false
	}
	series := &w.History.Series[t.series]
	distance := series.Search(c.Run) - series.Search(t.run)
	return max(distance, -distance) <= farthestMove && c.From <= t.run && t.run <= c.To && t.share(c.Before) < halfway
}

// mayClaim keeps what was judged or measured from standing for a larger or a later step.
func (w *Window) mayClaim(a *watch, t *trace, c *detect.Change) bool {
	if a.State == Withdrawn && !t.Confirmed {
		return Solid(w.History, w.Found, c) && !w.isRetold(w.sight(c))
	}
	if !a.Judged() && !t.Confirmed {
		return true
	}
	if !w.isOver(c) && w.cameBackAt(t) >= 0 {
		return false
	}
	_, head := w.bounds(t.Span, t.run)
	threshold := w.Found.Series[t.series].Threshold
	// The detector may count an earlier step in, and the suite's level may have shifted since.
	covered := t.stored.covers(bench.NewChange(t.Before, c.After), threshold) ||
		t.stored.covers(bench.NewChange(c.Before, c.After), threshold)
	return covered || !a.Judged() && w.sight(c).run <= head
}
