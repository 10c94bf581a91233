package detect

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// recentRuns is how many of a series' newest results its noise is taken from.
	recentRuns = 100
	// One result in outlierShare is left out of the noise, and what remains of
	// a normal distribution has trimmedDeviation of its standard deviation.
	outlierShare     = 50
	trimmedDeviation = 0.935
	// A step is likely to be reported once it spans detectableErrors standard
	// errors; Summary.Detectable is for detectableRuns after it.
	detectableErrors = 5.5
	detectableRuns   = 10
	// A series is stale after staleGaps times the longest of its last gapsSeen gaps.
	staleGaps = 3
	gapsSeen  = 20
	// steadyRuns is the length from which a level's median is a better guide than the step that began it.
	steadyRuns = 20
)

// edge is the position of step k, or the track's start or end if there is no such step.
func (t *track) edge(k int) int {
	switch {
	case k < 0:
		return 0
	case k >= len(t.steps):
		return len(t.values)
	}
	return t.steps[k].at
}

func (t *track) changes() []Change {
	changes := make([]Change, len(t.steps))
	for k, s := range t.steps {
		from, to := t.edge(k-1), t.edge(k+1)
		changes[k] = Change{
			Series: t.index, Run: int(t.at[s.at]), Previous: int(t.at[s.at-1]),
			Base: int(t.at[s.earliest-1]), Head: int(t.at[s.latest]),
			From: int(t.at[from]), To: int(t.at[to-1]), RunsBefore: s.at - from, RunsAfter: to - s.at,
			Change:  estimate(s.before, s.after, s.spread),
			Verdict: t.series.Better.Judge(s.before, s.after), Kind: Step, Confidence: s.confidence,
			UndoneBy: NoChange, Undoes: NoChange, Edge: s.edge,
		}
	}
	return changes
}

func (t *track) summary(runs int) Summary {
	s := Summary{
		Noise: bench.None(), OwnNoise: bench.None(), Detectable: bench.None(),
		Threshold: t.rule.Threshold, Exact: t.exact, Modes: t.modes, Missed: runs, logic: t.logic,
	}
	count := len(t.at)
	if count == 0 {
		return s
	}
	s.Levels = t.levels()
	s.Missed = runs - 1 - int(t.at[count-1])
	s.Stale = s.Missed > staleGaps*t.longestGap()
	if t.closest != nil {
		s.closest = t.nearMiss(t.closest)
	}
	if t.exact {
		s.Noise, s.OwnNoise, s.Detectable = 0, 0, bench.Optional(t.rule.Threshold)
	} else if noise := t.noise(s.Levels); count > 2 && noise.Known() {
		s.Noise, s.OwnNoise = noise, noise*bench.Optional(t.ownShare)
		spread := float64(s.OwnNoise) * math.Sqrt(1.0/detectableRuns+1/float64(min(count, recentRuns)))
		s.Detectable = bench.Optional(max(t.rule.Threshold, math.Expm1(detectableErrors*spread)))
	}
	return s
}

func (t *track) levels() []Level {
	levels := make([]Level, len(t.steps)+1)
	values := slices.Clone(t.values)
	for k := range levels {
		from, to := t.edge(k-1), t.edge(k)
		levels[k] = Level{From: int(t.at[from]), To: int(t.at[to-1])}
		switch {
		case to-from >= steadyRuns || len(t.steps) == 0:
			levels[k].Value = stats.Select(values[from:to], (to-from)/2)
		case k > 0:
			levels[k].Value = t.steps[k-1].after
		default:
			levels[k].Value = t.steps[0].before
		}
	}
	return levels
}

// noise is the standard deviation of the newest results around their levels, less the worst outliers.
func (t *track) noise(levels []Level) bench.Optional {
	first := max(0, len(t.values)-recentRuns)
	var squares []float64
	for k := range levels {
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
	return &nearMiss{run: int(t.at[s.at]), before: s.before, after: s.after, confidence: s.confidence, doubt: s.doubt, bar: s.bar}
}
