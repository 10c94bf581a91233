package cli

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"stepwatch/internal/text"
	"stepwatch/internal/wait"
)

const (
	terminalProgressEvery = 200 * time.Millisecond
	logProgressEvery      = 10 * time.Second
	progressWidth         = 78
)

// progress shows the state of long work on standard error: one line that is
// rewritten on a terminal, and a line now and then in a log. Short work shows nothing.
type progress struct {
	mutex    sync.Mutex
	out      io.Writer
	terminal bool
	last     time.Time
	showing  bool
}

func (a *app) progress() *progress {
	return &progress{out: a.stderr, terminal: isTerminal(a.stderr), last: time.Now()}
}

// update may be called as often as the state changes, from any goroutine.
func (p *progress) update(state string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch waited := time.Since(p.last); {
	case p.terminal && waited >= terminalProgressEvery:
		fmt.Fprintf(p.out, "\r%-*.*s", progressWidth, progressWidth, text.Line(state))
		p.last, p.showing = time.Now(), true
	case waited >= logProgressEvery:
		fmt.Fprintln(p.out, text.Line(state))
		p.last = time.Now()
	}
}

// busy shows a state, and for how long it has lasted, during work that reports no progress of its own.
func (a *app) busy(state string) (done func()) {
	p, started := a.progress(), time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var showing sync.WaitGroup
	showing.Go(func() {
		for wait.Sleep(ctx, time.Second) {
			p.update(fmt.Sprintf("%s (%s)", state, time.Since(started).Round(time.Second)))
		}
	})
	return func() {
		cancel()
		showing.Wait()
		p.clear()
	}
}

// clear removes the line before other output.
func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.showing {
		fmt.Fprintf(p.out, "\r%*s\r", progressWidth, "")
		p.showing = false
	}
}
