package measure

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"

	"stepwatch/internal/bench"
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

func (b *Built) timedCommand(extra []string) *exec.Cmd {
	cmd := b.direct(extra)
	if cmd == nil {
		cmd = process.Shell(b.commandLine(extra))
	}
	return b.inDir(cmd, b.Dir)
}

// timeCommand runs the command once. Only the first run's output is kept, for
// an error message, since reading it would slow the command down.
func (b *Built) timeCommand(ctx context.Context, name string, order order) ([]bench.Result, error) {
	var tail process.Tail
	var messages io.Writer
	if order.round == 0 {
		messages = &tail
	}
	options := process.Options{ExactRSS: order.round <= exactRSSRuns || slices.ContainsFunc(order.cases, func(m bench.Measure) bool {
		return m.Metric == bench.MetricMaxRSS
	})}
	if order.round == 0 || b.timed == nil {
		b.timed = b.timedCommand(nil)
	}
	cmd := &exec.Cmd{Path: b.timed.Path, Args: slices.Clone(b.timed.Args), Dir: b.timed.Dir, Env: slices.Clone(b.timed.Env), Err: b.timed.Err}
	usage, err := b.execute(ctx, StepRun, cmd, messages, options)
	if err != nil {
		return nil, withOutput(err, &tail)
	}
	results := []bench.Result{
		commandResult(name, bench.MetricTime, bench.Nanoseconds, int64(usage.Wall)),
		commandResult(name, bench.MetricCPUTime, bench.Nanoseconds, int64(usage.CPU)),
	}
	if usage.MaxRSS > 0 {
		results = append(results, commandResult(name, bench.MetricMaxRSS, bench.Bytes, usage.MaxRSS))
	}
	return results, nil
}

func commandResult(name, metric string, unit bench.Unit, value int64) bench.Result {
	return bench.Result{Measure: bench.Measure{Key: bench.Key{Benchmark: name, Metric: metric, Unit: unit}, Harness: CommandHarness}, Value: float64(value)}
}

// order is what an experiment asks of one process.
type order struct {
	part part
	// cases are those wanted; none means all.
	cases []bench.Measure
	// round counts from 0.
	round int
}

// sample runs one process and returns the wanted results. A command's are under the given name.
func (b *Built) sample(ctx context.Context, name string, order order) (results []bench.Result, err error) {
	if b.workload.Command != "" {
		results, err = b.timeCommand(ctx, name, order)
	} else {
		results, err = b.runHarness(ctx, order.part, order.cases)
	}
	return slices.DeleteFunc(results, func(result bench.Result) bool {
		chosen := b.workload.Command != "" || len(b.workload.Cases) == 0 || slices.ContainsFunc(b.workload.Cases, func(name string) bool {
			return name == result.Benchmark || b.nativeGo() && strings.HasPrefix(result.Benchmark, name+"/")
		})
		if chosen && b.workload.wantsMetric(result.Metric) {
			return false
		}
		b.unwanted[result.Key] = true
		return true
	}), err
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
			words = b.timedCommand(nil).Args
		}
		for _, word := range slices.Concat((&exec.Cmd{Env: b.env}).Environ(), words) {
			sizes[i] += len(word) + 1
		}
	}
	for i, b := range sides {
		b.env = append(b.env, paddingVariable+strings.Repeat("x", max(0, sizes[1-i]-sizes[i])))
	}
}
