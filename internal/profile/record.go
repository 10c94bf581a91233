package profile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/text"
)

// maxOutput is how much of a program's output is searched for its scores.
const maxOutput = 8 << 20

// Command is a program to profile, with all the processes that it starts.
type Command struct {
	Args []string
	Dir  string
	// Env is the whole environment; nil stands for ours.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Runs repeats a short command.
	Runs int
	// Wrap, if set, puts the prepared process in a sandbox, keeping its ExtraFiles.
	// Checkout is then a folder that it may write, and the only one that is read afterwards.
	Wrap     func(*exec.Cmd) error
	Checkout string
}

// Record runs a command and profiles it. Cancelling the context stops the
// command and gives the profile so far. A command that fails after real work
// also gives a profile, with its Failure set.
func Record(ctx context.Context, command Command, options Options) (*Profile, error) {
	program, err := command.program()
	if err != nil {
		return nil, err
	}
	options.Runtime = cmp.Or(options.Runtime, runtimeOfCommand(program, command.Args))
	switch resource := resourceOf(options.Event); {
	case resource != Time && !slices.Contains(RuntimeEvents, options.Event):
		return nil, fmt.Errorf("%s is a sample type of pprof files; to record, see --list-events", options.Event)
	case resource != Time && isGoTest(program):
		return RecordGoTest(ctx, command, options)
	case resource == Waiting:
		return nil, fmt.Errorf("%w: %s can be recorded for Go benchmarks only", ErrNoProfiler, options.Event)
	case resource == Memory:
		return recordMemory(ctx, command, options, program)
	case options.Runtime == runtimePython && !options.needsPerf():
		// py-spy may be forbidden to trace, or not know this Python.
		if p, err := recordPython(ctx, command, options, program); !errors.Is(err, errNoFile) {
			return p, err
		}
	}
	return recordSamples(ctx, command, options, program)
}

// recordSamples profiles with the kernel's perf events.
func recordSamples(ctx context.Context, command Command, options Options, program string) (*Profile, error) {
	plan, notes, err := sampler.NewPlan(ctx, options.request(program, command.Wrap != nil))
	if errors.Is(err, sampler.ErrUnavailable) && options.Event == "" && isGoTest(program) {
		return RecordGoTest(ctx, command, options)
	} else if err != nil {
		return nil, err
	}
	run, err := command.start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer run.close()
	files := runtimeFiles{scratch: run.scratch, started: time.Now(), confined: run.confined}
	samples := newPerfSamples(command.title(), run.options)
	defer samples.close()
	samples.live, samples.launched, samples.profile.Event, samples.profile.Notes = true, true, plan.Event, notes
	cmd := run.prepare(plan.Command(run.scratch, command.Args, command.Runs))
	cmd.Env = runtimeEnvironment(cmd.Environ(), run.scratch)
	if err := run.wrap(cmd); err != nil {
		return nil, err
	}
	failure, err := plan.Run(cmd, run.scratch, options.Raw, run.timed(samples.read))
	if options.Raw == nil { // a saved recording needs them
		defer files.remove(samples.everyone)
	}
	if err != nil {
		return nil, err
	}
	samples.warmupEnded, samples.measuredFor = run.warmup.ended, lastGoRound(run.output.Bytes())
	return run.conclude(samples.finish(files), failure)
}

// Attach profiles a running process until the context is cancelled, the duration is over or the process ends.
func Attach(ctx context.Context, pid int, options Options) (*Profile, error) {
	program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil && runtime.GOOS == "linux" {
		return nil, fmt.Errorf("there is no process %d that this user may inspect", pid)
	}
	request := options.request(program, false)
	request.CopyStack, request.CopyTop = request.CopyStack || request.CopyTop, false // attaching is perf's work
	plan, notes, err := sampler.NewPlan(ctx, request)
	if err != nil {
		return nil, err
	}
	run, err := Command{}.start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer run.close()
	args, err := plan.Attach(run.scratch, pid)
	if err != nil {
		return nil, err
	}
	samples := newPerfSamples(fmt.Sprintf("%s (process %d)", filepath.Base(program), pid), options)
	defer samples.close()
	samples.live, samples.profile.Event, samples.profile.Notes = true, plan.Event, notes
	if _, err := plan.Run(run.prepare(args), run.scratch, options.Raw, run.timed(samples.read)); err != nil {
		return nil, err
	}
	if samples.process(uint32(pid)).runtime == runtimeJVM {
		ask, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer stop()
		_ = exec.CommandContext(
			ask,
			"jcmd",
			strconv.Itoa(pid),
			"Compiler.perfmap",
		).Run() // without it, the profile's note says what to do
	}
	p := samples.finish(runtimeFiles{attached: true})
	if p.Samples == 0 {
		p.note("The process did no work while it was watched.")
	}
	return p, nil
}

