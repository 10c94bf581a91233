package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/profile/sampler"
)

// attachDuration is how long a running process is watched unless told otherwise.
const attachDuration = 10 * time.Second

type profileFlags struct {
	profileOutputs
	options          profile.Options
	threshold        config.Percent
	pid, runs        int
	base, suite, raw string
	listEvents       bool
}

func newProfileCommand(a *app) *cobra.Command {
	f := profileFlags{}
	cmd := &cobra.Command{
		Use:   "profile [flags] (-- COMMAND... | BENCHMARK | FILE | --pid PID)",
		Short: "Show where the time goes, down to the instructions",
		Long: `Profile a command, a benchmark of the project's suite or a running process, or
open a perf.data, pprof, JFR or folded-stacks file. The report has the hottest
regions as annotated assembly, the hottest methods, and the time by source; the
HTML page adds a flame graph. Java, .NET, Node and Python need no flags.

The command's own output goes to standard error.`,
		Example: `  stepwatch profile -- ./encode big.json
  stepwatch profile --warmup 5s --html profile.html -- java -jar benchmarks.jar
  stepwatch profile BenchmarkDecode
  stepwatch profile --pid 4242 --duration 30s
  stepwatch profile --format folded perf.data
  stepwatch profile --base before.pprof after.pprof`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			if f.listEvents {
				return a.listEvents(ctx, f.format)
			}
			if err := f.settle(cmd, args); err != nil {
				return err
			}
			return a.runProfile(ctx, &f, args, cmd.ArgsLenAtDash() == 0)
		},
	}
	f.bind(cmd)
	return cmd
}

func (f *profileFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.profileOutputs.bind(cmd)
	samplingFlags(cmd, &f.options)
	flags.Var(&f.threshold, "threshold", "show the assembly of regions above this share (default 10%)")
	choiceFlag(cmd, &f.options.CallGraph, "call-graph", "how to find callers (default: to suit the "+
		"program)", profile.CallGraphFramePointers, profile.CallGraphTables)
	flags.IntVar(&f.options.Frequency, "frequency", sampler.DefaultFrequency, "samples a second for each busy thread")
	flags.DurationVar(&f.options.Duration, "duration", 0, "stop after so long (default: at the command's end; 10s "+
		"with --pid)")
	flags.IntVar(&f.runs, "runs", 1, "run a short command so many times")
	flags.IntVarP(&f.pid, "pid", "p", 0, "watch this running process")
	flags.StringVar(&f.suite, "suite", "", "the suite in stepwatch.toml that has the benchmark")
	flags.StringVar(&f.base, "base", "", "show the difference from this earlier profile `file`")
	flags.StringVar(&f.options.Binary, "binary", "", "the `program` behind a pprof file, for its assembly")
	flags.StringVar(&f.raw, "perf-data", "", "also save the recording to this `file`, for perf's own tools")
	flags.BoolVar(&f.listEvents, "list-events", false, "list the events that this machine can sample")
}

// samplingFlags are those that compare --profile has too.
func samplingFlags(cmd *cobra.Command, options *profile.Options) {
	cmd.Flags().StringVar(&options.Event, "event", "", "a perf event, or allocations, allocated-bytes, peak-memory, "+
		"blocked or contention (default: cycles, or the CPU clock)")
	cmd.Flags().DurationVar(&options.Warmup, "warmup", 0, "leave so long at the start out of the profile")
	choiceFlag(cmd, (*string)(&options.Syntax), "syntax", "x86 assembly syntax, Intel's by "+
		"default", string(disasm.Intel), string(disasm.ATT))
}

