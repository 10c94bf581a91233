package alert

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/bench"
)

// Measurement is what an experiment found.
type Measurement struct {
	Experiment
	// Head describes the commit at the bad end of the range.
	Head bench.Commit
	// Results are those of a confirmation. A key without one is inconclusive.
	Results map[bench.Key]Result
	// Foreign says that the machine was of another kind than the history's, and so can rule nothing out.
	Foreign bool
	// Failed says that the code could not be measured, which another attempt would not cure.
	Failed bool
	// Steps are those that a bisection found, either way.
	Steps []Culprit
	// Note is a line for the alert's log.
	Note string
}

// Result is a paired run's answer for one series.
type Result struct {
	bench.Change
	Verdict bench.Verdict
}

func (m Measurement) apply(t *transition) error {
	t.Measurements++
	t.log(Event{Kind: string(m.Purpose), Note: m.Note})
	if m.Round != t.Relapses || t.MergedInto != 0 {
		return nil
	}
	switch m.Purpose {
	case Confirm:
		t.takeConfirmation(m)
	case Bisect:
		t.takeBisection(m)
	case Profile:
		t.takeProfile(m)
	}
	t.dropUnpinnedCulprits()
	t.summarise()
	if t.Confirmed() && (t.State == Machine || t.State == Withdrawn) {
		t.State = Open
	}
	if t.State == Withdrawn {
		return nil
	}
	if t.Confirmed() && t.State == Open {
		t.splitOff(func(c Change) bool { return c.ruledOut(t.suspects(c.Config)) && !t.shownAtSuspects(&c) })
	}
	t.settle()
	if t.State != t.was.State {
		t.logState("a paired run shows the change")
	}
	return nil
}

// dropUnpinnedCulprits forgets the culprits once no change is left that was measured at the first.
func (t *transition) dropUnpinnedCulprits() {
	if !slices.ContainsFunc(t.Changes, func(c Change) bool { return t.pinned(&c) }) {
		t.Culprits = nil
	}
}

func (a *Alert) shownAtSuspects(c *Change) bool {
	return a.pinned(c) || c.Confirmed && len(a.Culprits) == 0
}

func (t *transition) takeConfirmation(m Measurement) {
	asked := make(map[bench.Key]bool, len(m.Keys))
	for _, key := range m.Keys {
		asked[key] = true
	}
	for i := range t.Changes {
		change := &t.Changes[i]
		if change.Config != m.Config || !asked[change.Key] {
			continue
		}
		change.Asked = false
		result := m.Results[change.Key]
		switch {
		case t.hasOtherCause(change, m, result):
			change.Tried = Tried{Range: m.Range, Attempts: 1, Unchanged: true} // so it is split off, and bisected itself
		case result.Verdict == t.Verdict:
			t.confirm(change, m, result)
		default:
			t.doubt(change, m, result)
		}
	}
}

// hasOtherCause reports whether another series' culprit moves a series the other way,
// or makes only the lesser part of its measured change.
func (t *transition) hasOtherCause(change *Change, m Measurement, result Result) bool {
	if len(t.Culprits) == 0 || m.Range != t.Culprits[0].Range() || t.pinned(change) || m.Foreign {
		return false
	}
	if result.Verdict == t.Verdict {
		return change.Paired != nil && result.Size() < halfway*change.Paired.Size()
	}
	return result.Verdict == bench.Regression || result.Verdict == bench.Improvement
}

func (t *transition) confirm(change *Change, m Measurement, result Result) {
	reading := Reading{Span{change.Estimate().Commit, m.Good, m.Bad}, result.Change}
	single := m.Head.Parent == m.Good
	// An estimate that has moved since the experiment began may lie outside its range.
	if single || m.Range != t.Blame(m.Config) {
		reading.Commit = m.Head
	}
	if single && len(t.Culprits) == 0 {
		t.Culprits = []Culprit{{Reading: reading, Series: change.Measure}}
	}
	if !t.was.Confirmed() {
		t.Bisected = false
	}
	if change.Paired != nil && m.Range == change.Paired.Range() {
		reading.Span = change.Paired.Span
	}
	if !t.pinned(change) || m.Range == change.Paired.Range() {
		change.Paired = &reading
	}
	change.Confirmed, change.Tried = true, Tried{}
	if t.pinned(change) && change.Key == t.Culprits[0].Series.Key && change.Config == t.Lead.Config {
		t.Culprits[0].Change = change.Paired.Change
	}
}

// takeProfile adopts the figures of the paired run that a profile comes with, since the profile's costs add up to them.
func (t *transition) takeProfile(m Measurement) {
	t.Profiled = m.Range
	for i := range t.Changes {
		change := &t.Changes[i]
		result, measured := m.Results[change.Key]
		again := measured && change.Config == m.Config && change.Paired != nil && change.Paired.Range() == m.Range
		if again && result.Verdict == t.Verdict {
			t.confirm(change, m, result)
		}
	}
}

// doubt notes a paired run that did not show a change. One that rules it out undoes a confirmation on the same range.
func (t *transition) doubt(change *Change, m Measurement, result Result) {
	tried := Tried{Range: m.Range, Attempts: change.attemptsOn(m.Range) + 1}
	tried.Unchanged = result.Verdict == bench.Unchanged && !m.Foreign && !m.Failed
	if m.Failed {
		tried.Attempts = mostAttempts
	}
	change.Tried = tried
	sameRange := change.Paired != nil && change.Paired.Range() == m.Range
	wholeBlame := len(t.Culprits) == 0 && m.Range == t.Blame(m.Config)
	if tried.Unchanged && (sameRange || wholeBlame) {
		change.Confirmed, change.Paired = false, nil
	}
}

func (t *transition) takeBisection(m Measurement) {
	t.Bisected, t.BisectAsked = true, false
	culprits := slices.DeleteFunc(slices.Clone(m.Steps), func(step Culprit) bool {
		return step.Series.Better.Judge(step.Before, step.After) != t.Verdict
	})
	if len(culprits) == 0 {
		return
	}
	slices.SortStableFunc(culprits, func(x, y Culprit) int {
		return cmp.Compare(math.Abs(y.After-y.Before), math.Abs(x.After-x.Before))
	})
	followed := slices.IndexFunc(t.Changes, func(c Change) bool {
		return c.Config == m.Config && c.Key == culprits[0].Series.Key
	})
	if followed >= 0 {
		change := &t.Changes[followed]
		t.Culprits = culprits
		change.Confirmed, change.Paired, change.Tried = true, new(culprits[0].Reading), Tried{}
	}
}
