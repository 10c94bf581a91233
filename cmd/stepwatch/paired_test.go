//go:build unix

package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure"
	"stepwatch/internal/testenv"
)

// pairedProject is a repository whose suite prints the time in its file "cost", and whose build fails without that file.
type pairedProject struct {
	*testenv.Repo
	t     *testing.T
	cache string
}

func newPairedProject(t *testing.T) pairedProject {
	t.Parallel()
	p := pairedProject{testenv.NewRepo(t), t, t.TempDir()}
	p.Write("stepwatch.toml", "[suite.main]\nbuild = 'cp cost built'\nrun = 'echo \"BenchmarkWork 1 $(($(cat built) * ${FACTOR:-1})) ns/op\"'\n[variant.slow]\nenv = {FACTOR = '2'}\n")
	p.Write("cost", "100")
	return p
}

func (p pairedProject) expect(status int, args ...string) outcome {
	p.t.Helper()
	cmd := command(p.t, p.Dir, args...)
	cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+p.cache)
	got := finish(p.t, cmd)
	if got.status != status {
		p.t.Fatalf("stepwatch %q: exit status %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got
}

func TestComparePairedFilesMatchTheStudy(t *testing.T) {
	t.Parallel()
	got := decode[measure.Outcome](t, expect(t, 0, t.TempDir(), "compare", "--format", "json", "--paired",
		testenv.Shared(t, "reference/service-overhead-base.csv"), testenv.Shared(t, "reference/service-overhead-head.csv")))
	for name, want := range map[string]float64{"native/mean": 0.408473, "java/p99": 2.145361} {
		c, _ := got.Find(bench.Key{Benchmark: name, Metric: bench.MetricTime, Unit: bench.Nanoseconds})
		if !(math.Abs(float64(c.MeanPairChange)-want) < 1e-6) || c.Pairs != 10 || c.Verdict != bench.Regression {
			t.Errorf("%s: %+v", name, c)
		}
	}
}

func TestCompareFilesThatTrippedOtherTools(t *testing.T) {
	t.Parallel()
	files := func(status int, trap string, flags ...string) outcome {
		return expect(t, status, t.TempDir(), append([]string{"compare", testenv.Shared(t, "traps/"+trap+"-before.txt"), testenv.Shared(t, "traps/"+trap+"-after.txt")}, flags...)...)
	}
	zero := files(1, "zero", "--format", "json", "--fail-on", "regression", "--metric", "alloc_bytes")
	if c := decode[measure.Outcome](t, zero).Comparisons; c[0].Verdict != bench.Regression || c[0].Ratio.Known() || c[1].Verdict != bench.Unchanged {
		t.Error(zero.stdout)
	}
	mentions(t, files(0, "geomean").stdout, "+0.0%, ratio 1.000 over 1 case", "Only in base", "BenchmarkRebuild")
	mentions(t, files(0, "units").stdout, "+1.2%")
	mentions(t, expect(t, 0, t.TempDir(), "compare", testenv.Shared(t, "reference/hot-assembly.txt")).stdout, "2.814M ops/s", "± 0.010M ops/s")
}

func TestCompareCommands(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "valgrind")
	got := decode[measure.Outcome](t, expect(t, 1, t.TempDir(), "compare", "--format", "json", "--fail-on", "regression", "--budget", "20s",
		"--base-cmd", "true", "--head-cmd", "sleep 0.1", "--instructions"))
	byMetric := map[string]int{}
	for i, c := range got.Comparisons {
		byMetric[c.Metric] = i
	}
	wall, peak, instructions := got.Comparisons[byMetric["time"]], got.Comparisons[byMetric["max_rss"]], got.Comparisons[byMetric["instructions"]]
	if len(byMetric) != 4 || wall.Verdict != bench.Regression || wall.Head < 1e8 || wall.Pairs == 0 || peak.Base > 4<<20 || instructions.Verdict != bench.Regression {
		t.Errorf("%+v", got.Comparisons)
	}
}

func TestCompareSaysWhenTheBudgetRanOut(t *testing.T) {
	t.Parallel()
	got := expect(t, 1, t.TempDir(), "compare", "--base-cmd", "sleep 0.3", "--head-cmd", "sleep 0.3", "--budget", "1s", "--fail-on", "inconclusive")
	mentions(t, got.stdout, "out of budget", "Verdict: inconclusive")
}

func TestCompareRevisionsAndVariants(t *testing.T) {
	p := newPairedProject(t)
	p.Commit("fork here")
	p.Git("branch", "topic")
	p.Write("cost", "1000")
	p.Commit("main moves on")
	p.Git("checkout", "--quiet", "topic")
	p.Write("cost", "120")
	p.Commit("committed")
	p.Write("cost", "150")
	for args, want := range map[string]float64{"": 1.5, "HEAD": 1.25, "main topic": 0.12, "main..topic": 0.12, "main...topic": 1.2, "--head-variant slow": 2} {
		got := decode[measure.Outcome](t, p.expect(0, append([]string{"compare", "--format", "json"}, strings.Fields(args)...)...))
		if c := got.Comparisons[0]; math.Abs(float64(c.Ratio)-want) > 1e-9 || !c.Changed() {
			t.Errorf("compare %s: %+v", args, c)
		}
	}
	if status := p.Git("status", "--porcelain", "--ignored"); status != "M cost" || strings.Contains(p.Git("worktree", "list"), "\n") {
		t.Errorf("the checkout was touched: %s", status)
	}
	mentions(t, p.expect(0, "compare", "--score").stdout, "150 ns")
	mentions(t, p.expect(2, "compare", "--head-variant", "slwo").stderr, `did you mean "slow"`)
	mentions(t, p.expect(2, "compare", "mian").stderr, `no such commit: "mian"`)
	mentions(t, p.expect(2, "compare", "old.txt", "new.txt").stderr, "old.txt")
	mentions(t, p.expect(2, "compare", "--case", "Work").stderr, `did you mean "BenchmarkWork"`)
	mentions(t, p.expect(2, "compare", "--metric", "tme").stderr, `did you mean "time"`)
}

