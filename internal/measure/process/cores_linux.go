package process

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Cores are those that commands can be held to, each as one more than its number. Threads that share
// a physical core slow each other down, so it has only one of them, and no more than a CPU quota allows.
var Cores = sync.OnceValue(func() []int {
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(os.Getpid(), &allowed) != nil {
		return nil
	}
	var cores []int
	taken := map[string]bool{}
	for core, left := 0, allowed.Count(); left > 0; core++ {
		if !allowed.IsSet(core) {
			continue
		}
		left--
		siblings, err := os.ReadFile(fmt.Sprintf("/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", core))
		if err != nil || !taken[string(siblings)] {
			taken[string(siblings)] = true
			cores = append(cores, core+1)
		}
	}
	return cores[:min(len(cores), runtime.GOMAXPROCS(0))]
})

// holdTo pins the calling thread, which must be locked to its goroutine, and so what it starts.
func holdTo(core int) (release func()) {
	var allowed, one unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || !allowed.IsSet(core) {
		return func() {}
	}
	one.Set(core)
	_ = unix.SchedSetaffinity(0, &one) // without it there is only more noise
	return func() { _ = unix.SchedSetaffinity(0, &allowed) }
}

// queuedAtExit waits for a child to end, and reads its account before it is reaped.
func queuedAtExit(pid int) time.Duration {
	for unix.Waitid(unix.P_PID, pid, &unix.Siginfo{}, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
	}
	account, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid))
	var running, queued time.Duration
	_, _ = fmt.Sscan(string(account), &running, &queued)
	return queued
}
