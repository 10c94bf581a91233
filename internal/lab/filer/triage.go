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
	switch action {
	case "accept":
		_, err = project.SetAlertState(ctx, number, store.AlertAccepted, actor, occasion)
	case "noise":
		_, err = project.SetAlertState(ctx, number, store.AlertNoise, actor, occasion)
	case "reopen":
		_, err = project.SetAlertState(ctx, number, store.AlertOpen, actor, occasion)
	case string(confirming), string(bisecting):
		if alert.State == store.AlertMachine {
			_, err = project.SetAlertState(ctx, number, store.AlertOpen, actor, "")
		}
		if err == nil {
			_, err = project.AddAlertEvent(ctx, number, store.AlertEvent{Kind: askedEvent(purpose(action)), Actor: actor, Note: occasion})
		}
	default:
		err = fmt.Errorf("%w: %q is no action on an alert", store.ErrInvalid, action)
	}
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
