package source

import (
	"context"
	"errors"

	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
)

// Job finds a job of a project that the asker may read.
func (s *Source) Job(ctx context.Context, id int64) (*queue.Job, error) {
	if s.Queue == nil {
		return nil, Missing("job %d", id)
	}
	found, err := s.Queue.Job(ctx, id)
	if errors.Is(err, queue.ErrNotFound) || err == nil && !auth.From(ctx).May(store.ScopeRead, found.Spec.Project) {
		return nil, Missing("job %d", id)
	}
	return found, err
}

// Jobs lists one project's jobs.
func (s *Source) Jobs(ctx context.Context, project *store.Project, filter queue.Filter) ([]*queue.Job, error) {
	if s.Queue == nil {
		return nil, nil
	}
	filter.Project = project.Name
	return s.Queue.List(ctx, filter)
}

// Workers lists the workers, which all projects share.
func (s *Source) Workers(ctx context.Context) ([]queue.Worker, error) {
	if s.Queue == nil {
		return nil, nil
	}
	return s.Queue.Workers(ctx)
}

// Cancel ends a job for an admin of its project.
func (s *Source) Cancel(ctx context.Context, id int64) error {
	found, err := s.Job(ctx, id)
	if err != nil {
		return err
	}
	if err := Require(ctx, store.ScopeAdmin, found.Spec.Project); err != nil {
		return err
	}
	return s.Queue.Cancel(ctx, id, "by "+auth.From(ctx).Name)
}
