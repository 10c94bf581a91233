package reader

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerLooseJSON(formatCustom, isCustomJSON, readCustomJSON)
	registerLooseJSON(formatCustomBigger, isCustomJSON, readCustomJSON)
	registerLooseJSON(formatCustomSmaller, isCustomJSON, readCustomJSON)
	registerLooseJSON("bencher-bmf", isBMF, readBMF) // the loosest of all
}

// github-action-benchmark's custom JSON does not hold its direction. The unit
// and the name decide, unless the user names one of the other two formats.
const (
	formatCustom        = "gab-custom"
	formatCustomBigger  = "gab-custom-bigger"
	formatCustomSmaller = "gab-custom-smaller"
)

func isCustomEntry(n jsondoc.Node) bool {
	return n.Either("name", "benchmark").Exists() && n.Has("value")
}

// customEntries also finds the results that 'stepwatch read --format json' prints.
func customEntries(n jsondoc.Node) []jsondoc.Node {
	if isCustomEntry(n) && n.Has("unit") {
		return []jsondoc.Node{n}
	}
	if n.IsObject() {
		n = n.Either("results", "benchmarks", "benches")
	}
	var entries []jsondoc.Node
	for entry := range n.Items() {
		if len(entries) == 0 && !isCustomEntry(entry) && (!entry.Has("unit") || !entry.Has("value") && !entry.Has("name")) {
			break
		}
		entries = append(entries, entry)
	}
	return entries
}

func isCustomJSON(n jsondoc.Node) bool { return len(customEntries(n)) > 0 }

func readCustomJSON(s *sheet.Sheet, n jsondoc.Node) {
	entries := customEntries(n)
	notation := quantity.Unsettled
	for _, entry := range entries {
		value := entry.Get("value")
		if value.Type == gjson.String {
			number, _ := quantity.Split(value.Str)
			notation = cmp.Or(notation, quantity.Proof(number))
		}
	}
	for i, entry := range entries {
		id := sheet.Case{Class: entry.Text("class"), Name: strings.TrimSpace(entry.Either("name", "benchmark").String())}
		value, stated, err := customValue(entry.Get("value"), notation)
		if err != nil {
			s.Refuse(0, "the value of %.100q: %v", id.Name, err)
		} else if id.Name == "" {
			s.Refuse(0, "entry %d has no name", i+1)
		}
		unit := quantity.NamedUnit(cmp.Or(entry.Text("metric"), id.Name), cmp.Or(stated, entry.Text("unit")))
		better, ok := table.ParseDirection(cmp.Or(entry.Text("better"), strings.TrimPrefix(s.Format, formatCustom)))
		if ok {
			unit = unit.Toward(better)
			unit.Assumed = entry.Get("direction_assumed").Bool()
		}
		s.Harness = entry.Text("harness")
		processes := processesOf(entry.Get("samples").Numbers(), entry.Get("process_sizes").Numbers())
		s.Require(id, entry.Text("metric"), unit, value, processes...)
	}
}

// customValue reads a number, or text such as "1,234.5 ms".
func customValue(value jsondoc.Node, notation quantity.Notation) (float64, string, error) {
	if value.Type == gjson.Number {
		return value.Num, "", nil
	}
	number, unit := quantity.Split(value.String())
	if notation == quantity.Unsettled && quantity.Doubt(number) == quantity.Point {
		notation = quantity.Point
	}
	notFinite, stated := quantity.NotFinite(number)
	if stated {
		return notFinite, "", nil
	}
	if unit != "" && !quantity.IsUnit(unit) {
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
