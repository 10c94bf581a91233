package filer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/wait"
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
	// longestRest is how long alerts that wait, as for a worker, are left alone while nothing changes.
	longestRest = time.Minute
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
		if !wait.Sleep(ctx, stepEvery) {
			return
		}
	}
}

func (s *Service) watch(ctx context.Context, name string) {
	host, _ := os.Hostname()
	filer := &Filer{Project: s.Store.Project(name), Settings: &config.Config{}, Links: s.Links(name)}
	filer.Owner = "server on " + host
	if s.DryRun {
		filer.Rehearsal = &Rehearsal{}
	}
	connected := s.Connected[name]
	if connected == nil {
		s.Local(filer)
	} else {
		filer.Forge, filer.Notifier, filer.Dir = connected.Forge, connected.Notifier, connected.Own.Forge.Dir
		filer.Runner, filer.Origin = Workers{s.Queue, name}, job.OnForge(connected)
	}
	w := &watcher{Filer: filer, queue: s.Queue, connected: connected}
	afterFailure := &backoff.ExponentialBackOff{
		InitialInterval: 2 * stepEvery, MaxInterval: longestBackoff, Multiplier: 2,
	}
	for {
		pause := stepEvery
		if err := w.step(ctx); err == nil {
			afterFailure.Reset()
		} else if ctx.Err() == nil {
			pause = afterFailure.NextBackOff()
			s.logger().Warn("working on alerts failed, and will be tried again",
				"project", name, "in", pause, "error", err)
		}
		if !wait.Sleep(ctx, pause) {
			return
		}
	}
}

func (s *Service) logger() *slog.Logger { return cmp.Or(s.Logger, slog.Default()) }

// watcher steps one project's filer whenever that could achieve something.
type watcher struct {
	*Filer
	queue *queue.Queue
	// connected is nil for a project without a forge.
	connected *connect.Project
	// seen is how things stood before the last step that succeeded.
	seen             string
	stepped, fetched time.Time
}

func (w *watcher) step(ctx context.Context) error {
	if w.connected != nil {
		w.Settings = w.connected.Latest()
	}
	now, err := w.circumstances(ctx)
	if err != nil || now == "" || now == w.seen && time.Since(w.stepped) < longestRest {
		return err
	}
	if w.connected != nil && time.Since(w.fetched) > longestRest {
		// A mistake in the repository's settings is logged where they are kept fresh.
		// The last good ones serve meanwhile.
		if _, err := w.connected.Settings(ctx); err != nil && !errors.Is(err, connect.ErrSettings) {
			return err
		}
		w.Settings, w.fetched = w.connected.Latest(), time.Now()
	}
	if err := w.Step(ctx); err != nil {
		return err
	}
	w.seen, w.stepped = now, time.Now()
	return nil
}

// circumstances sums up the alerts that are due, the jobs and the workers. It is empty if nothing is due.
// It is far cheaper than a step, which matters on a machine that is measuring meanwhile.
func (w *watcher) circumstances(ctx context.Context) (string, error) {
	due, err := w.dueDigests(ctx)
	if err != nil || len(due) == 0 {
		return "", err
	}
	jobs, jobsErr := w.queue.Counts(ctx)
	places, placesErr := Workers{Queue: w.queue}.Places(ctx)
	return fingerprint(due, jobs, places), cmp.Or(jobsErr, placesErr)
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
			s.logger().Info("a dry run leaves triage undone", "project", project, "alert", number, "action", action)
		}
		return number != 0, err
	}
	return ActOn(ctx, s.Store.Project(project), comment, action)
}
