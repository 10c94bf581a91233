package detect

import "math"

// doubt is the reason why a step is not reported.
type doubt uint8

const (
	noDoubt doubt = iota
	tooSmall
	couldBeNoise
	tooBrief
	gradual
	amidUnrest
	otherMix
	// returning is for the end of an excursion whose start was held back.
	returning
	ignored
)

// heldBack reports whether a step with this doubt is real, and merely no news.
func (d doubt) heldBack() bool { return d == tooBrief || d == amidUnrest || d == returning }

// judge decides whether cut k of a line is worth reporting. For one amid unrest it also gives the size that would be.
func (w *window) judge(l *line, k int) (why doubt, bar float64) {
	c := &l.cuts[k]
	size := math.Abs(c.size)
	switch {
	case size < l.track.rule.LeastSize():
		return tooSmall, 0
	case l.credence(c) < leastCredence:
		return couldBeNoise, 0
	case l.brief(k):
		return tooBrief, 0
	case l.gradual(k):
		return gradual, 0
	}
	bar = w.unrestBar(l, k)
	if size < bar {
		return amidUnrest, bar
	}
	if l.mixShifted(k) {
		return otherMix, 0
	}
	return noDoubt, 0
}

// credence is the probability that a cut is a real step above the threshold.
func (l *line) credence(c *cut) float64 {
	return c.confidence * chanceAbove(math.Abs(c.size)-l.track.rule.LeastSize(), c.spread)
}

// chanceAbove is the probability that a normal variable is positive.
func chanceAbove(mean, spread float64) float64 { return math.Erfc(-mean/(spread*math.Sqrt2)) / 2 }

// brief reports whether cut k is one end of a small excursion that was soon over.
func (l *line) brief(k int) bool {
	c := &l.cuts[k]
	for _, j := range [...]int{k - 1, k + 1} {
		if j < 0 || j == len(l.cuts) {
			continue
		}
		other := &l.cuts[j]
		length, size := max(other.at-c.at, c.at-other.at), max(math.Abs(c.size), math.Abs(other.size))
		if length <= briefRuns && float64(length)*size < briefCost && math.Abs(c.size+other.size) < undoneWithin*size {
			return true
		}
	}
	return false
}

// gradual reports whether a straight slope fits the stretch around cut k clearly better than the step.
func (l *line) gradual(k int) bool {
	from, to := l.bounds(k)
	var total, times, values, squares, products, early, earlyValues float64
	for i := from; i < to; i++ {
		p, time := l.precision[i], float64(i-from)
		weight, value := p*p, l.levels[i]+clamp((l.y[i]-l.levels[i])*p, outlierLimit)/p
		total, times, values = total+weight, times+weight*time, values+weight*value
		squares, products = squares+weight*time*time, products+weight*time*value
		if i < l.cuts[k].at {
			early, earlyValues = total, values
		}
	}
	slope, step := products-times*values/total, earlyValues-early*values/total
	return slope*slope/(squares-times*times/total) > step*step/(early*(1-early/total))+slopeMargin
}
