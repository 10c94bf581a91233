package cijob

import (
	"context"
	"errors"
	"slices"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/store"
)

// triageWindow is how far back comments are read. Each is acted on once.
const triageWindow = 14 * 24 * time.Hour

// triage carries out the commands in the alerts' own issues.
func (j *Job) triage(ctx context.Context, project *store.Project) error {
	since := time.Now().Add(-triageWindow)
	issues, err := j.liveIssues(ctx, project, since)
	if err != nil {
		return err
	}
	for _, number := range issues {
		comments, err := j.Forge.Comments(ctx, forge.Thread{Number: number})
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
		for _, comment := range comments {
			if comment.Created.Before(since) {
				continue
			}
			if err := j.obey(ctx, project, comment); err != nil {
				return err
			}
		}
	}
	return nil
}

// liveIssues lists the alerts' issues that may have had a comment since a time.
func (j *Job) liveIssues(ctx context.Context, project *store.Project, since time.Time) ([]int, error) {
	filings, err := project.Filings(ctx)
	filings = slices.DeleteFunc(filings, func(filing store.Filing) bool {
		return filing.Issue == 0 || j.Event.Issue != 0 && filing.Issue != j.Event.Issue
	})
	if err != nil || len(filings) == 0 {
		return nil, err
	}
	if j.Event.Issue != 0 {
		return []int{j.Event.Issue}, nil
	}
	open, err := project.Alerts(ctx, store.AlertFilter{States: []alert.State{alert.Open}})
	if err != nil {
		return nil, err
	}
	own, err := j.Forge.OwnIssues(ctx)
	updated := map[int]time.Time{}
	for _, issue := range own {
		updated[issue.Number] = issue.Updated
	}
	var numbers []int
	for _, filing := range filings {
		when, listed := updated[filing.Issue] // it is not if another account filed it
		isOpen := slices.ContainsFunc(open, func(a alert.Alert) bool { return a.Number == filing.Alert })
		if when.After(since) || !listed && isOpen {
			numbers = append(numbers, filing.Issue)
		}
	}
	return numbers, err
}

// obey says why it ignores a command.
func (j *Job) obey(ctx context.Context, project *store.Project, comment forge.Comment) error {
	action := command.Triage(comment.Body)
	if action == "" || forge.MarkerOf(comment.Body) != "" {
		return nil
	}
	ignore := func(reason any) error {
		j.logf("ignoring %s on issue %d: %v", action, comment.Thread.Number, reason)
		return nil
	}
	if comment.Edited {
		return ignore("the comment was edited, perhaps by someone else; say it again in a new one")
	}
	permitted, err := bot.Permitted(ctx, j.Forge, j.Settings.Bot, comment.Author)
	if err != nil {
		return ignore(err)
	}
	if !permitted {
		return ignore("its author has no write access")
	}
	if _, err = filer.ActOn(ctx, project, comment, action); errors.Is(err, store.ErrInvalid) {
		return ignore(err)
	}
	return err
}
