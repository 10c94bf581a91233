//go:build unix

package process

import (
	"fmt"
	"os"
	"sync"
	"syscall"
)

// guardScript sleeps until this program is gone, and then ends the process groups that a file lists.
const guardScript = `read -r _; read -r groups <&3; [ -z "$groups" ] || kill -s KILL -- $groups`

// guardian ends the running commands if this program is killed outright. It is told of them through a file,
// and not a pipe, so that it never wakes while something is timed.
type guardian struct {
	mutex  sync.Mutex
	pid    int
	groups map[int]bool
	// lifeline closes when this program ends.
	list, lifeline *os.File
}

var guard = guardian{groups: map[int]bool{}}

// prepare starts the guardian. Commands can run without it.
var prepare = sync.OnceFunc(func() {
	list, err := os.CreateTemp("", "stepwatch-groups-")
	if err != nil {
		return
	}
	_ = os.Remove(list.Name())
	theirs, ours, err := os.Pipe()
	if err != nil {
		return
	}
	defer theirs.Close()
	null, _ := nullDevice()
	shell, err := os.StartProcess(shellProgram, []string{"sh", "-c", guardScript}, &os.ProcAttr{
		Dir: "/", Env: []string{}, Files: []*os.File{theirs, null, null, list}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return
	}
	guard.mutex.Lock()
	defer guard.mutex.Unlock()
	guard.pid, guard.list, guard.lifeline = shell.Pid, list, ours
})

func (g *guardian) is(pid int) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return pid == g.pid
}

func (g *guardian) add(group int) { g.change(func() { g.groups[group] = true }) }

func (g *guardian) remove(group int) { g.change(func() { delete(g.groups, group) }) }

func (g *guardian) change(edit func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	edit()
	var line []byte
	for group := range g.groups {
		line = fmt.Appendf(line, "-%d ", group)
	}
	if g.list != nil {
		_, _ = g.list.WriteAt(append(line, '\n'), 0)
	}
}
