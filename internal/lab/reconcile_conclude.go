package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// conclude works out an alert from its members, and returns the event if something happened to it.
func (r *reconciler) conclude(stored *tracked) *alert.Event {
	changes, waiting := slices.Clone(stored.elsewhere), 0
	for _, m := range stored.members {
		if !m.gone {
			changes = append(changes, m.Change)
			if m.FixedBy.Hash == "" && m.series >= 0 && !r.found.Series[m.series].Stale { // a removed benchmark cannot recover
				waiting++
			}
		}
	}
	for _, change := range stored.elsewhere {
		if change.FixedBy.Hash == "" {
			waiting++
		}
	}
	state := alert.Withdrawn
	if len(changes) > 0 {
		r.summarise(stored, changes)
		state, stored.FixedBy = alert.Open, bench.Commit{}
		if fix := fixOf(changes); waiting == 0 && fix.Hash != "" {
			state, stored.FixedBy = alert.Recovered, fix
		}
	}
	if slices.Contains([]alert.State{alert.Open, alert.Recovered, alert.Withdrawn}, stored.State) {
		stored.State = state
	}
	if stored.relapsed {
		stored.Relapses++
	}
	return r.eventOf(stored)
}

// fixOf is the commit that undid most of the changes.
func fixOf(changes []alert.Change) (fix bench.Commit) {
	counts := map[string]int{}
	for _, change := range changes {
		if hash := change.FixedBy.Hash; hash != "" {
			if counts[hash]++; counts[hash] > counts[fix.Hash] {
				fix = change.FixedBy
			}
		}
	}
	return fix
}

func (r *reconciler) summarise(stored *tracked, changes []alert.Change) {
	// The lead stays while it lasts, since experiments are under way on it.
	rank := func(c alert.Change) int {
		switch {
		case c.FixedBy.Hash != "" && !stored.isLead(c):
			return 3
		case c.FixedBy.Hash != "":
			return 2
		case stored.isLead(c):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b alert.Change) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Clarity(), a.Clarity()), cmp.Compare(stepSize(b.Before, b.After), stepSize(a.Before, a.After)))
	})
	if !stored.isLead(changes[0]) || stored.relapsed {
		stored.Span = changes[0].Span
	}
	stored.Changes, stored.ChangeCount, stored.Lead, stored.Configs, stored.Convincing = changes, len(changes), changes[0], nil, false
	for _, m := range stored.members {
		if c := m.found; c != nil && stored.isLead(m.Change) && min(c.Run, m.run) >= r.firstSure() {
			cause := &r.found.Groups[c.Group]
			stored.Span, stored.SuiteWide = r.span(min(c.Base, cause.Base), cause.Run, max(c.Head, cause.Head)), cause.SuiteWide
		}
	}
	for _, change := range changes {
		stored.Convincing = stored.Convincing || change.Convincing
		if !slices.Contains(stored.Configs, change.Config) {
			stored.Configs = append(stored.Configs, change.Config)
		}
	}
	if stored.Severity = severityOf(changes); stored.Convincing && (!stored.was.Convincing || stored.relapsed) {
		stored.ConvincedBy = r.recordedCommit
	}
}

// severityOf is high from a change of 25%, and medium from 10%; ten benchmarks or more raise it by one.
func severityOf(changes []alert.Change) alert.Severity {
	largest, benchmarks := 0.0, map[string]bool{}
	for _, change := range changes {
		largest, benchmarks[change.Benchmark] = max(largest, stepSize(change.Before, change.After)), true
	}
	switch broad := len(benchmarks) >= 10; {
	case largest >= math.Log(1.25) || broad && largest >= math.Log(1.1):
		return alert.SeverityHigh
	case broad || largest >= math.Log(1.1):
		return alert.SeverityMedium
	}
	return alert.SeverityLow
}

func (r *reconciler) eventOf(stored *tracked) *alert.Event {
	event, was := &alert.Event{Commit: stored.Commit.Hash}, &stored.was
	switch {
	case stored.Number == 0:
		event.Kind, event.Note = alert.EventOpened, text.Counted(stored.ChangeCount, string(stored.Verdict))
	case stored.relapsed:
		event.Kind, event.Note = alert.EventRelapsed, text.Counted(stored.ChangeCount, string(stored.Verdict))+" again"
	case stored.State == was.State:
		if event.Kind, event.Note = alert.EventUpdated, differences(was, stored.Alert); event.Note == "" {
			return nil
		}
	case stored.State == alert.Recovered:
		event.Kind, event.Commit, event.Note = alert.EventRecovered, stored.FixedBy.Hash, "back at the old level"
	case stored.mergedInto != 0:
		event.Kind, event.Note = alert.EventWithdrawn, fmt.Sprintf("it has the same cause as alert %d", stored.mergedInto)
	case stored.State == alert.Withdrawn:
		event.Kind, event.Note = alert.EventWithdrawn, "the history no longer shows the change"
	default:
		event.Kind, event.Note = alert.EventReopened, "the history shows the change after all"
	}
	return event
}

// differences names what a reader of the alert would want to be told.
func differences(was, now *alert.Alert) string {
	var notes []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(now.Commit.Hash != was.Commit.Hash, "the likeliest commit is now %s", bench.ShortHash(now.Commit.Hash))
	note(now.ChangeCount != was.ChangeCount, "now %s", text.Counted(now.ChangeCount, string(now.Verdict)))
	note(now.Severity != was.Severity, "severity is now %s", now.Severity)
	note(now.Convincing && !was.Convincing, "the history is now convincing")
	note(now.FixedBy.Hash != was.FixedBy.Hash && now.FixedBy.Hash != "", "undone by %s", bench.ShortHash(now.FixedBy.Hash))
	return strings.Join(notes, "; ")
}
