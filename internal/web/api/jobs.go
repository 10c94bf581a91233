package api

import (
	"context"

	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/web/source"
)

func (s *service) mountJobs() {
	route(s, store.ScopeRead, "list-jobs", "GET /jobs", "List jobs, newest first", s.jobs)
	route(s, store.ScopeAdmin, "submit-job", "POST /jobs", "Queue an experiment on the project's own repository and suite", s.submitJob)
	route(s, store.ScopeRead, "get-job", "GET /jobs/{id}", "Get a job with its outcome", s.job)
	route(s, store.ScopeRead, "get-job-log", "GET /jobs/{id}/log", "Get a job's log from an offset on", s.jobLog)
	route(s, store.ScopeAdmin, "cancel-job", "POST /jobs/{id}/cancel", "Cancel a job", s.cancelJob)
	route(s, store.ScopeRead, "list-workers", "GET /workers", "List the workers", s.workers)
}

// shownJob leaves out the suite's environment and the repository's address, which are the operator's to know.
func shownJob(found *queue.Job) *queue.Job {
	if found != nil {
		found.Spec.Suite.Env, found.Spec.Variants, found.Spec.Source.URL = nil, nil, ""
	}
	return found
}

func (s *service) jobs(ctx context.Context, in *listInput) (none page[*queue.Job], _ error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return none, err
	}
	jobs, err := s.source.Jobs(ctx, project, queue.Filter{Before: in.Cursor, Limit: in.Limit + 1})
	for _, found := range jobs {
		shownJob(found)
	}
	return numbered(jobs, in.Paging, func(job *queue.Job) int64 { return job.ID }), err
}

type submitInput struct {
	InProject
	Key  string `header:"Idempotency-Key" maxLength:"200" doc:"Sending a key again gives the job that it first made."`
	Body source.Experiment
}

func (s *service) submitJob(ctx context.Context, in *submitInput) (*queue.Job, error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return nil, err
	}
	submitted, err := s.source.Submit(ctx, project, in.Key, in.Body)
	return shownJob(submitted), err
}

// OnJob picks a job.
type OnJob struct {
	ID int64 `path:"id"`
}

func (s *service) job(ctx context.Context, in *OnJob) (*queue.Job, error) {
	found, err := s.source.Job(ctx, in.ID)
	return shownJob(found), err
}

type logInput struct {
	OnJob
	Offset int64 `query:"offset" minimum:"0"`
}

type logPart struct {
	Text  string `json:"text"`
	Next  int64  `json:"next" doc:"The offset to go on from."`
	Ended bool   `json:"ended"`
}

func (s *service) jobLog(ctx context.Context, in *logInput) (*logPart, error) {
	found, err := s.source.Job(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	log, err := s.source.Queue.Log(ctx, in.ID, in.Offset)
	return &logPart{string(log), in.Offset + int64(len(log)), found.Ended()}, err
}

func (s *service) cancelJob(ctx context.Context, in *OnJob) (*queue.Job, error) {
	if err := s.source.Cancel(ctx, in.ID); err != nil {
		return nil, err
	}
	return s.job(ctx, in)
}

func (s *service) workers(ctx context.Context, in *Paging) (page[queue.Worker], error) {
	workers, err := s.source.Workers(ctx)
	return cut(workers, *in, itself), err
}
