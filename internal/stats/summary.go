// Package stats is pure mathematics on slices of finite numbers.
package stats

import (
	"math"
	"slices"
)

// Mean is the arithmetic mean, and NaN of no values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// Variance is the unbiased sample variance, and 0 of fewer than two values.
func Variance(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	mean, sum := Mean(values), 0.0
	for _, value := range values {
		sum += (value - mean) * (value - mean)
	}
	return sum / float64(len(values)-1)
}

// StandardError is that of the mean, and 0 of fewer than two values.
func StandardError(values []float64) float64 {
	return math.Sqrt(Variance(values) / float64(max(1, len(values))))
}

// Quantile interpolates linearly between sorted values; it is NaN of none.
func Quantile(sorted []float64, q float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	below := sorted[int(whole)]
	if fraction == 0 {
		return below
	}
	return below + fraction*(sorted[int(whole)+1]-below)
}

// Median leaves its argument as it is; it is NaN of no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	values = slices.Clone(values)
	middle := len(values) / 2
	above := Select(values, middle)
	if len(values)%2 == 1 {
		return above
	}
	below := slices.Max(values[:middle])
	return below + 0.5*(above-below)
}
