package alert

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/bench"
)

// summarise works out all that an alert says of itself from its changes, of which it has one at least.
func (a *Alert) summarise() {
	for i := range a.Changes {
		a.Changes[i].show(a.Culprits)
	}
	if !a.Judged() {
		slices.SortStableFunc(a.Changes, a.betterLead)
	}
	lead := a.Changes[0]
	// Otherwise the span is the detector's for the lead's whole group, which is wider than the lead's own.
	if lead.Confirmed || a.Confirmed() || !lead.sameSeries(&a.Lead) {
		a.Span = lead.Span
	}
	a.Lead, a.ChangeCount = lead, len(a.Changes)
	a.Configs, a.Convincing = nil, false
	for _, change := range a.Changes {
		a.Convincing = a.Convincing || change.Convincing
		if !slices.Contains(a.Configs, change.Config) {
			a.Configs = append(a.Configs, change.Config)
		}
	}
	a.Severity, a.FixedBy = severityOf(a.Changes), fixOf(a.Changes)
}

// show is the second law: a paired run replaces the history's figures, and a culprit its commits.
func (c *Change) show(culprits []Culprit) {
	estimate := c.Estimate()
	shown := estimate
	if c.Paired != nil {
		shown = *c.Paired
	}
	if len(culprits) > 0 {
		shown.Span = culprits[0].Span
	}
	c.Span, c.Change, c.History = shown.Span, shown.Change, nil
	if c.Paired != nil || len(culprits) > 0 {
		c.History = &estimate
	}
}

// betterLead orders changes by how well they stand for the alert. Of equals the lead stays, since
// experiments are under way on it.
func (a *Alert) betterLead(x, y Change) int {
	return cmp.Or(
		trueFirst(x.Confirmed, y.Confirmed),
		trueFirst(!x.fixed(), !y.fixed()),
		trueFirst(a.pinned(&x), a.pinned(&y)),
		trueFirst(x.sameSeries(&a.Lead), y.sameSeries(&a.Lead)),
		clearerFirst(&x, &y),
	)
}

func clearerFirst(x, y *Change) int {
	return cmp.Or(cmp.Compare(y.Clarity(), x.Clarity()), cmp.Compare(y.Size(), x.Size()))
}

func trueFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case x:
		return -1
	}
	return 1
}

// pinned reports whether a change was measured between the culprit and its parent.
func (a *Alert) pinned(c *Change) bool {
	return len(a.Culprits) > 0 && c.Paired != nil && c.Paired.Range() == a.Culprits[0].Range()
}

// fixOf is the commit that undid most of the changes, once all are back that still have results.
// Where some are confirmed, the others have no say.
func fixOf(changes []Change) bench.Commit {
	measured := slices.ContainsFunc(changes, func(c Change) bool { return c.Confirmed && (c.fixed() || !c.Stale) })
	var fix bench.Commit
	counts := map[string]int{}
	for _, change := range changes {
		switch {
		case measured && !change.Confirmed:
		case change.fixed():
			counts[change.FixedBy.Hash]++
			if counts[change.FixedBy.Hash] > counts[fix.Hash] {
				fix = change.FixedBy
			}
		case !change.Stale:
			return bench.Commit{}
		}
	}
	return fix
}

// severityOf is high from a change of 25%, and medium from 10%; ten benchmarks or more raise it by one.
func severityOf(changes []Change) Severity {
	largest, benchmarks := 0.0, map[string]bool{}
	for _, change := range changes {
		largest = max(largest, change.Size())
		benchmarks[change.Benchmark] = true
	}
	broad := len(benchmarks) >= 10
	switch {
	case largest >= math.Log(1.25) || broad && largest >= math.Log(1.1):
		return SeverityHigh
	case broad || largest >= math.Log(1.1):
		return SeverityMedium
	}
	return SeverityLow
}
