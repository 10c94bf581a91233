package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// ErrNotFound is returned for a job or an artifact that does not exist.
var ErrNotFound = store.ErrNotFound

// State is how far a job has got.
type State = store.JobState

// The states of a job.
const (
	Queued  = store.JobQueued
	Running = store.JobRunning
	// Recording is a measured run on its way into the history.
	Recording = store.JobRecording
	Done      = store.JobDone
	Failed    = store.JobFailed
	Cancelled = store.JobCancelled
)

// Job is a submitted job as it stands.
type Job struct {
	ID    int64    `json:"id"`
	Key   string   `json:"key,omitempty"`
	Spec  job.Spec `json:"spec"`
	State State    `json:"state"`
	// Note says in a line why the job failed, is being tried again, or has no worker to take it.
	Note string `json:"note,omitempty"`
	// NoWorker is set on a queued job whose target has no live worker.
	NoWorker bool      `json:"no_worker,omitempty"`
	Attempts int       `json:"attempts"`
	Worker   string    `json:"worker,omitempty"`
	Created  time.Time `json:"created"`
	Started  time.Time `json:"started,omitzero"`
	Finished time.Time `json:"finished,omitzero"`
	// Outcome is there once a worker has handed it in: always if Done, and if Failed
	// for a fault of the measured code. List leaves it out.
	Outcome *job.Outcome `json:"outcome,omitempty"`
}

// Ended reports whether the job will change no more.
func (j *Job) Ended() bool { return j.State == Done || j.State == Failed || j.State == Cancelled }

// Job looks a job up by its number.
func (q *Queue) Job(ctx context.Context, id int64) (*Job, error) {
	row, err := q.jobs.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	return q.describeOne(ctx, row)
}

// ByKey looks a job up by the key that it was submitted with.
func (q *Queue) ByKey(ctx context.Context, project, key string) (*Job, error) {
	row, err := q.jobs.ByKey(ctx, project, key)
	if err != nil {
		return nil, err
	}
	return q.describeOne(ctx, row)
}

// Filter picks jobs for List.
type Filter = store.JobFilter

// List returns jobs, newest first.
func (q *Queue) List(ctx context.Context, filter Filter) ([]*Job, error) {
	rows, err := q.jobs.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	return q.describe(ctx, rows)
}

// Counts returns the number of jobs in each state.
func (q *Queue) Counts(ctx context.Context) (map[State]int, error) { return q.jobs.Counts(ctx) }

func (q *Queue) describeOne(ctx context.Context, row store.Job) (*Job, error) {
	described, err := q.describe(ctx, []store.Job{row})
	if err != nil {
		return nil, err
	}
	return described[0], nil
}

func (q *Queue) describe(ctx context.Context, rows []store.Job) ([]*Job, error) {
	workers, err := q.Workers(ctx)
	if err != nil {
		return nil, err
	}
	jobs := make([]*Job, len(rows))
	for i, row := range rows {
		described := &Job{
			ID: row.ID, Key: row.Key, State: row.State, Note: row.Note, Attempts: row.Attempts, Worker: row.Worker,
			Created: row.Created, Started: row.Started, Finished: row.Finished,
		}
		if err := json.Unmarshal(row.Spec, &described.Spec); err != nil {
			return nil, fmt.Errorf("job %d: %w", row.ID, err)
		}
		if row.Outcome != nil {
			if err := json.Unmarshal(row.Outcome, &described.Outcome); err != nil {
				described.State, described.Note, described.Outcome = Failed, "the worker's result cannot be read: "+err.Error(), nil
			}
		}
		if note := noWorkerNote(row, workers); row.State == Queued && note != "" {
			described.NoWorker, described.Note = true, note
		}
		jobs[i] = described
	}
	return jobs, nil
}

