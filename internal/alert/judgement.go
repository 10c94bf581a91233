package alert

import (
	"math"

	"stepwatch/internal/bench"
)

// Judgement is a person's word on an alert.
type Judgement struct {
	// State is Accepted or Noise, or Open to take a judgement or a clearance back.
	State       State
	Actor, Note string
	// Saw is what the person was shown. Its zero value means the alert as it now is.
	Saw Sight
}

// Sight is the commit and the size that an alert showed at one time.
type Sight struct {
	Commit string         `json:"commit"`
	Ratio  bench.Optional `json:"ratio"`
}

// Sight is what the alert shows now.
func (a *Alert) Sight() Sight { return Sight{a.Commit.Hash, a.Lead.Ratio} }

func (j Judgement) apply(t *transition) error {
	switch {
	case j.State != Open && j.State != Accepted && j.State != Noise:
		return refuse("an alert can be set to open, accepted or noise, not %q", j.State)
	case t.State == j.State:
		return nil
	case t.State == Recovered || t.State == Withdrawn:
		return refuse("alert %d is %s, so there is nothing to decide", t.Number, t.State)
	case j.State == Open:
		t.reopen(j.Actor, j.Note)
		return nil
	case j.Saw.Commit != "" && !t.stillShows(j.Saw):
		return refuse("alert %d has moved or grown since it was shown; look at it again", t.Number)
	}
	t.State, t.BisectAsked = j.State, false
	for i := range t.Changes {
		t.Changes[i].Asked, t.Changes[i].Unseen = false, false
	}
	t.summarise()
	t.log(Event{Kind: string(j.State), Actor: j.Actor, Note: j.Note})
	return nil
}

func (t *transition) reopen(actor, note string) {
	t.State, t.Overruled = Open, true
	t.log(Event{Kind: EventReopened, Actor: actor, Note: note})
	t.settle()
	if t.State != Open {
		t.logState("")
	}
}

// stillShows reports whether the alert is the one that a person saw. A culprit found since is the same cause.
func (a *Alert) stillShows(saw Sight) bool {
	sameCommit := saw.Commit == a.Commit.Hash || a.Confirmed() && saw.Commit == a.Lead.Estimate().Commit.Hash
	if !saw.Ratio.Known() {
		return sameCommit
	}
	return sameCommit && a.Lead.Size() <= withSlack(bench.Change{Ratio: saw.Ratio}.Size(), a.Lead.wobble())
}

// withSlack is the largest size that still counts as the one that was seen, since estimates sharpen.
func withSlack(seen, least float64) float64 {
	return seen + max(min(leftOver*seen, math.Log1p(leftOver)), least)
}

// sigmas is how many standard deviations noise is taken to reach.
const sigmas = 3

// wobble is how far an estimate from a single run may be off.
func (c *Change) wobble() float64 {
	if !c.Noise.Known() {
		return 0
	}
	return min(sigmas*float64(c.Noise), math.Log1p(leftOver))
}

// covers is the first law: it reports whether a step is no larger than the change as it was judged or measured.
// An excess below the series' threshold does not count.
func (c *Change) covers(step bench.Change, threshold float64) bool {
	estimate := c.Estimate()
	seen := max(c.Size(), estimate.Size())
	if math.IsInf(seen, 1) {
		return math.Abs(step.After-step.Before) <= (1+leftOver)*math.Abs(estimate.After-estimate.Before)
	}
	return step.Size() <= withSlack(seen, max(c.wobble(), math.Log1p(threshold)))
}

// Request is a person's wish for an experiment.
type Request struct {
	// Purpose is Confirm or Bisect.
	Purpose     Purpose
	Actor, Note string
}

// Requested is the kind of event that logs a request.
func (p Purpose) Requested() string { return string(p) + " requested" }

func (r Request) apply(t *transition) error {
	if t.State == Machine {
		t.reopen(r.Actor, "")
	}
	if t.State != Open {
		if t.was.Judged() {
			return refuse("alert %d is %s; reopen it first", t.Number, t.State)
		}
		return refuse("alert %d is %s, so there is nothing to measure", t.Number, t.State)
	}
	if r.Purpose == Bisect {
		t.BisectAsked = true
	} else {
		t.Overruled = false
		for i := range t.Changes {
			t.Changes[i].Asked, t.Changes[i].Tried = true, Tried{}
		}
	}
	t.summarise()
	t.log(Event{Kind: r.Purpose.Requested(), Actor: r.Actor, Note: r.Note})
	return nil
}
