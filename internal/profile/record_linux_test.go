package profile

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/testenv"
)

func TestRecordingWithoutPerf(t *testing.T) {
	program := buildC(t, "-g")
	t.Setenv("PATH", t.TempDir())
	var raw bytes.Buffer
	p := record(t, Options{Raw: &raw}, program)
	inlinedFrom(t, hottest(t, p, "hot_loop"), "mix", "hot.c:5")
	contains(t, folded(t, p), "main;work;hot_loop")
	reopened, err := Open(write(t, t.TempDir(), "perf.data", raw.String()), Options{})
	if err != nil {
		t.Fatal(err)
	}
	hottest(t, reopened, "hot_loop")

	_, err = Attach(t.Context(), os.Getpid(), Options{})
	fails(t, err, "needs perf", "apt install")
}

func TestRunsOfAShortCommandAddUp(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	p := recordCommand(t, Options{}, Command{Args: []string{buildC(t), "1000000"}, Runs: 30, Stdout: &stdout})
	hottest(t, p, "hot_loop")
	if runs := strings.Count(stdout.String(), "sum"); runs != 30 || p.Runs != 30 {
		t.Errorf("%d runs, and the profile says %d", runs, p.Runs)
	}
	contains(t, strings.Join(p.Notes, "\n"), "-g")
}

func TestTheProgramKeepsItsPath(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perf")
	var stdout strings.Builder
	recordCommand(t, Options{}, Command{Args: []string{"sh", "-c", `echo "$PATH"; "$0" 20000000`, buildC(t)}, Stdout: &stdout})
	if path, _, _ := strings.Cut(stdout.String(), "\n"); path != os.Getenv("PATH") {
		t.Errorf("the program's PATH is %s", path)
	}
}

func TestOnlyMeasuredIterationsCount(t *testing.T) {
	t.Parallel()
	args := []string{buildGoTest(t), "-test.bench=AfterSetUp", "-test.benchtime=3000x"}
	const setUp = "example.invalid/hot.setUp"
	if p := record(t, Options{}, args...); shareOf(p, setUp) < 0.2 {
		t.Errorf("the whole process: %+v", p.Methods)
	}
	if p := record(t, Options{MeasuredOnly: true}, args...); shareOf(p, setUp) > 0.1 || p.Samples < fewSamples {
		t.Errorf("%d samples: %+v", p.Samples, p.Methods)
	}
}

func TestAGoLeafWithoutAFrameKeepsItsCaller(t *testing.T) {
	t.Parallel()
	stripped := buildGoTest(t, "-ldflags=-s -w")
	for _, callGraph := range []string{"", CallGraphTables} {
		p := record(t, Options{CallGraph: callGraph}, stripped, "-test.bench=Hot", "-test.benchtime=3000x")
		for stack := range strings.Lines(folded(t, p)) {
			if strings.Contains(stack, "hot.hotLoop ") && !strings.Contains(stack, "hot.BenchmarkHot;example.invalid/hot.hotLoop ") {
				t.Errorf("call graph %q: %s", callGraph, stack)
			}
		}
		hottest(t, p, "example.invalid/hot.hotLoop")
	}
}

func TestWarmupIsLeftOut(t *testing.T) {
	t.Parallel()
	early, late := buildC(t), filepath.Join(t.TempDir(), "late")
	if err := os.Rename(buildC(t), late); err != nil {
		t.Fatal(err)
	}
	// The first program is killed well within the warm-up, and the second starts after it.
	script := `timeout -s KILL 0.05 "$0"; sleep 1.5; "$1"`
	p := record(t, Options{Warmup: 1400 * time.Millisecond}, "sh", "-c", script, early, late)
	if p.sourceShare("hot program") > 0 || p.sourceShare("late") < 0.5 {
		t.Errorf("sources: %+v", p.Sources)
	}
	_, err := Record(t.Context(), Command{Args: []string{late, "1000"}}, Options{Warmup: time.Hour})
	fails(t, err, "warm-up")
}

func TestFailingCommands(t *testing.T) {
	t.Parallel()
	program := buildC(t)
	p := record(t, Options{}, program, "50000000", "3")
	contains(t, p.Failure, "3")
	hottest(t, p, "hot_loop")
	_, err := Record(t.Context(), Command{Args: []string{program, "1", "3"}}, Options{})
	fails(t, err, "failed", "3")
	_, err = Record(t.Context(), Command{Args: []string{"no-such-program"}}, Options{})
	fails(t, err, "not on the PATH")
}

