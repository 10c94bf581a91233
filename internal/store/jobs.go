package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"
	"time"
)

// Jobs holds the tables of jobs and workers, which are all that a remote worker may touch.
// Its queries use their arguments more than once, so they number them, as both databases allow.
type Jobs struct{ store *Store }

// Jobs returns those tables.
func (s *Store) Jobs() *Jobs { return &Jobs{s} }

// JobState is how far a job has got.
type JobState string

// The states of a job.
const (
	JobQueued    JobState = "queued"
	JobRunning   JobState = "running"
	JobRecording JobState = "recording"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
	JobCancelled JobState = "cancelled"
)

// Job is a stored job. Spec and Outcome are JSON.
type Job struct {
	ID, Ticket                 int64
	Project, Key, Target       string
	Trust                      Trust
	State                      JobState
	Note, Worker               string
	Attempts                   int
	Created, Started, Finished time.Time
	Spec, Outcome              []byte
	// LogSize is set by Claim alone.
	LogSize int64
}

// IssueTicket enters a job in the queue, within the transaction that stores it.
type IssueTicket func(tx *sql.Tx, job int64) (ticket int64, err error)

// now is the database's clock as a Time, which all machines then share.
func (j *Jobs) now() string {
	if j.store.postgres {
		return "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)"
	}
	return "CAST(unixepoch('subsec') * 1000000 AS BIGINT)"
}

// Add stores a job, with its packed commits if any, and returns its number.
// If its key is taken it returns the number of that job. One that has failed already gets no ticket.
func (j *Jobs) Add(ctx context.Context, job Job, source []byte, issue IssueTicket) (id int64, err error) {
	key := sql.NullString{String: Text(job.Key), Valid: job.Key != ""}
	err = j.store.Write(ctx, func(tx *Tx) error {
		err := tx.QueryRow(ctx, `INSERT INTO jobs (project, key, target, spec, trust, created)
			VALUES ($1, $2, $3, $4, $5, `+j.now()+`) ON CONFLICT (project, key) DO NOTHING RETURNING id`,
			job.Project, key, job.Target, job.Spec, string(job.Trust)).Scan(&id)
		if errors.Is(err, ErrNotFound) {
			return tx.QueryRow(ctx, `SELECT id FROM jobs WHERE project = $1 AND key = $2`, job.Project, key).Scan(&id)
		} else if err != nil {
			return err
		}
		if job.State == JobFailed {
			_, err := tx.Exec(ctx, `UPDATE jobs SET state = 'failed', note = $2, finished = created WHERE id = $1`, id, jobNote(job.Note))
			return err
		}
		if source != nil {
			if _, err := tx.Exec(ctx, `INSERT INTO job_sources (job_id, data) VALUES ($1, $2)`, id, source); err != nil {
				return err
			}
		}
		return setTicket(ctx, tx, id, issue)
	})
	return id, err
}

