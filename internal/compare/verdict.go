package compare

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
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
	policy.Rule
}

func ruleFor(rules policy.Policy, measure bench.Measure) rule {
	return rule{measure, rules.For(measure.Key)}
}

// comparison starts that of the rule's series.
func (r rule) comparison() Comparison {
	none := bench.None()
	return Comparison{
		Measure: r.Measure, Threshold: r.Threshold, ReportOnly: r.ReportOnly, Verdict: bench.Inconclusive,
		Ratio: none, Low: none, High: none, MeanPairChange: none,
	}
}

// judge needs the interval's margin, and whether the sides differ after the
// correction for the number of comparisons.
func (r rule) judge(e estimate, margin float64, differ bool) bench.Verdict {
	from, to := r.cost(e, e.Centre-margin), r.cost(e, e.Centre+margin)
	cost := policy.Estimate{Least: min(from, to), Cost: r.cost(e, e.Centre), Most: max(from, to)}
	return r.Judge(cost, differ && r.matters(e))
}

// cost is the size of the change that a difference stands for, positive where head is worse.
func (r rule) cost(e estimate, difference float64) float64 {
	if e.logarithmic || math.IsNaN(difference) {
		return r.Better.Cost(difference)
	}
	return bench.NewChange(e.base, e.base+difference).Cost(r.Better)
}

// matters reports whether the estimate is large enough to be a change.
func (r rule) matters(e estimate) bool {
	if r.Metric == bench.MetricMaxRSS && math.Abs(e.head-e.base) < rssGrain {
		return false
	}
	return r.Counts(r.cost(e, e.Centre))
}

// morePairs grows the sample until an estimate like this one would be decided.
func (r rule) morePairs(e estimate, pairs int, decided func(e estimate, pairs int) bool) int {
	if e.Degrees == 0 || pairs < 2 {
		return 0
	}
	// A rough estimate that happens to lie at the threshold would ask for endless pairs, but is unlikely to stay there.
	least := r.LeastSize()
	gap, doubt := math.Abs(e.Centre)-least, min(e.Error, least/2)
	if e.logarithmic && math.Abs(gap) < doubt {
		e.Centre = math.Copysign(least+math.Copysign(doubt, gap), e.Centre)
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
