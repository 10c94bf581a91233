package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// effectMixture is the prior on the effect in standard deviations, as normal
// variances with weights. Most weight makes the boundary tight from about 8 to
// 50 values; the rest serves long experiments, and huge effects seen in 3 or 4.
var effectMixture = [...]struct{ variance, weight float64 }{{0.05, 0.1}, {1, 0.4}, {5, 0.42}, {100, 0.05}, {1e5, 0.03}}

// Boundary gives critical values of Student's t that hold at every sample size
// at once, so that a test may look as often as it likes. The mixture of t
// likelihood ratios is a martingale, and Ville's inequality bounds the chance
// that it ever reaches 1/alpha (Lai, 1976). The zero Boundary is ready for use.
type Boundary struct{ known map[[2]float64]float64 }

// Critical is the t that a sample without an effect ever exceeds, on either
// side, with probability at most alpha. It is infinite where no t would do.
func (b *Boundary) Critical(alpha, degrees float64) float64 {
	key := [2]float64{alpha, math.Floor(degrees)}
	value, ok := b.known[key]
	if !ok {
		if b.known == nil {
			b.known = map[[2]float64]float64{}
		}
		value = crossing(key[0], key[1])
		b.known[key] = value
	}
	return value
}

func crossing(alpha, degrees float64) float64 {
	low, high := 1.0, 1e6
	if degrees < 1 || mixtureEvidence(high, degrees) < 1/alpha {
		return math.Inf(1)
	}
	for high/low > 1.0001 {
		if middle := math.Sqrt(low * high); mixtureEvidence(middle, degrees) < 1/alpha {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

func mixtureEvidence(t, degrees float64) float64 {
	count, square, sum := degrees+1, t*t/degrees, 0.0
	for _, part := range effectMixture {
		spread := 1 + count*part.variance
		sum += part.weight * math.Pow((1+square)/(1+square/spread), count/2) / math.Sqrt(spread)
	}
	return sum
}

// SignTail is the chance, on either side, that fair coins split at least as unevenly as this.
// It is 1 unless more agree than oppose.
func SignTail(agreeing, opposing int) float64 {
	if agreeing <= opposing {
		return 1
	}
	return 2 * mathext.RegIncBeta(float64(agreeing), float64(opposing+1), 0.5)
}
