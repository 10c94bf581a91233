package format

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/stats"
)

// sheet collects what the readers find in one input.
type sheet struct {
	name         string
	only         string // the format that the user named, if any
	maxBytes     int64
	wantHistory  bool
	inHistory    bool // the sheet is for one run of many
	withoutLines bool // line numbers would mislead
	onDisk       bool
	size         int64

	format, harness string // of the reader at work
	formats         []string
	cases           []*sheetCase
	index           map[caseKey]*sheetCase
	series          int
	histories       []*bench.History
	commits         int // of a history that was not kept, since only its newest run was wanted
	context         bench.Context
	failures        []bench.Failure
	warnings        []string
	unlisted        int
	err             error // the first fault that makes the input unreadable
}

type caseKey struct {
	harness string
	caseID
}

// sheetCase is one case with its metrics, in the order of first mention.
type sheetCase struct {
	caseKey
	entries []*entry
	// index spares the search among entries, once there are many.
	index map[metricKey]*entry
}

type metricKey struct {
	metric string
	unit   bench.Unit
}

// entry gathers each appearance of one metric of one case.
type entry struct {
	metricKey
	better    bench.Direction
	headlines []float64
	samples   []float64
	sizes     []int
}

func newSheet(name string, options Options) *sheet {
	return &sheet{name: name, only: strings.ToLower(options.Format), maxBytes: options.MaxBytes, index: map[caseKey]*sheetCase{}, context: bench.Context{}}
}

func (s *sheet) allows(format string) bool { return s.only == "" || s.only == format }

// begin attributes what follows to a format and its harness.
func (s *sheet) begin(format, harness string) { s.format, s.harness = format, harness }

func (s *sheet) noteFormat() {
	if !slices.Contains(s.formats, s.format) {
		s.formats = append(s.formats, s.format)
	}
}

// add records a headline figure and its repeats, given in unit, one slice for
// each process. An empty metric is the unit's own. A missing value adds nothing;
// a case that was already added gains repeats.
func (s *sheet) add(id caseID, metric string, unit quantity.Unit, value float64, processes ...[]float64) {
	if value = unit.Scale(value); !finite(value) {
		return
	}
	if id.name = strings.TrimSpace(id.name); id.name == "" {
		s.warn(0, "left out a result that names no benchmark")
		return
	}
	if metric == "" {
		metric = unit.Metric
	}
	if s.series >= MaxSeries {
		s.refuse(0, "more than the limit of %d results", MaxSeries)
		return
	}
	id.name = validText(id.name)
	c, key := s.caseFor(caseKey{s.harness, id}), metricKey{validText(metric), bench.Unit(validText(string(unit.Base)))}
	e := c.find(key)
	if e == nil {
		e = &entry{metricKey: key, better: unit.Better}
		c.append(e)
		s.series++
		s.noteFormat()
	}
	e.headlines = append(e.headlines, value)
	before := len(e.samples)
	for _, samples := range processes {
		e.addProcess(unit, samples)
	}
	if len(e.samples) == before {
		e.samples, e.sizes = append(e.samples, value), append(e.sizes, 1)
	}
}

func validText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

func (s *sheet) caseFor(key caseKey) *sheetCase {
	if last := len(s.cases) - 1; last >= 0 && s.cases[last].caseKey == key {
		return s.cases[last]
	}
	c := s.index[key]
	if c == nil {
		c = &sheetCase{caseKey: key}
		s.index[key], s.cases = c, append(s.cases, c)
	}
	return c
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
	if c.entries = append(c.entries, e); len(c.entries) == few {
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
		if sample = unit.Scale(sample); finite(sample) {
			e.samples = append(e.samples, sample)
		}
	}
	if len(e.samples) > before {
		e.sizes = append(e.sizes, len(e.samples)-before)
	}
}

// addText records a figure written with its unit, such as "1,234.5 ns", and reports whether it
// was one. A console picks a prefix for each value, so its rates of bytes all become MB/s.
func (s *sheet) addText(id caseID, metric, figure string) bool {
	value, unit, ok := parseFigure(figure, quantity.Point, quantity.ParseUnit)
	if ok {
		s.add(id, metric, unit.Like(inMegabytesPerSecond), value)
	}
	return ok
}

func parseFigure(figure string, notation quantity.Notation, parseUnit func(string) quantity.Unit) (float64, quantity.Unit, bool) {
	number, unit := quantity.Split(figure)
	value, err := quantity.Parse(number, notation)
	return value, parseUnit(unit), err == nil && finite(value)
}

func parseBinaryFigure(figure string) (float64, quantity.Unit, bool) {
	value, unit, ok := parseFigure(figure, quantity.Point, quantity.ParseBinaryUnit)
	return value, unit.Like(inMegabytesPerSecond), ok
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func (e *entry) result(name string, c *sheetCase) bench.Result {
	result := bench.Result{Value: median(e.headlines), Measure: bench.Measure{
		Key:    bench.Key{Benchmark: name, Metric: e.metric, Unit: e.unit},
		Better: e.better, Class: validText(c.class), Harness: c.harness,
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
	return !slices.ContainsFunc(values, func(value float64) bool { return !finite(value) })
}

// median is finite for any finite values, however far apart.
func median(values []float64) float64 {
	if len(values) == 1 {
		return values[0]
	}
	if middle := stats.Median(values); finite(middle) || len(values) == 0 {
		return middle
	}
	return 0
}

// note keeps a fact about the machine or the toolchain.
func (s *sheet) note(key, value string) {
	if value = strings.TrimSpace(value); value != "" {
		s.context[key] = strings.Clone(validText(value))
	}
}

// Units that many readers need.
var (
	inNanoseconds        = quantity.ParseUnit("ns")
	inMilliseconds       = quantity.ParseUnit("ms")
	inSeconds            = quantity.ParseUnit("s")
	inBytes              = quantity.ParseUnit("bytes")
	inCounts             = quantity.ParseUnit("count")
	perSecond            = quantity.ParseUnit("ops/s")
	inMegabytesPerSecond = quantity.ParseUnit("MB/s")
	bytesPerSecond       = quantity.ParseUnit("B/s").Like(inMegabytesPerSecond)
)

// namedUnit is a unit whose direction, if the unit does not settle it, comes from the metric's name.
func namedUnit(metric, given string) quantity.Unit {
	unit := quantity.ParseUnit(given)
	if (!unit.Known() || unit.Metric == quantity.MetricCount) && unit.Better == bench.Lower && quantity.DirectionOf(given, bench.Higher) == bench.Higher {
		unit.Better = quantity.DirectionOf(metric, bench.Lower)
	}
	return unit
}

// firstRates keeps each series of a history in the rate of bytes that it was first given in.
type firstRates map[bench.Key]quantity.Unit

func (f firstRates) steady(name, metric string, unit quantity.Unit) quantity.Unit {
	if unit.Metric != quantity.MetricBandwidth {
		return unit
	}
	key := bench.Key{Benchmark: name, Metric: metric}
	if _, seen := f[key]; !seen {
		f[key] = unit
	}
	return unit.Like(f[key])
}
