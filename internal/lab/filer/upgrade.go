package filer

import (
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
)

// dossierFormat is that of dossiers whose alerts hold their own evidence.
const dossierFormat = 2

// upgrade gives an alert what the first release kept in its dossier and its log alone: the
// paired runs, the culprit and people's open requests. The log has all of that already.
func (c *openCase) upgrade(stored *alert.Alert) *alert.Alert {
	a := new(*stored)
	a.Overruled = a.Overruled || c.overruled()
	answered := map[alert.Purpose]int{}
	for i, t := range c.Trials {
		if t.Keys != nil { // this and the rest are a rehearsal's
			break
		}
		answered[t.Purpose] = t.Asked
		if i < a.Measurements {
			continue
		}
		if a.State == alert.Withdrawn {
			a.Measurements++
			continue
		}
		outcome, _ := alert.Step(a, t.upgraded(a.Verdict).measurement(a)) // a measurement is never refused
		a = outcome.Alert
	}
	for _, purpose := range []alert.Purpose{alert.Confirm, alert.Bisect} {
		if c.requests(purpose) > answered[purpose] && a.State == alert.Open {
			outcome, _ := alert.Step(a, alert.Request{Purpose: purpose}) // an open alert takes any
			a = outcome.Alert
		}
	}
	return a
}

// overruled reports whether a person reopened the alert, and nobody has asked for a paired run since.
func (c *openCase) overruled() bool {
	for _, event := range slices.Backward(c.events) {
		switch event.Kind {
		case alert.Confirm.Requested(), alert.EventRelapsed:
			return false
		case alert.EventReopened:
			return event.Actor != ""
		}
	}
	return false
}

// upgraded says which series an old confirmation speaks for: if it showed the change, only those that had it.
func (t trial) upgraded(expected bench.Verdict) trial {
	for _, comparison := range t.Comparisons {
		if t.Verdict != expected || comparison.Verdict == expected {
			t.Keys = append(t.Keys, comparison.Key)
		}
	}
	t.Foreign = t.Verdict != bench.Unchanged
	return t
}
