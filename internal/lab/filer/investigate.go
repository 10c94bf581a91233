package filer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/lab/job"
)

// progress is how far the gathering of evidence has come.
type progress int

const (
	// finished: there is no more to find out.
	finished progress = iota
	// measuring: an experiment is under way, and the issue waits for it.
	measuring
	// later: there is more to find out, and the issue does not wait for it.
	later
	// elsewhere: the next experiment, and what follows from it, is for another CI job.
	elsewhere
)

// errand is a kind of experiment in one configuration.
type errand struct {
	purpose alert.Purpose
	config  bench.Config
}

// investigate runs the experiments that the alert needs, until it has to wait. What was
// inconclusive is tried again in the next step, when the machine may be quieter.
func (c *openCase) investigate(ctx context.Context) (progress, error) {
	state, obstacle := finished, ""
	done, blocked := map[errand]bool{}, map[errand]bool{}
	for {
		if err := c.dropNeedless(ctx); err != nil {
			return finished, err
		}
		needs := c.needs()
		at := slices.IndexFunc(needs, func(e alert.Experiment) bool { return !blocked[errand{e.Purpose, e.Config}] })
		if at < 0 {
			return state, c.noteObstacle(ctx, obstacle)
		}
		next, task := needs[at], errand{needs[at].Purpose, needs[at].Config}
		if done[task] && next.Attempts > 0 {
			state, blocked[task] = max(state, later), true
			continue
		}
		now, why, err := c.try(ctx, next)
		switch {
		case err != nil:
			return finished, err
		case now == finished:
			done[task] = true
		case now == measuring && (next.Extra || next.Attempts > 0):
			return later, c.noteObstacle(ctx, obstacle)
		case now == measuring:
			return measuring, c.noteObstacle(ctx, obstacle)
		case next.Extra:
			blocked[task] = true
		default:
			state, obstacle, blocked[task] = max(state, now), cmp.Or(obstacle, why), true
		}
	}
}

// needs lists the experiments to run: first the one that is under way, if there is one.
func (c *openCase) needs() []alert.Experiment {
	if !c.wants(c.alert) && c.requests(alert.Confirm)+c.requests(alert.Bisect) == 0 {
		return nil
	}
	if c.Pending.Experiment == nil {
		return c.alert.Needs()
	}
	return append([]alert.Experiment{*c.Pending.Experiment}, c.alert.Needs()...)
}

// requests counts how often people have asked for an experiment.
func (c *openCase) requests(purpose alert.Purpose) int {
	count := 0
	for _, event := range c.events {
		if event.Kind == purpose.Requested() {
			count++
		}
	}
	return count
}

// dropNeedless cancels the experiment under way, once the alert is no longer open or has relapsed.
func (c *openCase) dropNeedless(ctx context.Context) error {
	started := c.Pending.Experiment
	needed := c.alert.State == alert.Open && (started == nil || started.Round == c.alert.Relapses)
	if c.Pending.Since.IsZero() || needed {
		return nil
	}
	if c.Runner != nil && c.Rehearsal == nil {
		reason := fmt.Sprintf("since alert %d is %s", c.alert.Number, c.lastDecision().Kind)
		if err := c.Runner.Cancel(ctx, jobPrefix(c.alert.Number), reason); err != nil {
			return err
		}
	}
	c.Pending, c.Dropped = pending{}, c.Dropped+1
	return c.save(ctx)
}

// noteObstacle stores why nothing is being measured, for the alert's page and its issue.
func (c *openCase) noteObstacle(ctx context.Context, obstacle string) error {
	if obstacle == c.Obstacle {
		return nil
	}
	c.Obstacle = obstacle
	return c.save(ctx)
}

// try starts an experiment or looks after it, and gives the alert its result once it has ended.
func (c *openCase) try(ctx context.Context, e alert.Experiment) (now progress, obstacle string, err error) {
	if c.Share != nil && !c.Share.has(e) {
		if c.untold() && time.Since(c.alert.Updated) > longestWait {
			return later, "no CI job has measured it again", nil
		}
		return elsewhere, "", nil
	}
	spec, obstacle := c.describe(ctx, e)
	if obstacle != "" {
		return later, obstacle, nil
	}
	attempt, err := c.run(ctx, e, spec)
	switch {
	case err != nil:
		return finished, "", err
	case attempt.Stalled:
		return later, "its job is still waiting for a worker", nil
	case attempt.Outcome == nil:
		return measuring, "", nil
	}
	ended := newTrial(e, attempt)
	ended.Files = c.Links.Files
	if e.Purpose == alert.Confirm {
		ended.judge(c.alert.Verdict, c.foreign(ctx, e.Config, ended.Machine))
	}
	c.Trials, c.Pending = append(c.Trials, ended), pending{}
	if err := c.save(ctx); err != nil {
		return finished, "", err
	}
	return finished, "", c.takeInTrials(ctx)
}

// run keeps track of an experiment that has not ended, so that one which never does is noticed.
func (c *openCase) run(ctx context.Context, e alert.Experiment, spec job.Spec) (Attempt, error) {
	note := func(broken bool) error {
		was := c.Pending
		c.Pending = pending{&e, cmp.Or(was.Since, time.Now().UTC()), c.Owner, broken}
		if fingerprint(was) == fingerprint(c.Pending) {
			return nil
		}
		return c.save(ctx)
	}
	abandoned := !c.Pending.Since.IsZero() && c.Pending.Owner != c.Owner
	if err := note(c.Pending.Broken || abandoned); err != nil {
		return Attempt{}, err
	}
	builder := job.Builder{Project: c.Project.Name, Settings: c.Settings, Dir: c.Dir, Origin: c.Origin}
	attempt, err := c.Runner.Run(ctx, c.jobKey(e), func() (job.Spec, error) { return builder.Build(ctx, spec) })
	if errors.Is(err, job.ErrInvalid) {
		return Attempt{Spec: spec, Outcome: failed(err.Error()), Cancelled: true}, nil
	}
	if attempt.Outcome != nil && err == nil || ctx.Err() != nil {
		return attempt, err
	}
	return attempt, errors.Join(err, note(err != nil))
}

// jobKey stays the same while an experiment runs, so that a range that moves meanwhile starts no second job.
func (c *openCase) jobKey(e alert.Experiment) string {
	ordinal := len(c.Trials) + c.Dropped + 1
	return fmt.Sprintf("%s%s-%d-%s", jobPrefix(c.alert.Number), e.Purpose, ordinal, fingerprint(e.Round, e.Config))
}

func jobPrefix(number int64) string { return fmt.Sprintf("alert-%d-", number) }

// AlertOfJob is the number of the alert that a job was started for, or 0.
func AlertOfJob(key string) int64 {
	var number int64
	_, _ = fmt.Sscanf(key, "alert-%d-", &number) // any other key leaves it 0
	return number
}
