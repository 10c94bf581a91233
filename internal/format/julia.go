package format

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
)

func isJuliaJSON(n node) bool { return n.item(0).has("BenchmarkTools") || n.has("benchmarkgroup") }

// readJuliaJSON reads what BenchmarkTools.save writes: the versions, then values as pairs of a type and its fields.
func readJuliaJSON(s *sheet, n node) {
	if n.IsObject() { // PkgBenchmark holds the same as a string
		saved, _, _ := scanJSON(n.text("benchmarkgroup"))
		n = parseNode(document{saved, n.line})
	}
	s.note(bench.ContextToolchain, "Julia "+n.item(0).text("Julia"))
	seen := namesakes{}
	for value := range n.item(1).items() {
		readJuliaValue(s, seen, caseID{}, value)
	}
}

func readJuliaValue(s *sheet, seen namesakes, id caseID, value node) {
	kind, fields := strings.TrimPrefix(value.item(0).String(), "BenchmarkTools."), value.item(1)
	if kind == "BenchmarkGroup" {
		for key, child := range fields.get("data").fields() {
			readJuliaValue(s, seen, caseID{class: id.name, name: joinNames("/", id.name, key)}, child)
		}
		return
	}
	id.name = cmp.Or(id.name, "benchmark")
	switch id = seen.distinct(id); kind {
	case "Trial":
		times := fields.get("times").numbers()
		if len(times) == 0 {
			s.failed(0, id.name, "")
			return
		}
		s.add(id, bench.MetricTime, inNanoseconds, median(times), times)
		s.add(id, "gc_time", inNanoseconds, median(fields.get("gctimes").numbers()))
	case "TrialEstimate":
		s.add(id, bench.MetricTime, inNanoseconds, fields.number("time"))
		s.add(id, "gc_time", inNanoseconds, fields.number("gctime"))
	default: // parameters, ratios and judgements
		return
	}
	s.add(id, bench.MetricAllocBytes, inBytes, fields.number("memory"))
	s.add(id, bench.MetricAllocs, inCounts, fields.number("allocs"))
}
