package queue

import (
	"context"
	"errors"
	"time"

	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// recordPatience is how long a measured run waits for a pause in the next job.
const recordPatience = 10 * time.Minute

func entersHistory(spec job.Spec) bool {
	return spec.Kind == job.Run && spec.Trusted && spec.Branch != ""
}

// recordResults moves measured runs into the history. Recording the same run
// again adds nothing, so a crash before the job is marked does no harm.
func (q *Queue) recordResults(ctx context.Context) error {
	rows, err := q.jobs.ToRecord(ctx)
	if err != nil || len(rows) == 0 {
		return err
	}
	defer q.Analyse(ctx, recordPatience)()
	measured, err := q.describe(ctx, rows)
	for _, one := range measured {
		switch failure := q.record(ctx, one); {
		case failure == nil:
			err = errors.Join(err, q.jobs.Recorded(ctx, one.ID, Done, ""))
		case errors.Is(failure, store.ErrInvalid):
			err = errors.Join(err, q.jobs.Recorded(ctx, one.ID, Failed, failure.Error()))
		default:
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (q *Queue) record(ctx context.Context, measured *Job) error {
	spec, outcome := measured.Spec, measured.Outcome
	if !entersHistory(spec) || outcome == nil || outcome.Run == nil {
		return errors.Join(store.ErrInvalid, errors.New("the job has no run that may enter the history"))
	}
	spec.Place(outcome.Run, outcome.Machine)
	var options lab.RecordOptions
	if q.options.Settings != nil {
		options.Settings = q.options.Settings(spec.Project)
	}
	_, err := lab.Record(ctx, q.db.Project(spec.Project), outcome.Run, options)
	return err
}
