package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/riverqueue/river/rivertype"

	"stepwatch/internal/store"
)

// overseer takes jobs back from workers that fell silent. River would wait for
// a job's whole time-out, which is hours. Silence is timed on the server's own
// clock, and only while it can reach the database, so that neither a worker's
// wrong clock nor a restart costs a measurement.
type overseer struct {
	*Queue
	since map[store.Pulse]time.Time
}

func newOverseer(q *Queue) *overseer { return &overseer{Queue: q} }

func (o *overseer) look(ctx context.Context) error {
	before := o.since
	o.since = map[store.Pulse]time.Time{}
	pulses, err := o.jobs.Pulses(ctx)
	for _, pulse := range pulses {
		o.since[pulse] = cmp.Or(before[pulse], time.Now())
		switch state := rivertype.JobState(pulse.TicketState); {
		case state == rivertype.JobStateDiscarded:
			err = errors.Join(err, o.jobs.End(ctx, pulse.Job, Failed, giveUp(pulse.Note)))
		case time.Since(o.since[pulse]) > o.options.Patience:
			err = errors.Join(err, o.takeBack(ctx, pulse))
		}
	}
	return err
}

func giveUp(reason string) string {
	return fmt.Sprintf("given up after %d attempts: %s", maxAttempts, reason)
}

func (o *overseer) takeBack(ctx context.Context, pulse store.Pulse) error {
	const reason = "its worker stopped answering"
	o.options.Logger.Warn("taking a job back, as "+reason, "job", pulse.Job)
	if rivertype.JobState(pulse.TicketState) == rivertype.JobStateRunning {
		if _, err := o.client.JobCancel(ctx, pulse.Ticket); err != nil {
			return err
		}
	}
	if pulse.Losses+1 >= maxAttempts {
		return o.jobs.End(ctx, pulse.Job, Failed, giveUp(reason))
	}
	return o.jobs.Reissue(ctx, pulse, reason, o.issueTicket(ctx, pulse.Target))
}

// Expiry is when an ended job's log and artifacts are dropped, unless an open alert still needs them.
func (q *Queue) Expiry(ended *Job) time.Time { return ended.Finished.Add(q.options.Retention) }

func (q *Queue) expire(ctx context.Context) error {
	return q.jobs.Expire(ctx, q.options.Retention, 24*time.Hour)
}
