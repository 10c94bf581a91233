package reader

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

// finish names the cases and their metrics, which takes a view of the whole file.
func (r *goReader) finish() {
	declared := benchfmt.NewReader(strings.NewReader(r.unitLines.String()), r.Name)
	for declared.Scan() {
	}
	// A failure's name may lack the CPU count that its siblings have.
	measured := slices.DeleteFunc(slices.Clone(r.order), func(c *goCase) bool { return len(c.metrics) == 0 })
	suffixes := cpuSuffixes(measured, r.announced)
	meanings := map[string]figure{}
	for _, c := range r.order {
		if len(c.metrics) > maxGoMetrics {
			r.Refuse(0, "%.300s has more than the limit of %d metrics", c.name, maxGoMetrics)
		}
		suffix, known := suffixes[c.pkg]
		if !known && !strings.Contains(c.name, "/") {
			suffix = cpuSuffix(c.name)
		}
		id := sheet.Case{Class: c.pkg, Name: strings.TrimSuffix(c.name, suffix), Job: c.platform}
		if c.pkg != "" {
			id.Name = c.pkg + "." + id.Name
		}
		if c.line > 0 {
			r.Fail(c.line, id, c.failure)
		}
		for i, m := range c.metrics {
			meaning, known := meanings[m.unit]
			if !known {
				meaning = goMeaning(m.unit, declared.Units())
				meanings[m.unit] = meaning
			}
			if slices.ContainsFunc(
				c.metrics[:i],
				func(other *goMetric) bool { return meanings[other.unit].metric == meaning.metric },
			) {
				meaning.metric = m.unit
			}
			r.addMetric(id, meaning, m)
		}
	}
	if len(measured) > 0 {
		r.Note("gomaxprocs", strings.TrimPrefix(suffixes[measured[0].pkg], "-"))
	}
}

func goMeaning(given string, declared benchfmt.UnitMetadataMap) (meaning figure) {
	meaning.metric, meaning.unit = goUnit(given)
	var better bench.Direction
	stated := declared.Get(given, "better")
	if stated != nil && better.UnmarshalText([]byte(stated.Value)) == nil {
		meaning.unit = meaning.unit.Toward(better)
	}
	return meaning
}

// addMetric holds each repeat to what a result must be, since each is a run of its own.
func (r *goReader) addMetric(id sheet.Case, meaning figure, m *goMetric) {
	for _, sample := range m.samples {
		if !r.Check(id, meaning.metric, meaning.unit, sample) {
			return
		}
	}
	r.Add(id, meaning.metric, meaning.unit, sheet.Median(m.samples), m.processes()...)
}

func (m *goMetric) processes() [][]float64 {
	processes := make([][]float64, len(m.starts))
	end := len(m.samples)
	for i := len(m.starts) - 1; i >= 0; i-- {
		processes[i], end = m.samples[m.starts[i]:end], m.starts[i]
	}
	return processes
}

// goUnit names a metric after its unit, unless that is one of the usual ones.
func goUnit(given string) (string, quantity.Unit) {
	unit := quantity.ParseUnit(given)
	if slices.Contains([]string{"ns/op", "sec/op", "B/op", "allocs/op", "instructions/op"}, given) {
		return unit.Metric, unit
	}
	_, stated := quantity.CutUnit(given)
	if stated != "" && !unit.Known() {
		return given, quantity.NamedUnit(given, stated)
	}
	return quantity.MetricNamedBy(given), unit
}

// cpuSuffixes finds, for each package, the "-8" that the testing package added
// to all its names. Dropping it keeps one history across machines; it stays where
// it tells cases apart (-cpu 1,4) or may belong to the name (size-1024 on one CPU).
func cpuSuffixes(cases []*goCase, announced map[string]bool) map[string]string {
	shared, certain := map[string]string{}, map[string]bool{}
	everywhere := true
	for _, c := range cases {
		suffix := cpuSuffix(c.name)
		if announced[c.name] && !announced[strings.TrimSuffix(c.name, suffix)] && strings.Contains(c.name, "/") {
			suffix = ""
		}
		seen, ok := shared[c.pkg]
		if ok && seen != suffix {
			suffix = ""
		}
		shared[c.pkg] = suffix
		everywhere = everywhere && suffix == shared[cases[0].pkg]
		// A function's name has no hyphen.
		certain[c.pkg] = certain[c.pkg] || !strings.Contains(c.name, "/") || announced[strings.TrimSuffix(c.name, suffix)]
	}
	for pkg, suffix := range shared {
		count, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
		likely := everywhere && count < 512 && count%50 != 0 && (len(cases) > 1 || count%2 == 0 || count < 16)
		if !certain[pkg] && !likely {
			shared[pkg] = ""
		}
	}
	return shared
}

// cpuSuffix is the end of a name, if it has the form of a CPU count.
func cpuSuffix(name string) string {
	at := strings.LastIndexByte(name, '-')
	count := name[at+1:]
	if at < 0 || !logs.AllDigits(count) || count[0] == '0' || count == "1" {
		return ""
	}
	return name[at:]
}
