package filer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/forge"
	"stepwatch/internal/store"
)

// Actions are what a person can ask of an alert.
var Actions = []string{"accept", "noise", "reopen", string(confirming), string(bisecting)}

// Act records a person's decision on an alert. The next step carries it out.
// An action that names its occasion, such as a comment, is taken once however often it is delivered.
func Act(ctx context.Context, project *store.Project, number int64, action, actor, occasion string) error {
	events, err := project.AlertEvents(ctx, number)
	if err != nil || occasion != "" && slices.ContainsFunc(events, func(event alert.Event) bool { return event.Note == occasion }) {
		return err
	}
	stored, err := project.Alert(ctx, number)
	if err != nil {
		return err
	}
	state, decides := map[string]alert.State{"accept": alert.Accepted, "noise": alert.Noise, "reopen": alert.Open}[action]
	switch {
	case !slices.Contains(Actions, action):
		return fmt.Errorf("%w: %q is no action on an alert", store.ErrInvalid, action)
	case decides && (stored.State != state || occasion == ""):
		_, err = project.SetAlertState(ctx, number, state, actor, occasion)
		return err
	case !decides && stored.State == alert.Machine:
		if _, err := project.SetAlertState(ctx, number, alert.Open, actor, ""); err != nil {
			return err
		}
	case !decides && stored.State != alert.Open:
		refusal := fmt.Errorf("%w: alert %d is %s; reopen it first", store.ErrInvalid, number, stored.State)
		if occasion != "" { // or else it would be taken when the alert next opens
			_, err = project.AddAlertEvent(ctx, number, alert.Event{Kind: action + " refused", Actor: actor, Note: occasion})
		}
		return cmp.Or(err, refusal)
	}
	_, err = project.AddAlertEvent(ctx, number, alert.Event{Kind: askedEvent(purpose(action)), Actor: actor, Note: occasion})
	return err
}

// ActOn is Act for a comment. It reports false if that is not on an alert's issue.
func ActOn(ctx context.Context, project *store.Project, comment forge.Comment, action string) (bool, error) {
	number, err := AlertOf(ctx, project, comment.Thread)
	if err != nil || number == 0 {
		return false, err
	}
	return true, Act(ctx, project, number, action, comment.Author.Login, fmt.Sprint("in comment ", comment.ID))
}

// AlertOf finds the alert that was filed as an issue; it is 0 if none was.
func AlertOf(ctx context.Context, project *store.Project, thread forge.Thread) (int64, error) {
	filings, err := project.Filings(ctx)
	if at := slices.IndexFunc(filings, func(filing store.Filing) bool { return filing.Issue == thread.Number }); at >= 0 && thread.Number != 0 && !thread.Pull {
		return filings[at].Alert, err
	}
	return 0, err
}