func TestEvents(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perf")
	program := buildC(t)
	if p := record(t, Options{Event: "page-faults"}, program, "1000"); p.Event != "page-faults" || p.Unit != bench.Count || p.Samples == 0 {
		t.Errorf("%d samples of %s in %s", p.Samples, p.Event, p.Unit)
	}
	hottest(t, record(t, Options{Event: "task-clock:u"}, program, "20000000"), "hot_loop")
	_, err := Record(t.Context(), Command{Args: []string{program}}, Options{Event: "page-falts"})
	fails(t, err, "page-faults", "--list-events")

	p := record(t, Options{}, program, "1000")
	events, _ := sampler.Events(t.Context())
	if slices.Contains(events, "cycles") {
		contains(t, p.Event, "cycles")
		return
	}
	contains(t, p.Event+strings.Join(p.Notes, "\n"), "cpu-clock", "no hardware counters")
	for _, missing := range []string{"cycles", "cycles:u"} {
		_, err = Record(t.Context(), Command{Args: []string{program}}, Options{Event: missing})
		fails(t, err, missing, "--list-events")
	}
}

func TestAttach(t *testing.T) {
	t.Parallel()
	needSampling(t)
	testenv.Program(t, "perf")
	running := exec.Command(buildC(t, "-g"), "1400000000")
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = running.Process.Kill(), running.Wait() }()
	p, err := Attach(t.Context(), running.Process.Pid, Options{Duration: 500 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, folded(t, p), "main;work;")
	if len(p.Regions) == 0 || !strings.HasSuffix(p.Regions[0].Method, "_loop") {
		t.Errorf("methods: %+v", p.Methods)
	}
	_, err = Attach(t.Context(), 1<<30, Options{})
	fails(t, err, "no process")
}

// cancelOnWrite cancels once the program has printed something, and so is known to run.
type cancelOnWrite struct {
	strings.Builder
	cancel func()
}

func (c *cancelOnWrite) Write(data []byte) (int, error) {
	defer c.cancel()
	return c.Builder.Write(data)
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	t.Parallel()
	needSampling(t)
	ctx, cancel := context.WithCancel(t.Context())
	output := &cancelOnWrite{cancel: cancel}
	p, err := Record(ctx, Command{Args: []string{"sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!; wait"}, Stdout: output}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, strings.Join(p.Notes, "\n"), "interrupted")
	pid, _ := strconv.Atoi(strings.TrimSpace(output.String()))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		state, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		if err != nil || strings.Contains(string(state), ") Z ") {
			return
		}
		if time.Now().After(deadline) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the command's child outlived it")
		}
	}
}

func TestWrappedCommandCannotQuoteOutsideFiles(t *testing.T) {
	t.Parallel()
	checkout := filepath.Dir(buildC(t, "-g"))
	wrapped := false
	wrap := func(*exec.Cmd) error { wrapped = true; return nil }
	p := recordCommand(t, Options{}, Command{Args: []string{"./hot program"}, Dir: checkout, Wrap: wrap, Checkout: checkout})
	if instruction := inlinedFrom(t, hottest(t, p, "hot_loop"), "mix", "hot.c:5"); instruction.Code != "" || !wrapped {
		t.Errorf("wrapped: %v; quoted from outside the checkout: %q", wrapped, instruction.Code)
	}
	if left, _ := os.ReadDir(checkout); len(left) != 1 {
		t.Errorf("left in the checkout: %v", left)
	}
}

func TestOpenPerfData(t *testing.T) {
	t.Parallel()
	needSampling(t)
	dir, program := t.TempDir(), buildC(t, "-g", "-Wl,--build-id")
	run(t, dir, "perf", "record", "-q", "-o", "perf.data", "-N", "--no-bpf-event", "-e", "cpu-clock:u,page-faults:u", "-g", "--user-callchains", program)
	path := filepath.Join(dir, "perf.data")
	open := func(path string) *Profile {
		p, err := Open(path, Options{})
		if err != nil {
			t.Fatal(err)
		}
		checkConsistent(t, p)
		return p
	}
	p := open(path)
	inlinedFrom(t, hottest(t, p, "hot_loop"), "mix", "hot.c:5")
	contains(t, strings.Join(p.Notes, "\n"), "only the first, cpu-clock")

	whole := content(t, path)
	contains(t, strings.Join(open(write(t, dir, "cut.data", whole[:len(whole)/2])).Notes, "\n"), "ends early")
	damage(t, whole)

	run(t, "", "gcc", "-O1", "-Wl,--build-id", "-o", program, testdata("hot.c"))
	p = open(path)
	contains(t, p.Methods[0].Name+strings.Join(p.Notes, "\n"), "[hot program]", "rebuilt")
}
