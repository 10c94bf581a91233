package doctor

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"stepwatch/internal/profile/sampler"
)

func TestNoise(t *testing.T) {
	// Each setting as on a quiet machine and on a noisy one.
	settings := map[string][2]string{
		"proc/loadavg": {"0.10 0.2 0.3", "7.5 3 1"},
		"proc/cpuinfo": {"flags : fpu hypervisor", "flags : fpu hypervisor"},
		"proc/stat":    {"cpu 900 0 100 5000 0 0 0 1 0 0", "cpu 800 0 100 5000 0 0 0 100 0 0"},
		cpuFolder + "cpu0/cpufreq/scaling_governor": {"performance\n", "performance\n"},
		cpuFolder + "cpu1/cpufreq/scaling_governor": {"performance\n", "powersave\n"},
		cpuFolder + "intel_pstate/no_turbo":         {"1\n", "0\n"},
		cpuFolder + "smt/active":                    {"0\n", "1\n"},
		"sys/fs/cgroup/cpu.max":                     {"max 100000\n", "150000 100000\n"},
		"sys/class/power_supply/BAT0/status":        {"Full\n", "Discharging\n"},
	}
	for side, want := range []struct {
		status Status
		checks int
	}{{OK, 5}, {Warning, 7}} {
		root := fstest.MapFS{}
		for name, values := range settings {
			root[name] = &fstest.MapFile{Data: []byte(values[side])}
		}
		checks := noiseChecks(root, 4)
		if len(checks) != want.checks {
			t.Errorf("%d checks, want %d: %+v", len(checks), want.checks, checks)
		}
		for _, check := range checks {
			if check.Status != want.status || (check.Fix != "") != (want.status == Warning) {
				t.Errorf("want %s: %+v", want.status, check)
			}
		}
	}
}

func TestRefusalComesWithItsFix(t *testing.T) {
	check := accessChecks(sampler.Access{Refusal: errors.New("refused")})[0]
	if check.Status == OK || runtime.GOOS == "linux" && !strings.Contains(check.Fix, "perf_event_paranoid") {
		t.Errorf("%+v", check)
	}
}
