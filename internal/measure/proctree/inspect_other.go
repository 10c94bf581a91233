//go:build !linux

package proctree

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
)

// inspect lists all processes once, each as its id, its parent's and its resident set in KiB.
func inspect() (children func(pid int) []int, usage func(pid int) Usage) {
	list := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=")
	if runtime.GOOS == "windows" {
		list = exec.Command("powershell", "-NoProfile", "-Command",
			`Get-CimInstance Win32_Process | ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ($_.WorkingSetSize -shr 10) }`)
	}
	output, _ := list.Output() // with no list, every usage is zero
	below, used := map[int][]int{}, map[int]Usage{}
	for line := range strings.Lines(string(output)) {
		var pid, parent int
		var resident int64
		if _, err := fmt.Sscan(line, &pid, &parent, &resident); err == nil {
			below[parent] = append(below[parent], pid)
			used[pid] = Usage{Resident: resident << 10, Anonymous: resident << 10, Threads: 1}
		}
	}
	return func(pid int) []int { return below[pid] }, func(pid int) Usage { return used[pid] }
}
