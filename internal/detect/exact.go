package detect

import (
	"math"

	"stepwatch/internal/bench"
)

// isExact reports whether a series is free of noise, so that one changed run is a change.
// Times never are: a coarse clock makes them look so.
func (t *track) isExact() bool {
	if t.timed() || len(t.values) < 2 {
		return false
	}
	steady, blips := 0, 0
	for i := 1; i < len(t.values); i++ {
		move := bench.NewChange(t.values[i-1], t.values[i]).Size()
		if move <= steadyMove {
			steady++
		} else if i+1 < len(t.values) && bench.NewChange(t.values[i-1], t.values[i+1]).Size() <= steadyMove {
			blips++
		}
	}
	needed := max(2, len(t.values)/2)
	switch t.series.Metric {
	case bench.MetricAllocs, bench.MetricAllocBytes, bench.MetricInstructions:
		needed = (len(t.values) - 2) / 2
	}
	return steady >= needed && blips <= 1+len(t.values)/runsPerBlip
}

// findExactSteps takes each move from one run to the next as a shift.
func (t *track) findExactSteps() {
	for i := 1; i < len(t.values); i++ {
		s := step{at: i, earliest: i, latest: i, before: t.values[i-1], after: t.values[i], confidence: 1}
		if s.before == s.after {
			continue
		}
		s.doubt = t.exactDoubt(s.before, s.after, math.Hypot(t.errorAt(i-1), t.errorAt(i)))
		if s.doubt == couldBeNoise {
			s.confidence = 0
		}
		if s.doubt == noDoubt || bench.NewChange(s.before, s.after).Size() > steadyMove {
			t.shifts = append(t.shifts, s)
		} else {
			t.consider(s)
		}
	}
}

// exactDoubt judges a move of an exact metric, given its standard error.
func (t *track) exactDoubt(before, after, standardError float64) doubt {
	switch {
	case !t.rule.Counts(bench.NewChange(before, after).Size()):
		return tooSmall
	case math.Abs(after-before) < repeatErrors*standardError:
		return couldBeNoise
	}
	return noDoubt
}
