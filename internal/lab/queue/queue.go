// Package queue hands jobs to workers through River, on SQLite or PostgreSQL.
//
// River holds a ticket for each job and decides who gets it and when it is
// retried. The job itself is a row that only the server can write in full. A
// worker may hand in a result only while it holds the job's current ticket and
// attempt, so a job can be started twice but never finished twice.
package queue

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
	"stepwatch/internal/wait"
)

// Defaults of Options.
const (
	DefaultRetention = 30 * 24 * time.Hour
	DefaultPatience  = time.Minute
)

// Options are the settings of a queue. The zero value works, and measures nothing itself.
type Options struct {
	// Executor makes this process a worker, for Targets and for jobs with no target.
	Executor *job.Executor
	Targets  []string
	// Name is the worker's name on the dashboard; the default is the host's.
	Name string

	// Settings gives a project's settings, or nil for the defaults. They decide what counts as a change in a recorded run.
	Settings func(project string) *config.Config
	// CacheDir is where the server keeps its copies of private repositories.
	CacheDir string
	// Retention is how long artifacts and logs are kept after a job ends.
	Retention time.Duration
	// Patience is how long a worker may be silent before its job goes to another.
	Patience time.Duration
	Logger   *slog.Logger
}

// Queue submits jobs and reads their state; once started, it also runs them.
type Queue struct {
	db      *store.Store
	jobs    *store.Jobs
	options Options
	client  *river.Client[*sql.Tx]
	// worker is nil in a process that measures nothing, and remote is set in one that does nothing else.
	worker *worker
	remote bool

	fetching sync.Mutex
	stop     context.CancelFunc
	loops    sync.WaitGroup
}

// Open prepares the server's side of the queue, and its tables.
func Open(ctx context.Context, db *store.Store, options Options) (*Queue, error) {
	if err := migrate(ctx, db); err != nil {
		return nil, fmt.Errorf("preparing the job queue: %w", err)
	}
	return open(&Queue{db: db, jobs: db.Jobs(), options: options})
}

// OpenWorker prepares a worker apart from the server. It needs no more rights than the worker's role has.
func OpenWorker(db *store.Store, options Options) (*Queue, error) {
	if options.Executor == nil {
		return nil, errors.New("a worker needs an executor")
	}
	return open(&Queue{db: db, jobs: db.Jobs(), options: options, remote: true})
}

func open(q *Queue) (_ *Queue, err error) {
	q.options.Retention = cmp.Or(q.options.Retention, DefaultRetention)
	q.options.Patience = cmp.Or(q.options.Patience, DefaultPatience)
	q.options.Logger = cmp.Or(q.options.Logger, slog.New(slog.DiscardHandler))
	if q.options.Executor != nil {
		if q.worker, err = newWorker(q); err != nil {
			return nil, err
		}
	}
	if q.client, err = q.newClient(); err != nil {
		return nil, err
	}
	return q, nil
}

// Start begins the work in the background. On the server that is to move results into the history,
// take jobs back from silent workers and drop old artifacts. It goes on until Close.
func (q *Queue) Start(ctx context.Context) error {
	if q.worker != nil {
		if err := q.worker.announce(ctx); err != nil {
			return fmt.Errorf("registering the worker: %w", err)
		}
	}
	ctx, q.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := q.client.Start(ctx); err != nil {
		q.stop()
		return fmt.Errorf("starting the job queue: %w", err)
	}
	if q.worker != nil {
		q.loops.Go(func() { q.repeat(ctx, "heartbeat", heartbeatEvery, q.worker.announce) })
	}
	if !q.remote {
		q.loops.Go(func() { q.repeat(ctx, "recording results", q.pace(), q.recordResults) })
		q.loops.Go(func() { q.repeat(ctx, "watching workers", q.pace(), newOverseer(q).look) })
		q.loops.Go(func() { q.repeat(ctx, "dropping old artifacts", time.Hour, q.expire) })
	}
	return nil
}

// Close stops the work and waits for it. A job in progress goes back to the queue.
func (q *Queue) Close() error {
	if q.stop == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	err := q.client.StopAndCancel(ctx)
	q.stop()
	q.loops.Wait()
	if q.worker != nil {
		err = errors.Join(err, q.jobs.RemoveWorker(ctx, q.worker.info.ID))
	}
	q.stop = nil
	return err
}

const closingTime = 30 * time.Second

// pace is how often the database is polled.
func (q *Queue) pace() time.Duration { return min(time.Second, q.options.Patience/10) }

// repeat calls step until ctx ends. A failure that goes on is logged once.
func (q *Queue) repeat(ctx context.Context, what string, every time.Duration, step func(context.Context) error) {
	failing := false
	wait.Repeat(ctx, every, func() {
		err := step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			q.options.Logger.Warn(what+" failed, and will be tried again", "error", err)
		}
		failing = err != nil
	})
}

// Submit queues a job. If the project already has one with that key, in any state,
// it returns that one instead. An empty key matches none.
func (q *Queue) Submit(ctx context.Context, key string, spec job.Spec) (*Job, error) {
	if key != "" {
		if known, err := q.ByKey(ctx, spec.Project, key); !errors.Is(err, ErrNotFound) {
			return known, err
		}
	}
	spec.Target = strings.ToLower(spec.Target)
	if err := spec.Check(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	row := store.Job{Project: spec.Project, Key: key, Target: spec.Target, Spec: encoded}
	row.Trust = store.TrustOf(spec.Trusted)
	source, err := q.packSource(ctx, &spec)
	if errors.Is(err, job.ErrUnobtainable) {
		row.State, row.Note = Failed, err.Error()
	} else if err != nil {
		return nil, err
	}
	id, err := q.jobs.Add(ctx, row, source, q.issueTicket(ctx, spec.Target))
	if err != nil {
		return nil, fmt.Errorf("queueing the job: %w", err)
	}
	return q.Job(ctx, id)
}

// packSource fetches a private repository's commits here, so that no worker needs credentials.
func (q *Queue) packSource(ctx context.Context, spec *job.Spec) ([]byte, error) {
	if len(spec.Source.Env) == 0 {
		return nil, nil
	}
	q.fetching.Lock()
	defer q.fetching.Unlock()
	return job.Pack(ctx, q.options.CacheDir, spec)
}

// Cancel ends a job that is queued or running, and leaves any other as it is.
// The cause follows "cancelled" in its note, as in "by alice".
func (q *Queue) Cancel(ctx context.Context, id int64, cause string) error {
	if _, err := q.jobs.ByID(ctx, id); err != nil {
		return err
	}
	// The worker learns of it from its next heartbeat, and a queued ticket is dropped by whoever draws it.
	return q.jobs.End(ctx, id, Cancelled, "cancelled "+cause)
}
