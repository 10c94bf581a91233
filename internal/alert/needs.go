package alert

import (
	"cmp"
	"slices"

	"stepwatch/internal/bench"
)

// Purpose is why an experiment is made.
type Purpose string

// The purposes, in the order in which an alert meets them.
const (
	Confirm Purpose = "confirm"
	Bisect  Purpose = "bisect"
	Profile Purpose = "profile"
)

// mostAttempts is how often a range is measured before it is left as inconclusive.
const mostAttempts = 3

// Experiment is a measurement that an alert needs.
type Experiment struct {
	Purpose Purpose `json:"purpose"`
	// Round is the alert's count of relapses.
	Round   int          `json:"round"`
	Config  bench.Config `json:"config"`
	Harness string       `json:"harness,omitempty"`
	// Keys are the series to measure, the clearest first.
	Keys []bench.Key `json:"keys"`
	Range
	// Attempts counts the earlier ones that settled nothing.
	Attempts int `json:"attempts,omitempty"`
	// Extra marks one that only widens a confirmation to a further configuration.
	Extra bool `json:"extra,omitempty"`
}

// Needs lists the experiments that would tell more about an open alert, the most useful first.
func (a *Alert) Needs() []Experiment {
	if a.State != Open {
		return nil
	}
	var own, others []Experiment
	for _, config := range a.Configs {
		if config == a.Lead.Config {
			own = a.confirmation(config)
		} else {
			others = append(others, a.confirmation(config)...)
		}
	}
	if !a.Confirmed() || a.Lead.Asked {
		return slices.Concat(own, others, a.bisection())
	}
	return slices.Concat(a.bisection(), own, a.profile(), others)
}

// suspects is the range in which the changes of a configuration are sought.
func (a *Alert) suspects(config bench.Config) Range {
	if len(a.Culprits) > 0 {
		return a.Culprits[0].Range()
	}
	return a.Blame(config)
}

func (a *Alert) confirmation(config bench.Config) []Experiment {
	allowed := mostAttempts
	if a.Confirmed() {
		allowed = 1
	}
	e := Experiment{Purpose: Confirm, Round: a.Relapses, Config: config, Range: a.suspects(config), Attempts: allowed}
	e.Extra = a.Confirmed() && config != a.Lead.Config
	for _, change := range a.ChangesIn(config) {
		attempts := change.attemptsOn(e.Range)
		settled := a.shownAtSuspects(&change) || change.ruledOut(e.Range)
		if change.Asked || !settled && attempts < allowed {
			e.Harness = cmp.Or(e.Harness, change.Harness)
			e.Keys = append(e.Keys, change.Key)
			e.Attempts = min(e.Attempts, attempts)
		}
	}
	if len(e.Keys) == 0 {
		return nil
	}
	return []Experiment{e}
}

func (c *Change) attemptsOn(over Range) int {
	if c.Tried.Range != over {
		return 0
	}
	return c.Tried.Attempts
}

func (a *Alert) bisection() []Experiment {
	searched := len(a.Culprits) > 0 || a.Bisected
	switch {
	case a.BisectAsked:
		return a.onLead(Bisect, a.Blame(a.Lead.Config))
	case a.Confirmed() && !searched:
		return a.onLead(Bisect, a.Range())
	}
	return nil
}

func (a *Alert) profile() []Experiment {
	if a.Profiled == a.Range() {
		return nil
	}
	return a.onLead(Profile, a.Range())
}

func (a *Alert) onLead(purpose Purpose, over Range) []Experiment {
	lead := &a.Lead
	return []Experiment{{
		Purpose: purpose, Round: a.Relapses, Config: lead.Config, Harness: lead.Harness,
		Keys: []bench.Key{lead.Key}, Range: over,
	}}
}
