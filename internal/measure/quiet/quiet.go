// Package quiet lets a process that both measures and analyses do the two in turn.
package quiet

import (
	"context"
	"sync"
	"time"

	"stepwatch/internal/wait"
)

const (
	lookEvery = 10 * time.Millisecond
	// measurePatience is how long a benchmark waits for the analyses to end.
	measurePatience = time.Minute
)

// Turns keeps benchmarks and analyses apart. Several of one kind may run at once, and analyses go first.
// The zero value works.
type Turns struct {
	mutex sync.Mutex
	// analyses counts those that wait as well as those that run.
	analyses, benchmarks int
	overlaps             int
}

// Analyse waits for the running benchmarks to end, for at most that long. No other starts until done is called.
func (t *Turns) Analyse(ctx context.Context, patience time.Duration) (done func()) {
	t.locked(func() { t.analyses++ })
	t.await(ctx, patience, &t.benchmarks, func() {})
	return func() { t.locked(func() { t.analyses-- }) }
}

// Measure waits for the analyses to end, and keeps further ones waiting until done is called. t may be nil.
func (t *Turns) Measure(ctx context.Context) (done func()) {
	if t == nil {
		return func() {}
	}
	t.await(ctx, measurePatience, &t.analyses, func() { t.benchmarks++ })
	return func() { t.locked(func() { t.benchmarks-- }) }
}

// Measuring reports whether a benchmark runs, so that work which can wait need not hold up the next.
func (t *Turns) Measuring() (measuring bool) {
	t.locked(func() { measuring = t.benchmarks > 0 })
	return measuring
}

// Overlaps counts the times that one side has run out of patience, and so both ran at once.
func (t *Turns) Overlaps() (count int) {
	t.locked(func() { count = t.overlaps })
	return count
}

// await calls begin, under the lock, once the others are gone or it can wait no longer.
func (t *Turns) await(ctx context.Context, patience time.Duration, others *int, begin func()) {
	deadline := time.Now().Add(patience)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for *others > 0 && ctx.Err() == nil && time.Now().Before(deadline) {
		t.mutex.Unlock()
		wait.Sleep(ctx, lookEvery)
		t.mutex.Lock()
	}
	if *others > 0 {
		t.overlaps++
	}
	begin()
}

func (t *Turns) locked(work func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	work()
}
