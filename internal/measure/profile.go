package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/sampler"
	"stepwatch/internal/text"
)

const (
	// profileTime is how long a side works under the profiler, where that is ours to choose.
	profileTime = 1500 * time.Millisecond
	// goProfilerTime is longer, since Go's own profiler takes only 100 samples a second.
	goProfilerTime = 3 * time.Second
	// harnessProfileTime outweighs the start-up of an interpreter and its test runner.
	harnessProfileTime = 4 * time.Second
	// enoughSamples lets a slowdown of 5% stand out in a function that takes a tenth of the time.
	enoughSamples  = 4000
	repeatedTime   = 10 * time.Second
	maxProfileRuns = 1000
)

// harnessRuntimes tells what a suite's command runs, which its shell hides.
var harnessRuntimes = map[string]string{
	"pytest-benchmark": "python",
	"asv":              "python",
	"pyperf":           "python",
	"jmh":              "java",
	"vitest":           "node",
}

// Profile builds one side and profiles one of its benchmarks, or all of them in
// one process if the name is empty. A Go benchmark may be named without its package.
func (e *Engine) Profile(
	ctx context.Context,
	workload Workload,
	side Side,
	benchmark string,
	options profile.Options,
) (p *profile.Profile, err error) {
	b, err := e.Build(ctx, workload, side)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	if b.Suite.NativeGo() && b.driver != nil && benchmark != "" {
		if benchmark, err = b.fullGoName(benchmark); err != nil {
			return nil, err
		}
	}
	return b.profile(ctx, benchmark, 1, options)
}

func (b *Built) fullGoName(name string) (string, error) {
	all := b.groups
	var matching []string
	for _, group := range all {
		pkg, function, _ := strings.Cut(group, ".Benchmark")
		for _, full := range []string{name, pkg + "." + name, pkg + ".Benchmark" + name} {
			rest, held := strings.CutPrefix(full, pkg+".Benchmark"+function)
			if held && (function == "" || rest == "" || rest[0] == '/' || rest[0] == '-') {
				matching = append(matching, full)
				break
			}
		}
	}
	switch {
	case len(matching) == 1:
		return matching[0], nil
	case len(matching) > 1:
		return "", fmt.Errorf("%s may be any of %s; give its full name", name, strings.Join(matching, ", "))
	case len(all) == 0:
		return "", fmt.Errorf("%s is not a file or a program, and the suite has no benchmarks", name)
	}
	return "", fmt.Errorf("%s is not a file, a program or a benchmark; the nearest benchmark "+
		"is %s", name, text.Nearest(name, all))
}

// profile runs one benchmark under the profiler; a timed command is repeated so many times.
func (b *Built) profile(
	ctx context.Context,
	benchmark string,
	runs int,
	options profile.Options,
) (*profile.Profile, error) {
	defer b.engine.ticking("profiling " + b.Label)()
	if b.workload.Command == "" {
		return b.profileSuite(ctx, benchmark, options)
	}
	cmd, err := b.Command(ctx, "", 0)
	if err != nil {
		return nil, err
	}
	p, err := b.record(ctx, cmd, runs, nil, options)
	if err == nil {
		p.Title = b.workload.Command
	}
	return p, err
}

func (b *Built) profileSuite(ctx context.Context, benchmark string, options profile.Options) (*profile.Profile, error) {
	options.MeasuredOnly, options.Runtime = true, harnessRuntimes[b.Suite.Harness]
	length := options.Warmup + max(harnessProfileTime, options.Duration)
	var args []string
	if b.Suite.NativeGo() {
		length = goProfileTime(ctx, options)
	} else if benchmark != "" && b.driver == nil {
		args = b.longerRun(length)
	}
	if b.Suite.NativeGo() && options.Event == profile.EventAllocations && benchmark != "" {
		return b.countGoAllocations(ctx, benchmark, length, options)
	}
	return b.profileFor(ctx, benchmark, length, args, options)
}

// countGoAllocations profiles a known number of iterations, so that the profile's counts can be held against the
// measured one. Left to itself, a benchmark does not say how many it made on the way to its length.
func (b *Built) countGoAllocations(
	ctx context.Context, benchmark string, length time.Duration, options profile.Options,
) (*profile.Profile, error) {
	const trialShare = 20
	trial, err := b.profileFor(ctx, benchmark, length/trialShare, nil, options)
	if err != nil {
		return nil, err
	}
	times := slices.DeleteFunc(slices.Clone(trial.Scores), func(score bench.Result) bool {
		return score.Metric != bench.MetricTime
	})
	if len(times) != 1 || times[0].Value <= 0 {
		return b.profileFor(ctx, benchmark, length, nil, options)
	}
	iterations := int(math.Ceil(float64(length) / times[0].Value))
	p, err := b.profileFor(ctx, benchmark, length, []string{fmt.Sprintf("-test.benchtime=%dx", iterations)}, options)
	if err == nil {
		p.Operations = iterations
	}
	return p, err
}

