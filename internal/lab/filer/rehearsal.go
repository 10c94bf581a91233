package filer

import (
	"stepwatch/internal/alert"
	"stepwatch/internal/store"
)

// Rehearsal holds all that a dry run would have stored. Its zero value is ready.
type Rehearsal struct {
	filings    map[int64]store.Filing
	judgements map[int64]alert.Judgement
}

// filing gives the rehearsed filing in place of the stored one, if there is any. The rehearsal may be nil.
func (r *Rehearsal) filing(stored store.Filing) store.Filing {
	if r == nil {
		return stored
	}
	if rehearsed, found := r.filings[stored.Alert]; found {
		return rehearsed
	}
	return stored
}

func (r *Rehearsal) save(filing store.Filing) {
	if r.filings == nil {
		r.filings = map[int64]store.Filing{}
	}
	r.filings[filing.Alert] = filing
}

func (r *Rehearsal) judge(number int64, judgement alert.Judgement) {
	if r.judgements == nil {
		r.judgements = map[int64]alert.Judgement{}
	}
	r.judgements[number] = judgement
}

// apply shows a freshly read alert as the rehearsal has left it. The rehearsal may be nil.
func (r *Rehearsal) apply(c *openCase) {
	if r == nil {
		return
	}
	judgement, judged := r.judgements[c.alert.Number]
	if !judged {
		return
	}
	if outcome, err := alert.Step(c.alert, judgement); err == nil {
		c.alert, c.events = outcome.Alert, append(c.events, outcome.Events...)
	}
}
