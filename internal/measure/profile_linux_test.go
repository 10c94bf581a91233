package measure

import (
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/testenv"
)

func TestAProfiledBenchmarkRunsLongerThanItsHarnessStarts(t *testing.T) {
	if refusal := sampler.Probe(t.Context()).Refusal; refusal != nil {
		testenv.Lacks(t, refusal.Error())
	}
	repo, engine := newEngine(t)
	log := filepath.Join(t.TempDir(), "arguments")
	repo.Write("bench.sh", `echo "$*" >"$LOG"; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo "BenchmarkA 1 100 ns/op"`)
	repo.Commit("first")
	for run, longer := range map[string]bool{"sh bench.sh {filter}": true, "sh bench.sh": false} {
		suite := config.Suite{Harness: "pytest-benchmark", Run: run, Env: map[string]string{"LOG": log}}
		if _, err := engine.Profile(t.Context(), Workload{Suite: suite}, Side{}, "BenchmarkA", profile.Options{}); err != nil {
			t.Fatal(err)
		}
		if arguments := linesOf(t, log)[0]; strings.Contains(arguments, "--benchmark-max-time=4 ") != longer {
			t.Errorf("%s was given %q", run, arguments)
		}
	}
}
