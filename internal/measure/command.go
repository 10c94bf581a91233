package measure

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
)

// CommandHarness is the Harness of results that stepwatch timed itself.
const CommandHarness = "command"

// exactRSSRuns is how many runs of a command pay the slower start that gives a small peak RSS, unless more are needed.
const exactRSSRuns = 16

func (b *Built) commandLine(extra []string) string {
	return strings.TrimSpace(strings.TrimSpace(b.workload.Command) + " " + process.Join(slices.Concat(b.Suite.Args, extra)))
}

// direct is the command without a shell, or nil if it needs one.
func (b *Built) direct(extra []string) *exec.Cmd {
	if b.viaShell || b.Suite.Env["PATH"] != "" {
		return nil
	}
	return process.Direct(b.commandLine(extra), b.Dir)
}

func (b *Built) wholeCommand(extra []string) *exec.Cmd {
	cmd := b.direct(extra)
	if cmd == nil {
		cmd = process.Shell(b.commandLine(extra))
	}
	return b.inDir(cmd, b.Dir)
}

// timedCommand is a command as the one case of a layout.
type timedCommand struct {
	*Built
	name string
	// prepared is the command of the first run, which saves later ones the search for its program.
	prepared *exec.Cmd
	runs     int
}

// Survey keeps the command's output, for an error message. Later runs do not, since reading it would slow them down.
func (c *timedCommand) Survey(ctx context.Context, _ string) ([]harness.Case, error) {
	var tail process.Tail
	results, err := c.time(ctx, &tail, process.Options{ExactRSS: true})
	return []harness.Case{{Results: results, Parallel: true}}, withOutput(err, &tail)
}

func (c *timedCommand) Run(ctx context.Context, wanted harness.Case, _ int, _ harness.Core) ([]bench.Result, error) {
	c.runs++
	pursued := slices.ContainsFunc(wanted.Results, func(r bench.Result) bool { return r.Metric == bench.MetricMaxRSS })
	return c.time(ctx, nil, process.Options{ExactRSS: c.runs <= exactRSSRuns || pursued})
}

func (c *timedCommand) Close() error { return nil }

func (c *timedCommand) time(ctx context.Context, messages io.Writer, options process.Options) ([]bench.Result, error) {
	first := c.prepared
	cmd := &exec.Cmd{
		Path: first.Path, Args: slices.Clone(first.Args), Dir: first.Dir, Env: slices.Clone(first.Env), Err: first.Err,
	}
	usage, err := c.execute(ctx, StepRun, cmd, messages, options)
	if err != nil {
		return nil, err
	}
	results := []bench.Result{
		commandResult(c.name, bench.MetricTime, bench.Nanoseconds, int64(usage.Wall)),
		commandResult(c.name, bench.MetricCPUTime, bench.Nanoseconds, int64(usage.CPU)),
	}
	if usage.MaxRSS > 0 {
		results = append(results, commandResult(c.name, bench.MetricMaxRSS, bench.Bytes, usage.MaxRSS))
	}
	return results, nil
}

func commandResult(name, metric string, unit bench.Unit, value int64) bench.Result {
	return bench.Result{Measure: bench.Measure{Key: bench.Key{Benchmark: name, Metric: metric, Unit: unit}, Harness: CommandHarness}, Value: float64(value)}
}

// paddingVariable fills the shorter side's environment.
const paddingVariable = "STEPWATCH_PADDING="

// equalise starts both sides the same way, and with as many bytes of
// environment and arguments, since those shift the stack and with it the speed.
func equalise(sides [2]*Built) {
	if sides[0].workload.Command != "" && (sides[0].direct(nil) == nil || sides[1].direct(nil) == nil) {
		sides[0].viaShell, sides[1].viaShell = true, true
	}
	var sizes [2]int
	for i, b := range sides {
		b.env = slices.DeleteFunc(slices.Clone(b.env), func(variable string) bool { return strings.HasPrefix(variable, paddingVariable) })
		words := b.Suite.Args
		if b.workload.Command != "" {
			words = b.wholeCommand(nil).Args
		}
		for _, word := range slices.Concat((&exec.Cmd{Env: b.env}).Environ(), words) {
			sizes[i] += len(word) + 1
		}
	}
	for i, b := range sides {
		b.env = append(b.env, paddingVariable+strings.Repeat("x", max(0, sizes[1-i]-sizes[i])))
	}
}
