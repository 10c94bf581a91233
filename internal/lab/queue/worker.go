package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/riverqueue/river"

	"stepwatch/internal/bench/machine"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

const (
	heartbeatEvery = 10 * time.Second
	silentAfter    = 4 * heartbeatEvery
	// busyDelay is how long a job is put back for when the machine is measuring another.
	busyDelay = 2 * time.Second
	// partingTime is how long a worker that is told to stop still tries to reach the database.
	partingTime = 5 * time.Second
)

var errLost = errors.New("the job was cancelled or given to another worker")

type worker struct {
	*Queue
	info    Worker
	current atomic.Int64
}

func newWorker(q *Queue) (*worker, error) {
	info := Worker{
		ID: rand.Text(), Name: cmp.Or(q.options.Name, machine.This().Host), Targets: []string{},
		Machine: machine.This(), Sandbox: q.options.Executor.Sandboxed() == nil, Started: time.Now(),
	}
	if !info.Sandbox {
		q.options.Logger.Warn("there is no sandbox, so this worker refuses untrusted code", "reason", q.options.Executor.Sandboxed())
	}
	for _, target := range q.options.Targets {
		if strings.TrimSpace(target) == "" {
			return nil, errors.New("a target needs a name")
		}
		info.Targets = append(info.Targets, strings.ToLower(strings.TrimSpace(target)))
	}
	return &worker{Queue: q, info: info}, nil
}

func (w *worker) announce(ctx context.Context) error {
	info := w.info
	info.Job = w.current.Load()
	description, err := json.Marshal(info)
	if err != nil {
		return err
	}
	return w.jobs.SaveWorker(ctx, info.ID, description)
}

func (w *worker) show(ctx context.Context, id int64) {
	w.current.Store(id)
	_ = w.announce(ctx) // the next heartbeat says the same
}

// work takes one job from its ticket to its result. An error has River try again.
func (w *worker) work(ctx context.Context, drawn *river.Job[ticket]) error {
	if w == nil {
		return errors.New("this process measures nothing")
	}
	release, err := w.options.Executor.Reserve()
	if errors.Is(err, job.ErrBusy) {
		return river.JobSnooze(busyDelay)
	} else if err != nil {
		return err
	}
	defer release()

	lease, row, err := w.jobs.Claim(ctx, drawn.Args.Job, drawn.ID, w.info.Name)
	if errors.Is(err, store.ErrNotFound) {
		return nil // the job has ended, or has a newer ticket
	} else if err != nil {
		return err
	}
	w.show(ctx, row.ID)
	defer w.show(ctx, 0)
	logger := w.options.Logger.With("job", row.ID, "attempt", lease.Attempt)
	logger.Info("job started")

	// Told to stop, the worker still has a moment to hand in what it has, or to give the job back.
	parting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, cancel) })()

	switch err = w.attempt(ctx, parting, lease, row); {
	case err == nil:
		logger.Info("job finished")
		return nil
	case errors.Is(err, errLost):
		logger.Info(err.Error())
		return nil
	case ctx.Err() != nil:
		_ = w.jobs.GiveBack(parting, lease, "its worker was stopped") // the next claim takes it over in any case
		return river.JobSnooze(0)
	}
	logger.Warn("job could not be carried out", "error", err)
	return errors.Join(err, w.jobs.GiveBack(parting, lease, err.Error()))
}

func (w *worker) attempt(ctx, parting context.Context, lease store.Lease, row store.Job) error {
	var spec job.Spec
	if err := json.Unmarshal(row.Spec, &spec); err != nil {
		return err
	}
	ctx, lose := context.WithCancelCause(ctx)
	log := &liveLog{jobs: w.jobs, id: row.ID, next: row.LogSize}
	var beating sync.WaitGroup
	defer beating.Wait()
	beat, stopBeating := context.WithCancel(parting)
	defer stopBeating()
	defer lose(nil)
	beating.Go(func() {
		w.repeat(beat, "reporting on the job", w.pace(), func(ctx context.Context) error {
			err := w.jobs.Beat(ctx, lease)
			if errors.Is(err, store.ErrNotFound) {
				lose(errLost)
				return nil
			} else if err != nil {
				return err
			}
			return log.flush(ctx)
		})
	})

	fmt.Fprintf(log, "Attempt %d on %s\n", lease.Attempt, w.info.Name)
	outcome, err := w.execute(ctx, row.ID, spec, log)
	switch {
	case errors.Is(context.Cause(ctx), errLost):
		return errLost
	case err != nil:
		fmt.Fprintln(log, err)
		return errors.Join(err, log.flush(parting))
	}
	return w.handIn(parting, lease, spec, outcome, log)
}

func (w *worker) execute(ctx context.Context, id int64, spec job.Spec, log *liveLog) (*job.Outcome, error) {
	source, err := w.jobs.Source(ctx, id)
	if err != nil {
		return nil, err
	}
	spec.Source.Pack = source
	return w.options.Executor.Execute(ctx, spec, log)
}

// handIn outlasts a restart of the database, since a measurement is dear.
func (w *worker) handIn(ctx context.Context, lease store.Lease, spec job.Spec, outcome *job.Outcome, log *liveLog) error {
	encoded, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	result := store.JobResult{State: Done, Outcome: encoded, Artifacts: map[string][]byte{}}
	for _, artifact := range outcome.Artifacts {
		result.Artifacts[artifact.Name] = artifact.Data
	}
	if outcome.Failure != nil {
		result.State, result.Note = Failed, outcome.Failure.Message
	} else if entersHistory(spec) {
		result.State = Recording
	}
	attempt := func() (struct{}, error) {
		err := log.flush(ctx)
		if err == nil {
			err = w.jobs.HandIn(ctx, lease, result)
		}
		if errors.Is(err, store.ErrNotFound) {
			err = backoff.Permanent(errLost)
		}
		return struct{}{}, err
	}
	pauses := backoff.NewConstantBackOff(w.pace())
	_, err = backoff.Retry(ctx, attempt, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(handInTime))
	return err
}

const handInTime = 15 * time.Minute

// liveLog sends what a job prints to the database in pieces. A piece is
// stored under its offset, so one that is sent twice is kept once.
type liveLog struct {
	jobs *store.Jobs
	id   int64

	mutex   sync.Mutex
	pending []byte

	sending sync.Mutex
	piece   []byte
	next    int64
}

func (l *liveLog) Write(data []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.pending = append(l.pending, data...)
	return len(data), nil
}

func (l *liveLog) flush(ctx context.Context) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	for range 2 { // a piece that failed before, and then what is new
		if len(l.piece) == 0 {
			l.mutex.Lock()
			l.piece, l.pending = l.pending, nil
			l.mutex.Unlock()
		}
		if len(l.piece) == 0 {
			break
		}
		if err := l.jobs.AppendLog(ctx, l.id, l.next, l.piece); err != nil {
			return err
		}
		l.next, l.piece = l.next+int64(len(l.piece)), nil
	}
	return nil
}
