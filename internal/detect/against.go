package detect

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// EndingAt makes a history that ends in a base, for JudgeRun to judge any other run against that base.
//
// The settled history lacks the base, which comes after its first runs, as many as earlier says. All of
// them tell the noise. Where the base stands out from them they are scaled to it, since one run at
// the end would be taken for luck, and a return to the old level for no change.
func EndingAt(history *bench.History, earlier int, base *bench.Run, p policy.Policy) *bench.History {
	last := len(history.Runs)
	known := make(map[bench.Key]bench.Series, len(history.Series))
	for _, series := range history.Series {
		known[series.Key] = series
	}
	ended := &bench.History{Config: history.Config, Runs: append(slices.Clip(history.Runs), base.RunInfo)}
	for i, j := range JudgeRun(history, last, base, p) {
		result := &base.Results[i]
		past := known[result.Key]
		count := len(past.At)
		if j.Verdict == "" { // nothing says that the later runs are at the base's level
			count = past.Search(earlier)
		}
		factor := j.levelRatio()
		series := bench.Series{Measure: result.Measure, At: append(slices.Clone(past.At[:count]), int32(last))}
		series.Values, series.Errors = make([]float64, count+1), make([]float32, count+1)
		for at := range count {
			series.Values[at] = factor * past.Values[at]
			if past.Errors != nil {
				series.Errors[at] = float32(factor) * past.Errors[at]
			}
		}
		series.Values[count], series.Errors[count] = result.Value, bench.RepeatError(result.Samples)
		if past.Errors == nil && series.Errors[count] == 0 {
			series.Errors = nil
		}
		ended.Series = append(ended.Series, series)
	}
	return ended
}

// levelRatio is the ratio of a result that has left its level, where a level can be scaled by it, and otherwise 1.
func (j Judgement) levelRatio() float64 {
	ratio := float64(j.Ratio)
	left := (j.Verdict == bench.Regression || j.Verdict == bench.Improvement) && !j.Tentative
	if !left || !(ratio > 0) || math.IsInf(ratio, 0) {
		return 1
	}
	return ratio
}
