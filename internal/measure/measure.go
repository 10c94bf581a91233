package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
	"stepwatch/internal/stats"
)

// DefaultProcesses is how many times Measure runs a workload, after a warm-up.
const DefaultProcesses = 10

// MeasureRequest asks for the results of one side alone.
type MeasureRequest struct {
	Workload
	Side Side
	// Processes is DefaultProcesses by default, and fewer are run if the Budget ends first.
	Processes int
	Budget    time.Duration
	// KeepGoing leaves out a benchmark that fails, with a warning, as long as another gives results.
	KeepGoing bool
	// OneCore times cases as a pair does, without the wait for a core. A busy machine then
	// hardly shows in the figures, but they do not belong in a history of the harness's own runs.
	OneCore bool
}

// Measurement has a sample from each process, and their median as each result's value.
type Measurement struct {
	Subject
	Results  []bench.Result `json:"results"`
	Warnings []string       `json:"warnings,omitempty"`
}

// Measure builds and measures one side. If ctx ends while it measures, it returns what it has along with the error.
func (e *Engine) Measure(ctx context.Context, request MeasureRequest) (measurement *Measurement, err error) {
	if err := checkInstructions(request.Workload); err != nil {
		return nil, err
	}
	b, err := e.Build(ctx, request.Workload, request.Side)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	r := &repetition{keepGoing: request.KeepGoing, oneCore: request.OneCore}
	r.sides, r.budget = [2]*Built{b, b}, b.workload.budget(request.Budget)
	rounds, err := r.repeat(ctx, cmp.Or(request.Processes, DefaultProcesses))
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	results := slices.DeleteFunc(pool(rounds), func(result bench.Result) bool { return r.hasFailed(result.Benchmark) })
	if len(results) == 0 {
		return nil, cmp.Or(err, r.firstFailure, b.nothingMeasured())
	}
	measurement = &Measurement{Subject: b.Subject, Results: results, Warnings: b.warnings}
	for _, failure := range r.failures {
		warning := failure.Benchmark + " " + failure.Reason + ", and is left out; --verbose shows its output"
		measurement.Warnings = append(measurement.Warnings, warning)
	}
	if err != nil || !request.Instructions {
		return measurement, err
	}
	counts, err := countInstructions(ctx, r.stations, b)
	if err == nil {
		measurement.Results = append(measurement.Results, counts[0]...)
	}
	return measurement, err
}

// List names a side's cases. It runs each briefly, since only then do most harnesses tell of them all.
func (e *Engine) List(ctx context.Context, workload Workload, side Side) (names []string, err error) {
	b, err := e.Build(ctx, workload, side)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	x := &experiment{sides: [2]*Built{b, b}, budget: b.workload.budget(0)}
	if err := x.surveyAlone(ctx); err != nil {
		return nil, err
	}
	if len(x.stations) == 0 && x.firstFailure != nil {
		return nil, x.firstFailure
	}
	for _, s := range x.stations {
		names = append(names, s.names...)
	}
	for _, failure := range x.failures {
		names = append(names, failure.Benchmark)
	}
	return names, nil
}

// repetition is a side that is run alone, round after round. Its figures go into a history beside those of
// the harness's own runs, so unless asked otherwise it keeps to the wall clock and all cores.
type repetition struct {
	experiment
	keepGoing, oneCore bool
}

// recordedSlices is how many times longer than a pair's runs these are, since there are fewer of them.
const recordedSlices = 3

// repeat returns the results of each whole round. The survey is a warm-up, unless it is too dear to discard.
func (r *repetition) repeat(ctx context.Context, processes int) (rounds [][]bench.Result, err error) {
	b := r.sides[1]
	done := b.engine.Turns.Measure(ctx)
	err = r.surveyAlone(ctx)
	done()
	if err != nil || len(r.stations) == 0 {
		return nil, err
	}
	if err := r.stopping(); err != nil {
		return nil, err
	}
	if r.surveyCounts() {
		rounds = append(rounds, r.stations[0].cases[1].Results)
	}
	budgeted, cancel := context.WithDeadlineCause(ctx, r.started.Add(r.budget), errBudget)
	defer cancel()
	for len(rounds) < processes && err == nil {
		b.engine.progress("measuring %s, %d of %d", b.Label, len(rounds)+1, processes)
		limit := budgeted
		if len(rounds) == 0 { // one round is the least that gives a result
			var cancel context.CancelFunc
			limit, cancel = context.WithTimeoutCause(ctx, r.budget+leastPatience, errBudget)
			defer cancel()
		}
		var results []bench.Result
		if results, err = r.round(limit); err == nil {
			rounds = append(rounds, results)
		}
	}
	if err == errBudget && len(rounds) > 0 {
		b.warn([]string{fmt.Sprintf("the budget of %s allowed only %d of %d processes", r.budget, len(rounds), processes)})
		err = nil
	}
	return rounds, err
}

// stopping is the failure that ends the work, if any does.
func (r *repetition) stopping() error {
	if r.keepGoing {
		return nil
	}
	if b := r.sides[1]; len(b.failures) > 0 { // a suite's own command named them
		return &StepError{Kind: StepRun, Side: b.Label, Err: errors.New(b.failures[0].String())}
	}
	return r.firstFailure
}

// round opens the layout anew, so that no round shares a process with another.
func (r *repetition) round(ctx context.Context) (all []bench.Result, err error) {
	b := r.sides[1]
	layout, err := r.open(ctx, b, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = layout.Close() }()
	for _, s := range slices.Clone(r.stations) {
		c := s.cases[1]
		if len(b.workload.Cases) == 0 && b.elsewhere == nil && b.Suite.Run != "" {
			c.Results = nil // all of them, with no filter
		}
		core := harness.AllCores
		if r.oneCore {
			core = s.firstCore()
		}
		done := b.engine.Turns.Measure(ctx)
		results, err := layout.Run(ctx, c, recordedSlices*s.iterations, core)
		done()
		if err = b.blame(ctx, StepRun, err); err != nil && (ctx.Err() != nil || b.driver == nil) {
			return nil, err
		} else if err != nil {
			r.fail(s, err)
		}
		if err := r.stopping(); err != nil {
			return nil, err
		}
		all = append(all, r.wanted(b, results)...)
	}
	return all, nil
}

// pool makes one result of each series. A single round keeps the harness's own repeats.
func pool(rounds [][]bench.Result) []bench.Result {
	if len(rounds) == 1 {
		return rounds[0]
	}
	var measures []bench.Measure
	values := map[bench.Key][]float64{}
	for _, round := range rounds {
		for _, result := range round {
			if values[result.Key] == nil {
				measures = append(measures, result.Measure)
			}
			values[result.Key] = append(values[result.Key], result.Value)
		}
	}
	pooled := make([]bench.Result, len(measures))
	for i, measure := range measures {
		pooled[i] = ofProcesses(measure, values[measure.Key])
	}
	return pooled
}

func ofProcesses(measure bench.Measure, values []float64) bench.Result {
	sizes := make([]int, len(values))
	for i := range sizes {
		sizes[i] = 1
	}
	return bench.Result{Measure: measure, Value: stats.Median(values), Samples: values, ProcessSizes: sizes}
}
