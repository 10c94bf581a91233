package filer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
)

// Runner carries out experiments, now or later.
type Runner interface {
	// Places lists where experiments can run.
	Places(ctx context.Context) ([]Place, error)
	// Run looks how the experiment with this key is going. If there is none, it starts the one that build gives.
	Run(ctx context.Context, key string, build func() (job.Spec, error)) (Attempt, error)
	// Cancel ends the experiments whose keys start alike.
	Cancel(ctx context.Context, keyPrefix, reason string) error
}

// Place is a machine, and the target that reaches it.
type Place struct {
	Target  string
	Machine job.Machine
}

// Attempt is the state of an experiment.
type Attempt struct {
	Job int64
	// Spec is what it was started with.
	Spec job.Spec
	// Outcome is nil until the experiment has ended.
	Outcome *job.Outcome
	// Stalled says that an experiment which has not ended is not worth waiting for.
	Stalled bool
	// Cancelled says that it was ended or refused on purpose, and is not to be repeated unasked.
	Cancelled bool
}

// Workers runs a project's experiments as jobs on a queue.
type Workers struct {
	Queue   *queue.Queue
	Project string
}

// longestWait is how long an alert waits for a queued job, or for another CI job, before it is filed without.
const longestWait = 6 * time.Hour

// Places lists each live worker under each of its targets.
func (w Workers) Places(ctx context.Context) ([]Place, error) {
	workers, err := w.Queue.Serving(ctx, "")
	var places []Place
	for _, worker := range workers {
		for _, target := range worker.Targets {
			places = append(places, Place{target, worker.Machine})
		}
		if len(worker.Targets) == 0 {
			places = append(places, Place{Machine: worker.Machine})
		}
	}
	return places, err
}

// Run submits the job once, and returns at once.
func (w Workers) Run(ctx context.Context, key string, build func() (job.Spec, error)) (Attempt, error) {
	queued, err := w.Queue.ByKey(ctx, w.Project, key)
	if errors.Is(err, queue.ErrNotFound) {
		queued, err = w.submit(ctx, key, build)
	}
	if err != nil {
		return Attempt{}, err
	}
	attempt := Attempt{Job: queued.ID, Spec: queued.Spec, Cancelled: queued.State == queue.Cancelled}
	if queued.Ended() {
		attempt.Outcome = cmp.Or(queued.Outcome, failed(queued.Note))
	} else {
		attempt.Stalled = queued.NoWorker || time.Since(queued.Created) > longestWait
	}
	return attempt, nil
}

func (w Workers) submit(ctx context.Context, key string, build func() (job.Spec, error)) (*queue.Job, error) {
	spec, err := build()
	if err != nil {
		return nil, err
	}
	return w.Queue.Submit(ctx, key, spec)
}

// Cancel leaves the jobs that have ended as they are.
func (w Workers) Cancel(ctx context.Context, keyPrefix, reason string) error {
	jobs, err := w.Queue.List(ctx, queue.Filter{Project: w.Project, KeyPrefix: keyPrefix})
	for _, listed := range jobs {
		if !listed.Ended() {
			err = errors.Join(err, w.Queue.Cancel(ctx, listed.ID, reason))
		}
	}
	return err
}

func failed(message string) *job.Outcome {
	return &job.Outcome{Failure: &job.Failure{Message: message}}
}

// Here runs experiments on this machine, and waits for them.
type Here struct {
	Executor *job.Executor
	Log      io.Writer
	// Artifacts, if set, is the folder that gets the experiments' files, in a folder for each.
	Artifacts string

	done map[string]Attempt
}

// Places is this machine.
func (h *Here) Places(context.Context) ([]Place, error) {
	return []Place{{Machine: job.ThisMachine()}}, nil
}

// Run carries the experiment out, once for each key.
func (h *Here) Run(ctx context.Context, key string, build func() (job.Spec, error)) (Attempt, error) {
	if attempt, done := h.done[key]; done {
		return attempt, nil
	}
	spec, err := build()
	if err != nil {
		return Attempt{}, err
	}
	outcome, err := h.Executor.Execute(ctx, spec, h.Log)
	if ctx.Err() != nil {
		return Attempt{}, ctx.Err()
	}
	if err != nil { // there may be no later try, and the alert must still be filed
		outcome = failed(err.Error())
	}
	if err := h.keep(key, outcome.Artifacts); err != nil {
		return Attempt{}, err
	}
	if h.done == nil {
		h.done = map[string]Attempt{}
	}
	h.done[key] = Attempt{Spec: spec, Outcome: outcome}
	return h.done[key], nil
}

// Cancel has nothing to end, since Run waits.
func (h *Here) Cancel(context.Context, string, string) error { return nil }

func (h *Here) keep(key string, artifacts []job.Artifact) error {
	if h.Artifacts == "" {
		return nil
	}
	for _, artifact := range artifacts {
		path := filepath.Join(h.Artifacts, key, filepath.Base(artifact.Name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, artifact.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
