package detect

import (
	"math"

	"stepwatch/internal/bench"
)

const (
	// normal95 is the half width of a 95% interval, in standard errors.
	normal95 = 1.96
	// medianPenalty is a median's standard error over a mean's, in normal noise.
	medianPenalty = 1.2533
)

// interval bounds a ratio, given the standard error of its logarithm.
func interval(ratio bench.Optional, spread float64) (low, high bench.Optional) {
	factor := bench.Optional(math.Exp(normal95 * spread))
	return min(ratio/factor, ratio*factor), max(ratio/factor, ratio*factor)
}

// relativeMove is the size of a move as a log ratio, the same in both
// directions. A move to, from or across zero is infinite.
func relativeMove(before, after float64) float64 {
	switch ratio := after / before; {
	case before == after:
		return 0
	case ratio > 0:
		return math.Abs(math.Log(ratio))
	}
	return math.Inf(1)
}
