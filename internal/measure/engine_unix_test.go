//go:build unix

package measure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/testenv"
)

func newEngine(t *testing.T) (*testenv.Repo, *Engine) {
	t.Helper()
	t.Parallel()
	repo := testenv.NewRepo(t)
	return repo, &Engine{Repo: &git.Repo{Dir: repo.Dir}, CacheDir: filepath.Join(t.TempDir(), "my cache")}
}

func mustCompare(t *testing.T, engine *Engine, request CompareRequest) *Outcome {
	t.Helper()
	outcome, err := engine.Compare(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func linesOf(t *testing.T, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func goLine(name string, nanoseconds int) string {
	return fmt.Sprintf("Benchmark%s 1 %d ns/op\n", name, nanoseconds)
}

func TestBuildsAreCachedByContentCommandAndToolchain(t *testing.T) {
	repo, engine := newEngine(t)
	log, version := filepath.Join(t.TempDir(), "builds"), filepath.Join(t.TempDir(), "version")
	repo.Write("results", goLine("A", 100))
	first := repo.Commit("first")
	sameContent := repo.Commit("empty")
	suite := config.Suite{Build: "echo built >>$LOG", Run: "cat results", Toolchain: "cat $VERSION || :", Env: map[string]string{"LOG": log, "VERSION": version}}
	for _, step := range []struct {
		name, revision string
		change         func()
		builds         int
	}{
		{"first", first, func() {}, 1},
		{"same content", sameContent, func() {}, 1},
		{"clean working tree", "", func() {}, 1},
		{"untracked file", "", func() { repo.Write("new", "1") }, 2},
		{"same untracked file", "", func() {}, 2},
		{"edited file", "", func() { repo.Write("new", "2") }, 3},
		{"other command", first, func() { suite.Build += " " }, 4},
		{"other toolchain", first, func() { _ = os.WriteFile(version, []byte("2"), 0o644) }, 5},
		{"same toolchain", first, func() {}, 5},
	} {
		step.change()
		built, err := engine.Build(t.Context(), Workload{Suite: suite}, Side{Revision: step.revision})
		if err := errors.Join(err, built.Close()); err != nil {
			t.Fatal(step.name, err)
		}
		if got := len(linesOf(t, log)); got != step.builds {
			t.Fatalf("%s: %d builds so far, want %d", step.name, got, step.builds)
		}
	}
}

func TestAFailedBuildLeavesNothingAndNamesItsCause(t *testing.T) {
	repo, engine := newEngine(t)
	repo.Commit("first")
	_, err := engine.Build(t.Context(), Workload{Suite: config.Suite{Build: "echo no such symbol; exit 3", Run: "true"}}, Side{})
	if failure, ok := errors.AsType[*StepError](err); !ok || failure.Kind != StepBuild || failure.Output != "no such symbol" {
		t.Errorf("%#v", err)
	}
	if left, _ := filepath.Glob(filepath.Join(engine.CacheDir, "builds", "*")); len(left) > 0 {
		t.Error(left)
	}
}

func TestTheCacheKeepsOnlyTheNewestBuilds(t *testing.T) {
	t.Parallel()
	cache, err := openCache(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	inUse, _ := cache.claim("busy")
	crashed, _ := cache.claim("crashed")
	_ = crashed.lock.Close()
	for i := range maxCachedBuilds + 3 {
		e, err := cache.claim(strings.Repeat("k", i+1))
		if err = errors.Join(err, os.Mkdir(e.tree(), 0o755), e.keep(buildRecord{}), e.release()); err != nil {
			t.Fatal(err)
		}
	}
	locks, _ := filepath.Glob(filepath.Join(cache.dir, "*"+lockSuffix))
	if _, err := os.Stat(crashed.dir); len(locks) != maxCachedBuilds+1 || err == nil || !slices.Contains(locks, inUse.lock.Path()) {
		t.Errorf("%d entries: %v", len(locks), locks)
	}
}

func TestOnlyUndecidedCasesGoOn(t *testing.T) {
	repo, engine := newEngine(t)
	log := filepath.Join(t.TempDir(), "calls")
	// Noisy takes 100, 104 or 108 ns in turn, and so needs many more pairs than Steady.
	repo.Write("bench.sh", `echo "$*" >>"$LOG"
case "$*" in ""|*Steady*) echo "BenchmarkSteady 1 $(cat steady) ns/op";; esac
echo "BenchmarkNoisy 1 $((100 + $(wc -l <"$LOG") % 3 * 4)) ns/op"; cat extra`)
	repo.Write("steady", "100")
	repo.Write("extra", goLine("Gone", 5))
	repo.Commit("first")
	repo.Write("steady", "150")
	repo.Write("extra", goLine("New", 5))
	suite := config.Suite{Run: "sh bench.sh {filter}", Env: map[string]string{"LOG": log}}
	outcome := mustCompare(t, engine, CompareRequest{Workload: Workload{Suite: suite}, Base: Side{Revision: "HEAD"}})
	steady, noisy, calls := outcome.Comparisons[0], outcome.Comparisons[1], linesOf(t, log)
	if steady.Verdict != bench.Regression || noisy.Verdict != bench.Unchanged || steady.Pairs >= noisy.Pairs || calls[len(calls)-1] != "-bench=^BenchmarkNoisy$" {
		t.Errorf("%+v\n%+v\n%q", steady, noisy, calls)
	}
	if fmt.Sprint(outcome.OnlyBase, outcome.OnlyHead) != "[{BenchmarkGone time ns}] [{BenchmarkNew time ns}]" || outcome.Overall[0].Cases != 2 {
		t.Error(outcome.OnlyBase, outcome.OnlyHead, outcome.Overall)
	}
}

func TestAFilterThatLosesCasesIsDropped(t *testing.T) {
	repo, engine := newEngine(t)
	repo.Write("bench.sh", `[ -n "$1" ] || echo "BenchmarkA 1 100 ns/op"`)
	repo.Commit("first")
	for _, cases := range [][]string{nil, {"BenchmarkA"}} {
		workload := Workload{Suite: config.Suite{Harness: "go", Run: "sh bench.sh {filter}"}, Cases: cases}
		if outcome := mustCompare(t, engine, CompareRequest{Workload: workload, MeasureAll: true}); outcome.Verdict != bench.Unchanged {
			t.Errorf("%+v", outcome)
		}
	}
}

func TestSidesAreAlikeAndEveryCommandIsWrapped(t *testing.T) {
	repo, engine := newEngine(t)
	log := filepath.Join(t.TempDir(), "log")
	repo.Write("sub/bench.sh", `echo "$(pwd | wc -c) $(env | wc -c) $WRAPPED $(cat laid/over) $1" >>"$LOG"; echo "BenchmarkA 1 100 ns/op" >"$2"`)
	repo.Commit("first")
	var steps []string
	engine.Wrap = func(cmd *exec.Cmd, step Step) error {
		cmd.Env, steps = append(cmd.Env, "WRAPPED=yes"), append(steps, fmt.Sprint(step.Kind, " ", step.Network, " ", cmd.Dir == filepath.Join(step.Checkout, "sub")))
		return nil
	}
	const hostile = `a b'; touch "$(pwned)" {output}`
	mustCompare(t, engine, CompareRequest{
		Workload: Workload{
			Suite: config.Suite{Fetch: "true", Build: "true", Run: `sh bench.sh {filter} "{output}"`, Harness: "unfiltered", Env: map[string]string{"LOG": log}},
			Dir:   "sub", Args: []string{hostile}, Files: map[string]string{"laid/over": "extra"},
		},
		Head: Side{Variants: []config.Variant{{Env: map[string]string{"A_LONGER_ENVIRONMENT": "on this side"}}}},
	})
	if lines := slices.Compact(linesOf(t, log)); len(lines) != 1 || !strings.HasSuffix(lines[0], " yes extra "+hostile) {
		t.Errorf("%q", lines)
	}
	if got := slices.Compact(slices.Sorted(slices.Values(steps))); fmt.Sprint(got) != "[build false true fetch true true run false true]" {
		t.Error(got)
	}
}

func TestMisbehavingBenchmarksEndInAClearError(t *testing.T) {
	repo, engine := newEngine(t)
	repo.Write("stale.txt", goLine("A", 100))
	repo.Commit("first")
	outside := filepath.Join(repo.Dir, "stale.txt")
	for want, suite := range map[string]config.Suite{
		"printed more than the limit":    {Run: "yes"},
		"did not end within the budget":  {Run: "sleep 600"},
		"exit status 7\nout of memory":   {Run: "echo out of memory >&2; exit 7"},
		"no benchmark results":           {Run: "echo hello"},
		"nothing was written to stale":   {Run: "true", Output: "stale.txt"},
		"out/link is not a plain file":   {Run: "mkdir out; ln -s '" + outside + "' out/link", Output: "out"},
		"must be a file or folder withi": {Run: "true", Output: "../x"},
	} {
		budget := time.Minute
		if suite.Run == "sleep 600" {
			budget = time.Millisecond
		}
		if _, err := engine.Compare(t.Context(), CompareRequest{Workload: Workload{Suite: suite}, Budget: budget}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %.200v, want %q", suite.Run, err, want)
		}
	}
}

func TestAGoSuiteNeedsNoCommands(t *testing.T) {
	repo, engine := newEngine(t)
	const source = `package p
import ("os"; "testing")
func report(b *testing.B, cost float64) { b.ReportMetric(cost, "ns/op") }
func BenchmarkData(b *testing.B) { if _, err := os.Stat("testdata/in"); err != nil { b.Fatal(err) }; report(b, 10) }
func BenchmarkSkipped(b *testing.B) { b.Skip() }
func BenchmarkSizes(b *testing.B) {
	b.Run("n=1", func(b *testing.B) { report(b, 10) })
	b.Run("n=2 (big)", func(b *testing.B) { report(b, %d) })
}`
	repo.Write("go.mod", "module example.com/m\n\ngo 1.22\n")
	repo.Write("m.go", "package m\n")
	repo.Write("p/testdata/in", "")
	repo.Write("p/p_test.go", fmt.Sprintf(source, 20))
	repo.Commit("first")
	repo.Write("p/p_test.go", fmt.Sprintf(source, 30))
	workload := Workload{Suite: config.Suite{Harness: "go", Args: []string{"-benchtime", "1x"}}, Metrics: []string{bench.MetricTime}}
	outcome := mustCompare(t, engine, CompareRequest{Workload: workload, Base: Side{Revision: "HEAD"}})
	var got []string
	for _, c := range outcome.Comparisons {
		got = append(got, strings.TrimPrefix(c.Benchmark, "example.com/m/p.Benchmark")+" "+string(c.Verdict))
	}
	if want := []string{"Data unchanged", "Sizes/n=1 unchanged", "Sizes/n=2_(big) regression"}; !slices.Equal(got, want) || !strings.HasPrefix(outcome.Head.Toolchain, "go1.") {
		t.Errorf("%q with %q", got, outcome.Head.Toolchain)
	}
	workload.Cases = []string{"BenchmarkSizes"}
	if outcome = mustCompare(t, engine, CompareRequest{Workload: workload, Base: Side{Revision: "HEAD"}}); len(outcome.Comparisons) != 2 {
		t.Errorf("a function without its package chose %+v", outcome.Comparisons)
	}
	for name, want := range map[string]string{"BenchmarkSize": `did you mean "example.com/m/p.BenchmarkSizes"`, "other.BenchmarkData": "nothing has the full name"} {
		workload.Cases = []string{name}
		if _, err := engine.Measure(t.Context(), MeasureRequest{Workload: workload}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBisectDoesNotWaitForCasesThatAreOnlyNoisy(t *testing.T) {
	repo, engine := newEngine(t)
	repo.Write("bench.sh", `echo >>"$LOG"; echo "BenchmarkNoisy 1 $((100 + $(wc -l <"$LOG") % 3 * 100)) ns/op"; cat steady`)
	repo.Write("steady", goLine("Steady", 100))
	good := repo.Commit("good")
	repo.Write("steady", goLine("Steady", 150))
	bad := repo.Commit("bad")
	suite := config.Suite{Run: "sh bench.sh", Env: map[string]string{"LOG": filepath.Join(t.TempDir(), "calls")}}
	found, err := engine.Bisect(t.Context(), BisectRequest{Workload: Workload{Suite: suite}, Good: good, Bad: bad, Budget: time.Minute})
	if err != nil || found.Culprit == nil {
		t.Fatalf("%+v, %v", found, err)
	}
	if pairs := mostPairs(found.Ends.Comparisons); pairs > 40 {
		t.Errorf("the ends took %d pairs", pairs)
	}
}

func TestBisectLooksInsideAMerge(t *testing.T) {
	repo, engine := newEngine(t)
	repo.Write("results", goLine("A", 100)+goLine("B", 100)+goLine("C", 100))
	good := repo.Commit("good")
	repo.Git("checkout", "--quiet", "-b", "topic")
	repo.Commit("harmless")
	repo.Write("results", goLine("A", 100)+goLine("B", 150)+goLine("C", 120))
	culprit := repo.Commit("slow down")
	repo.Write("results", goLine("A", 50)+goLine("B", 150)+goLine("C", 120))
	repo.Commit("speed up another")
	repo.Git("checkout", "--quiet", "main")
	repo.Commit("meanwhile")
	repo.Git("merge", "--quiet", "--no-ff", "--message=merge", "topic")
	merge := repo.Git("rev-parse", "HEAD")
	for firstParent, want := range map[bool]string{false: culprit, true: merge} {
		found, err := engine.Bisect(t.Context(), BisectRequest{Workload: Workload{Suite: config.Suite{Run: "cat results"}}, Good: good, Bad: "HEAD", FirstParent: firstParent})
		if err != nil || found.Culprit == nil || *found.Culprit != want {
			t.Fatalf("%+v, %v", found, err)
		}
		if step := found.Steps[0]; step.Comparison.Benchmark != "BenchmarkB" || len(step.Others) != map[bool]int{false: 1, true: 2}[firstParent] || (step.Merge == merge) == firstParent {
			t.Errorf("%+v", step)
		}
		if rest := found.Unexplained(); !firstParent && (len(rest) != 1 || rest[0].Benchmark != "BenchmarkA") {
			t.Errorf("unexplained: %+v", rest)
		}
	}
}

func TestBisectFollowsTrimmedTimesThroughout(t *testing.T) {
	repo, engine := newEngine(t)
	// Each process has 39 steady rounds, and one that was interrupted for an uneven time.
	repo.Write("bench.sh", `echo >>"$LOG"; pause=$(($(wc -l <"$LOG") * 7 % 11 * 9000)); printf '{"machine_info": {}, "benchmarks": ['
while read name time more; do
	printf '{"name": "%s", "stats": {"mean": %s, "data": [%s%s]}}%s' $name $((time + pause / 40)) "$(yes $time, | head -39)" $((time + pause)) "$more"
done <times; echo ']}'`)
	commit := func(a, b int) string {
		repo.Write("times", fmt.Sprintf("a %d ,\nb %d\n", a, b))
		return repo.Commit("change")
	}
	good, _, culprit := commit(100, 100), commit(100, 90), commit(110, 90)
	log := filepath.Join(t.TempDir(), "calls")
	suite := config.Suite{Run: "sh bench.sh", Env: map[string]string{"LOG": log}}
	found, err := engine.Bisect(t.Context(), BisectRequest{Workload: Workload{Suite: suite}, Good: good, Bad: culprit, Budget: time.Minute})
	if err != nil || found.Culprit == nil || *found.Culprit != culprit || !found.Followed.Trimmed {
		t.Fatalf("%+v, %v", found, err)
	}
	pairs := mostPairs(found.Ends.Comparisons)
	for _, probe := range found.Probes {
		pairs += probe.Pairs
	}
	if rest := len(linesOf(t, log))/2 - pairs; rest >= leastProbePairs {
		t.Errorf("warm-ups and the other series took %d pairs", rest)
	}
}
