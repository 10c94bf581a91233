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
	// stuck: there is more to find out, but no machine for it now.
	stuck
	// elsewhere: the next experiment, and what follows from it, is for another CI job.
	elsewhere
)

// mostConfigs bounds the paired runs spent on an alert that spans many configurations.
const mostConfigs = 4

// investigate runs the next experiments: confirmation, bisection, profile.
func (c *openCase) investigate(ctx context.Context) (progress, error) {
	if err := c.reconsiderMachine(ctx); err != nil {
		return finished, err
	}
	if c.alert.State != alert.Open || !c.wants(c.alert) && c.asked(confirming)+c.asked(bisecting) == 0 {
		return finished, nil
	}
	confirmation, err := c.confirm(ctx)
	if err != nil || c.alert.State != alert.Open {
		return finished, err
	}
	if confirmation == measuring {
		return measuring, nil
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
	if c.alert.State != alert.Open {
		return finished, nil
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
		now, err := c.confirmIn(ctx, config)
		if err != nil || now == measuring {
			return now, err
		}
		if tried := c.latest(confirming, config); now == finished && tried != nil && tried.Verdict == bench.Unchanged {
			unchanged++
		}
		state = max(state, now)
	}
	if c.confirmed() != nil {
		return finished, nil
	}
	if unchanged == len(c.configs()) && c.alert.State == alert.Open && !c.overruled() {
		return finished, c.conclude(ctx, alert.Machine, "A paired run over the whole range of commits found no change in the code.")
	}
	return state, nil
}

// confirmIn measures until a paired run speaks for the alert as it now is: it may have moved or grown during the last.
func (c *openCase) confirmIn(ctx context.Context, config bench.Config) (progress, error) {
	for c.alert.State == alert.Open && slices.Contains(c.alert.Configs, config) {
		if confirmed := c.confirmed(); confirmed != nil && confirmed.Asked == c.asked(confirming) {
			break
		}
		subject, tried := c.subjectIn(config), c.latest(confirming, config)
		if covered, err := c.covers(ctx, tried, subject); err != nil || covered && tried.Asked >= c.asked(confirming) {
			return finished, err
		}
		if now, err := c.try(ctx, confirming, subject, job.Spec{Kind: job.Compare}); err != nil || now != finished {
			return now, err
		}
	}
	return finished, nil
}

// reconsiderMachine reopens an alert that a paired run cleared, if it has since moved or grown beyond what that run measured.
func (c *openCase) reconsiderMachine(ctx context.Context) error {
	if c.alert.State != alert.Machine {
		return nil
	}
	for _, config := range c.configs() {
		covered, err := c.covers(ctx, c.latest(confirming, config), c.subjectIn(config))
		if err != nil {
			return err
		}
		if !covered {
			return c.conclude(ctx, alert.Open, "The alert now reaches beyond what the paired run measured.")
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
	if c.Share != nil && !c.Share.has(s) {
		if c.obstacle = "no CI job has measured it again"; c.untold() && time.Since(c.alert.Updated) > longestWait {
			return stuck, nil
		}
		return elsewhere, nil
	}
	if c.obstacle = c.describe(ctx, s, &spec); c.obstacle != "" {
		return stuck, nil
	}
	next := trial{Purpose: why, Round: c.alert.Relapses, Asked: c.asked(why), Config: s.config}
	spec.Title = fmt.Sprintf("Alert %d: %s", c.alert.Number, why)
	// The count of trials stays put while this one runs, and so a range that moves meanwhile starts no second job.
	key := fmt.Sprintf("%s%s-%d-%s", jobPrefix(c.alert.Number), why, len(c.Trials)+1, fingerprint(next.Round, next.Config))
	attempt, err := c.run(ctx, key, spec)
	switch {
	case err != nil:
		return finished, err
	case attempt.Stalled:
		c.obstacle = "its job is still waiting for a worker"
		return stuck, nil
	case attempt.Outcome == nil:
		return measuring, nil
	}
	next.Job, next.Base, next.Head, next.Files = attempt.Job, attempt.Spec.Base, attempt.Spec.Head, c.Links.Files
	s.head, s.keys = next.Head, askedAbout(s.keys, attempt.Spec.Cases)
	next.fill(attempt.Outcome, s.keys)
	if why == confirming {
		c.judge(ctx, &next, s)
		if err := c.markConfirmed(ctx, &next); err != nil {
			return finished, err
		}
	}
	c.Trials, c.Pending = append(c.Trials, next), pending{}
	if err := c.log(ctx, string(why), "", next.summary()); err != nil {
		return finished, err
	}
	return finished, c.save(ctx)
}

// run keeps track of an experiment that has not ended, so that one which never does is noticed.
func (c *openCase) run(ctx context.Context, key string, spec job.Spec) (Attempt, error) {
	note := func(broken bool) error {
		now := pending{cmp.Or(c.Pending.Since, time.Now().UTC()), c.Owner, broken}
		if now == c.Pending {
			return nil
		}
		c.Pending = now
		return c.save(ctx)
	}
	if err := note(c.Pending.Broken || !c.Pending.Since.IsZero() && c.Pending.Owner != c.Owner); err != nil {
		return Attempt{}, err
	}
	attempt, err := c.Runner.Run(ctx, key, spec)
	if attempt.Outcome != nil && err == nil || ctx.Err() != nil {
		return attempt, err
	}
	return attempt, errors.Join(err, note(err != nil))
}

// askedAbout leaves out the series that joined an alert after a job on some cases had started.
func askedAbout(keys []bench.Key, cases []string) []bench.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(key bench.Key) bool { return len(cases) > 0 && !slices.Contains(cases, key.Benchmark) })
}

func jobPrefix(stored int64) string { return fmt.Sprintf("alert-%d-", stored) }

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
