package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"stepwatch/internal/text"
)

// Lease is a worker's hold on a job. Calls that take one return ErrNotFound once it has lapsed.
type Lease struct {
	Job, Ticket int64
	Attempt     int
}

const leaseHolds = ` WHERE id = $1 AND ticket = $2 AND attempts = $3 AND state = 'running'`

// jobNote makes any message one short line that both databases accept.
func jobNote(message string) string {
	const longest = 1000
	return text.Line(strings.ToValidUTF8(message[:min(len(message), longest)], ""))
}

// Claim starts a new attempt at a job, if it is unfinished and the ticket is its current one.
func (j *Jobs) Claim(ctx context.Context, id, ticket int64, worker string) (_ Lease, job Job, err error) {
	err = j.store.Write(ctx, func(tx *Tx) error {
		err := scanJob(tx.QueryRow(ctx, `UPDATE jobs
			SET state = 'running', note = '', worker = $3, attempts = attempts + 1, beats = beats + 1, started = `+j.now()+`
			WHERE id = $1 AND ticket = $2 AND state IN ('queued', 'running') RETURNING `+jobColumns+`, NULL`, id, ticket, worker), &job)
		if err != nil {
			return err
		}
		return tx.QueryRow(ctx, `SELECT COALESCE(max(start + length(data)), 0) FROM job_logs WHERE job_id = $1`, id).Scan(&job.LogSize)
	})
	return Lease{id, ticket, job.Attempts}, job, err
}

// Beat shows that the job is being worked on.
func (j *Jobs) Beat(ctx context.Context, lease Lease) error {
	return changedOne(j.store.Exec(ctx, `UPDATE jobs SET beats = beats + 1`+leaseHolds, lease.Job, lease.Ticket, lease.Attempt))
}

// GiveBack returns a job to the queue.
func (j *Jobs) GiveBack(ctx context.Context, lease Lease, why string) error {
	return changedOne(j.store.Exec(ctx, `UPDATE jobs SET state = 'queued', note = $4`+leaseHolds,
		lease.Job, lease.Ticket, lease.Attempt, jobNote(why)))
}

// JobResult is what a worker hands in.
type JobResult struct {
	State     JobState
	Note      string
	Outcome   []byte
	Artifacts map[string][]byte
}

// HandIn stores all of a result or none of it, and ends the lease.
func (j *Jobs) HandIn(ctx context.Context, lease Lease, result JobResult) error {
	return j.store.Write(ctx, func(tx *Tx) error {
		err := changedOne(tx.Exec(ctx, `UPDATE jobs SET state = $4, note = $5, finished = `+j.now()+leaseHolds,
			lease.Job, lease.Ticket, lease.Attempt, string(result.State), jobNote(result.Note)))
		if err != nil {
			return err
		}
		for name, data := range result.Artifacts {
			if data == nil {
				data = []byte{}
			}
			if _, err := tx.Exec(ctx, `INSERT INTO job_artifacts (job_id, name, data) VALUES ($1, $2, $3)`, lease.Job, name, data); err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `INSERT INTO job_results (job_id, outcome) VALUES ($1, $2)`, lease.Job, result.Outcome)
		return err
	})
}

// Source returns a job's packed commits, or nil if the worker is to fetch them.
func (j *Jobs) Source(ctx context.Context, id int64) (data []byte, err error) {
	err = j.store.QueryRow(ctx, `SELECT data FROM job_sources WHERE job_id = $1`, id).Scan(&data)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return data, err
}

// SaveWorker stores a worker's description, as JSON, and notes that it is alive.
func (j *Jobs) SaveWorker(ctx context.Context, id string, description []byte) error {
	_, err := j.store.Exec(ctx, `INSERT INTO workers (id, description, seen, role)
		VALUES ($1, $2, `+j.now()+`, `+j.role()+`)
		ON CONFLICT (id) DO UPDATE SET description = excluded.description, seen = excluded.seen`, id, description)
	return err
}

// RemoveWorker forgets a worker that has stopped.
func (j *Jobs) RemoveWorker(ctx context.Context, id string) error {
	_, err := j.store.Exec(ctx, `DELETE FROM workers WHERE id = $1`, id)
	return err
}

// Worker is a stored worker, with the time since its last heartbeat.
type Worker struct {
	Description []byte
	Silence     time.Duration
	// grants is nil for a worker that has the server's own rights.
	grants []Grant
}

// Workers lists the workers.
func (j *Jobs) Workers(ctx context.Context) ([]Worker, error) {
	grants, err := j.grants(ctx)
	if err != nil {
		return nil, err
	}
	return All(ctx, j.store, func(row Scanner, worker *Worker) error {
		var role string
		err := row.Scan(&worker.Description, &worker.Silence, &role)
		worker.grants = grants[role]
		worker.Silence *= time.Microsecond
		return err
	}, `SELECT description, `+j.now()+` - seen, role FROM workers ORDER BY id`)
}
