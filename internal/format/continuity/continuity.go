// Package continuity finds the series that a stored measure belongs to today. A history may hold
// a rate with the prefix that its file gave, or what github-action-benchmark kept of a name or a figure.
package continuity

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
)

// Conversion turns a stored value into its series' unit. The zero Conversion changes nothing.
type Conversion struct {
	factor  float64
	inverse bool
}

// Identity reports whether values stay as they are.
func (c Conversion) Identity() bool { return c.factor == 0 }

// Apply converts a value.
func (c Conversion) Apply(value float64) float64 {
	if c.Identity() || value == 0 {
		return value
	}
	if c.inverse {
		value = 1 / value
	}
	return max(-math.MaxFloat64, min(quantity.Unit{Factor: c.factor}.Scale(value), math.MaxFloat64))
}

// Spread converts the standard error of a stored value.
func (c Conversion) Spread(value, spread float64) float64 {
	if c.inverse && value != 0 {
		return spread * c.factor / value / value
	}
	return c.Apply(spread)
}

// Rebase gives a measure the metric and the unit that it would be read with today.
func Rebase(m bench.Measure) (bench.Measure, Conversion) {
	switch m.Unit {
	case bench.OpsPerSecond:
		// pytest-benchmark's own file gives the time, of which the action keeps the inverse.
		if m.Harness == bench.HarnessPytest && m.Metric == bench.MetricThroughput && m.Class == "" {
			m.Metric, m.Unit, m.Better = bench.MetricTime, bench.Nanoseconds, bench.Lower
			return m, Conversion{factor: 1e9, inverse: true}
		}
		return m, Conversion{}
	case bench.Nanoseconds, bench.Bytes, bench.Count, "":
		return m, Conversion{}
	}
	given := string(m.Unit)
	unit := quantity.ParseUnit(given)
	if m.Harness == bench.HarnessGo && m.Metric == given {
		m.Metric = quantity.MetricNamedBy(given)
	} else if m.Metric == quantity.MetricValue {
		m.Metric = unit.Metric
	}
	m.Unit = unit.Base
	if unit.Factor == 1 {
		return m, Conversion{}
	}
	return m, Conversion{factor: unit.Factor}
}

// Complete maps the keys that lack a package, a test case or a mode to those of the same
// cases as their harness names them. The measures are in the order of their first recording.
// Namesakes are paired in order, and only if there are as many on both sides.
func Complete(measures []bench.Measure) map[bench.Key]bench.Key {
	partial := map[bench.Key][]bench.Key{}
	for _, m := range measures {
		if isPartial(m) {
			short := m.Key
			short.Benchmark = importedName(short.Benchmark)
			partial[short] = append(partial[short], m.Key)
		}
	}
	if len(partial) == 0 {
		return nil
	}
	whole := map[bench.Key][]bench.Key{}
	for _, m := range measures {
		short, shortens := shorten(m)
		if shortens && partial[short] != nil && !slices.Contains(whole[short], m.Key) {
			whole[short] = append(whole[short], m.Key)
		}
	}
	completed := map[bench.Key]bench.Key{}
	for short, keys := range whole {
		if len(keys) != len(partial[short]) {
			continue
		}
		for i, key := range partial[short] {
			completed[key] = keys[i]
		}
	}
	return completed
}

// isPartial recognises what was imported from the action, which keeps no class. Catch2's once had no harness either.
func isPartial(m bench.Measure) bool {
	switch m.Harness {
	case bench.HarnessGo:
		return m.Class == ""
	case bench.HarnessJMH, bench.HarnessCatch2, "":
		return m.Class == "" && m.Metric == bench.MetricTime
	}
	return false
}

var (
	namesakeNumber = logs.Pattern(` #\d+$`)
	cpuCount       = logs.Pattern(` \[(\d+) procs\]$`)
)

// importedName drops a namesake's number, and gives Go's count of CPUs its usual form.
func importedName(name string) string {
	if !strings.ContainsAny(name, "#[") {
		return name
	}
	return namesakeNumber().ReplaceAllString(cpuCount().ReplaceAllString(name, "-$1"), "")
}

// shorten is the key that the action would have kept of a recorded measure.
func shorten(m bench.Measure) (bench.Key, bool) {
	key := m.Key
	switch {
	case m.Class == "":
		return key, false
	case m.Harness == bench.HarnessGo:
		key.Benchmark = strings.TrimPrefix(key.Benchmark, m.Class+".")
	case m.Harness == bench.HarnessCatch2:
		path := strings.Split(key.Benchmark, " / ")
		key.Benchmark = path[len(path)-1]
	case m.Harness == bench.HarnessJMH:
		key.Metric = strings.TrimPrefix(strings.TrimPrefix(key.Metric, "sample_"), "single_shot_")
	}
	return key, key != m.Key
}
