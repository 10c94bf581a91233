package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// conclude works out an alert from its members, and returns the event if something happened to it.
func (r *reconciler) conclude(alert *tracked) *store.AlertEvent {
	changes, waiting := slices.Clone(alert.elsewhere), 0
	for _, m := range alert.members {
		if !m.gone {
			changes = append(changes, m.AlertChange)
			if m.FixedBy.Hash == "" && m.series >= 0 && !r.found.Series[m.series].Stale { // a removed benchmark cannot recover
				waiting++
			}
		}
	}
	for _, change := range alert.elsewhere {
		if change.FixedBy.Hash == "" {
			waiting++
		}
	}
	state := store.AlertWithdrawn
	if len(changes) > 0 {
		r.summarise(alert, changes)
		state, alert.FixedBy = store.AlertOpen, bench.Commit{}
		if fix := fixOf(changes); waiting == 0 && fix.Hash != "" {
			state, alert.FixedBy = store.AlertRecovered, fix
		}
	}
	if slices.Contains([]store.AlertState{store.AlertOpen, store.AlertRecovered, store.AlertWithdrawn}, alert.State) {
		alert.State = state
	}
	if alert.relapsed {
		alert.Relapses++
	}
	return r.eventOf(alert)
}

// fixOf is the commit that undid most of the changes.
func fixOf(changes []store.AlertChange) (fix bench.Commit) {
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

func (r *reconciler) summarise(alert *tracked, changes []store.AlertChange) {
	// The lead stays while it lasts, since experiments are under way on it.
	rank := func(c store.AlertChange) int {
		switch {
		case c.FixedBy.Hash != "" && !alert.isLead(c):
			return 3
		case c.FixedBy.Hash != "":
			return 2
		case alert.isLead(c):
			return 0
		}
		return 1
	}
	slices.SortStableFunc(changes, func(a, b store.AlertChange) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(clarity(b), clarity(a)), cmp.Compare(stepSize(b.Before, b.After), stepSize(a.Before, a.After)))
	})
	if !alert.isLead(changes[0]) || alert.relapsed {
		alert.Span = changes[0].Span
	}
	alert.Changes, alert.ChangeCount, alert.Lead, alert.Configs, alert.Convincing = changes, len(changes), changes[0], nil, false
	for _, m := range alert.members {
		if c := m.found; c != nil && alert.isLead(m.AlertChange) && min(c.Run, m.run) >= r.firstSure() {
			cause := &r.found.Groups[c.Group]
			alert.Span, alert.SuiteWide = r.span(min(c.Base, cause.Base), cause.Run, max(c.Head, cause.Head)), cause.SuiteWide
		}
	}
	for _, change := range changes {
		alert.Convincing = alert.Convincing || change.Convincing
		if !slices.Contains(alert.Configs, change.Config) {
			alert.Configs = append(alert.Configs, change.Config)
		}
	}
	if alert.Severity = severityOf(changes); alert.Convincing && (!alert.was.Convincing || alert.relapsed) {
		alert.ConvincedBy = r.recordedCommit
	}
}

// clarity is a step in units of its series' noise.
func clarity(c store.AlertChange) float64 {
	const leastNoise, unknownNoise = 0.002, 0.05
	const largestStep = 3 // twentyfold, which stands for a step from zero too
	if !c.Noise.Known() {
		c.Noise = unknownNoise
	}
	return min(stepSize(c.Before, c.After), largestStep) / max(float64(c.Noise), leastNoise)
}

// severityOf is high from a change of 25%, and medium from 10%; ten benchmarks or more raise it by one.
func severityOf(changes []store.AlertChange) store.Severity {
	largest, benchmarks := 0.0, map[string]bool{}
	for _, change := range changes {
		largest, benchmarks[change.Benchmark] = max(largest, stepSize(change.Before, change.After)), true
	}
	switch broad := len(benchmarks) >= 10; {
	case largest >= math.Log(1.25) || broad && largest >= math.Log(1.1):
		return store.SeverityHigh
	case broad || largest >= math.Log(1.1):
		return store.SeverityMedium
	}
	return store.SeverityLow
}

func (r *reconciler) eventOf(alert *tracked) *store.AlertEvent {
	event, was := &store.AlertEvent{Commit: alert.Commit.Hash}, &alert.was
	switch {
	case alert.Number == 0:
		event.Kind, event.Note = store.EventOpened, report.Counted(alert.ChangeCount, string(alert.Verdict))
	case alert.relapsed:
		event.Kind, event.Note = store.EventRelapsed, report.Counted(alert.ChangeCount, string(alert.Verdict))+" again"
	case alert.State == was.State:
		if event.Kind, event.Note = store.EventUpdated, differences(was, alert.Alert); event.Note == "" {
			return nil
		}
	case alert.State == store.AlertRecovered:
		event.Kind, event.Commit, event.Note = store.EventRecovered, alert.FixedBy.Hash, "back at the old level"
	case alert.mergedInto != 0:
		event.Kind, event.Note = store.EventWithdrawn, fmt.Sprintf("it has the same cause as alert %d", alert.mergedInto)
	case alert.State == store.AlertWithdrawn:
		event.Kind, event.Note = store.EventWithdrawn, "the history no longer shows the change"
	default:
		event.Kind, event.Note = store.EventReopened, "the history shows the change after all"
	}
	return event
}

// differences names what a reader of the alert would want to be told.
func differences(was, now *store.Alert) string {
	var notes []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(now.Commit.Hash != was.Commit.Hash, "the likeliest commit is now %s", bench.ShortHash(now.Commit.Hash))
	note(now.ChangeCount != was.ChangeCount, "now %s", report.Counted(now.ChangeCount, string(now.Verdict)))
	note(now.Severity != was.Severity, "severity is now %s", now.Severity)
	note(now.Convincing && !was.Convincing, "the history is now convincing")
	note(now.FixedBy.Hash != was.FixedBy.Hash && now.FixedBy.Hash != "", "undone by %s", bench.ShortHash(now.FixedBy.Hash))
	return strings.Join(notes, "; ")
}
