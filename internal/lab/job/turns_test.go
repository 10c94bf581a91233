package job

import (
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

func TestAnAnalysisThatCannotWaitForTheBenchmarksIsReported(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "sh")
	for kind, costs := range map[Kind][]string{Run: {"100"}, Compare: {"100", "200"}} {
		executor := &Executor{Dir: t.TempDir(), Unconfined: true}
		_, _, spec := history(t, kind, costs...)
		spec.Trusted, spec.Suite.Run = true, "sleep 0.1; cat built"
		outcomes := make(chan *Outcome)
		go func() { outcomes <- testenv.Must(executor.Execute(t.Context(), spec, nil)) }()
		testenv.Await(t, "an analysis to meet a benchmark", func() bool {
			executor.Turns.Analyse(t.Context(), 0)()
			return executor.Turns.Overlaps() > 0
		})
		warnings := (<-outcomes).Warnings
		told := slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "analysed") })
		if !told || executor.Turns.Measuring() {
			t.Errorf("a %s job warns %q, and its turn has ended: %v", kind, warnings, !executor.Turns.Measuring())
		}
	}
}
