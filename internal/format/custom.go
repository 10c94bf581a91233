package format

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// github-action-benchmark's custom JSON does not hold its direction. The unit
// and the name decide, unless the user names one of the other two formats.
const (
	formatCustom        = "gab-custom"
	formatCustomBigger  = "gab-custom-bigger"
	formatCustomSmaller = "gab-custom-smaller"
)

func isCustomEntry(n node) bool { return n.either("name", "benchmark").Exists() && n.has("value") }

// customEntries also finds the results that 'stepwatch read --format json' prints.
func customEntries(n node) []node {
	if isCustomEntry(n) && n.has("unit") {
		return []node{n}
	}
	if n.IsObject() {
		n = n.either("results", "benchmarks", "benches")
	}
	var entries []node
	for entry := range n.items() {
		if len(entries) == 0 && !isCustomEntry(entry) && (!entry.has("unit") || !entry.has("value") && !entry.has("name")) {
			break
		}
		entries = append(entries, entry)
	}
	return entries
}

func isCustomJSON(n node) bool { return len(customEntries(n)) > 0 }

func readCustomJSON(s *sheet, n node) {
	entries := customEntries(n)
	notation := quantity.Unsettled
	for _, entry := range entries {
		if value := entry.get("value"); value.Type == gjson.String {
			number, _ := quantity.Split(value.Str)
			notation = cmp.Or(notation, quantity.Proof(number))
		}
	}
	for i, entry := range entries {
		id := caseID{class: entry.text("class"), name: strings.TrimSpace(entry.either("name", "benchmark").String())}
		value, stated, err := customValue(entry.get("value"), notation)
		if err != nil {
			s.refuse(0, "the value of %.100q: %v", id.name, err)
		} else if id.name == "" {
			s.refuse(0, "entry %d has no name", i+1)
		} else if !finite(value) {
			s.failed(0, id.name, "")
		}
		unit := namedUnit(cmp.Or(entry.text("metric"), id.name), cmp.Or(stated, entry.text("unit")))
		if better, ok := parseDirection(cmp.Or(entry.text("better"), strings.TrimPrefix(s.format, formatCustom))); ok {
			unit.Better = better
		}
		s.harness = entry.text("harness")
		s.add(id, entry.text("metric"), unit, value, processesOf(entry.get("samples").numbers(), entry.get("process_sizes").numbers())...)
	}
}

// customValue reads a number, or text such as "1,234.5 ms".
func customValue(value node, notation quantity.Notation) (float64, string, error) {
	if value.Type == gjson.Number {
		return value.Num, "", nil
	}
	number, unit := quantity.Split(value.String())
	if notation == quantity.Unsettled && quantity.Doubt(number) == quantity.Point {
		notation = quantity.Point
	}
	if unit != "" && unit != "%" && !quantity.ParseUnit(unit).Known() {
		number = value.String()
	}
	parsed, err := quantity.Parse(number, notation)
	return parsed, unit, err
}

func processesOf(samples, sizes []float64) [][]float64 {
	var processes [][]float64
	for _, size := range sizes {
		if size >= 1 && size < float64(len(samples)) {
			processes, samples = append(processes, samples[:int(size)]), samples[int(size):]
		}
	}
	return append(processes, samples)
}

// isBMF recognises the Bencher Metric Format: benchmarks, then measures, then a value.
func isBMF(n node) bool {
	for _, measures := range n.fields() {
		if !measures.IsObject() {
			return false
		}
		for _, measure := range measures.fields() {
			return measure.has("value")
		}
	}
	return false
}

func readBMF(s *sheet, n node) {
	for name, measures := range n.fields() {
		for measure, metric := range measures.fields() {
			value, _, err := customValue(metric.get("value"), quantity.Unsettled)
			if err != nil {
				s.refuse(0, "the value of %.100q: %v", name, err)
			}
			title, unit := bmfMeasure(measure)
			s.add(caseID{name: name}, title, unit, value)
		}
	}
}

// bmfMeasure knows the units of Bencher's built-in measures; the file has none.
func bmfMeasure(measure string) (string, quantity.Unit) {
	switch slug := strings.ReplaceAll(labelName(measure), "-", "_"); slug {
	case "latency":
		return bench.MetricTime, inNanoseconds
	case "throughput":
		return bench.MetricThroughput, perSecond
	case "build_time":
		return slug, inSeconds
	case "file_size":
		return slug, inBytes
	case "instructions", "estimated_cycles", "l1_accesses", "l2_accesses", "ram_accesses", "total_accesses", "l1_hits", "l2_hits", "ll_hits", "ram_hits":
		return slug, inCounts
	}
	_, stated := quantity.CutUnit(measure)
	return measure, namedUnit(measure, stated)
}
