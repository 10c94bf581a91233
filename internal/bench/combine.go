package bench

import (
	"reflect"
	"slices"

	"stepwatch/internal/stats"
)

// Combine makes one run's results of several files'. A result that several
// have gets their repeats and the median of their values, and is counted in
// repeated. A file that is the same as an earlier one adds nothing.
func Combine(files [][]Result) (results []Result, repeated int) {
	var keys []Key
	byKey := map[Key][]Result{}
	for i, file := range files {
		if slices.ContainsFunc(files[:i], func(earlier []Result) bool { return reflect.DeepEqual(earlier, file) }) {
			continue
		}
		for _, result := range file {
			if byKey[result.Key] == nil {
				keys = append(keys, result.Key)
			}
			byKey[result.Key] = append(byKey[result.Key], result)
		}
	}
	for _, key := range keys {
		results = append(results, poolResults(byKey[key]))
		if len(byKey[key]) > 1 {
			repeated++
		}
	}
	return results, repeated
}

func poolResults(parts []Result) Result {
	if len(parts) == 1 {
		return parts[0]
	}
	pooled, values := Result{Measure: parts[0].Measure}, make([]float64, len(parts))
	for i, part := range parts {
		values[i] = part.Value
		if len(part.Samples) == 0 {
			part.Samples = []float64{part.Value}
		}
		if len(part.ProcessSizes) == 0 {
			part.ProcessSizes = []int{len(part.Samples)}
		}
		pooled.Samples = append(pooled.Samples, part.Samples...)
		pooled.ProcessSizes = append(pooled.ProcessSizes, part.ProcessSizes...)
	}
	pooled.Value = stats.Median(values)
	return pooled
}
