package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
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
	// KeepGoing leaves out a Go benchmark that fails, with a warning, as long as another gives results.
	KeepGoing bool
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
	r := &repetition{Built: b, keepGoing: request.KeepGoing}
	rounds, err := r.repeat(ctx, cmp.Or(request.Processes, DefaultProcesses), b.workload.budget(request.Budget))
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	results := slices.DeleteFunc(pool(rounds), func(result bench.Result) bool {
		return slices.ContainsFunc(r.failed, func(p part) bool { return p.holds(result.Benchmark) })
	})
	if len(results) == 0 {
		return nil, cmp.Or(err, b.nothingMeasured())
	}
	measurement = &Measurement{Subject: b.Subject, Results: results, Warnings: b.warnings}
	if err == nil && request.Instructions {
		var counts []bench.Result
		counts, err = e.countInstructions(ctx, b.workload.Command, b)
		measurement.Results = append(measurement.Results, counts...)
	}
	return measurement, err
}

// repetition is a side that is run alone, round after round.
type repetition struct {
	*Built
	keepGoing bool
	// failed are the parts that are run no more.
	failed []part
}

// repeat returns the results of each whole round. The first is a warm-up, unless it is too dear to discard.
func (b *repetition) repeat(ctx context.Context, processes int, budget time.Duration) (rounds [][]bench.Result, err error) {
	started := time.Now()
	stop := b.engine.ticking("warming up " + b.Label)
	first, err := b.round(func(o order) ([]bench.Result, error) { return b.firstSample(ctx, b.workload.Command, o, budget) })
	if stop(); err != nil || len(first) == 0 {
		return nil, err
	}
	if time.Since(started) > budget/warmUpShare {
		rounds = append(rounds, first)
	}
	budgeted, cancel := context.WithDeadlineCause(ctx, started.Add(budget), errBudget)
	defer cancel()
	for len(rounds) < processes && err == nil {
		b.engine.progress("measuring %s, %d of %d", b.Label, len(rounds)+1, processes)
		var results []bench.Result
		results, err = b.round(func(o order) ([]bench.Result, error) {
			o.round = 1
			return b.sample(budgeted, b.workload.Command, o)
		})
		if err == nil {
			rounds = append(rounds, results)
		}
	}
	if err == errBudget {
		err, b.warnings = nil, append(b.warnings, fmt.Sprintf("the budget of %s allowed only %d of %d processes", budget, max(1, len(rounds)), processes))
	}
	if len(rounds) == 0 {
		rounds = append(rounds, first)
	}
	return rounds, err
}

func (b *repetition) round(sample func(order) ([]bench.Result, error)) ([]bench.Result, error) {
	var all []bench.Result
	var firstFailure error
	for _, p := range b.parts() {
		if slices.Contains(b.failed, p) {
			continue
		}
		results, err := sample(order{part: p, cases: p.named(b.workload.Cases)})
		if failure, ok := errors.AsType[*StepError](err); ok && b.keepGoing {
			name := strings.TrimSuffix(p.pkg+"."+p.function, ".")
			b.failed, firstFailure = append(b.failed, p), cmp.Or(firstFailure, err)
			b.warnings = append(b.warnings, fmt.Sprintf("%s failed and is left out: %v; --verbose shows its output", name, failure.Err))
			b.engine.logf("%s", failure.Output)
		} else if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	if len(all) == 0 {
		return nil, firstFailure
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
