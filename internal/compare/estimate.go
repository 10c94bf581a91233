package compare

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// estimate is the difference between the sides: of logarithms where all values
// are positive, and otherwise of the values themselves.
type estimate struct {
	stats.Location
	logarithmic bool
	base, head  float64
	// above and below count those of the pairs in which head is larger and smaller.
	pairs, above, below int
}

// estimatePaired is of the typical pair.
func estimatePaired(base, head []float64) estimate {
	return estimateBy(stats.Huber, stats.Median, base, head)
}

// estimateMean gives outliers their full weight.
func estimateMean(base, head []float64) estimate {
	return estimateBy(stats.Average, stats.Mean, base, head)
}

func estimateBy(locate func([]float64) stats.Location, level func([]float64) float64, base, head []float64) estimate {
	e := estimate{logarithmic: positive(base) && positive(head), base: level(base), head: level(head), pairs: len(base)}
	differences := make([]float64, len(base))
	for i := range base {
		differences[i] = head[i] - base[i]
		if e.logarithmic {
			differences[i] = math.Log(head[i] / base[i])
		}
		if head[i] > base[i] {
			e.above++
		} else if head[i] < base[i] {
			e.below++
		}
	}
	e.Location = locate(differences)
	return e
}

func estimateUnpaired(base, head []float64) estimate {
	e := estimate{logarithmic: positive(base) && positive(head)}
	before, after := e.locate(base, &e.base), e.locate(head, &e.head)
	e.Centre, e.Error = after.Centre-before.Centre, math.Hypot(before.Error, after.Error)
	switch {
	case before.Degrees == 0 || after.Degrees == 0:
	case e.Error == 0:
		e.Degrees = before.Degrees + after.Degrees
	default: // Welch and Satterthwaite
		share := before.Error * before.Error / (e.Error * e.Error)
		e.Degrees = 1 / (share*share/before.Degrees + (1-share)*(1-share)/after.Degrees)
	}
	return e
}

// locate finds one side's place on the estimate's scale, and its level in its own unit.
func (e estimate) locate(values []float64, level *float64) stats.Location {
	constant := slices.Min(values) == slices.Max(values)
	scaled := values
	if e.logarithmic {
		scaled = make([]float64, len(values))
		for i, value := range values {
			scaled[i] = math.Log(value)
		}
	}
	location := stats.Huber(scaled)
	switch {
	case constant:
		*level = values[0]
	case e.logarithmic:
		*level = math.Exp(location.Centre)
	default:
		*level = location.Centre
	}
	return location
}

func positive(values []float64) bool { return slices.Min(values) > 0 }

// ratioAt turns a difference into head over base. It is not finite on a zero baseline.
func (e estimate) ratioAt(difference float64) float64 {
	if e.logarithmic {
		return math.Exp(difference)
	}
	return 1 + difference/e.base
}

// t is the distance from no change, in standard errors.
func (e estimate) t() float64 {
	if e.Centre == 0 {
		return 0
	}
	return math.Abs(e.Centre) / e.Error
}

// describe fills in a comparison's figures; margin is half the interval's width, and NaN without one.
func (e estimate) describe(c *Comparison, margin float64) {
	c.Base, c.Head = e.base, e.head
	if e.logarithmic && math.Abs(math.Log(e.head/e.base)-e.Centre) > 1e-9 {
		// Each side's own median drifts with the machine, and their quotient would contradict the ratio.
		c.Base = e.head / e.ratioAt(e.Centre)
	}
	from, to := e.ratioAt(e.Centre-margin), e.ratioAt(e.Centre+margin)
	c.Ratio, c.Low, c.High = bench.Optional(e.ratioAt(e.Centre)), bench.Optional(min(from, to)), bench.Optional(max(from, to))
}

// meanPairChange has no value if any pair has a zero baseline.
func meanPairChange(base, head []float64) bench.Optional {
	sum := 0.0
	for i := range base {
		sum += head[i]/base[i] - 1
	}
	return bench.Optional(sum / float64(len(base)))
}
