package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// StudentTail is the probability that Student's t exceeds |t| on either side.
func StudentTail(t, degrees float64) float64 {
	return mathext.RegIncBeta(degrees/2, 0.5, degrees/(degrees+t*t))
}

// StudentCritical is the t that is exceeded, on either side, with probability alpha.
func StudentCritical(alpha, degrees float64) float64 {
	x := mathext.InvRegIncBeta(degrees/2, 0.5, alpha)
	return math.Sqrt(degrees * (1 - x) / x)
}
