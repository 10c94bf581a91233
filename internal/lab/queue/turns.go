package queue

import (
	"context"
	"time"
)

// Analyse keeps this process's own worker, if it has one, from starting a benchmark until done is
// called. It first waits, for at most that long, for the one that is running. q may be nil.
func (q *Queue) Analyse(ctx context.Context, patience time.Duration) (done func()) {
	if q == nil || q.options.Executor == nil {
		return func() {}
	}
	return q.options.Executor.Turns.Analyse(ctx, patience)
}

// Measuring reports whether this process's own worker is running benchmarks. q may be nil.
func (q *Queue) Measuring() bool {
	return q != nil && q.options.Executor != nil && q.options.Executor.Turns.Measuring()
}
