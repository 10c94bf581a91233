// Package doctor checks whether a machine can profile, and what makes its timings noisy.
package doctor

import (
	"context"
	"os/exec"
	"runtime"

	"stepwatch/internal/profile/sampler"
)

// Status is the outcome of one check.
type Status string

// A Warning limits what stepwatch can show or how steady it is; a Problem stops it.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Problem Status = "problem"
)

// The topics of checks.
const (
	Profiling = "profiling"
	Noise     = "noise"
	Workers   = "workers"
)

// Check is one finding, with its fix unless all is well or nothing can be done.
type Check struct {
	Topic   string `json:"topic"`
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Finding string `json:"finding"`
	Fix     string `json:"fix,omitempty"`
}

// Examine checks this machine and the symbols of some programs. It changes nothing.
func Examine(ctx context.Context, programs []string) []Check {
	checks := accessChecks(sampler.Probe(ctx))
	for _, program := range programs {
		checks = append(checks, symbolCheck(program))
	}
	if runtime.GOOS == "linux" {
		checks = append(checks, systemSymbolChecks(rootFolder())...)
		checks = append(checks, noiseChecks(rootFolder(), runtime.NumCPU())...)
	}
	if _, err := exec.LookPath("git"); err != nil {
		checks = append(checks, Check{Profiling, "git", Problem, "not installed, so revisions cannot be " +
			"built", "install git"})
	}
	return append(checks, steadinessCheck(ctx))
}

// judge makes a check that is OK with one finding, or a Warning with another and a fix.
func judge(topic, name string, well bool, fine, unwell, fix string) Check {
	if well {
		return Check{topic, name, OK, fine, ""}
	}
	return Check{topic, name, Warning, unwell, fix}
}

func accessChecks(access sampler.Access) []Check {
	switch {
	case runtime.GOOS != "linux":
		return []Check{{Profiling, "sampling", Warning, access.Refusal.Error(), ""}}
	case access.Refusal != nil:
		return []Check{{Profiling, "sampling", Problem, "the kernel refuses perf events, so only Go benchmarks can be " +
			"profiled", sampler.AllowSampling}}
	}
	return []Check{
		{Profiling, "sampling", OK, "allowed for your own programs", ""},
		judge(Profiling, "perf", access.Perf != "", access.Perf, "not installed; stepwatch samples by itself, but --pid "+
			"and the less common events need it", sampler.InstallPerf),
		judge(Profiling, "kernel samples", access.Kernel, "allowed", "not allowed, so time in the kernel is "+
			"left out", sampler.AllowKernel),
		judge(Profiling, "hardware counters", access.Counters, "available", "none, so the CPU clock is sampled in place "+
			"of cycles", "use bare metal, or a virtual machine that passes the counters through"),
	}
}
