package reader

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSON("julia", "julia", isJuliaJSON, readJuliaJSON)
}

func isJuliaJSON(n jsondoc.Node) bool {
	return n.Item(0).Has("BenchmarkTools") || n.Has("benchmarkgroup")
}

// readJuliaJSON reads what BenchmarkTools.save writes: the versions, then values as pairs of a type and its fields.
func readJuliaJSON(s *sheet.Sheet, n jsondoc.Node) {
	if n.IsObject() { // PkgBenchmark holds the same as a string
		saved, _, _ := jsondoc.Scan(n.Text("benchmarkgroup"))
		n = jsondoc.Parse(jsondoc.Document{Text: saved, Line: n.Line})
	}
	s.Note(bench.ContextToolchain, "Julia "+n.Item(0).Text("Julia"))
	seen := sheet.Namesakes{}
	for value := range n.Item(1).Items() {
		readJuliaValue(s, seen, sheet.Case{}, value)
	}
}

func readJuliaValue(s *sheet.Sheet, seen sheet.Namesakes, id sheet.Case, value jsondoc.Node) {
	kind, fields := strings.TrimPrefix(value.Item(0).String(), "BenchmarkTools."), value.Item(1)
	if kind == "BenchmarkGroup" {
		for key, child := range fields.Get("data").Fields() {
			readJuliaValue(s, seen, sheet.Case{Class: id.Name, Name: sheet.JoinNames("/", id.Name, key)}, child)
		}
		return
	}
	id.Name = cmp.Or(id.Name, "benchmark")
	switch id = seen.Distinct(id); kind {
	case "Trial":
		times := fields.Get("times").Numbers()
		if len(times) == 0 {
			s.Fail(0, id, "")
			return
		}
		s.Add(id, bench.MetricTime, quantity.InNanoseconds, sheet.Median(times), times)
		s.Add(id, "gc_time", quantity.InNanoseconds, sheet.Median(fields.Get("gctimes").Numbers()))
	case "TrialEstimate":
		s.Add(id, bench.MetricTime, quantity.InNanoseconds, fields.Number("time"))
		s.Add(id, "gc_time", quantity.InNanoseconds, fields.Number("gctime"))
	default: // parameters, ratios and judgements
		return
	}
	s.Add(id, bench.MetricAllocBytes, quantity.InBytes, fields.Number("memory"))
	s.Add(id, bench.MetricAllocs, quantity.InCounts, fields.Number("allocs"))
}
