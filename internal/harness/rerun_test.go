package harness

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/testenv"
)

func TestFilterOfEachHarness(t *testing.T) {
	for _, e := range []struct {
		harness string
		names   []string
		want    []string
	}{
		{bench.HarnessGo, []string{"x.io/p.BenchmarkA/n=1.5", "BenchmarkB-4"}, []string{`-bench=^BenchmarkA$/^n=1\.5$|^BenchmarkB$`}},
		{bench.HarnessJMH, []string{"p.q.A.a(n=1, s=x, y)", "org.B.b(n=2, s=z) [threads=4]"}, []string{`(^|\.)(A\.a|org\.B\.b)$`, "-p", "n=1,2"}},
		{bench.HarnessDotNet, []string{"Ns.T.A(N: 1) [Server=True]", "B"}, []string{"--filter", "*.B", "*Ns.T.A"}},
		{bench.HarnessGoogle, []string{"BM_A<int*>/8"}, []string{`--benchmark_filter=^(BM_A<int\*>/8)$`}},
		{bench.HarnessCriterion, []string{"g/a (b)", "--help"}, []string{`^(--help|g/a \(b\))$`}},
		{bench.HarnessLibtest, []string{"m::a", "m::b [x]"}, []string{"--exact", "m::a", "m::b"}},
		{bench.HarnessCatch2, []string{"Sort, [big] / copy #2"}, []string{`Sort\, \[big\]`}},
		{bench.HarnessPytest, []string{"t.py::T::test_a[1-x]", "t.py::test_b[1 000]"}, []string{"-k", "test_a[1-x] or test_b"}},
		{bench.HarnessASV, []string{"m.time_a(1, 'x')"}, []string{`--bench=^m\.time_a($|\()`}},
		{bench.HarnessVitest, []string{"a.bench.ts > g > b (c)"}, []string{"-t", `(g b \(c\))$`}},
	} {
		var cases []bench.Measure
		for _, name := range e.names {
			cases = append(cases, bench.Measure{Key: bench.Key{Benchmark: name}})
		}
		if rerun, ok := RerunOf(e.harness, cases); !ok || !slices.Equal(rerun.Filter, e.want) {
			t.Errorf("%s: got %q, want %q", e.harness, rerun.Filter, e.want)
		}
	}
	if _, ok := RerunOf("wrk", nil); ok {
		t.Error("wrk has no usual command")
	}
}

func TestGoRerunsJustTheCases(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"go.mod": "module x.io/m\n",
		"m_test.go": `package m
import "testing"
func BenchmarkA(b *testing.B) {
	for _, name := range []string{"n-1024", "n-10", "x (1+1)/y"} { b.Run(name, func(*testing.B) {}) }
}
func BenchmarkAB(*testing.B) {}`,
	})
	run := func(cases []bench.Measure) []bench.Measure {
		rerun, _ := RerunOf(bench.HarnessGo, cases)
		cmd := exec.Command("go", slices.Concat(rerun.Command[1:], rerun.Filter, rerun.Targets, []string{"-benchtime=1x", "-cpu=2", "-vet=off"})...)
		cmd.Dir = root
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		var measured []bench.Measure
		for _, result := range testenv.Must(format.Read("output", bytes.NewReader(output), format.Options{})).Results {
			if result.Metric == bench.MetricAllocs {
				measured = append(measured, result.Measure)
			}
		}
		return measured
	}
	all := run(nil)
	if len(all) != 4 || !strings.HasSuffix(all[1].Benchmark, "m.BenchmarkA/n-10") {
		t.Fatalf("got %v", all)
	}
	if again := run(all[1:3]); !slices.Equal(again, all[1:3]) {
		t.Errorf("got %v, want %v", again, all[1:3])
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	repo := testenv.NewRepo(t)
	for name, content := range files {
		repo.Write(name, content)
	}
	return repo.Dir
}