// settle checks the flags before any work is done, and completes the options.
func (f *profileFlags) settle(cmd *cobra.Command, args []string) error {
	o := &f.options
	switch {
	case f.pid != 0 && len(args) > 0:
		return errors.New("give --pid or something else to profile, not both")
	case len(args) == 0 && f.pid == 0 && f.suite == "":
		return fmt.Errorf("say what to profile: a command after --, a benchmark, a file or --pid\nSee '%s "+
			"--help'", cmd.CommandPath())
	case cmd.ArgsLenAtDash() > 0:
		return fmt.Errorf("%s stands before --; the whole command goes after it", args[0])
	case f.runs < 1 || o.Frequency < 1 || o.Warmup < 0 || o.Duration < 0 || f.pid < 0:
		return errors.New("--runs, --frequency, --warmup, --duration and --pid must be positive")
	case f.threshold.Fraction > 1:
		return errors.New("--threshold is a share of the samples, so it cannot exceed 100%")
	}
	if f.base != "" {
		*o = o.ForComparison()
	}
	if f.threshold.Given {
		o.Threshold = max(f.threshold.Fraction, 1e-9)
	}
	if f.pid != 0 && o.Duration == 0 {
		o.Duration = attachDuration
	}
	return f.check(f.base != "")
}

func (a *app) runProfile(ctx context.Context, f *profileFlags, args []string, isCommand bool) (err error) {
	var base *profile.Profile
	if f.base != "" {
		if base, err = profile.Open(f.base, f.options); err != nil {
			return err
		}
	}
	p, err := a.takeProfile(ctx, f, args, isCommand)
	if err != nil {
		return err
	}
	if base != nil {
		if base.Unit != p.Unit {
			return fmt.Errorf("the base sampled %s and this profile %s, which cannot be compared", base.Event, p.Event)
		}
		return a.printDifference(&f.profileOutputs, profile.Compare(base, p, profile.Measured{}, nil))
	}
	return a.printProfile(&f.profileOutputs, p)
}

func (a *app) takeProfile(
	ctx context.Context,
	f *profileFlags,
	args []string,
	isCommand bool,
) (p *profile.Profile, err error) {
	if !isCommand && len(args) == 1 && profile.IsFile(args[0]) {
		if f.raw != "" {
			return nil, errors.New("--perf-data saves a new recording, and a file is not recorded")
		}
		return profile.Open(args[0], f.options)
	}
	if f.raw != "" {
		file, err := os.OpenFile(f.raw, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600) // it holds copies of the program's stack
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		f.options.Raw = file
	}
	if f.pid != 0 {
		a.note("watching process %d for %s; Ctrl-C stops sooner", f.pid, f.options.Warmup+f.options.Duration)
		return profile.Attach(ctx, f.pid, f.options)
	}
	if len(args) > 0 && f.suite == "" && !isCommand {
		_, err := exec.LookPath(args[0])
		isCommand = err == nil || len(args) > 1
	}
	if !isCommand {
		return a.profileBenchmark(ctx, f, strings.Join(args, " "))
	}
	command := profile.Command{Args: args, Stdout: a.stderr, Stderr: a.stderr, Runs: f.runs}
	if !isTerminal(a.stdin) { // the command runs in the background, where reading a terminal would stop it
		command.Stdin = a.stdin
	}
	return profile.Record(ctx, command, f.options)
}

func (a *app) profileBenchmark(ctx context.Context, f *profileFlags, name string) (*profile.Profile, error) {
	progress := a.progress()
	defer progress.clear()
	engine := &measure.Engine{Progress: progress.update}
	_, workload, _, err := a.inRepository(ctx, engine, &experimentOptions{suite: f.suite}, nil)
	if errors.Is(err, git.ErrNoRepository) || errors.Is(err, config.ErrNoSuite) {
		return nil, fmt.Errorf("%s is not a file or a program, and there is no suite of benchmarks here ('stepwatch "+
			"init' sets one up)", cmp.Or(name, f.suite))
	} else if err != nil {
		return nil, err
	}
	return engine.Profile(ctx, workload, measure.Side{}, name, f.options)
}

func (a *app) listEvents(ctx context.Context, format string) error {
	names, err := sampler.Events(ctx)
	if err != nil {
		return err
	}
	names = append(names, profile.RuntimeEvents...)
	if format == formatJSON {
		return a.writeJSON(map[string]any{"events": names})
	}
	_, err = fmt.Fprintln(a.stdout, strings.Join(names, "\n"))
	return err
}
