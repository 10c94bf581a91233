package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure/process"
)

// instructionRuns is few, since counts barely vary and cachegrind is slow.
const instructionRuns = 3

var errNoInstructions = errors.New("counting instructions needs hardware counters, which this machine does not offer, or else valgrind, which is not installed")

func checkInstructions(workload Workload) error {
	if _, err := exec.LookPath("valgrind"); workload.Instructions && err != nil && !process.CountsInstructions() {
		return errNoInstructions
	}
	return nil
}

// countInstructions counts in runs of its own, so that counting disturbs no time. All sides are counted the same way.
func (e *Engine) countInstructions(ctx context.Context, name string, sides ...*Built) ([]bench.Result, error) {
	defer e.ticking("counting instructions")()
	if process.CountsInstructions() {
		results, err := countWith(ctx, name, sides, (*Built).countInHardware)
		if _, missing := exec.LookPath("valgrind"); !errors.Is(err, process.ErrNoCounters) || missing != nil {
			return results, err
		}
	}
	return countWith(ctx, name, sides, (*Built).countInCachegrind)
}

func countWith(ctx context.Context, name string, sides []*Built, count func(*Built, context.Context) (int64, error)) ([]bench.Result, error) {
	results := make([]bench.Result, len(sides))
	for i, b := range sides {
		var values []float64
		for range instructionRuns {
			instructions, err := count(b, ctx)
			if err != nil {
				return nil, err
			}
			values = append(values, float64(instructions))
		}
		results[i] = ofProcesses(commandResult(name, bench.MetricInstructions, bench.Count, 0).Measure, values)
	}
	return results, nil
}

func (b *Built) countInHardware(ctx context.Context) (int64, error) {
	usage, err := b.execute(ctx, StepRun, b.timedCommand(nil), nil, process.Options{Instructions: true})
	if err == nil && usage.Instructions == 0 {
		err = fmt.Errorf("%w that runs all the time; valgrind would serve instead", process.ErrNoCounters)
	}
	return usage.Instructions, err
}

func (b *Built) countInCachegrind(ctx context.Context) (int64, error) {
	dir, err := os.MkdirTemp(b.Root, "stepwatch-cachegrind-") // the system's temporary folder for a command in place
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	timed := b.timedCommand(nil)
	options := []string{"--quiet", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes", "--cachegrind-out-file=" + filepath.Join(dir, "%p")}
	var tail process.Tail
	cmd := b.inDir(exec.Command("valgrind", slices.Concat(options, []string{timed.Path}, timed.Args[1:])...), b.Dir)
	if _, err := b.execute(ctx, StepRun, cmd, &tail, process.Options{}); err != nil {
		return 0, withOutput(err, &tail)
	}
	total, err := sumCachegrind(dir)
	if err == nil && total == 0 {
		err = &StepError{Kind: StepRun, Side: b.Label, Err: errors.New("cachegrind counted nothing"), Output: tail.String()}
	}
	return total, err
}

// sumCachegrind adds up the file that each process left, whose last line is "summary: N".
func sumCachegrind(dir string) (total int64, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range slices.DeleteFunc(files, func(file fs.DirEntry) bool { return !file.Type().IsRegular() }) {
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return 0, err
		}
		_, summary, _ := bytes.Cut(data, []byte("\nsummary:"))
		if fields := bytes.Fields(summary); len(fields) > 0 {
			count, _ := strconv.ParseInt(string(fields[0]), 10, 64)
			total += count
		}
	}
	return total, err
}
