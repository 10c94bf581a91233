package bench

import "strings"

// Failure is a case, or a whole package of cases, that ran and gave no usable result.
type Failure struct {
	Benchmark string `json:"benchmark"`
	// Reason completes a sentence that starts with the name, as in "failed: out of memory" or "gave NaN for time".
	Reason string `json:"reason"`
}

// Possible reports whether a working benchmark could give a value. It cannot take no time, or have a
// rate below zero; but a part of its time, such as that spent collecting garbage, can be zero, as can a rate.
func (k Key) Possible(value float64) bool {
	switch {
	case k.Unit == Nanoseconds && (k.Metric == MetricTime || k.Metric == "sample_time" || k.Metric == "single_shot_time"):
		return value > 0
	case strings.HasPrefix(k.Metric, "frameOverrun"): // Android's is negative for a frame that was early
		return true
	case k.Unit == Nanoseconds, k.Unit == OpsPerSecond:
		return value >= 0
	}
	return true
}

func (f Failure) String() string { return f.Benchmark + " " + f.Reason }
