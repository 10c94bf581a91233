package detect

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// track is a series as the detector works on it.
type track struct {
	index     int
	series    *bench.Series
	threshold float64
	at        []int32
	values    []float64
	// x holds the values on a scale where a difference is a relative change.
	x     []float64
	noise float64
	steps []step
}

// step is a change of level, placed by positions in its track.
type step struct {
	// at is the first point at the new level, which could be any from earliest to latest.
	at, earliest, latest int
	size, spread         float64
	confidence           float64
}

func newTrack(index int, series *bench.Series, threshold float64) *track {
	t := &track{index: index, series: series, threshold: threshold, at: series.At, values: series.Values}
	t.x = make([]float64, len(t.values))
	unit := 0.0
	for _, value := range t.values {
		unit += math.Abs(value) / float64(len(t.values)) / 100
	}
	for i, value := range t.values {
		if unit > 0 {
			t.x[i] = math.Asinh(value / unit)
		}
	}
	return t
}

const autofilerThreshold = 0.05

// findSteps splits each series wherever the medians on either side differ by far more than its noise.
func findSteps(_ *bench.History, tracks []*track) {
	inParallel(len(tracks), func(i int) {
		t := tracks[i]
		if len(t.x) < 2 {
			return
		}
		moves := make([]float64, len(t.x)-1)
		for j := range moves {
			moves[j] = math.Abs(t.x[j+1] - t.x[j])
		}
		t.noise = stats.Median(moves)
		t.split(0, len(t.x))
		slices.SortFunc(t.steps, func(a, b step) int { return a.at - b.at })
	})
}

func (t *track) split(from, to int) {
	least := 2
	if t.noise == 0 {
		least = 1
	}
	mean, sum, best, at := stats.Mean(t.x[from:to]), 0.0, 0.0, 0
	for i := from + 1; i <= to-least; i++ {
		sum += t.x[i-1] - mean
		if score := sum * sum / float64((i-from)*(to-i)); i-from >= least && score > best {
			best, at = score, i
		}
	}
	if at == 0 {
		return
	}
	size := stats.Median(t.x[at:to]) - stats.Median(t.x[from:at])
	spread := 1.25 * t.noise * math.Sqrt(1/float64(at-from)+1/float64(to-at))
	if math.Abs(size) <= max(4.5*spread, math.Log1p(t.threshold)) {
		return
	}
	t.steps = append(t.steps, step{at, at, at, size, spread, math.Erf(math.Abs(size) / spread / 2)})
	t.split(from, at)
	t.split(at, to)
}

func (t *track) summary(runs int) Summary {
	s := Summary{Threshold: t.threshold, Noise: bench.None(), OwnNoise: bench.None(), Detectable: bench.None(), Missed: runs}
	if n := len(t.at); n > 0 {
		s.Missed = runs - 1 - int(t.at[n-1])
		s.Stale = s.Missed >= 5
	}
	if len(t.at) > 2 {
		s.Noise, s.OwnNoise, s.Exact = bench.Optional(t.noise), bench.Optional(t.noise), t.noise == 0
		s.Detectable = bench.Optional(max(t.threshold, 2*t.noise))
	}
	return s
}

func (t *track) changes() ([]Change, []Level) {
	if len(t.x) == 0 {
		return nil, nil
	}
	bounds := []int{0}
	for _, s := range t.steps {
		bounds = append(bounds, s.at)
	}
	bounds = append(bounds, len(t.x))
	var levels []Level
	for k, to := range bounds[1:] {
		levels = append(levels, Level{int(t.at[bounds[k]]), int(t.at[to-1]), stats.Median(t.values[bounds[k]:to])})
	}
	var changes []Change
	for k, s := range t.steps {
		before, after := levels[k], levels[k+1]
		ratio := after.Value / before.Value
		changes = append(changes, Change{
			Series: t.index, Run: after.From, Previous: before.To, Base: int(t.at[s.earliest-1]), Head: int(t.at[s.latest]),
			From: before.From, To: after.To, RunsBefore: s.at - bounds[k], RunsAfter: bounds[k+2] - s.at,
			Before: before.Value, After: after.Value, Ratio: bench.Optional(ratio),
			Low: bench.Optional(ratio * math.Exp(-2*s.spread)), High: bench.Optional(ratio * math.Exp(2*s.spread)),
			Verdict: t.series.Better.Judge(before.Value, after.Value), Kind: Step, Confidence: s.confidence,
			UndoneBy: NoChange, Undoes: NoChange,
		})
	}
	return changes, levels
}
