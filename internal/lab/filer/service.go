package filer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
)

// Service runs a filer for each project of a server.
type Service struct {
	Store *store.Store
	Queue *queue.Queue
	// Connected are the projects with a forge, by name.
	Connected map[string]*connect.Project
	// Local fills in the settings, runner and notifier of a project without one.
	Local func(*Filer)
	Links func(project string) Links
	// DryRun says that the forges only print, and that nothing is stored about alerts.
	DryRun bool
	Logger *slog.Logger
}

const (
	stepEvery = time.Second
	// After a failure the wait doubles, up to this, so that an outage costs few requests.
	longestBackoff = 5 * time.Minute
	// settingsLast is how long a repository's settings are used before they are fetched again.
	settingsLast = time.Minute
)

// Run works until ctx ends. Each project has a loop of its own, so that one forge's outage holds up no other.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	watched := map[string]bool{}
	for {
		names, _ := s.Store.Projects(ctx) // the projects' own loops report a database that is down
		for _, name := range names {
			if !watched[name] {
				watched[name] = true
				loops.Go(func() { s.watch(ctx, name) })
			}
		}
		if !wait(ctx, stepEvery) {
			return
		}
	}
}

func (s *Service) watch(ctx context.Context, name string) {
	host, _ := os.Hostname()
	filer := &Filer{Project: s.Store.Project(name), Settings: &config.Config{}, Links: s.Links(name), Owner: "server on " + host}
	if s.DryRun {
		filer.Rehearsal = &Rehearsal{}
	}
	connected := s.Connected[name]
	if connected == nil {
		s.Local(filer)
	} else {
		filer.Forge, filer.Notifier, filer.Dir = connected.Forge, connected.Notifier, connected.Own.Forge.Dir
		filer.Runner = Workers{s.Queue, SourceOf(connected.Forge), connected.Mirror}
	}
	var fetched time.Time
	step := func() error {
		if connected != nil {
			filer.Settings = connected.Latest()
		}
		due, err := filer.Due(ctx)
		if err != nil || len(due) == 0 {
			return err
		}
		if connected != nil && time.Since(fetched) > settingsLast {
			// A mistake in the repository's settings is logged where they are kept fresh; the last good ones serve meanwhile.
			if _, err := connected.Settings(ctx); err != nil && !errors.Is(err, connect.ErrSettings) {
				return err
			}
			filer.Settings, fetched = connected.Latest(), time.Now()
		}
		return filer.Step(ctx)
	}
	for pause := stepEvery; ; {
		if err := step(); err == nil {
			pause = stepEvery
		} else if ctx.Err() == nil {
			pause = min(2*pause, longestBackoff)
			cmp.Or(s.Logger, slog.Default()).Warn("working on alerts failed, and will be tried again", "project", name, "in", pause, "error", err)
		}
		if !wait(ctx, pause) {
			return
		}
	}
}

// wait reports false if ctx ended first.
func wait(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}

// Jobs lists an alert's experiments, newest first.
func (s *Service) Jobs(ctx context.Context, project string, alert int64) ([]*queue.Job, error) {
	return s.Queue.List(ctx, queue.Filter{Project: project, KeyPrefix: jobPrefix(alert)})
}

// Triage records a decision that a person made in a comment. It reports false for an issue that is no alert's.
func (s *Service) Triage(ctx context.Context, project string, comment forge.Comment, action string) (bool, error) {
	if s.DryRun {
		number, err := AlertOf(ctx, s.Store.Project(project), comment.Thread)
		if number != 0 {
			cmp.Or(s.Logger, slog.Default()).Info("a dry run leaves triage undone", "project", project, "alert", number, "action", action)
		}
		return number != 0, err
	}
	return ActOn(ctx, s.Store.Project(project), comment, action)
}
