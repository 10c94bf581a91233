package compare

import (
	"cmp"
	"slices"

	"stepwatch/internal/bench"
)

const (
	// calmShare is the part of each chance of error that is spent on the calm pairs.
	calmShare = 0.25
	// leastCalmPairs is the fewest that may speak for all.
	leastCalmPairs = 7
	// calmShrink is the step from one choice of pairs to the next smaller.
	calmShrink = 0.8
	// calmLeeway is how far from a larger choice's estimate a smaller one's may lie, in the former's standard errors.
	calmLeeway = 2
)

// preferCalm judges by the fastest pairs alone, where they give a narrower interval.
// A machine only ever slows a run down, so pairs that were fast on both sides are the precise ones.
//
// As in Lepski's method, fewer pairs may speak only if no larger choice contradicts
// them. Otherwise they could hide slow runs that are one side's own doing.
func (s *Sequential) preferCalm(t *track, whole judgement) judgement {
	if whole.verdict != bench.Inconclusive || !whole.logarithmic || t.Unit != bench.Nanoseconds && t.Unit != bench.OpsPerSecond {
		return whole
	}
	base, head := fastestFirst(whole.bases, whole.heads, t.Unit)
	best, low, high := whole, whole.Centre-calmLeeway*whole.Error, whole.Centre+calmLeeway*whole.Error
	for count := int(calmShrink * float64(len(base))); count >= leastCalmPairs; count = int(calmShrink * float64(count)) {
		calm := s.judge(t, estimatePaired(base[:count], head[:count]), calmShare, false)
		if 4*(calm.above+calm.below) < 3*count { // ties come from a coarse clock, and only look precise
			break
		}
		if calm.margin < best.margin && low <= calm.Centre && calm.Centre <= high {
			best.finding = calm
		}
		low, high = max(low, calm.Centre-calmLeeway*calm.Error), min(high, calm.Centre+calmLeeway*calm.Error)
	}
	return best
}

// fastestFirst ranks pairs by the product of their values. That says nothing
// of which side was the slower, so no choice by rank favours a side.
func fastestFirst(base, head []float64, unit bench.Unit) (rankedBase, rankedHead []float64) {
	pairs := make([][2]float64, len(base))
	for i := range pairs {
		pairs[i] = [2]float64{base[i], head[i]}
	}
	slices.SortFunc(pairs, func(a, b [2]float64) int { return cmp.Compare(a[0]*a[1], b[0]*b[1]) })
	if unit == bench.OpsPerSecond {
		slices.Reverse(pairs)
	}
	for _, pair := range pairs {
		rankedBase, rankedHead = append(rankedBase, pair[0]), append(rankedHead, pair[1])
	}
	return rankedBase, rankedHead
}
