package source

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/web/view"
)

// Series finds a series by its key, in which the metric and the unit may be left out.
func Series(snapshot *view.Snapshot, key bench.Key) (int, error) {
	if index, ok := snapshot.SeriesOf(key); ok {
		return index, nil
	}
	for _, index := range snapshot.Named(key.Benchmark) {
		if series := &snapshot.Series[index]; (key.Metric == "" || key.Metric == series.Metric) && (key.Unit == "" || key.Unit == series.Unit) {
			return index, nil
		}
	}
	return 0, Missing("the benchmark %q", key.Benchmark)
}
