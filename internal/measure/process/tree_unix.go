//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"

	"stepwatch/internal/measure/proctree"
	"stepwatch/internal/text"
)

const shellProgram = "/bin/sh"

// Shell prepares a line for the system's shell.
func Shell(line string) *exec.Cmd { return exec.Command(shellProgram, "-c", line) }

// Quote makes text one literal word for Shell.
func Quote(word string) string { return text.QuotePOSIX(word) }

// tree is a process group.
type tree struct {
	group, head int
	// gated says that the command was forked from a small shell, and not from this program.
	gated   bool
	counter *os.File
}

func (p *Process) launchDirectly(cmd *exec.Cmd, attributes *os.ProcAttr) (err error) {
	attributes.Sys = &syscall.SysProcAttr{Setpgid: true}
	p.started = time.Now()
	if p.child, err = os.StartProcess(cmd.Path, cmd.Args, attributes); err == nil {
		p.tree = tree{group: p.child.Pid, head: p.child.Pid}
		guard.add(p.tree.group)
	}
	return err
}

// kill reaches also the descendants that have left the group.
func (t tree) kill() {
	members := descendants(t.head)
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	for _, pid := range append(members, t.head) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func descendants(pid int) []int {
	found := proctree.Children(pid)
	for i := 0; i < len(found); i++ {
		found = append(found, proctree.Children(found[i])...)
	}
	return found
}

func (t tree) finish(state *os.ProcessState, usage *Usage) {
	if syscall.Kill(-t.group, syscall.SIGKILL) == nil {
		for reap(-t.group) { // those that this process has adopted
		}
	}
	guard.remove(t.group)
	if state != nil {
		usage.CPU = state.UserTime() + state.SystemTime()
		resources := state.SysUsage().(*syscall.Rusage)
		usage.MaxRSS, usage.Switches = t.peak(resources), int64(resources.Nvcsw) //nolint:unconvert // 32 bits on some systems
	}
	usage.Instructions = t.count()
}

// reap waits for a child, and reports whether there may be more.
func reap(pid int) bool {
	_, err := syscall.Wait4(pid, nil, 0, nil)
	return err == nil || err == syscall.EINTR
}
