package alert

import (
	"fmt"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// Observation is what the history of one configuration now shows of an alert.
type Observation struct {
	Config bench.Config
	// Recorded is the commit whose recording this follows, if there is one.
	Recorded string
	// Seen are the alert's own changes, and Joined are further ones with its cause.
	Seen, Joined []Sighting
	// Relapse says that Joined are the alert's changes come back.
	Relapse bool
	// Blame is all that the alert has blamed in this configuration, this observation included.
	Blame      Range
	MergedInto int64
}

// Sighting is a change in the history's own terms.
type Sighting struct {
	Change
	// Gone says that the history no longer shows it at this cause.
	Gone bool
	// Lingers says that it has stayed at its new level after the alert's fix.
	Lingers bool
	// Cause is where the detector puts the change's whole group, if it reports the change.
	Cause *Cause
}

// Cause is the span of a group of changes.
type Cause struct {
	Span
	SuiteWide bool
}

func (o Observation) apply(t *transition) error {
	sightings := map[bench.Key]*Sighting{}
	for i := range o.Seen {
		sightings[o.Seen[i].Key] = &o.Seen[i]
	}
	sightingOf := func(c *Change) *Sighting {
		if c.Config != o.Config {
			return nil
		}
		return sightings[c.Key]
	}
	t.update(sightingOf)
	if o.Relapse {
		t.relapse()
	}
	for i := range o.Joined {
		sightings[o.Joined[i].Key] = &o.Joined[i]
	}
	t.join(o)
	if len(t.Changes) == 0 {
		t.withdraw(o)
		return nil
	}
	t.blame(o)
	t.MergedInto = 0
	t.settle()
	lead := sightingOf(&t.Lead)
	if lead != nil && lead.Cause != nil && !t.Judged() && !t.Confirmed() {
		t.Span, t.SuiteWide = lead.Cause.Span, lead.Cause.SuiteWide
	}
	if t.Convincing && (!t.was.Convincing || o.Relapse) {
		t.ConvincedBy = o.Recorded
	}
	t.logObservation(o)
	if t.State == Recovered {
		t.splitOff(func(c Change) bool {
			seen := sightingOf(&c)
			return seen != nil && seen.Lingers && !c.Confirmed
		})
	}
	return nil
}

// update takes in the sightings of the alert's changes. The history cannot take away what was judged or measured.
func (t *transition) update(sightingOf func(*Change) *Sighting) {
	kept := t.Changes[:0]
	for _, change := range t.Changes {
		seen := sightingOf(&change)
		switch {
		case seen == nil:
		case t.Judged():
			change.FixedBy, change.Stale = seen.FixedBy, seen.Stale
		case seen.Gone && !change.Confirmed:
			continue
		default:
			change.update(seen)
		}
		kept = append(kept, change)
	}
	t.Changes = kept
}

func (c *Change) update(seen *Sighting) {
	estimate := seen.Estimate()
	// A confirmed step stays where it was measured, and a later one must not pass for a part of it.
	if c.Confirmed {
		estimate.Span = c.Estimate().Span
		if seen.Size() > c.Estimate().Size() {
			estimate.Change = c.Estimate().Change
		}
	}
	c.History = &estimate
	c.Measure, c.Noise, c.Convincing = seen.Measure, seen.Noise, seen.Convincing
	c.RevealedBy, c.LastSeen = seen.RevealedBy, seen.LastSeen
	c.FixedBy, c.Stale = seen.FixedBy, seen.Stale
}

func (t *transition) relapse() {
	t.Past = append(t.Past, t.Changes...)
	t.Changes, t.Lead, t.Inquiry = nil, Change{}, Inquiry{}
	t.Relapses++
}

// join adds changes. An alert has one change of a series, so an older one joins its past.
func (t *transition) join(o Observation) {
	joining := map[bench.Key]bool{}
	for _, joined := range o.Joined {
		joining[joined.Key] = true
	}
	older := func(c Change) bool { return c.Config == o.Config && joining[c.Key] }
	for _, change := range t.Changes {
		if older(change) {
			t.Past = append(t.Past, change)
		}
	}
	t.Changes = slices.DeleteFunc(t.Changes, older)
	for _, joined := range o.Joined {
		joined.Unseen = t.Judged()
		t.Changes = append(t.Changes, joined.Change)
	}
}

// withdraw keeps the changes as they last were, for the record.
func (t *transition) withdraw(o Observation) {
	t.Changes = slices.Clone(t.was.Changes)
	if t.State != Machine && t.State != Withdrawn {
		t.State, t.MergedInto = Withdrawn, o.MergedInto
		t.logState("")
	}
}

// blame notes the range, and lifts a clearance that no longer covers all of the alert.
func (t *transition) blame(o Observation) {
	before, known := t.Blamed[o.Config]
	widened := o.Blame != Range{} && o.Blame != before
	if widened && !t.Judged() {
		if t.Blamed == nil {
			t.Blamed = map[bench.Config]Range{}
		}
		t.Blamed[o.Config] = o.Blame
	}
	if t.State == Machine && (widened && known || len(o.Joined) > 0) {
		t.State = Open
	}
}

func (t *transition) logObservation(o Observation) {
	event := Event{Commit: t.Commit.Hash, Note: text.Counted(t.ChangeCount, string(t.Verdict))}
	switch {
	case len(t.was.Changes) == 0:
		event.Kind = EventOpened
	case o.Relapse:
		event.Kind, event.Note = EventRelapsed, event.Note+" again"
	case t.State == t.was.State:
		event.Kind, event.Note = EventUpdated, differences(t.was, t.Alert)
	case t.was.State == Machine:
		t.logState("The alert now reaches beyond what the paired run measured.")
	default:
		t.logState("the history shows the change after all")
	}
	if event.Kind != "" && event.Note != "" {
		t.log(event)
	}
}

// differences names what a reader of the alert would want to be told.
func differences(was, now *Alert) string {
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
	fix := now.FixedBy.Hash
	note(fix != was.FixedBy.Hash && fix != "", "undone by %s", bench.ShortHash(fix))
	return strings.Join(notes, "; ")
}
