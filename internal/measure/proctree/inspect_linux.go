package proctree

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// inspect reads /proc. A process may end at any moment, so a file that cannot be read counts as empty.
func inspect() (children func(pid int) []int, usage func(pid int) Usage) {
	return childrenOf, usageOf
}

func childrenOf(pid int) []int {
	var children []int
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", pid, thread.Name()))
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

func usageOf(pid int) Usage {
	var usage Usage
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(string(status)) {
		name, rest, _ := strings.Cut(line, ":")
		value, _ := strconv.ParseInt(strings.Trim(rest, " \t\nkB"), 10, 64)
		switch name {
		case "VmRSS":
			usage.Resident = value << 10
		case "RssAnon":
			usage.Anonymous = value << 10
		case "Threads":
			usage.Threads = int(value)
		}
	}
	return usage
}
