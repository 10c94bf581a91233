package filer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/forge"
	"stepwatch/internal/store"
)

// Action is what a person asks of an alert.
type Action struct {
	// Verb is accept, noise, reopen, confirm or bisect.
	Verb, Actor string
	// Occasion, such as a comment, makes the action count once however often it is delivered.
	Occasion string
	// Saw is what the person was shown; the zero value means the alert as it now is.
	Saw alert.Sight
}

func (a Action) evidence() (alert.Evidence, error) {
	states := map[string]alert.State{"accept": alert.Accepted, "noise": alert.Noise, "reopen": alert.Open}
	switch purpose := alert.Purpose(a.Verb); {
	case states[a.Verb] != "":
		return alert.Judgement{State: states[a.Verb], Actor: a.Actor, Note: a.Occasion, Saw: a.Saw}, nil
	case purpose == alert.Confirm || purpose == alert.Bisect:
		return alert.Request{Purpose: purpose, Actor: a.Actor, Note: a.Occasion}, nil
	}
	return nil, fmt.Errorf("%w: %q is no action on an alert", store.ErrInvalid, a.Verb)
}

// Act records a person's action on an alert. The next step carries it out. A refusal is a store.ErrInvalid.
func Act(ctx context.Context, project *store.Project, number int64, action Action) error {
	evidence, err := action.evidence()
	if err != nil {
		return err
	}
	taken, err := wasTaken(ctx, project, number, action.Occasion)
	if err != nil || taken {
		return err
	}
	kind := action.Verb + " repeated"
	refusal := project.StepAlert(ctx, number, evidence)
	if errors.Is(refusal, alert.ErrRefused) {
		kind, refusal = action.Verb+" refused", fmt.Errorf("%w: %w", store.ErrInvalid, refusal)
	} else if refusal != nil {
		return refusal
	}
	// An occasion that changed nothing is logged too, or else it would be taken when the alert next allows it.
	taken, err = wasTaken(ctx, project, number, action.Occasion)
	if err == nil && !taken && action.Occasion != "" {
		err = project.AddAlertEvent(ctx, number, alert.Event{Kind: kind, Actor: action.Actor, Note: action.Occasion})
	}
	return cmp.Or(err, refusal)
}

func wasTaken(ctx context.Context, project *store.Project, number int64, occasion string) (bool, error) {
	if occasion == "" {
		return false, nil
	}
	events, err := project.AlertEvents(ctx, number)
	return slices.ContainsFunc(events, func(event alert.Event) bool { return event.Note == occasion }), err
}

// ActOn is Act for a comment, which judges what its issue shows. It reports false if that is no alert's.
func ActOn(ctx context.Context, project *store.Project, comment forge.Comment, verb string) (bool, error) {
	number, err := AlertOf(ctx, project, comment.Thread)
	if err != nil || number == 0 {
		return false, err
	}
	c, err := (&Filer{Project: project}).caseFile(ctx, number)
	if err != nil {
		return true, err
	}
	occasion := fmt.Sprint("in comment ", comment.ID)
	return true, Act(ctx, project, number, Action{verb, comment.Author.Login, occasion, c.Posts.Sight})
}

// AlertOf finds the alert that was filed as an issue; it is 0 if none was.
func AlertOf(ctx context.Context, project *store.Project, thread forge.Thread) (int64, error) {
	filings, err := project.Filings(ctx)
	at := slices.IndexFunc(filings, func(filing store.Filing) bool { return filing.Issue == thread.Number })
	if at < 0 || thread.Number == 0 || thread.Pull {
		return 0, err
	}
	return filings[at].Alert, err
}