// profileFor runs a benchmark for about a length of time, with further arguments for its harness.
func (b *Built) profileFor(
	ctx context.Context, benchmark string, length time.Duration, args []string, options profile.Options,
) (*profile.Profile, error) {
	cmd, err := b.Command(ctx, benchmark, length, args...)
	if err != nil {
		return nil, err
	}
	var printed cappedBuffer
	started := time.Now()
	p, err := b.record(ctx, cmd, 1, &printed, options)
	// A harness whose length is not ours to choose is repeated instead.
	if err == nil && b.driver == nil && p.Resource == profile.Time {
		if runs := min(enoughSamples/max(p.Samples, 1), int64(repeatedTime/time.Since(started))); runs > 1 {
			printed.kept.Reset()
			p, err = b.record(ctx, cmd, int(runs), &printed, options)
		}
	}
	if err != nil {
		return nil, err
	}
	p.Title, p.Runs = cmp.Or(benchmark, "the suite"), 0 // two sides' runs differ in their work
	switch {
	case ctx.Err() != nil || options.Duration > 0:
		return p, nil
	case b.driver != nil && !b.Suite.NativeGo(): // it prints in a way of its own
		p.Operations = b.operationsIn(length, benchmark, p)
		return p, nil
	}
	return p, b.addScores(p, &printed.kept, benchmark)
}

// record profiles a prepared process. What it prints goes to printed, unless that is nil.
func (b *Built) record(
	ctx context.Context, cmd *exec.Cmd, runs int, printed io.Writer, options profile.Options,
) (*profile.Profile, error) {
	var tail process.Tail
	args := append([]string{cmd.Path}, cmd.Args[1:]...)
	command := profile.Command{Args: args, Dir: cmd.Dir, Env: cmd.Env, Stderr: &tail, Runs: runs}
	if printed != nil {
		command.Stdout = io.MultiWriter(&tail, printed)
	}
	if b.engine.Wrap != nil {
		command.Wrap, command.Checkout = b.Wrap, cmp.Or(b.Root, b.Dir)
	}
	p, err := profile.Record(ctx, command, options)
	if err == nil && p.Failure != "" {
		err = errors.New(p.Failure)
	}
	if err != nil {
		return nil, fmt.Errorf("profiling %s: %w%s", b.Label, err, strings.TrimRight("\n"+tail.String(), "\n"))
	}
	return p, nil
}

// operationsIn is the work that a driver was asked for, or 0 if the harness chose that, and gave a score.
func (b *Built) operationsIn(length time.Duration, benchmark string, p *profile.Profile) int {
	for _, c := range b.surveyed {
		if len(p.Scores) == 0 && (benchmark == c.Name || benchmark == c.ID) {
			return iterationsIn(length, c)
		}
	}
	return 0
}

// longerRun asks a harness to stay in one benchmark, where a suite's short run would be mostly start-up.
func (b *Built) longerRun(length time.Duration) []string {
	if !strings.Contains(b.Suite.Run, config.FilterPlaceholder) {
		return nil // every case would run that long
	}
	seconds := fmt.Sprint(length.Seconds())
	return map[string][]string{
		"google-benchmark": {"--benchmark_min_time=" + seconds},
		// Long rounds keep the harness's own loop and its saving of each round out of the profile.
		"pytest-benchmark": {"--benchmark-max-time=" + seconds, "--benchmark-min-time=0.01"},
	}[b.Suite.Harness]
}

func goProfileTime(ctx context.Context, options profile.Options) time.Duration {
	if options.Event == "" && sampler.Probe(ctx).Refusal != nil {
		return goProfilerTime
	}
	return options.Warmup + max(profileTime, options.Duration)
}

// addScores reads the harness's results, which also show whether the right benchmark ran, and only that one.
func (b *Built) addScores(p *profile.Profile, printed *bytes.Buffer, benchmark string) error {
	results, err := b.read(printed)
	if err != nil {
		return fmt.Errorf("profiling %s in %s: %w", p.Title, b.Label, err)
	}
	p.Scores = results
	var names []string
	for _, result := range results {
		if !slices.Contains(names, result.Benchmark) {
			names = append(names, result.Benchmark)
		}
	}
	if benchmark != "" &&
		!slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, benchmark) }) {
		return fmt.Errorf("%s has no benchmark %s; the nearest is %s", b.Label, benchmark, text.Nearest(benchmark, names))
	}
	if benchmark != "" && len(names) > 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("The profile covers %d benchmarks. To have one alone, give its full name, "+
			"and put {filter} in the suite's run command.", len(names)))
	}
	return nil
}
