package detect

import (
	"math"

	"stepwatch/internal/bench"
)

// estimate is a move with its interval, given the standard error of its size. A ratio below zero has no interval.
func estimate(before, after, spread float64) bench.Change {
	change := bench.NewChange(before, after)
	if change.Ratio >= 0 {
		factor := bench.Optional(math.Exp(normal95 * spread))
		change.Low, change.High = change.Ratio/factor, change.Ratio*factor
	}
	return change
}
