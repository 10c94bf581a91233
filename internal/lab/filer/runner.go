package filer

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
)

// Runner carries out experiments, now or later.
type Runner interface {
	// Places lists where experiments can run.
	Places(ctx context.Context) ([]Place, error)
	// Run starts the experiment with this key, or looks how it is going.
	Run(ctx context.Context, key string, spec job.Spec) (Attempt, error)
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
}

// Workers runs experiments as jobs on a queue.
type Workers struct {
	Queue *queue.Queue
	// Source says where the commits are. It is asked for each job, since its credentials expire.
	Source func(context.Context) (job.Source, error)
	// Branches, if set, has the project's own branches. An upload can name any commit that
	// the source serves, such as a fork's, and only those on a branch are trusted.
	Branches func(context.Context, ...string) (*git.Repo, error)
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
func (w Workers) Run(ctx context.Context, key string, spec job.Spec) (Attempt, error) {
	queued, err := w.Queue.ByKey(ctx, spec.Project, key)
	if errors.Is(err, queue.ErrNotFound) {
		if err := w.locate(ctx, &spec); err != nil {
			return Attempt{}, err
		}
		if err := spec.Check(); err != nil {
			return Attempt{Spec: spec, Outcome: failed(err.Error())}, nil
		}
		queued, err = w.Queue.Submit(ctx, key, spec)
	}
	if err != nil {
		return Attempt{}, err
	}
	attempt := Attempt{Job: queued.ID, Spec: queued.Spec, Outcome: queued.Outcome}
	switch {
	case !queued.Ended():
		attempt.Outcome, attempt.Stalled = nil, queued.NoWorker || time.Since(queued.Created) > longestWait
	case queued.Outcome == nil:
		attempt.Outcome = failed(queued.Note)
	}
	return attempt, nil
}

func (w Workers) locate(ctx context.Context, spec *job.Spec) (err error) {
	if spec.Source, err = w.Source(ctx); err != nil || w.Branches == nil {
		return err
	}
	repo, err := w.Branches(ctx)
	if err != nil {
		return err
	}
	strays, err := repo.Run(ctx, "rev-list", "--max-count=1", "--not", "--branches", "--not", "--end-of-options", spec.Base, spec.Head, "--")
	spec.Trusted = err == nil && strays == ""
	return ctx.Err()
}

func failed(message string) *job.Outcome {
	return &job.Outcome{Failure: &job.Failure{Message: message}}
}

// Here runs experiments on this machine, and waits for them.
type Here struct {
	Executor *job.Executor
	Source   func(context.Context) (job.Source, error)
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
func (h *Here) Run(ctx context.Context, key string, spec job.Spec) (Attempt, error) {
	if attempt, done := h.done[key]; done {
		return attempt, nil
	}
	source, err := h.Source(ctx)
	if err != nil {
		return Attempt{}, err
	}
	spec.Source.URL, spec.Source.Env = source.URL, source.Env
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

// SourceOf says where a forge's commits are.
func SourceOf(f forge.Forge) func(context.Context) (job.Source, error) {
	return func(ctx context.Context) (job.Source, error) {
		remote, err := f.Remote(ctx)
		return job.Source{URL: remote.URL, Env: remote.Env}, err
	}
}

// SourceAt is for commits in a folder of this machine.
func SourceAt(dir string) func(context.Context) (job.Source, error) {
	return func(context.Context) (job.Source, error) { return job.Source{URL: dir}, nil }
}
