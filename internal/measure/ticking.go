package measure

import (
	"sync"
	"time"
)

// ticking shows that a long step is alive, until stop is called.
func (e *Engine) ticking(state string) (stop func()) {
	if e.Progress == nil {
		return func() {}
	}
	e.Progress(state)
	started, ticker, done := time.Now(), time.NewTicker(time.Second), make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-ticker.C:
				e.progress("%s (%s)", state, time.Since(started).Round(time.Second))
			}
		}
	})
	return func() {
		ticker.Stop()
		close(done)
		showing.Wait()
	}
}