// request says how to sample a program.
func (o Options) request(program string, confined bool) sampler.Request {
	// Go and the JIT runtimes keep frame pointers; compilers of native code mostly do not.
	// The go command gets copies of the stack all the same: they fill perf's buffer
	// quickly, so that we hear of its temporary program before it is deleted.
	name, isGoProgram := cmp.Or(
		o.Runtime,
		runtimeOf(filepath.Base(program)),
	), isGo(program) &&
		filepath.Base(program) != "go"
	tables := o.CallGraph == CallGraphTables || o.CallGraph == "" && (name == "" || name == runtimePython) && !isGoProgram
	canUnwind := runtime.GOARCH == "amd64"
	return sampler.Request{
		Event: o.Event, Frequency: o.Frequency, Confined: confined,
		CopyStack: canUnwind && tables, CopyTop: canUnwind && isGoProgram && o.CallGraph == "",
	}
}

func isGo(program string) bool {
	_, err := buildinfo.ReadFile(program)
	return err == nil
}

func (c Command) program() (string, error) {
	if len(c.Args) == 0 {
		return "", errors.New("there is no command to profile")
	}
	name := c.Args[0]
	if filepath.Base(name) == name {
		if found, err := exec.LookPath(name); err == nil || c.Env != nil { // another environment has another PATH
			return found, nil
		}
		return "", fmt.Errorf("%s is not on the PATH; for a program in this folder write ./%[1]s", name)
	}
	if !filepath.IsAbs(name) {
		name, _ = filepath.Abs(filepath.Join(c.Dir, name))
	}
	return exec.LookPath(name)
}

func (c Command) title() string {
	words := make([]string, len(c.Args))
	for i, argument := range c.Args {
		words[i] = text.QuotePOSIX(argument)
	}
	return strings.Join(words, " ")
}

// recording is what any way of recording a command needs.
type recording struct {
	Command
	ctx     context.Context
	stop    context.CancelFunc
	options Options
	scratch string
	// confined is nil, or the only folders in which the command's files are trusted to be.
	confined []string
	output   cappedBuffer
	warmup   warmupWatch
}

func (c Command) start(ctx context.Context, options Options) (*recording, error) {
	r := &recording{Command: c, options: options}
	parent := os.TempDir()
	if c.Wrap != nil {
		parent, r.confined, r.options.SourceRoots = c.Checkout, []string{c.Checkout}, []string{c.Checkout}
	}
	scratch, err := os.MkdirTemp(parent, ".stepwatch-profile-")
	if err != nil {
		return nil, err
	}
	if r.scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(ctx)
	return r, nil
}

// timed counts the duration from the stream's first byte, since perf may take a while to start.
func (r *recording) timed(read func(io.Reader) error) func(io.Reader) error {
	return func(stream io.Reader) error {
		buffered := bufio.NewReader(stream)
		if _, err := buffered.Peek(1); err == nil && r.options.Duration > 0 {
			defer time.AfterFunc(r.options.Warmup+r.options.Duration, r.stop).Stop()
		}
		return read(buffered)
	}
}

func (r *recording) close() {
	r.stop()
	_ = os.RemoveAll(r.scratch)
}

func (r *recording) prepare(args []string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = r.Dir, r.Env, r.Stdin, r.Stderr
	cmd.Stdout = io.MultiWriter(&r.output, &r.warmup, cmp.Or(r.Stdout, io.Discard))
	cmd.WaitDelay = 3 * time.Second // for a program that ignores the interrupt, or leaves a daemon holding its output
	return cmd
}

func (r *recording) environment() []string { return (&exec.Cmd{Env: r.Env, Dir: r.Dir}).Environ() }

func (r *recording) wrap(cmd *exec.Cmd) error {
	if r.Wrap == nil {
		return nil
	}
	return r.Wrap(cmd)
}

// conclude adds what is known about the run itself.
func (r *recording) conclude(p *Profile, failure error) (*Profile, error) {
	switch {
	case r.ctx.Err() != nil:
		if r.options.Duration == 0 {
			p.note("The command was interrupted.")
		}
	case failure != nil && p.Samples < fewSamples:
		return nil, fmt.Errorf("%s failed: %w", p.Title, failure)
	case failure != nil:
		p.Failure = failure.Error()
		p.note("The command failed (%s), so this may not be the work that you meant to profile.", failure)
	case r.options.Warmup == 0:
		p.Runs = max(r.Runs, 1)
	}
	if p.Samples == 0 && r.options.Warmup > 0 {
		return nil, fmt.Errorf("no samples are left after a warm-up of %s; shorten it, or let the program run for "+
			"longer", r.options.Warmup)
	} else if p.Samples == 0 && p.Resource == Time {
		p.note("There are no samples: the command ended too soon, or only waited. Repeat a short command with --runs.")
	}
	p.Scores = scoresIn(r.output.Bytes())
	return p, nil
}

// scoresIn finds a harness's results in a program's output; most programs have none.
func scoresIn(output []byte) []bench.Result {
	file, err := format.Read("output", bytes.NewReader(output), format.Options{})
	if err != nil {
		return nil
	}
	return file.Results
}

// cappedBuffer keeps the start of what is written to it.
type cappedBuffer struct{ kept bytes.Buffer }

func (b *cappedBuffer) Write(data []byte) (int, error) {
	b.kept.Write(data[:min(len(data), maxOutput-b.kept.Len())])
	return len(data), nil
}

func (b *cappedBuffer) Bytes() []byte { return b.kept.Bytes() }
