package lab

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const (
	// unlikeNames is the share of their characters in which two similar names may differ.
	unlikeNames = 0.4
	// renameWork bounds the characters compared, since each vanished name is held against each new one.
	renameWork = 50_000_000
)

// suggestRenames pairs benchmarks that the last commit had, and a run lacks,
// with ones that are new in that run and have a similar name and value.
func suggestRenames(history *bench.History, values map[bench.Key]float64, before int) []store.Rename {
	present, known := map[string]bool{}, map[string]bool{}
	for key := range values {
		present[key.Benchmark] = true
	}
	vanished := map[bench.Key]float64{}
	for i := range history.Series {
		series := &history.Series[i]
		known[series.Benchmark] = known[series.Benchmark] || int(series.At[0]) < before
		if value, had := series.ValueAt(before - 1); had && !present[series.Benchmark] && series.Search(before) == len(series.At) {
			vanished[series.Key] = value
		}
	}
	costs, work := map[store.Rename]float64{}, 0
	for fresh, value := range values {
		if known[fresh.Benchmark] {
			continue
		}
		for old, oldValue := range vanished {
			if work++; old.Metric != fresh.Metric || old.Unit != fresh.Unit || value != oldValue && bench.NewChange(oldValue, value).Size() > math.Ln2 {
				continue
			}
			a, b := differingParts(old.Benchmark, fresh.Benchmark)
			if work += len(a) * len(b); work > renameWork {
				return nil
			}
			unlike := float64(text.Distance(a, b)) / float64(max(len(old.Benchmark), len(fresh.Benchmark)))
			if unlike <= unlikeNames {
				costs[store.Rename{Old: old.Benchmark, New: fresh.Benchmark}] = unlike
			}
		}
		if work > renameWork {
			return nil
		}
	}
	return cheapestPairs(costs)
}

// differingParts drops what two names start and end with, which leaves their distance the same.
func differingParts(a, b string) (string, string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.ToLower(a), strings.ToLower(b)
}

func cheapestPairs(costs map[store.Rename]float64) []store.Rename {
	pairs := slices.SortedFunc(maps.Keys(costs), func(a, b store.Rename) int {
		return cmp.Or(cmp.Compare(costs[a], costs[b]), cmp.Compare(a.Old, b.Old), cmp.Compare(a.New, b.New))
	})
	taken := map[string]bool{}
	return slices.DeleteFunc(pairs, func(pair store.Rename) bool {
		if taken[pair.Old] || taken[pair.New] {
			return true
		}
		taken[pair.Old], taken[pair.New] = true, true
		return false
	})
}
