package filer

import (
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/store"
)

// Actions are what a person can ask of an alert.
var Actions = []string{"accept", "noise", "reopen", string(confirming), string(bisecting)}

// Act records a person's decision on an alert. The next step carries it out.
// An action that names its occasion, such as a comment, is taken once however often it is delivered.
func Act(ctx context.Context, project *store.Project, number int64, action, actor, occasion string) error {
	events, err := project.AlertEvents(ctx, number)
	if err != nil || occasion != "" && slices.ContainsFunc(events, func(event store.AlertEvent) bool { return event.Note == occasion }) {
		return err
	}
	alert, err := project.Alert(ctx, number)
	if err != nil {
		return err
	}
	state, decides := map[string]store.AlertState{"accept": store.AlertAccepted, "noise": store.AlertNoise, "reopen": store.AlertOpen}[action]
	switch {
	case !slices.Contains(Actions, action):
		return fmt.Errorf("%w: %q is no action on an alert", store.ErrInvalid, action)
	case decides && (alert.State != state || occasion == ""):
		_, err = project.SetAlertState(ctx, number, state, actor, occasion)
		return err
	case !decides && alert.State == store.AlertMachine:
		if _, err := project.SetAlertState(ctx, number, store.AlertOpen, actor, ""); err != nil {
			return err
		}
	case !decides && alert.State != store.AlertOpen && occasion == "":
		return fmt.Errorf("%w: alert %d is %s; reopen it first", store.ErrInvalid, number, alert.State)
	}
	_, err = project.AddAlertEvent(ctx, number, store.AlertEvent{Kind: askedEvent(purpose(action)), Actor: actor, Note: occasion})
	return err
}

// AlertOf finds the alert that was filed as an issue; it is 0 if none was.
func AlertOf(ctx context.Context, project *store.Project, issue int) (int64, error) {
	filings, err := project.Filings(ctx)
	if at := slices.IndexFunc(filings, func(filing store.Filing) bool { return filing.Issue == issue }); at >= 0 && issue != 0 {
		return filings[at].Alert, err
	}
	return 0, err
}
