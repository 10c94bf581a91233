package compare

import (
	"stepwatch/internal/bench"
)

// Need is what a case still asks of an experiment. A greater one is served first.
type Need int

const (
	NeedsNothing Need = iota
	// NeedsLayouts is that of a case which differs in the first layout, where more pairs would add nothing.
	NeedsLayouts
	// NeedsPrecision is that of a case with no large slowdown, and no sign of a change that is not nearly settled.
	NeedsPrecision
	// NeedsSettling is that of a suspect.
	NeedsSettling
	// NeedsScreening is that of a case in which a large slowdown is not ruled out yet.
	NeedsScreening
)

// NeedOf gives a case's greatest need, and the series that have any.
func (s *Sequential) NeedOf(benchmark string) (Need, []bench.Measure) {
	need := NeedsNothing
	var open []bench.Measure
	contends := false
	for _, t := range s.cases[benchmark] {
		if own := s.need(t); own != NeedsNothing {
			need = max(need, own)
			open = append(open, t.Measure)
			contends = contends || own == NeedsLayouts
		}
	}
	if contends { // the further layouts serve its other series too
		need = NeedsLayouts
	}
	return need, open
}

func (s *Sequential) need(t *track) Need {
	mostLayouts := s.mostLayouts
	if t.Suspect && (t.Low > 1 || t.High < 1) {
		mostLayouts *= 2
	}
	switch {
	case !t.inBase || !t.inHead || t.Verdict != bench.Inconclusive:
		return NeedsNothing
	case t.contender && t.Layouts >= mostLayouts:
		return NeedsNothing
	case t.contender:
		return NeedsLayouts
	case t.Secondary && (!t.Suspect || len(t.base) < minPairs):
		return NeedsNothing
	case !t.Secondary && !t.rule.RulesOut(t.Change().WorstCost(t.Better)):
		return NeedsScreening
	case t.Suspect && !t.precise:
		return NeedsSettling
	}
	return NeedsPrecision
}

// Open lists the series that need more pairs. The experiment is over when there are none.
func (s *Sequential) Open() []bench.Measure {
	var open []bench.Measure
	for _, t := range s.tracks {
		if s.need(t) != NeedsNothing {
			open = append(open, t.Measure)
		}
	}
	return open
}

// Standing is what an experiment has found so far.
type Standing struct {
	// Regressed, Improved and Suspects count cases, and Worst is the largest of the regressions.
	Regressed, Improved, Suspects, Open int
	Worst                               *Comparison
	// WorsePending says that a suspect looks like a regression.
	WorsePending bool
}

// Standing counts each case once, by the gravest of its series.
func (s *Sequential) Standing() Standing {
	var standing Standing
	for _, tracks := range s.cases {
		var regressed, improved, suspect, open bool
		for _, t := range tracks {
			regressed = regressed || t.Verdict == bench.Regression
			improved = improved || t.Verdict == bench.Improvement
			suspect = suspect || t.Suspect
			open = open || s.need(t) != NeedsNothing
			standing.note(t)
		}
		switch {
		case regressed:
			standing.Regressed++
		case improved:
			standing.Improved++
		case suspect:
			standing.Suspects++
		case open:
			standing.Open++
		}
	}
	return standing
}

func (s *Standing) note(t *track) {
	s.WorsePending = s.WorsePending || t.Suspect && t.Change().Cost(t.Better) > 0
	if t.Verdict == bench.Regression && (s.Worst == nil || t.outranks(s.Worst)) {
		worst := t.Comparison
		s.Worst = &worst
	}
}

// outranks puts a time before the rates that follow from it, and then goes by size.
func (t *track) outranks(other *Comparison) bool {
	if t.Secondary != other.Secondary {
		return other.Secondary
	}
	return t.Change().Size() > other.Change().Size()
}