func TestInterruptEndsTheTreeAndPrintsWhatWasMeasured(t *testing.T) {
	p := newPairedProject(t)
	p.Commit("first")
	state := t.TempDir()
	hangs := fmt.Sprintf(`echo >>%[1]s/runs; [ $(wc -l <%[1]s/runs) -lt 9 ] || { sleep 600 & echo $! >%[1]s/new; mv %[1]s/new %[1]s/pid; wait; }`, state)
	cmd := command(t, p.Dir, "compare", "--format", "json", "--measure-all", "--cmd", hangs)
	var stdout, stderr strings.Builder
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "STEPWATCH_CACHE="+p.cache), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pid := awaitPid(state)
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	got := decode[measure.Outcome](t, outcome{stdout: stdout.String()})
	if cmd.ProcessState.ExitCode() != 2 || got.Stopped != measure.Interrupted || got.Pairs() < 3 || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("%v\n%s%s", cmd.ProcessState, &stdout, &stderr)
	}
	if left, _ := filepath.Glob(filepath.Join(p.cache, "builds", "*")); len(left) > 0 || pid == 0 || syscall.Kill(pid, 0) == nil {
		t.Errorf("left behind: %v, or process %d", left, pid)
	}
	mentions(t, p.expect(2, "compare", "--build", "sleep 600", "--timeout", "300ms").stderr, "timed out after 300ms")
}

func awaitPid(folder string) (pid int) {
	for deadline := time.Now().Add(time.Minute); pid == 0 && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		written, _ := os.ReadFile(filepath.Join(folder, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(written)))
	}
	return pid
}

func TestKillingCompareOutrightEndsWhatItStarted(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	alive := filepath.Join(state, "alive")
	if err := syscall.Mkfifo(alive, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := command(t, state, "compare", "--head-cmd", "sleep 600 >alive & echo $! >new; mv new pid; wait")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pipe, err := os.Open(alive)
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	pid := awaitPid(state)
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	rescue := time.AfterFunc(time.Minute, func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	_, _ = pipe.Read(make([]byte, 1)) // it returns when the last writer is gone
	if !rescue.Stop() {
		t.Error("the benchmark's child went on")
	}
}

// history has eight commits: the fourth does not build, and the sixth is slower.
func (p pairedProject) history() (hashes []string) {
	for i, cost := range []string{"100", "100", "100", "", "100", "130", "130", "130"} {
		if p.Write("cost", cost); cost == "" {
			p.Git("rm", "--quiet", "--force", "cost")
		}
		hashes = append(hashes, p.Commit(fmt.Sprint("commit ", i)))
	}
	return hashes
}

func TestBisect(t *testing.T) {
	p := newPairedProject(t)
	hashes := p.history()
	found := decode[measure.Bisection](t, p.expect(0, "bisect", "--format", "json", "--good", hashes[0]))
	if found.Culprit == nil || *found.Culprit != hashes[5] || len(found.Skipped) != 1 || found.Steps[0].Base != hashes[4] {
		t.Errorf("%+v", found)
	}
	mentions(t, p.expect(0, "bisect", "--format", "json", "--good", hashes[0], "--bad", hashes[2]).stdout, `"culprit": null`, "do not differ")
	mentions(t, p.expect(0, "bisect", "--good", hashes[4], "--bad", hashes[5], "--build", "echo 0.0$(($(cat cost) * 3 - 300)) >pause", "--cmd", "sleep $(cat pause)").stdout, "Culprit: "+hashes[5])
	mentions(t, p.expect(2, "bisect", "--good", hashes[3]).stderr, "the build of "+hashes[3][:10]+" failed", "cost")
	mentions(t, p.expect(2, "bisect", "--good", "HEAD", "--bad", hashes[0]).stderr, "must be an ancestor")
}

func TestRunGoesFromCoarseToFineAndResumes(t *testing.T) {
	p := newPairedProject(t)
	hashes := p.history()
	backfill := func(flags ...string) measure.Backfilled {
		return decode[measure.Backfilled](t, p.expect(0, append([]string{"run", "..main", "--format", "json", "--processes", "3"}, flags...)...))
	}
	if first := backfill("--limit", "2"); fmt.Sprint(first.Measured) != fmt.Sprint([]string{hashes[7], hashes[0]}) || first.Left != 6 {
		t.Errorf("%+v", first)
	}
	if rest := backfill(); len(rest.Measured) != 5 || rest.Earlier != 2 || rest.Skipped[0].Commit != hashes[3] {
		t.Errorf("%+v", rest)
	}
	mentions(t, p.expect(0, "detect", "--format", "json").stdout, hashes[5], "regression")
	if variant := backfill("--variant", "slow", "--limit", "1"); variant.Earlier != 0 {
		t.Errorf("%+v", variant)
	}
	p.Write("cost", "200")
	p.Commit("slower again")
	p.expect(0, "run")
	mentions(t, p.expect(0, "runs").stdout, "slower again", "variant=slow")
}
