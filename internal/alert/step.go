package alert

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// Evidence is an Observation, a Measurement, a Judgement or a Request.
type Evidence interface {
	apply(*transition) error
}

// Outcome is an alert after a step, and what happened to it.
type Outcome struct {
	Alert  *Alert
	Events []Event
	// Split is a new alert, as yet without a number, for changes that turned out to have another cause.
	Split *Outcome
}

// ErrRefused marks a person's action that the alert does not allow as it now stands.
var ErrRefused = errors.New("refused")

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrRefused }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// Step gives an alert's next state, and leaves the alert as it is. Only a person's evidence can be refused.
func Step(a *Alert, evidence Evidence) (Outcome, error) {
	next := *a
	next.Changes, next.Past = slices.Clone(a.Changes), slices.Clone(a.Past)
	next.Blamed, next.Culprits = maps.Clone(a.Blamed), slices.Clone(a.Culprits)
	t := &transition{Alert: &next, was: a}
	if err := evidence.apply(t); err != nil {
		return Outcome{}, err
	}
	return t.outcome(), nil
}

// transition is an alert on its way to its next state.
type transition struct {
	*Alert
	was    *Alert
	events []Event
	split  *Outcome
}

func (t *transition) outcome() Outcome { return Outcome{t.Alert, t.events, t.split} }

func (t *transition) log(event Event) { t.events = append(t.events, event) }

// settle gives the alert the state that its changes call for. A judgement and a clearance stand until they are lifted.
func (t *transition) settle() {
	t.summarise()
	switch {
	case t.Judged() || t.State == Machine:
	case t.FixedBy.Hash != "":
		t.State = Recovered
	case t.cleared():
		t.State = Machine
	default:
		t.State = Open
	}
}

// cleared is the third law: every change was found unchanged, across all that is blamed in its configuration.
func (a *Alert) cleared() bool {
	return !a.Overruled && !slices.ContainsFunc(a.Changes, func(c Change) bool {
		return c.Confirmed || !c.ruledOut(a.Blame(c.Config))
	})
}

func (c *Change) ruledOut(over Range) bool { return c.Tried.Unchanged && c.Tried.Range == over }

// logState logs a state that the evidence led to, as opposed to one that a person chose.
func (t *transition) logState(whyReopened string) {
	event := Event{Kind: string(t.State), Commit: t.Commit.Hash}
	switch t.State {
	case Recovered:
		event.Commit, event.Note = t.FixedBy.Hash, "back at the old level"
	case Machine:
		event.Note = "A paired run over the whole range of commits found no change in the code."
	case Withdrawn:
		event.Note = "the history no longer shows the change"
		if t.MergedInto != 0 {
			event.Note = fmt.Sprintf("it has the same cause as alert %d", t.MergedInto)
		}
	default:
		event.Kind, event.Note = EventReopened, whyReopened
	}
	t.log(event)
}

// splitOff moves some changes to an alert of their own, with what is known of them.
func (t *transition) splitOff(leaves func(Change) bool) {
	other := &transition{Alert: &Alert{State: Open, Verdict: t.Verdict, SplitFrom: t.Number}}
	other.Blamed = map[bench.Config]Range{}
	for _, change := range t.Changes {
		if leaves(change) {
			other.Changes = append(other.Changes, change)
			other.Blamed[change.Config] = t.Blame(change.Config)
		}
	}
	if len(other.Changes) == 0 {
		return
	}
	t.Changes = slices.DeleteFunc(t.Changes, leaves)
	t.summarise()
	other.settle()

	moved := text.Counted(other.ChangeCount, string(t.Verdict))
	t.log(Event{Kind: EventUpdated, Note: moved + " with another cause went to a new alert"})
	note := fmt.Sprintf("%s that the cause of alert %d does not explain", moved, t.Number)
	other.log(Event{Kind: EventOpened, Commit: other.Commit.Hash, Note: note})
	if other.State != Open {
		other.logState("")
	}
	t.split = new(other.outcome())
}
