package doctor

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"strings"

	"stepwatch/internal/profile/object"
)

func rootFolder() fs.FS { return os.DirFS("/") }

func symbolCheck(program string) Check {
	path, err := exec.LookPath(program)
	if err != nil {
		path = program // a library need not be executable
	}
	name := "symbols of " + program
	file, err := object.Open(path)
	if err != nil {
		return Check{Profiling, name, Problem, err.Error(), "name a compiled program or library"}
	}
	defer file.Close()
	switch names, lines := file.Describes(); {
	case !names:
		return Check{Profiling, name, Warning, "stripped, so its functions go by address", "build it with -g and " +
			"without -s or strip, or keep its .debug file beside it"}
	case !lines:
		return Check{Profiling, name, Warning, "function names, but no source lines", "build it with -g (Cargo: debug = " +
			"true in the profile)"}
	}
	return Check{Profiling, name, OK, "function names and source lines", ""}
}

func systemSymbolChecks(root fs.FS) []Check {
	checks := []Check{judge(Profiling, "kernel symbols", kernelShowsAddresses(root), "readable",
		"hidden, so kernel functions have no names", "run as root, or 'sudo sysctl kernel.kptr_restrict=0 "+
			"kernel.perf_event_paranoid=1'")}
	for _, pattern := range []string{"lib/*-linux-gnu/libc.so.6", "lib64/libc.so.6"} {
		if found, _ := fs.Glob(root, pattern); len(found) > 0 {
			return append(checks, judge(Profiling, "C library symbols", symbolCheck("/"+found[0]).Status == OK, "installed",
				"not installed, so variants of memcpy and the like go by address", "install libc6-dbg (Fedora: glibc-debuginfo)"))
		}
	}
	return checks
}

func kernelShowsAddresses(root fs.FS) bool {
	table, err := root.Open("proc/kallsyms")
	if err != nil {
		return false
	}
	defer func() { _ = table.Close() }()
	for lines := bufio.NewScanner(table); lines.Scan(); {
		if address, _, isCode := strings.Cut(lines.Text(), " T "); isCode {
			return strings.Trim(address, "0") != ""
		}
	}
	return false
}
