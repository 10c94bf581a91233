package detect

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// edge is the position of step k, or the track's start or end if there is no such step.
func (t *track) edge(k int) int { return edgeOf(t.steps, k, len(t.values)) }

func (t *track) shift(s step) Shift {
	return Shift{
		Run: int(t.at[s.at]), Previous: int(t.at[s.at-1]), Base: int(t.at[s.earliest-1]), Head: int(t.at[s.latest]),
		Change: estimate(s.before, s.after, s.spread), Verdict: t.series.Better.Judge(s.before, s.after),
	}
}

func (t *track) changes() []Change {
	changes := make([]Change, len(t.steps))
	for k, s := range t.steps {
		from, to := t.edge(k-1), t.edge(k+1)
		changes[k] = Change{
			Series: t.index, Shift: t.shift(s), From: int(t.at[from]), To: int(t.at[to-1]),
			RunsBefore: s.at - from, RunsAfter: to - s.at, Kind: Step, Confidence: s.confidence,
			UndoneBy: NoChange, Undoes: NoChange, Edge: s.edge,
		}
	}
	return changes
}

func (t *track) summary(runs int) Summary {
	s := Summary{
		Noise: bench.None(), OwnNoise: bench.None(), Detectable: bench.None(),
		Rule: t.rule, Exact: t.exact, Modes: t.modes,
		Missed: runs, logic: t.logic,
	}
	count := len(t.at)
	if count == 0 {
		return s
	}
	s.Levels = t.levels()
	for _, shift := range t.shifts {
		if shift.doubt.heldBack() {
			s.Held = append(s.Held, t.shift(shift))
		}
	}
	s.Missed = runs - 1 - int(t.at[count-1])
	s.Stale = s.Missed > staleGaps*t.longestGap()
	if t.closest != nil {
		s.closest = t.nearMiss(t.closest)
	}
	if t.exact {
		s.Noise, s.OwnNoise, s.Detectable = 0, 0, bench.Optional(t.rule.Threshold)
	} else if noise := t.noise(); count > 2 && noise.Known() {
		s.Noise, s.OwnNoise = noise, noise*bench.Optional(t.ownShare)
		spread := float64(s.OwnNoise) * math.Sqrt(1.0/detectableRuns+1/float64(min(count, recentRuns)))
		s.Detectable = bench.Optional(max(t.rule.Threshold, math.Expm1(detectableErrors*spread)))
	}
	return s
}

// noise is the standard deviation of the newest results between the reported steps, less the worst outliers.
func (t *track) noise() bench.Optional {
	first := max(0, len(t.values)-recentRuns)
	squares := make([]float64, 0, recentRuns)
	for k := range len(t.steps) + 1 {
		from, to := max(first, t.edge(k-1)), t.edge(k)
		if to-from < 2 {
			continue
		}
		start := len(squares)
		for _, value := range t.values[from:to] {
			squares = append(squares, t.scaled(value))
		}
		centre := stats.Select(squares[start:], (to-from)/2)
		if to-from < steadyRuns {
			centre = stats.Mean(squares[start:])
		}
		for i, x := range squares[start:] {
			squares[start+i] = (x - centre) * (x - centre) * float64(to-from) / float64(to-from-1)
		}
	}
	if outliers := len(squares) / outlierShare; outliers > 0 {
		kept := len(squares) - outliers
		stats.Select(squares, kept)
		return bench.Optional(math.Sqrt(stats.Mean(squares[:kept])) / trimmedDeviation)
	}
	return bench.Optional(math.Sqrt(stats.Mean(squares)))
}

func (t *track) longestGap() int {
	longest := int32(1)
	for i := max(1, len(t.at)-gapsSeen); i < len(t.at); i++ {
		longest = max(longest, t.at[i]-t.at[i-1])
	}
	return int(longest)
}

func (t *track) nearMiss(s *step) *nearMiss {
	return &nearMiss{
		run: int(t.at[s.at]), before: s.before, after: s.after,
		confidence: s.confidence, doubt: s.doubt, bar: s.bar,
	}
}
