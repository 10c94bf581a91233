// Package filer runs the experiments that alerts need, files one issue for each, keeps that up to date and closes it.
//
// It holds no state of its own. Each step compares an alert with its stored
// dossier and does what is missing, so a step can be repeated after any crash.
package filer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// Filer works on the alerts of one project. One step runs at a time.
type Filer struct {
	Project  *store.Project
	Settings *config.Config
	// Dir is the folder of the settings file in the repository, with slashes; empty for the top.
	Dir string
	// Runner carries out experiments on the commits of Origin. Without one, alerts are filed unconfirmed.
	Runner Runner
	Origin job.Origin
	// Forge and Notifier may each be nil.
	Forge    forge.Forge
	Notifier *forge.Notifier
	Links    Links
	// Owner tells this filer from others that share its project. One that restarts keeps its own.
	Owner string
	// Share is set in a CI job, which may be one of several.
	Share *Share
	// Rehearsal, if not nil, gets all that would go into the database, as a dry run needs.
	Rehearsal *Rehearsal
	// Saved, if set, is called after each change to the database, before anything that depends on it is posted.
	Saved func(context.Context) error
}

// Share is what one CI job measures. It runs no experiment on the benchmarks of the others.
type Share struct {
	Config bench.Config
	// Suite and Benchmarks may be empty, for any.
	Suite      string
	Benchmarks map[string]bool
}

func (s *Share) has(e alert.Experiment) bool {
	measures := func(key bench.Key) bool { return s.Benchmarks[key.Benchmark] }
	return s.Config == e.Config && (len(s.Benchmarks) == 0 || slices.ContainsFunc(e.Keys, measures))
}

// Links give the addresses of a server's pages. Any may be nil.
type Links struct {
	Alert    func(number int64) string
	Artifact func(job int64, name string) string
	History  func(bench.Config, bench.Measure) string
	// Files is the page of a CI job, whose artifacts are the files of the experiments that it ran.
	Files string
}

// Step does what can be done now for every alert, oldest first. One alert's failure does not hold up the others.
func (f *Filer) Step(ctx context.Context) error {
	var failures []error
	for last := int64(0); ; {
		// Listed afresh in the end, since an experiment may have split an alert in two.
		numbers, err := f.Due(ctx)
		numbers = slices.DeleteFunc(numbers, func(number int64) bool { return number <= last })
		if err != nil || len(numbers) == 0 {
			return errors.Join(append(failures, err)...)
		}
		for _, last = range numbers {
			err := f.advance(ctx, last)
			if err != nil && !errors.Is(err, store.ErrOvertaken) {
				failures = append(failures, fmt.Errorf("alert %d: %w", last, err))
			}
			if ctx.Err() != nil || errors.Is(err, ErrStale) || errors.Is(err, forge.ErrUnavailable) {
				return errors.Join(failures...)
			}
		}
	}
}

// ErrStale, from Saved, says that the database is out of date, so that no more may be done with it.
var ErrStale = errors.New("another job has changed the history")

// Due lists the alerts that have changed since nothing was left to do for them.
func (f *Filer) Due(ctx context.Context) ([]int64, error) {
	digests, err := f.dueDigests(ctx)
	return slices.Sorted(maps.Keys(digests)), err
}

func (f *Filer) dueDigests(ctx context.Context) (map[int64]string, error) {
	alerts, err := f.Project.Alerts(ctx, store.AlertFilter{})
	if err != nil {
		return nil, err
	}
	filings, err := f.Project.Filings(ctx)
	filed := map[int64]store.Filing{}
	for _, filing := range filings {
		filed[filing.Alert] = filing
	}
	due := map[int64]string{}
	for _, stored := range alerts {
		filing, known := filed[stored.Number]
		filing.Alert = stored.Number
		filing = f.Rehearsal.filing(filing)
		digest := f.digest(&stored)
		if (known || filing.Dossier != nil || stored.State == alert.Open) && digest != filing.Settled {
			due[stored.Number] = digest
		}
	}
	return due, err
}

// advance works on an alert until it has to wait. The alert is settled only by
// a pass during which it stayed as it was, so that nothing which came meanwhile is missed.
func (f *Filer) advance(ctx context.Context, number int64) error {
	for {
		digest, err := f.storedDigest(ctx, number)
		if err != nil {
			return err
		}
		c, err := f.open(ctx, number)
		if err != nil {
			return err
		}
		if err := c.pass(ctx); err != nil || c.progress != finished {
			return err
		}
		after, err := f.storedDigest(ctx, number)
		if err != nil {
			return err
		}
		if after == digest {
			c.filing.Settled, c.Pending = digest, pending{}
			return c.save(ctx)
		}
	}
}

func (f *Filer) storedDigest(ctx context.Context, number int64) (string, error) {
	heading, err := f.Project.AlertPart(ctx, number, 0, 0)
	if err != nil {
		return "", err
	}
	return f.digest(heading), nil
}

// digest changes whenever there may be something new to do for an alert.
func (f *Filer) digest(a *alert.Alert) string {
	return fingerprint(a.Revision, a.Lead, a.Span, a.Convincing, a.ChangeCount, a.Inquiry, f.Forge != nil, f.wants(a))
}

// pass gathers an alert's evidence, and then posts what follows from it.
func (c *openCase) pass(ctx context.Context) (err error) {
	if err := c.takeInTrials(ctx); err != nil {
		return err
	}
	if c.Pending.overdue() && c.untold() {
		c.Obstacle = "its experiment was started again and again, and never ended"
		if err := c.publish(ctx); err != nil {
			return err
		}
	}
	c.progress, err = c.investigate(ctx)
	if err != nil || c.progress == elsewhere {
		return err
	}
	return c.publish(ctx)
}

// wants reports whether an alert of this kind is filed at all.
func (f *Filer) wants(stored *alert.Alert) bool {
	return stored.Verdict == bench.Regression || *f.Settings.Alerts.WithDefaults().Improvements
}
