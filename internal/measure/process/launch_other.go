//go:build unix && !linux

package process

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// CountsInstructions reports whether hardware counters can be used.
func CountsInstructions() bool { return false }

// AdoptOrphans has an effect only on Linux.
func AdoptOrphans() (end func()) { return func() {} }

func (p *Process) launch(cmd *exec.Cmd, attributes *os.ProcAttr, options Options) error {
	if options.Instructions {
		return ErrNoCounters
	}
	return p.launchDirectly(cmd, attributes)
}

func (tree) peak(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss)
	}
	return int64(usage.Maxrss) << 10
}

func (tree) count() int64 { return 0 }
