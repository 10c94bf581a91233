// Package quiet lets a process that both measures and analyses do the two in turn.
package quiet

import (
	"context"
	"sync"
	"time"

	"stepwatch/internal/wait"
)

const lookEvery = 10 * time.Millisecond

// Turns is shared by one worker and any number of analyses. Analyses run side by side, and go first.
// The zero value works.
type Turns struct {
	mutex sync.Mutex
	// analyses counts those that wait as well as those that run.
	analyses  int
	measuring bool
	overlaps  int
}

// Analyse waits for the running benchmark to end, for at most that long. No other starts until done is called.
func (t *Turns) Analyse(ctx context.Context, patience time.Duration) (done func()) {
	t.locked(func() { t.analyses++ })
	t.await(ctx, patience, func() bool { return !t.measuring }, func() {})
	return func() { t.locked(func() { t.analyses-- }) }
}

// Measure ends the worker's last turn, and waits for at most that long for its next.
func (t *Turns) Measure(ctx context.Context, patience time.Duration) {
	t.Rest()
	t.await(ctx, patience, func() bool { return t.analyses == 0 }, func() { t.measuring = true })
}

// Rest ends the worker's turn.
func (t *Turns) Rest() { t.locked(func() { t.measuring = false }) }

// Measuring reports whether the worker has the turn, so that work which can wait need not take it away.
func (t *Turns) Measuring() (measuring bool) {
	t.locked(func() { measuring = t.measuring })
	return measuring
}

// Overlaps counts the times that one side has run out of patience, and so both ran at once.
func (t *Turns) Overlaps() (count int) {
	t.locked(func() { count = t.overlaps })
	return count
}

func (t *Turns) await(ctx context.Context, patience time.Duration, free func() bool, begin func()) {
	deadline := time.Now().Add(patience)
	for !t.tryBegin(free, begin, ctx.Err() != nil || !time.Now().Before(deadline)) {
		wait.Sleep(ctx, lookEvery)
	}
}

func (t *Turns) tryBegin(free func() bool, begin func(), anyway bool) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if !free() {
		if !anyway {
			return false
		}
		t.overlaps++
	}
	begin()
	return true
}

func (t *Turns) locked(work func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	work()
}
