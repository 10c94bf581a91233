package lab

import (
	"context"
	"maps"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// takeRoll notes the benchmarks that vanished or appeared since the commit before the run.
func (r *recording) takeRoll(ctx context.Context, w *window, run *bench.Run, before int) error {
	if before == 0 {
		return r.noteOtherConfigs(ctx)
	}
	present, values := map[string]bool{}, make(map[bench.Key]float64, len(run.Results))
	for _, result := range run.Results {
		present[result.Benchmark], values[result.Key] = true, result.Value
	}
	appeared, missing := maps.Clone(present), map[string]bool{}
	for i := range w.history.Series {
		series := &w.history.Series[i]
		if int(series.At[0]) < before {
			delete(appeared, series.Benchmark)
		}
		_, had := series.ValueAt(before - 1)
		_, has := series.ValueAt(before)
		if had && !has && !present[series.Benchmark] {
			missing[series.Benchmark] = true
		}
	}
	for _, failure := range run.Failures {
		delete(missing, failure.Benchmark)
	}
	if len(missing) > 0 {
		if err := r.spareOtherJobs(ctx, w.history.Runs[before-1].Commit.Hash, present, missing); err != nil {
			return err
		}
	}
	r.Appeared, r.Vanished = slices.Sorted(maps.Keys(appeared)), slices.Sorted(maps.Keys(missing))
	r.Renames = append(r.Renames, suggestRenames(w.history, values, before)...)
	return nil
}

// spareOtherJobs takes from the missing benchmarks those that a commit got from
// a run with nothing in common with this one: another job has yet to record them.
func (r *recording) spareOtherJobs(ctx context.Context, commit string, present, missing map[string]bool) error {
	runs, err := r.project.Runs(ctx, store.RunFilter{Commit: commit, Config: &r.run.Config})
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run store.RunHeader) bool { return run.Hidden || run.Aside() })
	if len(runs) < 2 {
		return nil
	}
	for _, run := range runs {
		_, results, err := r.project.Run(ctx, run.Number)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(results, func(result bench.Result) bool { return present[result.Benchmark] }) {
			continue
		}
		for _, result := range results {
			delete(missing, result.Benchmark)
		}
	}
	return nil
}

func (r *recording) noteOtherConfigs(ctx context.Context) error {
	lines, err := r.project.Lines(ctx)
	for _, line := range lines {
		if line.Main && line.Config != r.run.Config {
			r.OtherConfigs = append(r.OtherConfigs, line.Config)
		}
	}
	return err
}
