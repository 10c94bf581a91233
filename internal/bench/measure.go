// Package bench is the vocabulary that every other package speaks: what is
// measured, a run of a suite, and a history of runs.
package bench

import (
	"fmt"
	"strings"
)

// Unit is a base unit, or any other unit as the harness gave it.
type Unit string

// The base units. Values are held in these and scaled only for display.
const (
	Nanoseconds  Unit = "ns"
	OpsPerSecond Unit = "ops/s"
	Bytes        Unit = "bytes"
	Count        Unit = "count"
)

// Metric names that mean the same whichever harness measured them.
const (
	MetricTime         = "time"
	MetricCPUTime      = "cpu_time"
	MetricThroughput   = "throughput"
	MetricAllocBytes   = "alloc_bytes"
	MetricAllocs       = "allocs"
	MetricInstructions = "instructions"
	MetricMaxRSS       = "max_rss"
)

// Direction says which way a metric improves.
type Direction uint8

// The two directions.
const (
	Lower Direction = iota
	Higher
)

func (d Direction) String() string {
	if d == Higher {
		return "higher"
	}
	return "lower"
}

// MarshalText writes "lower" or "higher".
func (d Direction) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads "lower" or "higher", in any letter case.
func (d *Direction) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "lower":
		*d = Lower
	case "higher":
		*d = Higher
	default:
		return fmt.Errorf("direction %q is neither lower nor higher", text)
	}
	return nil
}

// Verdict is the judgement on a difference.
type Verdict string

// A change in a history is a regression or an improvement; a comparison can end in any of the four.
const (
	Regression   Verdict = "regression"
	Improvement  Verdict = "improvement"
	Unchanged    Verdict = "unchanged"
	Inconclusive Verdict = "inconclusive"
)

// Judge names a move from one level to a different one.
func (d Direction) Judge(before, after float64) Verdict {
	if (after > before) == (d == Higher) {
		return Improvement
	}
	return Regression
}

// DefaultThreshold is the least relative change worth reporting.
const DefaultThreshold = 0.02

// Key identifies one metric of one case. With a Config it identifies a series.
type Key struct {
	// Benchmark is the case's full name: package or class, parameters and job.
	Benchmark string `json:"benchmark"`
	Metric    string `json:"metric"`
	Unit      Unit   `json:"unit"`
}

// Measure describes what a result or a series measures.
type Measure struct {
	Key
	Better Direction `json:"better"`
	// Class is the package or class that reports list the case under, if the harness has one.
	Class string `json:"class,omitempty"`
	// Harness is the family that produced it ("go", "jmh", "criterion"), which decides how to rerun it.
	Harness string `json:"harness,omitempty"`
}

// Result is one metric of one case in one run. Its numbers are finite.
type Result struct {
	Measure
	// Value is the harness's headline figure.
	Value float64 `json:"value"`
	// Samples are the repeats behind Value, where the file has them.
	Samples []float64 `json:"samples"`
	// ProcessSizes cuts Samples into consecutive groups that each came from
	// one process (JMH forks, pyperf workers). Nil means one process, or unknown.
	ProcessSizes []int `json:"process_sizes,omitempty"`
	// DirectionAssumed is set if neither the file nor the unit gave Better, so that a series keeps its own.
	DirectionAssumed bool `json:"direction_assumed,omitempty"`
}
