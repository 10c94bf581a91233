package measure

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

var goSuite = Workload{Suite: config.Suite{Harness: config.HarnessGo}, Metrics: []string{bench.MetricTime}}

// costing is a test file whose benchmarks report what some expressions give as their time.
func costing(pkg, preamble string, costs map[string]string) string {
	source := "package " + pkg + "\nimport \"testing\"\n" + preamble + "\n"
	for name, cost := range costs {
		source += fmt.Sprintf("func Benchmark%s(b *testing.B) { for range b.N { sink++ }; ", name)
		source += fmt.Sprintf("b.ReportMetric(float64(%s), \"ns/op\") }\n", cost)
	}
	return source + "var sink int\n"
}

func verdictsOf(outcome *Outcome) map[string]string {
	verdicts := map[string]string{}
	for _, c := range outcome.Comparisons {
		verdict := strings.TrimSpace(string(c.Verdict) + " " + string(c.Reason))
		if c.OwnCodeChanged {
			verdict += " edited"
		}
		verdicts[strings.Replace(path.Base(c.Benchmark), "Benchmark", "", 1)] = verdict
	}
	return verdicts
}

func TestOnlyWhatAChangeCannotAffectIsSkipped(t *testing.T) {
	repo, engine := newEngine(t)
	escapes := map[int]string{30: "kept = p"}
	const caller = "//go:noinline\nfunc hot(n int) { if n < 0 { never(&n) } }"
	const allocates = `func BenchmarkA(b *testing.B) {
	for i := range b.N { hot(i + 1000) }
	b.ReportMetric(10+20*testing.AllocsPerRun(1, func() { hot(1000) }), "ns/op")
}`
	write := func(n int) {
		repo.Write("README.md", strings.Repeat("x", n))
		repo.Write("lib/lib.go", fmt.Sprintf("package lib\nfunc Cost() int { return %d }\nfunc Other() int { return 1 }", n))
		repo.Write("user/u_test.go", costing("user", `import "m/lib"`, map[string]string{"Calls": "lib.Cost()", "Not": "lib.Other()"}))
		repo.Write("own/o_test.go", costing("own", "", map[string]string{"Edited": fmt.Sprint(n), "Kept": "1"}))
		repo.Write("constant/c_test.go", costing("constant", fmt.Sprint("const n = ", n), map[string]string{"A": "n"}))
		setUp := fmt.Sprintf("var n int\nfunc init() { n = %d }", n)
		repo.Write("setup/s_test.go", costing("setup", setUp, map[string]string{"A": "n"}))
		repo.Write("embedded/in", strings.Repeat("x", n))
		embeds := "import _ \"embed\"\n//go:embed in\nvar in string"
		repo.Write("embedded/e_test.go", costing("embedded", embeds, map[string]string{"A": "len(in)"}))
		repo.Write("data/testdata/in", strings.Repeat("x", n))
		reads := "import \"os\"\nvar in, _ = os.ReadFile(\"testdata/in\")"
		repo.Write("data/d_test.go", costing("data", reads, map[string]string{"A": "len(in)"}))
		repo.Write("linked/real.txt", fmt.Sprintf("package linked\nfunc f() int { return %d }", n))
		repo.Write("linked/l_test.go", costing("linked", "", map[string]string{"A": "f()"}))
		repo.Write("escape/e.go", "package escape\nvar kept *int\n//go:noinline\nfunc never(p *int) { "+escapes[n]+" }\n"+caller)
		repo.Write("escape/e_test.go", "package escape\nimport \"testing\"\n"+allocates)
		repo.Write("nested/n_test.go", costing("nested", fmt.Sprintf("func f() int { return %d }", n), map[string]string{"A": "f()"}))
	}
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	repo.Write("nested/go.mod", "module other/nested\n\ngo 1.24\n")
	write(10)
	if err := os.Symlink("real.txt", path.Join(repo.Dir, "linked/l.go")); err != nil {
		t.Fatal(err)
	}
	repo.Commit("first")
	write(30)
	got := verdictsOf(mustCompare(t, engine, CompareRequest{Workload: goSuite, Base: Side{Revision: "HEAD"}}))
	want := map[string]string{
		"user.Calls": "regression", "user.Not": "unchanged unaffected",
		"own.Edited": "regression edited", "own.Kept": "unchanged unaffected",
		"constant.A": "regression", "setup.A": "regression edited", "embedded.A": "regression", "data.A": "regression",
		"nested.A": "regression edited", "linked.A": "regression", "escape.A": "regression",
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestOneCoreHidesNoWaitingAndOneFailureEndsNothing(t *testing.T) {
	repo, engine := newEngine(t)
	const source = `package m
import ("testing"; "time")
var sink int
func spin() { for i := range 2000 { sink += i * sink } }
func BenchmarkSleep(b *testing.B) { for range b.N { spin(); time.Sleep(%d * time.Millisecond) } }
func BenchmarkParallel(b *testing.B) { b.RunParallel(func(p *testing.PB) { for p.Next() { spin() } }); b.ReportMetric(7, "ns/op") }
func BenchmarkSerial(b *testing.B) { for range b.N { spin() }; b.ReportMetric(7, "ns/op") }
func BenchmarkBreaks(b *testing.B) { for range b.N { spin() }; if %[1]d > 0 { b.Fatal("broken") } }`
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	repo.Write("m_test.go", fmt.Sprintf(source, 0))
	repo.Write("rotten/r_test.go", "package rotten\nfunc BenchmarkA(b *testing.B) {}")
	repo.Commit("first")
	repo.Write("m_test.go", fmt.Sprintf(source, 1))
	outcome := mustCompare(t, engine, CompareRequest{Workload: goSuite, Base: Side{Revision: "HEAD"}, MeasureAll: true})
	if len(outcome.Comparisons) != 3 || len(outcome.OnlyBase) > 0 || fmt.Sprint(outcome.Failures) != "[m.BenchmarkBreaks failed (exit status 1) m/rotten failed (exit status 1)]" {
		t.Fatal(verdictsOf(outcome), outcome.OnlyBase, outcome.Failures, outcome.Cautions)
	}
	sleep, parallel, serial := outcome.Comparisons[0], outcome.Comparisons[1], outcome.Comparisons[2]
	if sleep.Verdict != bench.Regression || parallel.Method != compare.AllCores || serial.Method != compare.OneCore {
		t.Errorf("%+v\n%+v\n%+v", sleep, parallel, serial)
	}
}

func TestARunThatLacksAFewAllocationsKeepsItsCount(t *testing.T) {
	repo, engine := newEngine(t)
	const source = `package m
import "testing"
var kept *[64]byte
func BenchmarkA(b *testing.B) { for range b.N - %d { kept = new([64]byte) } }`
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	repo.Write("m_test.go", fmt.Sprintf(source, 100))
	repo.Commit("first")
	repo.Write("m_test.go", fmt.Sprintf(source, 0))
	allocations := Workload{Suite: goSuite.Suite, Metrics: []string{bench.MetricAllocs}}
	outcome := mustCompare(t, engine, CompareRequest{Workload: allocations, Base: Side{Revision: "HEAD"}})
	if c := outcome.Comparisons[0]; c.Base != 1 || c.Verdict != bench.Unchanged {
		t.Errorf("%+v", c)
	}
}

func TestADifferenceThatRelinkingRemovesIsNoRegression(t *testing.T) {
	repo, engine := newEngine(t)
	// Only the build that is not relinked is slower in head.
	const cost = `import ("os"; "strings")
const penalty = %d
func cost() int { if strings.Contains(os.Args[0], "/plain/") { return 100 + penalty }; return 100 }`
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	write := func(penalty int) {
		costs := map[string]string{"Layout": "cost()", "Real": "100 + penalty"}
		repo.Write("m_test.go", costing("m", fmt.Sprintf(cost, penalty), costs))
	}
	write(0)
	repo.Commit("first")
	write(15)
	got := verdictsOf(mustCompare(t, engine, CompareRequest{Workload: goSuite, Base: Side{Revision: "HEAD"}}))
	if fmt.Sprint(got) != "map[m.Layout:unchanged layout m.Real:regression]" {
		t.Error(got)
	}
}

func TestTheSameContentIsAnAnswerAtOnce(t *testing.T) {
	repo, engine := newEngine(t)
	log := path.Join(t.TempDir(), "calls")
	repo.Write("results", goLine("A", 100))
	first := repo.Commit("first")
	repo.Commit("empty")
	suite := config.Suite{Build: "echo >>$LOG", Run: "echo >>$LOG; cat results", Env: map[string]string{"LOG": log}}
	outcome := mustCompare(t, engine, CompareRequest{Workload: Workload{Suite: suite}, Base: Side{Revision: first}})
	if c := outcome.Comparisons[0]; c.Reason != compare.SameContent || len(linesOf(t, log)) != 2 || outcome.Base.Commit.Hash != first {
		t.Errorf("%+v after %d commands", outcome, len(linesOf(t, log)))
	}
}

func TestInstructionsAreCountedForOneIteration(t *testing.T) {
	testenv.Program(t, "valgrind")
	repo, engine := newEngine(t)
	const source = `package m
import "testing"
var sink int
func spin(n int) { for i := range n { sink += i } }
func BenchmarkA(b *testing.B) { spin(1e6); b.ResetTimer(); for range b.N { spin(%d) }; b.ReportMetric(7, "ns/op") }`
	repo.Write("go.mod", "module m\n\ngo 1.24\n")
	repo.Write("m_test.go", fmt.Sprintf(source, 1000))
	repo.Commit("first")
	repo.Write("m_test.go", fmt.Sprintf(source, 1100))
	workload := goSuite
	workload.Instructions = true
	outcome := mustCompare(t, engine, CompareRequest{Workload: workload, Base: Side{Revision: "HEAD"}})
	c := outcome.Comparisons[len(outcome.Comparisons)-1]
	if c.Metric != bench.MetricInstructions || c.Base < 2000 || c.Base > 12000 || c.Ratio < 1.08 || c.Ratio > 1.12 {
		t.Errorf("%+v", c)
	}
}
