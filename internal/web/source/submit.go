package source

import (
	"context"
	"fmt"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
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
	spec := job.Spec{
		Project: project.Name, Kind: asked.Kind, Title: fmt.Sprintf("%s for %s", asked.Kind, auth.From(ctx).Name),
		Target: asked.Target, Cases: asked.Cases, Labels: asked.Labels, Profiler: asked.Profiler,
	}
	repo, settings, err := s.locate(ctx, &spec)
	if err != nil {
		return nil, err
	}
	if err := describe(ctx, &spec, asked, repo, settings); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	if key != "" {
		key = "api/" + key // apart from the filer's and the bot's
	}
	return s.Queue.Submit(ctx, key, spec)
}

// locate tells a job where its commits are.
func (s *Source) locate(ctx context.Context, spec *job.Spec) (repo *git.Repo, settings *config.Config, err error) {
	switch connected := s.Connected[spec.Project]; {
	case s.Queue == nil:
		return nil, nil, fmt.Errorf("%w: this server runs no jobs", ErrRequest)
	case connected != nil:
		if settings, err = connected.Settings(ctx); err != nil {
			return nil, nil, err
		}
		spec.Dir = settings.Forge.Dir
		spec.Source, err = filer.SourceOf(connected.Forge)(ctx)
		return &git.Repo{Dir: settings.Dir}, settings, err
	case spec.Project != s.Home || s.Repo == nil:
		return nil, nil, fmt.Errorf("%w: the server has no repository for this project; start it in a checkout, or connect a forge", ErrRequest)
	}
	settings, spec.Source = s.SettingsOf(spec.Project), job.Source{URL: s.Repo.Dir}
	spec.Dir, err = measure.DirWithin(ctx, s.Repo, settings.Dir)
	return s.Repo, settings, err
}

// describe pins the commits, and trusts them only if both lie on branches of the repository.
func describe(ctx context.Context, spec *job.Spec, asked Experiment, repo *git.Repo, settings *config.Config) (err error) {
	if spec.SuiteName, spec.Suite, err = settings.Suite(asked.Suite); err != nil {
		return err
	}
	if spec.Head, err = repo.Resolve(ctx, asked.Head); err != nil {
		return err
	}
	spec.Policy = policy.Of(settings)
	spec.Branch = repo.BranchOf(ctx, spec.Head, settings.Project.Branch, repo.MainBranch(ctx))
	spec.Trusted = spec.Branch != ""
	if asked.Base != "" {
		if spec.Base, err = repo.Resolve(ctx, asked.Base); err != nil {
			return err
		}
		spec.Trusted = spec.Trusted && repo.BranchOf(ctx, spec.Base) != ""
	}
	return spec.Check()
}
