package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure/proctree"
)

// watchEvery is rare enough not to disturb a measurement.
const watchEvery = 500 * time.Millisecond

// volume is what is free on a file system.
type volume struct{ bytes, files int64 }

// Watch returns a context that ends, with the reason as its cause, when the sandbox's commands
// pass a limit. It looks from outside, since an ordinary user often has no control group to set.
func (s *Sandbox) Watch(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	w := &watcher{Sandbox: s, othersShared: sharedMemory()}
	go func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if err := w.check(); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// watcher charges the commands with what the machine's shared memory and the volume's files have
// grown by. No list of processes or files shows all of either: both can be held without a name or a mapping.
type watcher struct {
	*Sandbox
	// othersShared is the shared memory that is known not to be the commands'.
	othersShared int64
}

func (w *watcher) check() error {
	shared := sharedMemory()
	running := w.running(os.Getpid())
	if len(running) == 0 || shared < w.othersShared { // what a command shared ends with it
		w.othersShared = shared
	}
	usage, limits := proctree.UsageOf(running...), w.options.Limits
	switch {
	case usage.Anonymous+shared-w.othersShared > limits.Memory:
		return fmt.Errorf("the limit of %s of memory was passed", bench.Bytes.Format(float64(limits.Memory)))
	case usage.Threads > limits.Processes:
		return fmt.Errorf("the limit of %d processes and threads was passed", limits.Processes)
	}
	return w.checkDisk()
}

func (s *Sandbox) checkDisk() error {
	free, limit := freeSpace(s.scratch.dir), s.options.Limits.Disk
	switch {
	case s.freeAtStart.bytes-free.bytes > limit:
		return fmt.Errorf("the limit of %s of disk was passed", bench.Bytes.Format(float64(limit)))
	case free.files < s.freeAtStart.files/2:
		return fmt.Errorf("the limit of %d files was passed", s.freeAtStart.files/2)
	}
	return nil
}

// running finds this sandbox's bubblewrap processes below a process, by their arguments.
func (s *Sandbox) running(parent int) []int {
	mark := []byte("\x00--bind\x00" + s.scratch.temp + "\x00/tmp\x00")
	var found []int
	for _, pid := range proctree.Children(parent) {
		args, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "cmdline"))
		if bytes.Contains(args, mark) {
			found = append(found, pid)
		} else {
			found = append(found, s.running(pid)...)
		}
	}
	return found
}
