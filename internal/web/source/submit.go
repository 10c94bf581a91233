package source

import (
	"context"
	"errors"
	"fmt"

	"stepwatch/internal/git"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
)

// Experiment is a job as an admin asks for it. The repository and the commands are never the asker's to name.
type Experiment struct {
	Kind     job.Kind          `json:"kind" enum:"run,compare,bisect,profile"`
	Head     string            `json:"head" minLength:"1" doc:"A commit, branch or tag."`
	Base     string            `json:"base,omitempty" doc:"For compare and bisect."`
	Target   string            `json:"target,omitempty" doc:"By default any worker."`
	Suite    string            `json:"suite,omitempty" doc:"Needed where the settings have several."`
	Cases    []string          `json:"cases,omitempty" doc:"Full names of benchmarks; by default all."`
	Labels   map[string]string `json:"labels,omitempty" doc:"Of the configuration that a run is recorded under."`
	Profiler bool              `json:"profiler,omitempty" doc:"Adds a profile of both sides to a compare."`
}

// Submit queues an experiment. A key that was used before gives the same job again.
func (s *Source) Submit(ctx context.Context, project *store.Project, key string, asked Experiment) (*queue.Job, error) {
	if err := Require(ctx, store.ScopeAdmin, project.Name); err != nil {
		return nil, err
	}
	builder, repo, err := s.builder(ctx, project.Name)
	if err != nil {
		return nil, err
	}
	spec := job.Spec{
		Kind: asked.Kind, Title: fmt.Sprintf("%s for %s", asked.Kind, auth.From(ctx).Name), Target: asked.Target,
		SuiteName: asked.Suite, Cases: asked.Cases, Labels: asked.Labels, Profiler: asked.Profiler,
	}
	if err := pin(ctx, &spec, asked, repo); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	spec.Branch = repo.BranchOf(ctx, spec.Head, builder.Settings.Project.Branch, repo.MainBranch(ctx))
	spec, err = builder.Build(ctx, spec)
	if errors.Is(err, job.ErrInvalid) {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	} else if err != nil {
		return nil, err
	}
	if key != "" {
		key = "api/" + key // apart from the filer's and the bot's
	}
	return s.Queue.Submit(ctx, key, spec)
}

// builder also gives the repository in which the project's revisions can be looked up.
func (s *Source) builder(ctx context.Context, project string) (b job.Builder, repo *git.Repo, err error) {
	b.Project = project
	switch connected := s.Connected[project]; {
	case s.Queue == nil:
		return b, nil, fmt.Errorf("%w: this server runs no jobs", ErrRequest)
	case connected != nil:
		b.Settings, err = connected.Settings(ctx)
		if err != nil {
			return b, nil, err
		}
		b.Dir, b.Origin = b.Settings.Forge.Dir, job.OnForge(connected)
		return b, &git.Repo{Dir: b.Settings.Dir}, nil
	case project != s.Home || s.Repo == nil:
		return b, nil, fmt.Errorf("%w: the server has no repository for this project; start it in a checkout, or connect a forge", ErrRequest)
	}
	b.Settings, b.Origin = s.SettingsOf(project), job.InCheckout(s.Repo)
	b.Dir, err = measure.DirWithin(ctx, s.Repo, b.Settings.Dir)
	return b, s.Repo, err
}

// pin turns the revisions that were asked for into hashes.
func pin(ctx context.Context, spec *job.Spec, asked Experiment, repo *git.Repo) (err error) {
	spec.Head, err = repo.Resolve(ctx, asked.Head)
	if err == nil && asked.Base != "" {
		spec.Base, err = repo.Resolve(ctx, asked.Base)
	}
	return err
}