// noWorkerNote is empty if some worker can take the job.
func noWorkerNote(row store.Job, workers []Worker) string {
	serving := slices.DeleteFunc(slices.Clone(workers), func(w Worker) bool { return !w.Serves(row.Target) })
	switch {
	case slices.ContainsFunc(serving, func(w Worker) bool { return w.stored.MayTake(row) }):
		return ""
	case len(serving) > 0:
		return fmt.Sprintf("no worker's role may take %s jobs of %q; see 'stepwatch worker grant'", row.Trust, row.Project)
	case row.Target == "":
		return "no worker is running"
	}
	return fmt.Sprintf("no worker serves the target %q; start one with 'stepwatch worker --target %[1]s'", row.Target)
}

// Log returns a job's log from a byte offset on. The next offset is this one plus the length.
func (q *Queue) Log(ctx context.Context, id, offset int64) ([]byte, error) {
	return q.jobs.Log(ctx, id, offset)
}

// Artifacts lists a job's files, without their data, and last the zip of them all, whose Size is 0.
func (q *Queue) Artifacts(ctx context.Context, id int64) ([]job.Artifact, error) {
	files, err := q.jobs.Artifacts(ctx, id)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	var artifacts []job.Artifact
	for _, file := range files {
		artifacts = append(artifacts, job.Artifact{Name: file.Name, Size: file.Size})
	}
	return append(artifacts, job.Artifact{Name: job.ZipName}), nil
}

// Artifact returns one file with its data. A worker wrote it, so it must not be trusted.
func (q *Queue) Artifact(ctx context.Context, id int64, name string) (job.Artifact, error) {
	if name != job.ZipName {
		data, err := q.jobs.Artifact(ctx, id, name)
		return job.NewArtifact(name, data), err
	}
	files, err := q.jobs.Artifacts(ctx, id)
	if err != nil {
		return job.Artifact{}, err
	}
	if len(files) == 0 {
		return job.Artifact{}, ErrNotFound
	}
	artifacts := make([]job.Artifact, len(files))
	for i, file := range files {
		data, err := q.jobs.Artifact(ctx, id, file.Name)
		if err != nil {
			return job.Artifact{}, err
		}
		artifacts[i] = job.NewArtifact(file.Name, data)
	}
	var archive bytes.Buffer
	err = job.Zip(&archive, artifacts)
	return job.NewArtifact(name, archive.Bytes()), err
}

// Worker is a process that takes jobs.
type Worker struct {
	ID      string      `json:"id"`
	Name    string      `json:"name"`
	Targets []string    `json:"targets"`
	Machine job.Machine `json:"machine"`
	// Sandbox is false on a worker that refuses untrusted code.
	Sandbox bool      `json:"sandbox"`
	Started time.Time `json:"started"`
	Seen    time.Time `json:"seen,omitzero"`
	Alive   bool      `json:"alive"`
	// Job is the job in progress, or 0.
	Job int64 `json:"job,omitempty"`

	stored store.Worker
}

// Serves reports whether the worker is alive and takes a target's jobs.
func (w Worker) Serves(target string) bool {
	return w.Alive && (target == "" || slices.Contains(w.Targets, strings.ToLower(target)))
}

// Workers lists the running workers, and those that fell silent in the last day.
func (q *Queue) Workers(ctx context.Context) ([]Worker, error) {
	rows, err := q.jobs.Workers(ctx)
	if err != nil {
		return nil, err
	}
	var workers []Worker
	for _, row := range rows {
		worker := Worker{stored: row}
		if json.Unmarshal(row.Description, &worker) == nil {
			worker.Seen, worker.Alive = time.Now().Add(-row.Silence), row.Silence < silentAfter
			workers = append(workers, worker)
		}
	}
	return workers, nil
}

// Serving lists the live workers of a target, or all live workers if it is empty.
func (q *Queue) Serving(ctx context.Context, target string) ([]Worker, error) {
	workers, err := q.Workers(ctx)
	return slices.DeleteFunc(workers, func(w Worker) bool { return !w.Serves(target) }), err
}
