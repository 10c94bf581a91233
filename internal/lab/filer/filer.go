// Package filer takes alerts through their life: it confirms, bisects and
// profiles each, files one issue, keeps that up to date and closes it.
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
	"stepwatch/internal/store"
)

// Filer works on the alerts of one project. One step runs at a time.
type Filer struct {
	Project  *store.Project
	Settings *config.Config
	// Dir is the folder of the settings file in the repository, with slashes; empty for the top.
	Dir string
	// Runner carries out experiments. Without one, alerts are filed unconfirmed.
	Runner Runner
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

func (s *Share) has(subject subject) bool {
	return s.Config == subject.config &&
		(len(s.Benchmarks) == 0 || slices.ContainsFunc(subject.keys, func(key bench.Key) bool { return s.Benchmarks[key.Benchmark] }))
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
	numbers, err := f.Due(ctx)
	failures := []error{err}
	for _, number := range numbers {
		err := f.advance(ctx, number)
		if err != nil && !errors.Is(err, store.ErrOvertaken) {
			failures = append(failures, fmt.Errorf("alert %d: %w", number, err))
		}
		if ctx.Err() != nil || errors.Is(err, ErrStale) || errors.Is(err, forge.ErrUnavailable) {
			break
		}
	}
	return errors.Join(failures...)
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
		if known || filing.Dossier != nil || stored.State == alert.Open {
			if digest := f.digest(&stored); digest != filing.Settled {
				due[stored.Number] = digest
			}
		}
	}
	return due, err
}

// advance works on an alert until it has to wait. The alert is settled only by
// a pass during which it stayed as it was, so that nothing which came meanwhile is missed.
func (f *Filer) advance(ctx context.Context, number int64) error {
	for {
		c, err := f.open(ctx, number)
		if err != nil {
			return err
		}
		digest := f.digest(c.alert)
		if err := c.pass(ctx); err != nil || c.progress != finished {
			return err
		}
		if f.digest(c.alert) == digest {
			c.filing.Settled, c.Pending = digest, pending{}
			return c.save(ctx)
		}
	}
}

// pass gathers an alert's evidence, and then posts what follows from it.
func (c *openCase) pass(ctx context.Context) (err error) {
	if c.Pending.overdue() && c.untold() {
		c.obstacle = "its experiment was started again and again, and never ended"
		if err := c.publish(ctx); err != nil {
			return err
		}
	}
	if c.progress, err = c.investigate(ctx); err != nil || c.progress == elsewhere {
		return err
	}
	return c.publish(ctx)
}

// wants reports whether an alert of this kind is filed at all.
func (f *Filer) wants(stored *alert.Alert) bool {
	return stored.Verdict == bench.Regression || *f.Settings.Alerts.WithDefaults().Improvements
}
