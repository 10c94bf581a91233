package compare

import (
	"math"

	"stepwatch/internal/bench"
)

const (
	// meanShare is the part of each chance of error that is spent on the plain mean.
	meanShare = 0.05
	// meanLeeway is how far the plain mean may lie from the typical run, in its own standard
	// errors. It is small while doubt only asks for more pairs, and not once it would be the verdict.
	meanLeeway, lastMeanLeeway = 1.3, 2.0

	// "Unchanged" rules out that slowRunShare of the runs are slower by much more than slowRunSize thresholds.
	// It waits until the pairs are at most slowRunOdds as likely with such runs as without.
	slowRunShare = 0.3
	slowRunSize  = 5
	slowRunOdds  = 0.025
)

// ruleOutIntermittent withholds "unchanged" while a change may be hiding in only some runs, which the typical
// pair would not show. If the outliers lean to one side, the plain mean has to settle it.
func (s *Sequential) ruleOutIntermittent(t *track, typical judgement, last bool) judgement {
	if typical.verdict != bench.Unchanged {
		return typical
	}
	mean, leeway := estimateMean(typical.bases, typical.heads), meanLeeway
	if last {
		leeway = lastMeanLeeway
	}
	if t.rule.matters(mean) && math.Abs(mean.Centre-typical.Centre) > leeway*mean.Error {
		typical.finding, typical.intermittent = s.judge(t, mean, meanShare, false), true
		return typical
	}
	cutShort := last && len(typical.bases) < 2*minPairs // too few pairs for the test, and no sign of such runs
	if timed(t.Unit) && !cutShort && oddsOfSlowRuns(t.rule, typical.bases, typical.heads) > slowRunOdds {
		typical.verdict = bench.Inconclusive
	}
	return typical
}

// oddsOfSlowRuns is a likelihood ratio. The machine makes either side the slower one equally often, so
// the pairs in which base is much slower tell how many in which head is can be put down to it.
func oddsOfSlowRuns(r rule, base, head []float64) float64 {
	var worse, better, alike float64
	for i := range base {
		cost := bench.NewChange(base[i], head[i]).Cost(r.Better)
		switch {
		case math.Abs(cost) <= slowRunSize*r.LeastSize():
			alike++
		case cost > 0:
			worse++
		default:
			better++
		}
	}
	pairs := float64(len(base))
	with := likeliest(alike, better, worse, slowRunShare, pairs)
	return math.Exp(with - likeliest(alike, better, worse, 0, pairs))
}

// likeliest is the best log likelihood of the counts over all rates of noise, if a share of head's runs is slowed.
func likeliest(alike, better, worse, share, pairs float64) float64 {
	best := math.Inf(-1)
	for noise := 0.1 / pairs; noise < 0.5; noise *= 1.1 {
		calm := 1 - 2*noise
		likelihood := alike*math.Log(calm*(1-share)) + better*math.Log(noise) + worse*math.Log(noise+calm*share)
		best = max(best, likelihood)
	}
	return best
}
