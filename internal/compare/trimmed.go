package compare

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
)

const (
	// One round in trimmedShare is left out, where a process has timed at least leastRounds.
	trimmedShare = 20
	leastRounds  = 40
)

// trimmedValue is a time without its slowest rounds. On a busy machine, the few
// rounds in which the process lost the CPU can be most of their mean.
func trimmedValue(result *bench.Result) (value float64, trimmed bool) {
	if result.Metric != bench.MetricTime || len(result.Samples) < leastRounds {
		return result.Value, false
	}
	kept := slices.Sorted(slices.Values(result.Samples))[:len(result.Samples)-len(result.Samples)/trimmedShare]
	for _, sample := range kept {
		value += sample
	}
	return value / float64(len(kept)), true
}

// TrustTrimmed judges by trimmed times alone, to follow a change that they have shown.
func (s *Sequential) TrustTrimmed() { s.trustTrimmed = true }

// addPair keeps a pair's values, both whole and trimmed.
func (s *Sequential) addPair(t *track, base, head *bench.Result) {
	before, baseTrimmed := trimmedValue(base)
	after, headTrimmed := trimmedValue(head)
	if !baseTrimmed || !headTrimmed {
		before, after = base.Value, head.Value
	} else if !t.trimmable {
		t.trimmable, s.trimmable = true, s.trimmable+1
	}
	t.trimmedBase, t.trimmedHead = append(t.trimmedBase, before), append(t.trimmedHead, after)
	t.base, t.head = append(t.base, base.Value), append(t.head, head.Value)
}

// preferTrimmed lets trimmed times show a change that the whole ones are too noisy to show or to
// contradict. They never show "unchanged", since a cost such as a collection may be in few rounds.
func (s *Sequential) preferTrimmed(t *track, whole judgement, last bool) judgement {
	if !t.trimmable || !s.trustTrimmed && whole.verdict != bench.Inconclusive {
		return whole
	}
	trimmed := s.judgePairs(t, t.trimmedBase, t.trimmedHead, last)
	trimmed.trimmed = true
	changed := trimmed.verdict == bench.Regression || trimmed.verdict == bench.Improvement
	if s.trustTrimmed || changed && math.Abs(trimmed.Centre-whole.Centre) <= whole.margin {
		return trimmed
	}
	return whole
}
