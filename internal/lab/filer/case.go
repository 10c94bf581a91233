package filer

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/store"
)

// openCase is an alert with all that is known about it.
type openCase struct {
	*Filer
	alert  *alert.Alert
	events []alert.Event
	filing store.Filing
	dossier
	progress progress
}

// open reads a case. It changes nothing in the database.
func (f *Filer) open(ctx context.Context, number int64) (*openCase, error) {
	c, err := f.caseFile(ctx, number)
	if err != nil {
		return nil, err
	}
	return c, c.reload(ctx)
}

// caseFile is a case with its dossier, and as yet without its alert.
func (f *Filer) caseFile(ctx context.Context, number int64) (*openCase, error) {
	filing, err := f.Project.Filing(ctx, number)
	if err != nil {
		return nil, err
	}
	c := &openCase{Filer: f, filing: f.Rehearsal.filing(filing)}
	c.dossier, err = readDossier(c.filing)
	return c, err
}

// reload reads the alert, with the trials that it has not taken in yet and what a rehearsal has decided.
func (c *openCase) reload(ctx context.Context) error {
	stored, err := c.Project.Alert(ctx, c.filing.Alert)
	if err != nil {
		return err
	}
	c.events, err = c.Project.AlertEvents(ctx, stored.Number)
	if err != nil {
		return err
	}
	c.alert = stored
	for _, outcome := range c.catchUp(stored) {
		c.alert, c.events = outcome.Alert, append(c.events, outcome.Events...)
	}
	c.Rehearsal.apply(c)
	return nil
}

// catchUp steps an alert through the trials that it lacks. A trial is
// saved before the alert takes it in, and so a crash in between loses nothing.
func (c *openCase) catchUp(a *alert.Alert) []alert.Outcome {
	var outcomes []alert.Outcome
	if c.Format == 0 {
		a = c.upgrade(a)
		outcomes = append(outcomes, alert.Outcome{Alert: a})
	}
	for _, t := range c.Trials[min(a.Measurements, len(c.Trials)):] {
		outcome, _ := alert.Step(a, t.measurement(a)) // a measurement is never refused
		a, outcomes = outcome.Alert, append(outcomes, outcome)
	}
	return outcomes
}

// takeInTrials stores what follows from the trials.
func (c *openCase) takeInTrials(ctx context.Context) error {
	if c.Rehearsal != nil {
		return c.reload(ctx)
	}
	err := c.Project.UpdateAlerts(ctx, func(alerts *store.AlertTx) error {
		stored, err := alerts.Get(ctx, c.filing.Alert)
		if err != nil {
			return err
		}
		outcomes := c.catchUp(stored)
		if len(outcomes) == 0 {
			return nil
		}
		for _, outcome := range outcomes {
			outcome.Alert.Revision, outcome.Alert.Updated = stored.Revision, stored.Updated
			if err := alerts.Commit(ctx, outcome); err != nil {
				return err
			}
			stored = outcome.Alert
		}
		return alerts.Separate(ctx)
	})
	if err != nil {
		return err
	}
	c.Format = dossierFormat
	return c.reload(ctx)
}

func (c *openCase) save(ctx context.Context) error {
	encoded, err := json.Marshal(c.dossier)
	if err != nil {
		return err
	}
	c.filing.Dossier = encoded
	if c.Rehearsal != nil {
		c.Rehearsal.save(c.filing)
		return nil
	}
	if err := c.Project.SaveFiling(ctx, &c.filing); err != nil || c.Saved == nil {
		return err
	}
	return c.Saved(ctx)
}

// log adds to the alert's own log, which the dashboard shows.
func (c *openCase) log(ctx context.Context, event alert.Event) error {
	if c.Rehearsal != nil {
		return nil
	}
	if err := c.Project.AddAlertEvent(ctx, c.alert.Number, event); err != nil {
		return err
	}
	return c.reload(ctx)
}

// accept judges the alert as it was last read. One that has moved on meanwhile is left for the next pass.
func (c *openCase) accept(ctx context.Context, note string) error {
	judgement := alert.Judgement{State: alert.Accepted, Note: note, Saw: c.alert.Sight()}
	if c.Rehearsal != nil {
		c.Rehearsal.judge(c.alert.Number, judgement)
		return c.reload(ctx)
	}
	err := c.Project.StepAlert(ctx, c.alert.Number, judgement)
	if errors.Is(err, alert.ErrRefused) {
		return store.ErrOvertaken
	}
	if err != nil {
		return err
	}
	if err := c.reload(ctx); err != nil {
		return err
	}
	return c.save(ctx)
}

// standing is a stage in an alert's life that people are told of.
type standing struct {
	State alert.State `json:"state"`
	Round int         `json:"round"`
}

func (c *openCase) standing() standing { return standing{c.alert.State, c.alert.Relapses} }

// lastDecision is the event that gave the alert its state.
func (c *openCase) lastDecision() alert.Event {
	decisive := []string{alert.EventRelapsed, alert.EventReopened, string(c.alert.State)}
	for _, event := range slices.Backward(c.events) {
		if slices.Contains(decisive, event.Kind) {
			return event
		}
	}
	return alert.Event{}
}

// worthFiling reports whether an alert has earned people's attention.
func (c *openCase) worthFiling() bool {
	proven := c.alert.Convincing || c.alert.Confirmed()
	return c.alert.State == alert.Open && c.progress != measuring && c.wants(c.alert) && proven
}

// isNews reports whether people who were last told of one standing should hear of the present one.
// A relapse must earn their attention anew, and they hear nothing of the end of one that never did.
func (c *openCase) isNews(told standing) bool {
	switch {
	case c.standing() == told:
		return false
	case told != standing{} && c.lastDecision().Actor != "":
		return true
	case c.alert.State == alert.Open:
		return c.worthFiling()
	}
	return told.State == alert.Open
}

// untold reports whether the alert has no issue, or one that says that it stands elsewhere.
func (c *openCase) untold() bool { return c.filing.Issue == 0 || c.standing() != c.Posts.Announced }
