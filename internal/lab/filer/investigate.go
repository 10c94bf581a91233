package filer

import (
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// progress is how far the gathering of evidence has come.
type progress int

const (
	// finished: there is no more to find out.
	finished progress = iota
	// measuring: an experiment is under way, and the issue waits for it.
	measuring
	// stuck: there is more to find out, but no machine for it now.
	stuck
)

// mostConfigs bounds the paired runs spent on an alert that spans many configurations.
const mostConfigs = 4

// investigate runs the next experiments: confirmation, bisection, profile.
func (c *openCase) investigate(ctx context.Context) (progress, error) {
	if err := c.reconsiderMachine(ctx); err != nil {
		return finished, err
	}
	if c.alert.State != store.AlertOpen || !c.wants(c.alert) && c.asked(confirming)+c.asked(bisecting) == 0 {
		return finished, nil
	}
	confirmation, err := c.confirm(ctx)
	if err != nil || confirmation == measuring || c.alert.State != store.AlertOpen {
		return confirmation, err
	}
	confirmed := c.confirmed()
	if confirmed == nil && c.asked(bisecting) == 0 {
		return confirmation, nil
	}
	subject := c.subjectIn(c.alert.Lead.Config)
	if confirmed != nil {
		subject = c.subjectOf(confirmed)
	}
	if found, err := c.bisect(ctx, subject); err != nil || found != finished {
		return found, err
	}
	if confirmed == nil && len(c.culprits()) == 0 {
		return confirmation, nil
	}
	return c.profile(ctx, subject)
}

// confirm measures one configuration after another, until one shows the change.
// Only if all of them are unchanged is the alert put down to the machine.
func (c *openCase) confirm(ctx context.Context) (progress, error) {
	configs, state, unchanged := c.configs(), finished, 0
	for _, config := range configs[:min(len(configs), mostConfigs)] {
		if confirmed := c.confirmed(); confirmed != nil && confirmed.Asked == c.asked(confirming) {
			return finished, nil
		}
		subject, tried := c.subjectIn(config), c.latest(confirming, config)
		covered, err := c.covers(ctx, tried, subject)
		if err != nil {
			return finished, err
		}
		if !covered || tried.Asked < c.asked(confirming) {
			switch now, err := c.try(ctx, confirming, subject, job.Spec{Kind: job.Compare}); {
			case err != nil || now == measuring:
				return now, err
			case now == stuck:
				state = stuck
				continue
			}
			tried = c.latest(confirming, config)
		}
		if tried.Verdict == bench.Unchanged {
			unchanged++
		}
	}
	if c.confirmed() != nil {
		return finished, nil
	}
	if unchanged == len(configs) && !c.overruled() {
		return finished, c.conclude(ctx, store.AlertMachine, "A paired run over the whole range of commits found no change in the code.")
	}
	return state, nil
}

// overruled reports whether a person has reopened the alert since it was last put down to the machine.
func (c *openCase) overruled() bool {
	for _, event := range slices.Backward(c.events) {
		switch {
		case event.Kind == store.EventReopened:
			return event.Actor != ""
		case event.Kind == askedEvent(confirming) || event.Kind == store.EventRelapsed:
			return false
		}
	}
	return false
}

// reconsiderMachine reopens an alert that a paired run cleared, if it has since moved or grown beyond what that run measured.
func (c *openCase) reconsiderMachine(ctx context.Context) error {
	if c.alert.State != store.AlertMachine {
		return nil
	}
	for _, config := range c.configs() {
		covered, err := c.covers(ctx, c.latest(confirming, config), c.subjectIn(config))
		if err != nil {
			return err
		}
		if !covered {
			return c.conclude(ctx, store.AlertOpen, "The alert now reaches beyond what the paired run measured.")
		}
	}
	return nil
}

// covers reports whether a confirmation still speaks for the alert.
func (c *openCase) covers(ctx context.Context, tried *trial, now subject) (bool, error) {
	if tried == nil {
		return false, nil
	}
	if tried.Verdict == bench.Unchanged && verdictOn(tried, now.keys, c.alert.Verdict) != bench.Unchanged {
		return false, nil
	}
	timeline, err := c.Project.Timeline(ctx, now.config, "")
	if err != nil {
		return false, err
	}
	return timeline.Index(tried.Base) <= timeline.Index(now.base) && timeline.Index(now.head) <= timeline.Index(tried.Head), nil
}

func (c *openCase) bisect(ctx context.Context, s subject) (progress, error) {
	tried := c.latest(bisecting, s.config)
	if tried != nil && tried.Asked >= c.asked(bisecting) && (len(tried.Steps) > 0 || tried.Base == s.base && tried.Head == s.head) {
		return finished, nil
	}
	if tried == nil && c.asked(bisecting) == 0 && len(c.culprits()) > 0 { // the range was a single commit
		return finished, nil
	}
	s.keys = s.keys[:1]
	return c.try(ctx, bisecting, s, job.Spec{Kind: job.Bisect, Key: s.keys[0]})
}

func (c *openCase) profile(ctx context.Context, s subject) (progress, error) {
	if culprits := c.culprits(); len(culprits) > 0 {
		s.base, s.head = culprits[0].Base, culprits[0].Commit.Hash
	}
	if tried := c.latest(profiling, s.config); tried != nil && tried.Base == s.base && tried.Head == s.head {
		return finished, nil
	}
	s.keys = s.keys[:1]
	return c.try(ctx, profiling, s, job.Spec{Kind: job.Compare, Profiler: true})
}

// try starts an experiment or looks after it, and files it in the dossier once it has ended.
func (c *openCase) try(ctx context.Context, why purpose, s subject, spec job.Spec) (progress, error) {
	if c.obstacle = c.describe(ctx, s, &spec); c.obstacle != "" {
		return stuck, nil
	}
	next := trial{Purpose: why, Round: c.alert.Relapses, Asked: c.asked(why), Config: s.config, Base: s.base, Head: s.head}
	spec.Title = fmt.Sprintf("Alert %d: %s", c.alert.Number, why)
	// The count of trials stays put while this one runs, and so a range that moves meanwhile starts no second job.
	key := fmt.Sprintf("%s%s-%d-%s", jobPrefix(c.alert.Number), why, len(c.Trials)+1, fingerprint(next.Round, next.Config))
	attempt, err := c.Runner.Run(ctx, key, spec)
	switch {
	case err != nil:
		return finished, err
	case attempt.Stalled:
		c.obstacle = "its job is still waiting for a worker"
		return stuck, nil
	case attempt.Outcome == nil:
		return measuring, nil
	}
	next.Job, next.Base, next.Head, next.Files = attempt.Job, attempt.Base, attempt.Head, c.Links.Files
	next.fill(attempt.Outcome, s.keys)
	if why == confirming {
		c.judge(ctx, &next, s)
	}
	c.Trials = append(c.Trials, next)
	if err := c.log(ctx, string(why), "", next.summary()); err != nil {
		return finished, err
	}
	return finished, c.save(ctx)
}

func jobPrefix(alert int64) string { return fmt.Sprintf("alert-%d-", alert) }

// asked counts people's requests for an experiment.
func (c *openCase) asked(why purpose) int {
	count := 0
	for _, event := range c.events {
		if event.Kind == askedEvent(why) {
			count++
		}
	}
	return count
}

func askedEvent(why purpose) string { return string(why) + " requested" }
