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
	"strings"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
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

// steadyCounts keeps runtimes from doing work that depends on the clock or on chance.
var steadyCounts = []string{"GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=2GiB", "GODEBUG=asyncpreemptoff=1", "PYTHONHASHSEED=0"}

// counter counts the instructions of one process of a side.
type counter func(*Built, context.Context, *exec.Cmd) (int64, error)

// countInstructions gives each side's counts for some stations. They come from runs of their own, so that
// counting disturbs no time, and all are counted the same way.
func countInstructions(ctx context.Context, stations []*station, sides ...*Built) ([][]bench.Result, error) {
	defer sides[0].engine.ticking("counting instructions")()
	if process.CountsInstructions() {
		results, err := countWith(ctx, stations, sides, (*Built).countInHardware)
		if _, missing := exec.LookPath("valgrind"); !errors.Is(err, process.ErrNoCounters) || missing != nil {
			return results, err
		}
	}
	return countWith(ctx, stations, sides, (*Built).countInCachegrind)
}

func countWith(ctx context.Context, stations []*station, sides []*Built, count counter) ([][]bench.Result, error) {
	results := make([][]bench.Result, len(sides))
	for side := range sides {
		results[side] = make([]bench.Result, len(stations))
	}
	counting, ctx := errgroup.WithContext(ctx)
	counting.SetLimit(lanesFor(sides[0]))
	for i, s := range stations {
		counting.Go(func() (err error) {
			for side, b := range sides {
				if b.driver == nil {
					results[side][i], err = b.countCommand(ctx, s.cases[side].Results[0].Benchmark, count)
				} else {
					results[side][i], err = b.countIteration(ctx, s.cases[side], s.iterations, count)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return results, counting.Wait()
}

func (b *Built) countCommand(ctx context.Context, name string, count counter) (bench.Result, error) {
	var values []float64
	for range instructionRuns {
		instructions, err := count(b, ctx, b.wholeCommand(nil))
		if err != nil {
			return bench.Result{}, err
		}
		values = append(values, float64(instructions))
	}
	return ofProcesses(commandResult(name, bench.MetricInstructions, bench.Count, 0).Measure, values), nil
}

// countIteration takes the difference of two runs, in which start-up and set-up cancel.
func (b *Built) countIteration(ctx context.Context, c harness.Case, more int, count counter) (bench.Result, error) {
	fewer := max(2, more/4)
	var totals [2]int64
	for i, iterations := range []int{fewer, fewer + more} {
		command, err := b.driver.Command(c, iterations)
		if err != nil {
			return bench.Result{}, err
		}
		command.Env = append(command.Env, steadyCounts...)
		if totals[i], err = count(b, ctx, b.cmdOf(command)); err != nil {
			return bench.Result{}, err
		}
	}
	if totals[1] <= totals[0] {
		return bench.Result{}, fmt.Errorf("more iterations of %s took no more instructions, so one cannot be counted", c.Name)
	}
	measure := c.Results[0].Measure
	measure.Metric, measure.Unit, measure.Better = bench.MetricInstructions, bench.Count, bench.Lower
	return bench.Result{Measure: measure, Value: float64(totals[1]-totals[0]) / float64(more)}, nil
}

func (b *Built) countInHardware(ctx context.Context, cmd *exec.Cmd) (int64, error) {
	usage, err := b.execute(ctx, StepRun, cmd, nil, process.Options{Instructions: true})
	if err == nil && usage.Instructions == 0 {
		err = fmt.Errorf("%w that runs all the time; valgrind would serve instead", process.ErrNoCounters)
	}
	return usage.Instructions, err
}

func (b *Built) countInCachegrind(ctx context.Context, counted *exec.Cmd) (int64, error) {
	dir, err := os.MkdirTemp(b.Root, "stepwatch-cachegrind-") // the system's temporary folder for a command in place
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	options := strings.Fields("--quiet --tool=cachegrind --cache-sim=no --trace-children=yes")
	options = append(options, "--cachegrind-out-file="+filepath.Join(dir, "%p"), counted.Path)
	cmd := exec.Command("valgrind", append(options, counted.Args[1:]...)...)
	cmd.Dir, cmd.Env = counted.Dir, counted.Env
	var tail process.Tail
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
