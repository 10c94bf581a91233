package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"stepwatch/internal/bench"
)

var googleHarness = harness{
	name: bench.HarnessGoogle, kind: "cmake", find: findCMake, driver: newGoogle,
	build: "cmake --build build --config Release", command: "build/benchmarks", filter: googleFilter,
}

// googleFilter avoids the escapes that a POSIX regular expression does not have.
func googleFilter(cases []bench.Measure) []string {
	return []string{"--benchmark_filter=" + strings.NewReplacer(`\]`, "[]]", `\}`, "[}]").Replace(exactNames(cases))}
}

// googleDriver starts a process for each run, which takes Google Benchmark a few milliseconds.
type googleDriver struct {
	listedDriver[googlePlan]
	runs atomic.Int64
}

type googlePlan struct {
	nativePlan
	// Counts holds the programs that take a number of iterations. Before version 1.8 they take only a time.
	Counts map[string]bool
}

func newGoogle(checkout *Checkout) Driver {
	return &googleDriver{listedDriver: newListed[googlePlan](checkout)}
}

func (d *googleDriver) Build(ctx context.Context) error {
	programs, err := d.programs(ctx)
	if err != nil {
		return err
	}
	plan := googlePlan{nativePlan{Programs: programs}, map[string]bool{}}
	for _, group := range slices.Sorted(maps.Keys(programs)) {
		listed, err := d.Run(ctx, d.command(programs[group], "--benchmark_list_tests=true"))
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(listed.Stdout)) {
			if name := strings.TrimSpace(line); name != "" {
				plan.Cases = append(plan.Cases, Case{Name: name, Group: group, ID: name})
			}
		}
		help, _ := d.Run(ctx, d.command(programs[group], "--help")) // a main of its own may refuse it
		plan.Counts[group] = bytes.Contains(help.Stdout, []byte("<integer>x"))
	}
	plan.Cases = slices.CompactFunc(plan.Cases, func(a, b Case) bool { return a.ID == b.ID && a.Group == b.Group })
	tellApart(plan.Cases, filepath.Base)
	return d.savePlan(plan)
}

var googleRegistration = regexp.MustCompile(`\bBENCHMARK(_[A-Z0-9_]+)?\s*\(\s*[^"\s]|\bRegisterBenchmark\b`)

// programs are those that the suite's own commands made, or else those that CMake makes.
func (d *googleDriver) programs(ctx context.Context) (map[string]program, error) {
	if d.Suite.Build != "" && len(d.Suite.Packages) > 0 {
		programs := map[string]program{}
		for _, name := range d.Suite.Packages {
			programs[name] = program{Path: absolute(d.Dir, name)}
		}
		return programs, nil
	}
	return d.buildWithCMake(ctx, func(target cmakeTarget) bool {
		if len(d.Suite.Packages) > 0 {
			return slices.Contains(d.Suite.Packages, target.Name)
		}
		return slices.ContainsFunc(target.Sources, func(file struct{ Path string }) bool {
			source, _ := d.read(absolute(d.Dir, file.Path))
			return !isForeign(file.Path) && googleRegistration.Match(source)
		})
	})
}

func (d *googleDriver) command(p program, args ...string) Command {
	own := slices.DeleteFunc(slices.Clone(d.Suite.Args), isCMakeOption)
	return Command{Step: StepRun, Args: slices.Concat([]string{p.Path}, own, args), Env: p.Env}
}

// googleOvershoot is how much longer than its least time the library aims to run.
const googleOvershoot = 1.4

// caseArgs ask for so many iterations, or for the time that they took in the survey.
func (plan googlePlan) caseArgs(c Case, iterations int) []string {
	share := float64(iterations) / float64(max(c.Iterations, 1))
	work := fmt.Sprintf("%f", share*SliceTime.Seconds()/googleOvershoot)
	switch {
	case plan.Counts[c.Group] && c.Iterations > 0:
		work = fmt.Sprint(iterations, "x")
	case plan.Counts[c.Group]:
		work += "s"
	}
	filter := googleFilter([]bench.Measure{{Key: bench.Key{Benchmark: c.ID}}})
	return append(filter, "--benchmark_min_time="+work, "--benchmark_repetitions=1")
}

func (d *googleDriver) Command(c Case, iterations int) (Command, error) {
	plan, err := d.plan()
	return d.command(plan.Programs[c.Group], plan.caseArgs(c, iterations)...), err
}

func (d *googleDriver) Open(ctx context.Context, number int) (Layout, error) {
	plan, err := d.plan()
	return &googleLayout{d, plan, d.layoutOf(context.WithoutCancel(ctx), plan.Programs, number)}, err
}

func (d *googleDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	return nativeReach(ctx, [2]nativeSide{base.(*googleDriver).side(), d.side()}, changed, cases)
}

func (d *googleDriver) side() nativeSide {
	plan, _ := d.plan() // Groups has reported it
	return nativeSide{Checkout: d.Checkout, driver: d, programs: plan.Programs, products: d.cmakeProducts()}
}

type googleLayout struct {
	driver   *googleDriver
	plan     googlePlan
	programs map[string]func() program
}

func (l *googleLayout) Prepare(_ context.Context, c Case) error {
	l.programs[c.Group]()
	return nil
}

func (l *googleLayout) Close() error { return nil }

