package alert

import (
	"cmp"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// claim is an open alert's hold on a step of one series.
type claim struct {
	alert  *Alert
	change *Change
}

// Separate is the fourth law: of the open alerts that have come to hold one step, one keeps it. That happens when
// a bisection ends at another alert's culprit, and when an alert is reopened whose step was raised anew.
// It returns the alerts that give something up, and leaves those that it is given as they are.
func Separate(alerts []*Alert) []Outcome {
	type series struct {
		bench.Config
		bench.Key
	}
	bySeries := map[series][]claim{}
	for _, a := range alerts {
		for i := range a.Changes {
			if change := &a.Changes[i]; a.State == Open && !change.fixed() {
				held := series{change.Config, change.Key}
				bySeries[held] = append(bySeries[held], claim{a, change})
			}
		}
	}
	keepers := map[*Change]int64{}
	for _, claims := range bySeries {
		slices.SortFunc(claims, strongerFirst)
		var kept []claim
		for _, c := range claims {
			if keeper := slices.IndexFunc(kept, c.sameStep); keeper >= 0 {
				keepers[c.change] = kept[keeper].alert.Number
			} else {
				kept = append(kept, c)
			}
		}
	}
	var outcomes []Outcome
	for _, a := range alerts {
		var h handover
		for i := range a.Changes {
			if keeper := keepers[&a.Changes[i]]; keeper != 0 {
				h.changes, h.to = append(h.changes, a.Changes[i]), cmp.Or(h.to, keeper)
			}
		}
		if len(h.changes) > 0 {
			outcome, _ := Step(a, h) // a handover is never refused
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes
}

func (c claim) pinned() bool { return c.alert.pinned(c.change) }

// sameStep goes by the culprits where both are known, since one step of the history may have two.
func (c claim) sameStep(other claim) bool {
	if c.change.Verdict != other.change.Verdict {
		return false
	}
	if c.pinned() && other.pinned() {
		return c.change.Commit.Hash == other.change.Commit.Hash
	}
	return c.change.Estimate().Commit.Hash == other.change.Estimate().Commit.Hash
}

// strongerFirst prefers what was measured, then the larger estimate, which has the smaller in it, then the older alert.
func strongerFirst(x, y claim) int {
	order := cmp.Or(trueFirst(x.pinned(), y.pinned()), trueFirst(x.change.Confirmed, y.change.Confirmed))
	if order == 0 && !x.change.Confirmed {
		order = cmp.Compare(y.change.Size(), x.change.Size())
	}
	return cmp.Or(order, cmp.Compare(x.alert.Number, y.alert.Number))
}

// handover is the evidence that some of an alert's changes are another's.
type handover struct {
	changes []Change
	to      int64
}

func (h handover) apply(t *transition) error {
	leaves := func(c Change) bool {
		return slices.ContainsFunc(h.changes, func(other Change) bool { return c.sameSeries(&other) })
	}
	if len(t.Culprits) > 1 && t.pinned(&t.Lead) && leaves(t.Lead) && t.Lead.Key == t.Culprits[1].Series.Key {
		t.passToNextCulprit(h.to)
		h.changes = h.changes[1:]
	}
	if len(h.changes) == len(t.Changes) {
		t.State, t.MergedInto = Withdrawn, h.to
		t.logState("")
		return nil
	}
	for _, change := range h.changes {
		if change.Confirmed { // or else the history would raise it anew, to be traced to the same culprit
			t.Past = append(t.Past, change)
		}
	}
	t.Changes = slices.DeleteFunc(t.Changes, leaves)
	t.dropUnpinnedCulprits()
	t.settle()
	if len(h.changes) > 0 {
		left := text.Counted(len(h.changes), string(t.Verdict))
		t.log(Event{Kind: EventUpdated, Note: fmt.Sprintf("%s left to alert %d", left, h.to)})
	}
	if t.State != Open {
		t.logState("")
	}
	return nil
}

// passToNextCulprit keeps an alert for the second step that its bisection found, when the first is another alert's.
func (t *transition) passToNextCulprit(keeper int64) {
	note := fmt.Sprintf("the step at %s is that of alert %d", bench.ShortHash(t.Commit.Hash), keeper)
	t.Culprits = t.Culprits[1:]
	t.Changes[0].Paired = new(t.Culprits[0].Reading)
	t.log(Event{Kind: EventUpdated, Commit: t.Culprits[0].Commit.Hash, Note: note})
}

// superseded reports whether an alert was measured, and then left to another. The history cannot undo that.
func (a *Alert) superseded() bool { return a.State == Withdrawn && a.Confirmed() }
