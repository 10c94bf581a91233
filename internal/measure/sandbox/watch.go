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

// Watch returns a context that ends, with the reason as its cause, when the sandbox's commands
// pass a limit. It looks from outside, since an ordinary user often has no control group to set.
func (s *Sandbox) Watch(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		ticker := time.NewTicker(watchEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				if err := s.checkUsage(); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func (s *Sandbox) checkUsage() error {
	usage, limits := proctree.UsageOf(s.running(os.Getpid())...), s.options.Limits
	switch {
	case usage.Private > limits.Memory:
		return fmt.Errorf("the limit of %s of memory was passed", bench.Bytes.Format(float64(limits.Memory)))
	case usage.Threads > limits.Processes:
		return fmt.Errorf("the limit of %d processes and threads was passed", limits.Processes)
	}
	return nil
}

// running finds this sandbox's bubblewrap processes below a process, by their arguments.
func (s *Sandbox) running(parent int) []int {
	mark := []byte("\x00--bind\x00" + s.options.Temp + "\x00/tmp\x00")
	var found []int
	for _, pid := range proctree.Children(parent) {
		if args, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "cmdline")); bytes.Contains(args, mark) {
			found = append(found, pid)
		} else {
			found = append(found, s.running(pid)...)
		}
	}
	return found
}
