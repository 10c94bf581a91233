package source

import (
	"context"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/web/view"
)

// Series finds a series by a key that it has or has had, in which the metric and the unit may be left out.
func (s *Source) Series(
	ctx context.Context, project *store.Project, snapshot *view.Snapshot, key bench.Key,
) (int, error) {
	current, err := project.CurrentKeys(ctx)
	if err != nil {
		return 0, err
	}
	wanted := current(key)
	for _, index := range snapshot.Named(wanted.Benchmark) {
		series := &snapshot.Series[index]
		if (wanted.Metric == "" || wanted.Metric == series.Metric) && (wanted.Unit == "" || wanted.Unit == series.Unit) {
			return index, nil
		}
	}
	return 0, Missing("the benchmark %q", key.Benchmark)
}
