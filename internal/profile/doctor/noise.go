package doctor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const cpuFolder = "sys/devices/system/cpu/"

// machine reads Linux's view of the machine; a setting that it lacks reads as empty.
type machine struct{ fs.FS }

func (m machine) read(name string) string {
	content, _ := fs.ReadFile(m, name)
	return strings.TrimSpace(string(content))
}

// all gives the distinct contents of the files that match a pattern.
func (m machine) all(pattern string) (values []string) {
	names, _ := fs.Glob(m, pattern)
	for _, name := range names {
		values = append(values, m.read(name))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func number(fields []string, index int) float64 {
	if index >= len(fields) {
		return 0
	}
	value, _ := strconv.ParseFloat(fields[index], 64)
	return value
}

// noiseChecks leaves out what the machine does not have, such as a governor in a virtual machine.
func noiseChecks(root fs.FS, cpus int) []Check {
	m := machine{root}
	load := number(strings.Fields(m.read("proc/loadavg")), 0)
	finding := fmt.Sprintf("load %.1f on %d CPUs", load, cpus)
	checks := []Check{judge(Noise, "other work", load < float64(cpus)/2, finding, finding, "stop builds, browsers "+
		"and other jobs while measuring")}
	checks = append(checks, m.frequencyChecks()...)
	if siblings := m.read(cpuFolder + "smt/active"); siblings != "" {
		checks = append(checks, judge(Noise, "hyper-threads", siblings == "0", "off", "on, so two CPUs share "+
			"each core", "echo off | sudo tee /"+cpuFolder+"smt/control"))
	}
	if strings.Contains(m.read("proc/cpuinfo"), " hypervisor") {
		checks = append(checks, m.stealCheck())
	}
	if quota := strings.Fields(m.read("sys/fs/cgroup/cpu.max")); number(quota, 0) > 0 {
		checks = append(checks, Check{Noise, "CPU quota", Warning, fmt.Sprintf("%.1f CPUs, past which the container is "+
			"paused", number(quota, 0)/number(quota, 1)), "give the container whole CPUs (--cpuset-cpus) in place of a quota"})
	}
	if slices.Contains(m.all("sys/class/power_supply/BAT*/status"), "Discharging") {
		checks = append(checks, Check{Noise, "power", Warning, "on battery, which slows the CPU", "plug the machine in"})
	}
	return checks
}

func (m machine) frequencyChecks() (checks []Check) {
	if governors := strings.Join(m.all(cpuFolder+"cpu*/cpufreq/scaling_governor"), ", "); governors != "" {
		checks = append(
			checks,
			judge(
				Noise,
				"frequency governor",
				governors == "performance",
				governors,
				governors+", so the clock follows the load",
				"sudo cpupower frequency-set -g performance",
			),
		)
	}
	for _, boost := range []struct{ file, off string }{{"intel_pstate/no_turbo", "1"}, {"cpufreq/boost", "0"}} {
		if setting := m.read(cpuFolder + boost.file); setting != "" {
			return append(checks, judge(Noise, "turbo boost", setting == boost.off, "off", "on, so the clock follows the "+
				"temperature", fmt.Sprintf("echo %s | sudo tee /%s", boost.off, cpuFolder+boost.file)))
		}
	}
	return checks
}

// stealCheck looks at how much of the CPU time that a virtual machine wanted went to its neighbours.
func (m machine) stealCheck() Check {
	const user, nice, system, steal, tolerable = 1, 2, 3, 8, 0.01
	ticks := strings.Fields(m.read("proc/stat"))
	stolen := number(
		ticks,
		steal,
	) / max(
		number(ticks, user)+number(ticks, nice)+number(ticks, system)+number(ticks, steal),
		1,
	)
	finding := fmt.Sprintf("the host has withheld %.1f%% of its CPU time", 100*stolen)
	return judge(Noise, "virtual machine", stolen < tolerable, finding, finding, "use a dedicated instance, or rely "+
		"on 'stepwatch compare', whose pairs share the noise")
}

// steadinessCheck times the same work over and over, which shows noise of any origin.
func steadinessCheck(ctx context.Context) Check {
	const rounds, roundBytes = 40, 8 << 20
	work := make([]byte, roundBytes)
	times := make([]float64, 0, rounds)
	for len(times) < rounds && (ctx.Err() == nil || len(times) == 0) {
		started := time.Now()
		work[0] = sha256.Sum256(work)[0]
		times = append(times, float64(time.Since(started)))
	}
	slices.Sort(times)
	spread := (stats.Quantile(times, 0.9) - stats.Quantile(times, 0.1)) / stats.Quantile(times, 0.5)
	finding := fmt.Sprintf("the same work varies by %.1f%% (10th to 90th percentile)", 100*spread)
	return judge(Noise, "steadiness", spread < 2*bench.DefaultThreshold, finding, finding, "deal with the warnings "+
		"above, or give comparisons a larger --budget")
}
