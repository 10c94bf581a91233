package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"stepwatch/internal/measure/proctree"
)

// gateScript forks, reports the fork's id, and ends the first shell so that the
// fork becomes our child. The fork then waits for a line before it turns into the command.
const gateScript = `(read -r stepwatch_pid stepwatch_rest </proc/self/stat; echo "$stepwatch_pid" >&3; kill -9 $$;` +
	` read -r stepwatch_rest <&3 && exec "$@" 3<&-); :`

var errNoGate = errors.New("the shell did not start")

func (p *Process) launch(cmd *exec.Cmd, attributes *os.ProcAttr, options Options) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if options.Core != 0 {
		defer holdTo(options.Core - 1)()
		return p.launchDirectly(cmd, attributes)
	}
	goHome()
	if (options.ExactRSS || options.Instructions) && len(cmd.ExtraFiles) == 0 {
		if err := p.launchGated(cmd, *attributes, options); !errors.Is(err, errNoGate) || options.Instructions {
			return err
		}
	}
	return p.launchDirectly(cmd, attributes)
}

// launchGated exists because Linux starts a child's peak RSS at that of the
// process that it was forked from. Forked from a shell, a small command reads as
// small. The pause at the gate keeps the shell out of the time, and lets a counter be attached.
func (p *Process) launchGated(cmd *exec.Cmd, attributes os.ProcAttr, options Options) error {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	gate, theirs := os.NewFile(uintptr(ends[0]), "gate"), os.NewFile(uintptr(ends[1]), "gate")
	defer func() { _ = gate.Close() }()
	attributes.Files, attributes.Sys = append(attributes.Files[:3:3], theirs), &syscall.SysProcAttr{Setpgid: true}

	release, err := adopt()
	defer release()
	var shell *os.Process
	if err == nil {
		shell, err = os.StartProcess(shellProgram, append([]string{"sh", "-c", gateScript, "sh", cmd.Path}, cmd.Args[1:]...), &attributes)
	}
	_ = theirs.Close()
	if err != nil {
		return errNoGate
	}
	p.tree = tree{group: shell.Pid, gated: true}
	guard.add(p.tree.group)
	_, err = fmt.Fscanln(gate, &p.tree.head)
	if _, waitErr := shell.Wait(); err != nil || waitErr != nil {
		p.tree.finish(nil, &Usage{})
		return errNoGate
	}
	if p.child, err = os.FindProcess(p.tree.head); err == nil && options.Instructions {
		p.tree.counter, err = openCounter(p.tree.head)
	}
	if err == nil {
		goHome() // the wait for the shell may have moved it
		p.started = time.Now()
		_, err = gate.WriteString("\n")
	}
	if err != nil {
		p.tree.finish(nil, &Usage{})
	}
	return err
}

func (t tree) peak(usage *syscall.Rusage) int64 {
	var own syscall.Rusage
	if !t.gated && (syscall.Getrusage(syscall.RUSAGE_SELF, &own) != nil || usage.Maxrss <= own.Maxrss+own.Maxrss/8) {
		return 0
	}
	return int64(usage.Maxrss) << 10
}

var adoption struct {
	sync.Mutex
	holders int
}

// adopt makes orphaned descendants children of this process until release is called.
func adopt() (release func(), err error) {
	change := func(by int) error {
		adoption.Lock()
		defer adoption.Unlock()
		adoption.holders += by
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, uintptr(min(1, adoption.holders)), 0, 0, 0)
	}
	return func() { _ = change(-1) }, change(1)
}

// AdoptOrphans keeps even a command's daemons within reach, and end kills every
// descendant of this process. It is for a program that does one experiment and exits.
func AdoptOrphans() (end func()) {
	release, _ := adopt() // without it, end still reaches all but the daemons
	return func() {
		defer release()
		for killed := true; killed; {
			killed = false
			for _, pid := range proctree.Children(os.Getpid()) {
				if !guard.is(pid) && syscall.Kill(pid, syscall.SIGKILL) == nil && reap(pid) {
					killed = true
				}
			}
		}
	}
}
