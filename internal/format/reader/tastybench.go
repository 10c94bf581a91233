package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerCSV("tasty-bench-csv", "tasty-bench", readTastyCSV, "Mean (ps)", "Name")
	registerText("tasty-bench-text", "tasty-bench", readTastyText, " OK")
}

func tastyCase(name string) sheet.Case {
	return sheet.Case{Class: name[:max(0, strings.LastIndexByte(name, '.'))], Name: name}
}

// tastyMemory names the figures that +RTS -T adds, by the console's words and the CSV's titles.
var tastyMemory = map[string]string{
	"allocated":   bench.MetricAllocBytes,
	"copied":      "copied_bytes",
	"peak memory": "peak_memory",
}

func readTastyCSV(s *sheet.Sheet, t *table.Table) {
	for _, row := range t.Rows {
		id := tastyCase(t.Cell(row, "Name"))
		s.Add(id, bench.MetricTime, quantity.ParseUnit("ps"), wholeNumber(t.Cell(row, "Mean (ps)")))
		for i, title := range t.Titles {
			metric := tastyMemory[strings.ToLower(title)]
			if metric != "" {
				s.Add(id, metric, quantity.InBytes, wholeNumber(row.Cell(i)))
			}
		}
	}
}

// wholeNumber reads a figure that never has a fraction, so that any mark in it groups digits.
func wholeNumber(cell string) float64 {
	if quantity.Doubt(cell) == quantity.Point {
		cell = strings.ReplaceAll(cell, ".", "")
	}
	return quantity.Grouped(cell)
}

var (
	tastyTest   = logs.Pattern(`^( *)(.*?)(?:: +(OK|FAIL|TIMEOUT)(?: \([\d.]+s\))?)?$`)
	tastyFigure = logs.Pattern(`^ +(\d[\d.]* +\S{0,3}s)\b`)
	tastyBytes  = logs.Pattern(`, +(\d[\d.]* \w?B) +(allocated|copied|peak memory)`)
)

// readTastyText follows tasty's tree, in which a benchmark's figures stand below its name.
func readTastyText(s *sheet.Sheet, content string) {
	var path []string
	var failures []sheet.Case
	awaiting, timed := "", false // the status of the test above; whether this is no mere test suite
	for _, line := range logs.Lines(content) {
		if path == nil && line != "All" {
			continue
		}
		id, status := tastyCase(strings.Join(path, ".")), awaiting
		awaiting = ""
		// A benchmark that is slower than a baseline allows is a FAIL with figures.
		if status != "" && addTastyFigures(s, id, line) {
			timed = true
			continue
		}
		if status != "" && status != "OK" {
			failures = append(failures, id)
		}
		test := tastyTest().FindStringSubmatch(line)
		depth := len(test[1]) / 2
		if line == "" || depth > len(path) || depth > jsondoc.MaxNesting {
			continue
		}
		path, awaiting = append(path[:depth], test[2]), test[3]
		if path[0] != "All" {
			path, awaiting = nil, ""
		}
	}
	for _, id := range failures {
		if timed {
			s.Fail(0, id, "")
		}
	}
}

func addTastyFigures(s *sheet.Sheet, id sheet.Case, line string) bool {
	figure := tastyFigure().FindStringSubmatch(line)
	if figure == nil {
		return false
	}
	s.AddText(id, bench.MetricTime, figure[1])
	for _, memory := range tastyBytes().FindAllStringSubmatch(line, -1) {
		value, unit, _ := quantity.ParseBinaryFigure(memory[1])
		s.Add(id, tastyMemory[memory[2]], unit, value)
	}
	return true
}
