package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// isBMF recognises the Bencher Metric Format: benchmarks, then measures, then a value.
func isBMF(n jsondoc.Node) bool {
	for _, measures := range n.Fields() {
		if !measures.IsObject() {
			return false
		}
		for _, measure := range measures.Fields() {
			return measure.Has("value")
		}
	}
	return false
}

func readBMF(s *sheet.Sheet, n jsondoc.Node) {
	for name, measures := range n.Fields() {
		for measure, metric := range measures.Fields() {
			value, _, err := customValue(metric.Get("value"), quantity.Unsettled)
			if err != nil {
				s.Refuse(0, "the value of %.100q: %v", name, err)
			}
			title, unit := bmfMeasure(measure)
			s.Require(sheet.Case{Name: name}, title, unit, value)
		}
	}
}

// bmfMeasure knows the units of Bencher's built-in measures; the file has none.
func bmfMeasure(measure string) (string, quantity.Unit) {
	switch slug := strings.ReplaceAll(table.LabelName(measure), "-", "_"); slug {
	case "latency":
		return bench.MetricTime, quantity.InNanoseconds
	case "throughput":
		return bench.MetricThroughput, quantity.PerSecond
	case "build_time":
		return slug, quantity.InSeconds
	case "file_size":
		return slug, quantity.InBytes
	case "instructions",
		"estimated_cycles",
		"l1_accesses",
		"l2_accesses",
		"ram_accesses",
		"total_accesses",
		"l1_hits",
		"l2_hits",
		"ll_hits",
		"ram_hits":
		return slug, quantity.InCounts
	}
	_, stated := quantity.CutUnit(measure)
	return measure, quantity.NamedUnit(measure, stated)
}
