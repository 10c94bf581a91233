package stats

import (
	"math"
	"slices"
)

const (
	// huberBend is where a value's pull stops growing, in standard deviations.
	// At 1.5 the estimate keeps 96% of the mean's efficiency on normal data (Huber, 1964).
	huberBend = 1.5
	// huberMinimum is the fewest values among which an outlier can be told.
	huberMinimum = 5
	// meanDeviationScale turns a mean absolute deviation into a normal distribution's standard deviation.
	meanDeviationScale = 1.2533
	// majorityMargin, over the root of the count, is how far past the median the spread is read.
	majorityMargin = 0.9
)

// Location is a centre with its standard error. Degrees of freedom are 0 for a single value.
type Location struct{ Centre, Error, Degrees float64 }

// Average is the mean as a Location. It needs at least two values.
func Average(values []float64) Location {
	return Location{Mean(values), StandardError(values), float64(len(values) - 1)}
}

// Huber is Huber's estimate of the centre: the mean, except that no value pulls
// harder than an ordinary one can. It needs at least one value.
func Huber(values []float64) Location {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	count := float64(len(values))
	switch {
	case sorted[0] == sorted[len(sorted)-1]:
		return Location{sorted[0], 0, count - 1}
	case len(values) < huberMinimum:
		return Average(values)
	}
	centre := Quantile(sorted, 0.5)
	for i, value := range sorted {
		sorted[i] = math.Abs(value - centre)
	}
	slices.Sort(sorted)
	// The median deviation would call one of two equal modes outliers whenever chance gave the other a majority.
	quantile := 0.5 + majorityMargin/math.Sqrt(count)
	spread := Quantile(sorted, quantile) / (math.Sqrt2 * math.Erfinv(quantile))
	if spread == 0 { // most values are tied
		spread = meanDeviationScale * Mean(sorted)
	}
	bend := huberBend * spread

	var squares, inside float64
	for range 20 {
		var pull float64
		squares, inside = 0, 0
		for _, value := range values {
			clipped := max(-bend, min(bend, value-centre))
			pull, squares = pull+clipped, squares+clipped*clipped
			if math.Abs(clipped) < bend {
				inside++
			}
		}
		if math.Abs(pull) < 1e-9*bend {
			break
		}
		centre += pull / max(1, inside)
	}
	return Location{centre, math.Sqrt(squares*count/(count-1)) / max(1, inside), max(1, inside-1)}
}
