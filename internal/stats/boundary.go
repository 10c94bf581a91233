package stats

import "math"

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

// SignEvidence is how much likelier a split of signs is under a biased coin than
// under a fair one. With a fair coin it ever reaches 1/alpha with probability at most alpha.
func SignEvidence(above, below int) float64 {
	evidence := 0.0
	for _, part := range biasMixture {
		for _, p := range []float64{part.bias, 1 - part.bias} {
			evidence += part.weight / 2 * math.Exp(float64(above)*math.Log(2*p)+float64(below)*math.Log(2-2*p))
		}
	}
	return evidence
}

// biasMixture is the prior on how often a pair shows the true sign.
var biasMixture = [...]struct{ bias, weight float64 }{{0.999, 0.3}, {0.9, 0.35}, {0.75, 0.2}, {0.62, 0.1}, {0.54, 0.05}}