func setTicket(ctx context.Context, tx *Tx, id int64, issue IssueTicket) error {
	ticket, err := issue(tx.SQL, id)
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE jobs SET ticket = $2 WHERE id = $1`, id, ticket)
	}
	return err
}

const (
	jobColumns     = `id, ticket, project, COALESCE(key, ''), target, state, note, worker, attempts, created, started, finished, trust, spec`
	jobWithOutcome = `SELECT ` + jobColumns + `, (SELECT outcome FROM job_results WHERE job_id = id) FROM jobs `
)

func scanJob(row Scanner, job *Job) error {
	return row.Scan(&job.ID, &job.Ticket, &job.Project, &job.Key, &job.Target, &job.State, &job.Note, &job.Worker,
		&job.Attempts, (*Time)(&job.Created), (*Time)(&job.Started), (*Time)(&job.Finished), &job.Trust, &job.Spec, &job.Outcome)
}

// ByID returns a job with its outcome.
func (j *Jobs) ByID(ctx context.Context, id int64) (job Job, err error) {
	err = scanJob(j.store.QueryRow(ctx, jobWithOutcome+`WHERE id = $1`, id), &job)
	return job, err
}

// ByKey returns a job with its outcome.
func (j *Jobs) ByKey(ctx context.Context, project, key string) (job Job, err error) {
	err = scanJob(j.store.QueryRow(ctx, jobWithOutcome+`WHERE project = $1 AND key = $2`, Text(project), Text(key)), &job)
	return job, err
}

// JobFilter picks jobs. Each field that is set narrows the choice.
type JobFilter struct {
	Project   string
	State     JobState
	KeyPrefix string
	// Before is the last number of the previous page.
	Before int64
	// Limit is 50 by default.
	Limit int
}

// List returns jobs without their outcomes, newest first.
func (j *Jobs) List(ctx context.Context, filter JobFilter) ([]Job, error) {
	return All(ctx, j.store, scanJob, `SELECT `+jobColumns+`, NULL FROM jobs
		WHERE id < $1 AND ($2 = '' OR project = $2) AND ($3 = '' OR state = $3) AND ($4 = '' OR substr(key, 1, length($4)) = $4)
		ORDER BY id DESC LIMIT $5`,
		cmp.Or(filter.Before, math.MaxInt64), Text(filter.Project), Text(string(filter.State)), Text(filter.KeyPrefix), cmp.Or(max(filter.Limit, 0), 50))
}

// Counts returns the number of jobs in each state.
func (j *Jobs) Counts(ctx context.Context) (map[JobState]int, error) {
	counts := map[JobState]int{}
	err := each(ctx, j.store, func(row Scanner) error {
		var state JobState
		var count int
		err := row.Scan(&state, &count)
		counts[state] = count
		return err
	}, `SELECT state, count(*) FROM jobs GROUP BY state`)
	return counts, err
}

// ToRecord returns the oldest jobs whose runs wait to enter the history.
func (j *Jobs) ToRecord(ctx context.Context) ([]Job, error) {
	return All(ctx, j.store, scanJob, jobWithOutcome+`WHERE state = 'recording' ORDER BY id LIMIT 20`)
}

// Recorded ends a job that ToRecord returned.
func (j *Jobs) Recorded(ctx context.Context, id int64, state JobState, note string) error {
	_, err := j.store.Exec(ctx, `UPDATE jobs SET state = $2, note = $3 WHERE id = $1 AND state = 'recording'`, id, string(state), jobNote(note))
	return err
}

// End ends a job that is queued or running.
func (j *Jobs) End(ctx context.Context, id int64, state JobState, note string) error {
	_, err := j.store.Exec(ctx, `UPDATE jobs SET state = $2, note = $3, finished = `+j.now()+`
		WHERE id = $1 AND state IN ('queued', 'running')`, id, string(state), jobNote(note))
	return err
}

// Pulse is the sign of life of an unfinished job whose ticket is no longer waiting in the queue.
type Pulse struct {
	Job, Ticket, Beats        int64
	Losses                    int
	Target, TicketState, Note string
}

// Pulses lists those signs. TicketState is empty for a job that was imported without its ticket.
func (j *Jobs) Pulses(ctx context.Context) ([]Pulse, error) {
	return All(ctx, j.store, func(row Scanner, p *Pulse) error {
		return row.Scan(&p.Job, &p.Ticket, &p.Beats, &p.Losses, &p.Target, &p.TicketState, &p.Note)
	}, `SELECT jobs.id, ticket, beats, losses, target, COALESCE(CAST(r.state AS TEXT), ''), note
		FROM jobs LEFT JOIN river_job r ON r.id = ticket AND CAST(r.args ->> 'job' AS BIGINT) = jobs.id
		WHERE jobs.state IN ('queued', 'running') AND (r.id IS NULL OR r.state NOT IN ('available', 'scheduled', 'retryable'))`)
}

// Reissue queues a job again under a new ticket, unless its pulse has changed.
func (j *Jobs) Reissue(ctx context.Context, pulse Pulse, note string, issue IssueTicket) error {
	err := j.store.Write(ctx, func(tx *Tx) error {
		err := changedOne(tx.Exec(ctx, `UPDATE jobs SET state = 'queued', note = $4, losses = losses + 1
			WHERE id = $1 AND ticket = $2 AND beats = $3 AND state IN ('queued', 'running')`, pulse.Job, pulse.Ticket, pulse.Beats, note))
		if err != nil {
			return err
		}
		return setTicket(ctx, tx, pulse.Job, issue)
	})
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

func changedOne(changed int64, err error) error {
	if err == nil && changed == 0 {
		return ErrNotFound
	}
	return err
}
