package sheet

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/stats"
)

type caseKey struct {
	harness string
	Case
}

// sheetCase is one case with its metrics, in the order of first mention.
type sheetCase struct {
	caseKey
	entries []*entry
	// index spares the search among entries, once there are many.
	index map[metricKey]*entry
	// reason says why the case is among the failures, and void that none of its figures count.
	reason string
	void   bool
}

type metricKey struct {
	metric string
	unit   bench.Unit
}

// entry gathers each appearance of one metric of one case.
type entry struct {
	metricKey
	better    bench.Direction
	assumed   bool
	headlines []float64
	samples   []float64
	sizes     []int
}

func (c *sheetCase) find(key metricKey) *entry {
	if c.index != nil {
		return c.index[key]
	}
	for _, e := range c.entries {
		if e.metricKey == key {
			return e
		}
	}
	return nil
}

func (c *sheetCase) append(e *entry) {
	const few = 16
	c.entries = append(c.entries, e)
	if len(c.entries) == few {
		c.index = map[metricKey]*entry{}
	}
	if c.index != nil {
		for _, e := range c.entries[len(c.index):] {
			c.index[e.metricKey] = e
		}
	}
}

func (e *entry) addProcess(unit quantity.Unit, samples []float64) {
	if e.samples == nil && len(samples) > 0 && unit.Factor == 1 && allFinite(samples) {
		e.samples, e.sizes = slices.Clip(samples), []int{len(samples)}
		return
	}
	before := len(e.samples)
	e.samples = slices.Grow(e.samples, len(samples))
	for _, sample := range samples {
		sample = unit.Scale(sample)
		if quantity.Finite(sample) {
			e.samples = append(e.samples, sample)
		}
	}
	if len(e.samples) > before {
		e.sizes = append(e.sizes, len(e.samples)-before)
	}
}

func (e *entry) result(name string, c *sheetCase) bench.Result {
	result := bench.Result{Value: Median(e.headlines), DirectionAssumed: e.assumed, Measure: bench.Measure{
		Key:    bench.Key{Benchmark: name, Metric: e.metric, Unit: e.unit},
		Better: e.better, Class: ValidText(c.Class), Harness: c.harness,
	}}
	if len(e.samples) > 1 {
		result.Samples = e.samples
	}
	if len(e.sizes) > 1 {
		result.ProcessSizes = e.sizes
	}
	return result
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !quantity.Finite(value) })
}

// Median is finite for any finite values, however far apart, and NaN for none.
func Median(values []float64) float64 {
	if len(values) == 1 {
		return values[0]
	}
	middle := stats.Median(values)
	if !quantity.Finite(middle) && len(values) > 0 && allFinite(values) {
		return 0
	}
	return middle
}
