package filer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
)

// outOfReach reports whether a pull request is missing, locked or closed to the token. The issue does without it.
func outOfReach(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden)
}

// causes are the commits of the branch that brought the change, or none if any of them is in doubt.
func (c *openCase) causes() (commits []string) {
	for _, culprit := range c.alert.Culprits {
		if len(culprit.Candidates) > 0 && culprit.Merge == "" {
			return nil
		}
		commits = append(commits, mainlineCommit(culprit))
	}
	commit := c.alert.Commit
	if len(commits) == 0 && c.alert.Blame(c.alert.Lead.Config) == (alert.Range{Good: commit.Parent, Bad: commit.Hash}) {
		return []string{commit.Hash}
	}
	return commits
}

// acceptIfIntended accepts a slowdown whose every cause is a pull request that was labelled as accepted.
func (c *openCase) acceptIfIntended(ctx context.Context) error {
	causes := c.causes()
	if len(causes) == 0 || c.alert.Verdict != bench.Regression || c.lastDecision().Actor != "" {
		return nil
	}
	label := c.Settings.Alerts.WithDefaults().AcceptLabel
	for _, cause := range causes {
		pull, err := c.Forge.PullRequestOf(ctx, cause)
		if outOfReach(err) {
			return nil
		}
		if err != nil || !pull.HasLabel(label) {
			return err
		}
	}
	return c.accept(ctx, fmt.Sprintf("Its pull request has the label %q.", label))
}

// blame leaves one comment on the pull request of each culprit.
func (c *openCase) blame(ctx context.Context) error {
	for _, culprit := range c.alert.Culprits {
		commit := mainlineCommit(culprit)
		if c.alert.State != alert.Open || len(culprit.Candidates) > 0 || slices.Contains(c.Posts.Blamed, commit) {
			continue
		}
		pull, err := c.Forge.PullRequestOf(ctx, commit)
		if err == nil {
			thread := forge.Thread{Number: pull.Number, Pull: true}
			_, err = forge.UpsertComment(ctx, c.Forge, thread, c.key()+"/culprit", markdown(c.blameNote(culprit)))
		}
		if errors.Is(err, forge.ErrForbidden) {
			note := "The culprit's pull request gets no comment: " + err.Error()
			err = c.log(ctx, alert.Event{Kind: "not posted", Commit: commit, Note: note})
		}
		if err != nil && !outOfReach(err) {
			return err
		}
		c.Posts.Blamed = append(c.Posts.Blamed, commit)
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	return nil
}
