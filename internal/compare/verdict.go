package compare

import (
	"math"

	"stepwatch/internal/bench"
)

const (
	// intervalAlpha is the chance that an interval misses the truth.
	intervalAlpha = 0.05
	// falseChangeAlpha bounds the chance that any comparison at all finds a change where there is none.
	falseChangeAlpha = 0.01
	// rssGrain is how far peak RSS moves with address layout and page-cache state alone.
	rssGrain = 512 << 10
)

// MaxMorePairs is the estimate given when no practical number of pairs would do.
const MaxMorePairs = 100_000

// rule turns an estimate into a verdict.
type rule struct {
	bench.Measure
	threshold float64
}

// judge needs the interval's margin, and whether the sides differ after the
// correction for the number of comparisons.
//
// A change must be estimated beyond the threshold, and be surely beyond half
// of it, so that a small steady bias is never called one.
func (r rule) judge(e estimate, margin float64, differ bool) bench.Verdict {
	low, high := e.size(e.Centre-margin), e.size(e.Centre+margin)
	switch {
	case low >= -r.threshold && high <= r.threshold:
		return bench.Unchanged
	case differ && r.matters(e) && (low > r.threshold/2 || high < -r.threshold/2):
		return r.Better.Judge(0, e.Centre)
	}
	return bench.Inconclusive
}

// matters reports whether the estimate is large enough to be a change.
func (r rule) matters(e estimate) bool {
	if r.Metric == bench.MetricMaxRSS && math.Abs(e.head-e.base) < rssGrain {
		return false
	}
	return math.Abs(e.size(e.Centre)) > r.threshold
}

// morePairs grows the sample until an estimate like this one would be decided.
func (r rule) morePairs(e estimate, pairs int, decided func(e estimate, pairs int) bool) int {
	if e.Degrees == 0 || pairs < 2 {
		return 0
	}
	// A rough estimate that happens to lie at the threshold would ask for endless pairs, but is unlikely to stay there.
	if size, doubt := math.Abs(e.Centre), min(e.Error, r.threshold/2); e.logarithmic && math.Abs(size-r.threshold) < doubt {
		e.Centre = math.Copysign(r.threshold+math.Copysign(doubt, size-r.threshold), e.Centre)
	}
	for total := pairs + 1; total < MaxMorePairs; total += 1 + total/10 {
		grown := e
		grown.Error *= math.Sqrt(float64(pairs) / float64(total))
		grown.Degrees *= float64(total-1) / float64(pairs-1)
		if decided(grown, total) {
			return total - pairs
		}
	}
	return MaxMorePairs
}
