package reader

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("pytest-benchmark-text", bench.HarnessPytest, readPytestText, "Name (time in ")
	registerJSON("pytest-benchmark", bench.HarnessPytest, isPytestJSON, readPytestJSON)
}

func isPytestJSON(n jsondoc.Node) bool {
	return n.Get("benchmarks").Item(0).Has("stats") || n.Has("machine_info") && n.Has("benchmarks")
}

func readPytestJSON(s *sheet.Sheet, n jsondoc.Node) {
	machine := n.Get("machine_info").Indexed()
	s.Note(bench.ContextCPU, machine.Get("cpu").Either("brand_raw", "brand").String())
	s.Note(bench.ContextHost, machine.Text("node"))
	s.Note(bench.ContextKernel, machine.Text("release"))
	s.Note(
		bench.ContextToolchain,
		sheet.JoinNames(" ", machine.Text("python_implementation"), machine.Text("python_version")),
	)
	for b := range n.Get("benchmarks").Items() {
		name, statistics := b.Either("fullname", "name").String(), b.Get("stats").Indexed()
		function, _, _ := strings.Cut(name, "[")
		id := sheet.Case{Class: function[:max(0, strings.LastIndex(function, "::"))], Name: name, Job: b.Text("group")}
		if !quantity.Finite(statistics.Number("mean")) {
			s.Fail(0, id, "")
		}
		s.Add(id, bench.MetricTime, quantity.InSeconds, statistics.Number("mean"), statistics.Get("data").Numbers())
	}
}

var (
	pytestHeader = logs.Pattern(`^\s*Name \(time in (\w+)\)(.*)$`)
	// pytestAside is the ratio beside each figure, and the unit in the title "OPS (Kops/s)".
	pytestAside   = logs.Pattern(` \((?:>?[\d.,]+|inf|\w*ops/s)\)`)
	pytestFailure = logs.Pattern(`^(?:FAILED|ERROR) \S+::(\S+)(?: - (.*))?$`)
	pytestGroup   = logs.Pattern(`^-+ benchmark(?: '(.*)')?: \d+ tests? -+$`)
)

// readPytestText reads the terminal's tables, each of which picks its own unit.
func readPytestText(s *sheet.Sheet, content string) {
	var columns []string
	var unit quantity.Unit
	group, seen := "", sheet.Namesakes{}
	comparing := strings.Contains(content, " (NOW) ")
	for number, line := range logs.Lines(content) {
		header := pytestHeader().FindStringSubmatch(line)
		title := pytestGroup().FindStringSubmatch(line)
		failure := pytestFailure().FindStringSubmatch(line)
		switch {
		case header != nil:
			unit, columns = quantity.ParseUnit(header[1]), strings.Fields(pytestAside().ReplaceAllString(header[2], ""))
		case title != nil:
			group = title[1]
		case failure != nil:
			s.Fail(number, sheet.Case{Name: failure[1]}, failure[2])
		case line == "":
			columns = nil
		case strings.Contains(line, " test session starts "):
			seen = sheet.Namesakes{}
		case columns != nil:
			name, mean := pytestRow(line, columns)
			name, isNow := strings.CutSuffix(name, " (NOW)")
			// With --benchmark-compare, the other rows are those of saved runs.
			if name != "" && (isNow || !comparing || !strings.HasSuffix(name, ")")) {
				s.Add(seen.Distinct(sheet.Case{Name: name, Job: group}), bench.MetricTime, unit, mean)
			}
		}
	}
}

func pytestRow(line string, columns []string) (name string, mean float64) {
	cells := strings.Fields(pytestAside().ReplaceAllString(line, ""))
	first, at := len(cells)-len(columns), slices.Index(columns, "Mean")
	if at < 0 {
		at = max(0, slices.Index(columns, "Median"))
	}
	if first <= 0 || at >= len(columns) {
		return "", 0
	}
	_, notFinite := quantity.NotFinite(cells[first+at])
	if !notFinite && !logs.StartsWithDigit(cells[first+at]) {
		return "", 0
	}
	return strings.Join(cells[:first], " "), quantity.Grouped(cells[first+at])
}
