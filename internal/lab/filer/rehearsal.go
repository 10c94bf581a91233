package filer

import (
	"stepwatch/internal/alert"
	"stepwatch/internal/store"
)

// Rehearsal holds all that a dry run would have stored. Its zero value is ready.
type Rehearsal struct {
	filings     map[int64]store.Filing
	conclusions map[int64]conclusion
}

// conclusion is a change of state, which holds while the stored alert stands where it did.
type conclusion struct {
	from  standing
	state alert.State
	note  string
}

// filing gives the rehearsed filing in place of the stored one, if there is any. The rehearsal may be nil.
func (r *Rehearsal) filing(stored store.Filing) store.Filing {
	if r != nil {
		if rehearsed, found := r.filings[stored.Alert]; found {
			return rehearsed
		}
	}
	return stored
}

func (r *Rehearsal) save(filing store.Filing) {
	if r.filings == nil {
		r.filings = map[int64]store.Filing{}
	}
	r.filings[filing.Alert] = filing
}

func (r *Rehearsal) conclude(c *openCase, state alert.State, note string) {
	if r.conclusions == nil {
		r.conclusions = map[int64]conclusion{}
	}
	r.conclusions[c.alert.Number] = conclusion{c.stored, state, note}
}

// apply shows a freshly read alert as the rehearsal has left it. The rehearsal may be nil.
func (r *Rehearsal) apply(c *openCase) {
	if r == nil {
		return
	}
	if concluded, found := r.conclusions[c.alert.Number]; found && concluded.from == c.stored {
		c.alert.State, c.events = concluded.state, append(c.events, alert.Event{Kind: string(concluded.state), Note: concluded.note})
	}
}
