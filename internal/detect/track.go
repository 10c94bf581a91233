package detect

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// track is a series as the detector works on it.
type track struct {
	index  int
	series *bench.Series
	rule   policy.Rule
	// at, values and errors are the series' own, less any results that mark a failure.
	at     []int32
	values []float64
	errors []float32
	// pivot is 0 for a positive series. For any other it is the size below which its scale turns linear.
	pivot float64
	exact bool

	// shifts are all the moves between its levels, and steps those of them that are reported.
	shifts, steps []step
	// closest is the likeliest step that was turned down.
	closest *step
	// ownShare is the part of its noise that the rest of the suite does not explain.
	// It and modes are from its newest window.
	ownShare float64
	modes    *Modes
	logic    []trial
}

// step is a change of level, placed by positions in its track.
type step struct {
	// at is the first point at the new level, which could be any from earliest to latest.
	at, earliest, latest int
	// before and after are in the series' unit, and spread is the standard error of their log ratio.
	before, after, spread float64
	confidence            float64
	edge                  bool
	// doubt is why it is not reported, and bar the size that unrest asked of it.
	doubt doubt
	bar   float64
}

func newTrack(index int, series *bench.Series, rule policy.Rule) *track {
	t := &track{
		index: index, series: series, rule: rule,
		at: series.At, values: series.Values, errors: series.Errors,
		ownShare: 1,
	}
	if len(t.values) > 0 && slices.Min(t.values) <= 0 {
		t.dropFailures()
		t.choosePivot()
	}
	t.exact = t.isExact()
	if t.exact {
		t.findExactSteps()
	}
	return t
}

// timed reports whether the machine's speed shows in the series.
func (t *track) timed() bool {
	return t.series.Unit == bench.Nanoseconds || strings.HasSuffix(string(t.series.Unit), "/s")
}

// dropFailures leaves out the values that harnesses write for a failed run.
func (t *track) dropFailures() {
	var kept track
	for i, value := range t.values {
		if t.series.Possible(value) {
			kept.at, kept.values = append(kept.at, t.at[i]), append(kept.values, value)
			if t.errors != nil {
				kept.errors = append(kept.errors, t.errors[i])
			}
		}
	}
	t.at, t.values, t.errors = kept.at, kept.values, kept.errors
}

func (t *track) choosePivot() {
	if len(t.values) == 0 || slices.Min(t.values) > 0 {
		return
	}
	var sizes []float64
	for _, value := range t.values {
		if value != 0 {
			sizes = append(sizes, math.Abs(value))
		}
	}
	t.pivot = 1
	if len(sizes) > 0 {
		t.pivot = stats.Select(sizes, len(sizes)/2)
	}
	if t.timed() {
		t.pivot = max(t.pivot/collapse, math.SmallestNonzeroFloat64)
	}
}

// scaled maps a value to the track's scale, on which a difference is a
// relative change and more is worse. That is the logarithm where it exists.
func (t *track) scaled(value float64) float64 {
	if t.pivot == 0 {
		return t.worse() * math.Log(value)
	}
	return t.worse() * math.Asinh(clamp(value/t.pivot, math.MaxFloat64))
}

// unscaled is the inverse of scaled.
func (t *track) unscaled(x float64) float64 {
	if t.pivot == 0 {
		return min(math.Exp(t.worse()*x), math.MaxFloat64)
	}
	return clamp(t.pivot*math.Sinh(t.worse()*x), math.MaxFloat64)
}

// errorAt is the standard error of a point's repeats, or 0.
func (t *track) errorAt(position int) float64 {
	if t.errors == nil {
		return 0
	}
	return float64(t.errors[position])
}

// scaledError maps a value's standard error to the track's scale.
func (t *track) scaledError(value, standardError float64) float64 {
	if standardError == 0 {
		return 0
	}
	return min(1, standardError/math.Hypot(value, t.pivot))
}

// worse is the sign of a regression.
func (t *track) worse() float64 {
	if t.series.Better == bench.Higher {
		return -1
	}
	return 1
}

// search returns the position of the first point at or after a run.
func (t *track) search(run int) int {
	position, _ := slices.BinarySearch(t.at, int32(run))
	return position
}

// clamp works on the bits, which order as sizes do: min and max of floats take twice as long, to allow for NaN.
func clamp(value, limit float64) float64 {
	const sign = 1 << 63
	bits := math.Float64bits(value)
	return math.Float64frombits(bits&sign | min(bits&^sign, math.Float64bits(limit)))
}
