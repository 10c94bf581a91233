// Package detect finds the runs at which a suite's performance changed. It is
// pure: a history goes in, and changes with their evidence come out.
// docs/detection.md describes the method.
package detect

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// Detect finds the changes in a settled history. Benchmarks are evidence for
// one another, so pass the whole suite and filter the result.
func Detect(history *bench.History, p policy.Policy) *Result {
	tracks, cores := make([]*track, len(history.Series)), runtime.GOMAXPROCS(0)
	inParallel(cores, len(tracks), func(i int) {
		series := &history.Series[i]
		tracks[i] = newTrack(i, series, p.For(series.Key))
	})
	sortByName(tracks)
	findSteps(history, tracks, p)
	inParallel(cores, len(tracks), func(i int) {
		t := tracks[i]
		t.chooseSteps()
		if p.Rules.Autofiler && !t.rule.Ignore {
			t.applyAutofiler()
		}
	})
	return assemble(history, tracks)
}

// sortByName makes all that follows independent of the order in which the series came.
func sortByName(tracks []*track) {
	slices.SortStableFunc(tracks, func(a, b *track) int {
		x, y := &a.series.Key, &b.series.Key
		return cmp.Or(cmp.Compare(x.Benchmark, y.Benchmark), cmp.Compare(x.Metric, y.Metric),
			cmp.Compare(x.Unit, y.Unit))
	})
}

// inParallel calls work for each number below count, on up to the given number of cores.
func inParallel(cores, count int, work func(int)) {
	var next atomic.Int64
	// Neighbours in number are neighbours in memory, so a core takes several at a time.
	const batchesPerCore = 16
	batch := max(1, count/(batchesPerCore*max(1, cores)))
	drain := func() {
		for {
			end := int(next.Add(int64(batch)))
			for i := end - batch; i < min(end, count); i++ {
				work(i)
			}
			if end >= count {
				return
			}
		}
	}
	var others sync.WaitGroup
	for range min(cores, count) - 1 {
		others.Go(drain)
	}
	drain()
	others.Wait()
}
