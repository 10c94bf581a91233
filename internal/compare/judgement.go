package compare

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// signAlpha bounds the chance of a false change where the noise is nothing like normal.
	signAlpha = 0.025
	// wholeShare is the part of each chance of error that is spent on the typical one of all pairs.
	wholeShare = 1 - calmShare - meanShare
)

// finding is what one estimate says, with its share of the chances of error.
type finding struct {
	estimate
	share, margin float64
	verdict       bench.Verdict
}

// judgement is the finding that speaks for a set of pairs.
type judgement struct {
	finding
	bases, heads          []float64
	trimmed, intermittent bool
	// layouts is set where the estimate is the mean of so many.
	layouts int
	reason  Reason
}

func (s *Sequential) judgePairs(t *track, base, head []float64, last bool) judgement {
	whole := judgement{finding: s.judge(t, estimatePaired(base, head), wholeShare, last), bases: base, heads: head}
	return s.ruleOutIntermittent(t, s.preferCalm(t, whole), last)
}

func (s *Sequential) judge(t *track, e estimate, share float64, last bool) finding {
	f := finding{e, share, s.margin(e, share), bench.Inconclusive}
	if e.pairs >= 3 {
		differ := s.differs(e, share) && (s.signsAgree(e, share) || last && s.unanimous(t, e))
		f.verdict = t.rule.judge(e, f.margin, differ)
	}
	return f
}

// margin is half the interval's width, and NaN without one.
func (s *Sequential) margin(e estimate, share float64) float64 {
	if e.Degrees == 0 {
		return math.NaN()
	}
	return e.Error * s.boundary.Critical(share*intervalAlpha, e.Degrees)
}

// differs shares the chance of a false change equally among all series.
func (s *Sequential) differs(e estimate, share float64) bool {
	return e.t() > s.boundary.Critical(share*falseChangeAlpha/float64(len(s.tracks)-s.settled+s.trimmable), e.Degrees)
}

// signsAgree is a second test, which rests only on the random order within
// pairs. It catches what fools a t test: a few pairs of a benchmark with two
// modes, or of a coarse counter, that happen to fall the same way.
func (s *Sequential) signsAgree(e estimate, share float64) bool {
	return (e.above > e.below) == (e.Centre > 0) && stats.SignEvidence(e.above, e.below) >= float64(len(s.cases)+s.trimmable)/(share*signAlpha)
}

// unanimous stands in for signsAgree when the budget allowed too few pairs for it. All
// pairs must agree, and the change must stand out from the noise that the other cases show.
func (s *Sequential) unanimous(t *track, e estimate) bool {
	if max(e.above, e.below) < len(t.base) {
		return false
	}
	if s.typicalNoise == nil {
		s.typicalNoise = map[string]float64{}
	}
	noise, known := s.typicalNoise[t.Metric]
	if !known {
		var spreads []float64
		for _, other := range s.tracks {
			if other.Metric == t.Metric && len(other.base) > 1 && positive(other.base) && positive(other.head) {
				spreads = append(spreads, estimatePaired(other.base, other.head).Error*math.Sqrt(float64(len(other.base))))
			}
		}
		noise = stats.Median(spreads)
		s.typicalNoise[t.Metric] = noise
	}
	if e.logarithmic && noise > 0 {
		e.Error = max(e.Error, noise/math.Sqrt(float64(len(t.base))))
	}
	return s.differs(e, wholeShare)
}
