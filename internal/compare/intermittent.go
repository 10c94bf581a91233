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
)

// preferMean withholds "unchanged" while the outliers lean to one side, as they do
// when a change slows only some runs. The plain mean then has to settle it.
func (s *Sequential) preferMean(t *track, typical judgement, last bool) judgement {
	if typical.verdict != bench.Unchanged {
		return typical
	}
	mean, leeway := estimateMean(typical.bases, typical.heads), meanLeeway
	if last {
		leeway = lastMeanLeeway
	}
	if t.rule.matters(mean) && math.Abs(mean.Centre-typical.Centre) > leeway*mean.Error {
		typical.finding, typical.intermittent = s.judge(t, mean, meanShare, false), true
	}
	return typical
}
