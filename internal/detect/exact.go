package detect

import (
	"math"

	"stepwatch/internal/bench"
)

const (
	// steadyMove is the largest move that an exact metric makes without a
	// cause. Instruction counts and allocated bytes jitter by less.
	steadyMove = 0.001
	// runsPerBlip is how rarely an exact metric may jump for one run and come back, as after a quick revert.
	runsPerBlip = 100
	// repeatErrors is how many standard errors of its repeats an exact metric must move by.
	repeatErrors = 4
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

// findExactSteps reports each move from one run to the next that reaches the threshold.
func (t *track) findExactSteps() {
	for i := 1; i < len(t.values); i++ {
		before, after := t.values[i-1], t.values[i]
		move := bench.NewChange(before, after).Size()
		s := step{at: i, earliest: i, latest: i, before: before, after: after, confidence: 1}
		switch {
		case move == 0:
		case move < t.rule.LeastSize():
			s.doubt = tooSmall
			t.consider(s)
		case t.errors != nil && math.Abs(after-before) < repeatErrors*math.Hypot(float64(t.errors[i-1]), float64(t.errors[i])):
			s.doubt, s.confidence = couldBeNoise, 0
			t.consider(s)
		default:
			t.steps = append(t.steps, s)
		}
	}
}