func (l *googleLayout) Survey(ctx context.Context, group string) ([]Case, error) {
	var surveyed []Case
	for _, c := range inGroup(choose(l.plan.Cases, l.driver.Chosen), group) {
		run, err := l.run(ctx, c, 1, AllCores)
		for tries := 1; err == nil && run.parallel() && tries < parallelRuns; tries++ {
			run, err = l.run(ctx, c, 1, AllCores)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(err, errSkipped) {
			continue
		}
		if c.Err = err; err == nil {
			c.Parallel = run.parallel()
			c.WallClock = run.Queued == nil || strings.Contains(c.ID, googleManualTime)
			c.Busy = !c.WallClock && !run.Blocked
			c.Iterations = int(min(math.Ceil(float64(SliceTime)/max(run.time(false), 0.1)), maxIterations))
			c.Results, c.Err = run.results(c)
		}
		surveyed = append(surveyed, c)
	}
	return surveyed, nil
}

func (l *googleLayout) Run(ctx context.Context, c Case, iterations int, core Core) ([]bench.Result, error) {
	run, err := l.run(ctx, c, iterations, core)
	if err != nil {
		return nil, err
	}
	return run.results(c)
}

const (
	googleManualTime = "/manual_time"
	// parallelRuns must all look parallel, since on a busy machine one in a hundred does by chance.
	parallelRuns = 3
	// startUpSwitches is how often a process may block without its benchmark having done so.
	startUpSwitches = 8
)

// googleRun is one process's rows for a case, with the usage of them all.
type googleRun struct {
	rows []object
	usage
}

func (l *googleLayout) run(ctx context.Context, c Case, iterations int, core Core) (googleRun, error) {
	d := l.driver
	file := d.scratchPath(fmt.Sprint("run-", d.runs.Add(1), ".json"))
	defer func() { _ = d.remove(file) }()
	args := append(l.plan.caseArgs(c, iterations), "--benchmark_out_format=json", "--benchmark_out="+file)
	command := d.command(l.programs[c.Group](), args...)
	command.Core, command.Rotate = core, true
	output, err := d.Run(ctx, command)
	if err != nil {
		return googleRun{}, err
	}
	content, err := d.read(file)
	if err != nil {
		return googleRun{}, err
	}
	return parseGoogleRun(content, output)
}

// googleNotFinite matches the values that the library writes and JSON does not have.
var googleNotFinite = regexp.MustCompile(`(?m): -?(NaN|Infinity)(,?)$`)

func parseGoogleRun(content []byte, output Output) (run googleRun, err error) {
	if len(content) == 0 { // a line that the program printed beside its list, and no case
		return run, errSkipped
	}
	var report struct{ Benchmarks []object }
	if err := json.Unmarshal(googleNotFinite.ReplaceAll(content, []byte(": null$2")), &report); err != nil {
		return run, fmt.Errorf("its results are damaged: %w", err)
	}
	threads := 1.0
	for _, row := range report.Benchmarks {
		if row["error_occurred"] == true {
			return run, fmt.Errorf("%v", row["error_message"])
		}
		if row["skipped"] == true || row["run_type"] == "aggregate" && row["aggregate_name"] != "mean" {
			continue
		}
		count, scale := numberIn(row, "iterations"), googleUnit(row)
		run.rows, run.Iterations, threads = append(run.rows, row), run.Iterations+count, numberIn(row, "threads")
		run.Timed.Wall += numberIn(row, "real_time") * scale * count
		run.Timed.CPU += numberIn(row, "cpu_time") * scale * count
	}
	if len(run.rows) == 0 {
		return run, errSkipped
	}
	run.addProcess(output, threads)
	return run, nil
}

// addProcess infers what the library does not say from what the whole process used.
func (r *googleRun) addProcess(output Output, threads float64) {
	r.Whole = span{float64(output.Wall), float64(output.CPU)}
	queued := float64(output.Queued)
	if runtime.GOOS == "linux" {
		r.Queued = &queued
	}
	away := r.Timed.Wall - r.Timed.CPU
	r.Blocked = output.Switches > startUpSwitches || away > queued+r.Timed.Wall/50
	waitsForOthers := away-queued > r.Timed.CPU && r.Whole.CPU-r.Timed.CPU > r.Timed.Wall*0.8
	if threads > 1 || r.Whole.CPU > 1.25*(r.Whole.Wall-queued) || waitsForOthers {
		r.Others = r.Whole.CPU
	}
}

func numberIn(row object, key string) float64 {
	number, _ := row[key].(float64)
	return number
}

// googleUnit is the nanoseconds in a row's unit of time.
func googleUnit(row object) float64 {
	unit, _ := time.ParseDuration(fmt.Sprint("1", row["time_unit"]))
	return float64(max(unit, time.Nanosecond))
}

// results take the wait for a core out of the real time, and out of the rates that are based on that.
func (r googleRun) results(c Case) ([]bench.Result, error) {
	if kept := r.time(c.Parallel) * r.Iterations / r.Timed.Wall; kept > 0 && !strings.Contains(c.ID, googleManualTime) {
		for _, row := range r.rows {
			for key := range row {
				if key == "real_time" {
					row[key] = numberIn(row, key) * kept
				} else if strings.HasSuffix(key, "_per_second") && strings.Contains(c.ID, "/real_time") {
					row[key] = numberIn(row, key) / kept
				}
			}
		}
	}
	results, err := resultsOf("google-benchmark-json", object{"benchmarks": r.rows})
	return renamed(results, c.Name), err
}
