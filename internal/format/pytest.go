package format

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

func isPytestJSON(n node) bool {
	return n.get("benchmarks").item(0).has("stats") || n.has("machine_info") && n.has("benchmarks")
}

func readPytestJSON(s *sheet, n node) {
	machine := n.get("machine_info").indexed()
	s.note(bench.ContextCPU, machine.get("cpu").either("brand_raw", "brand").String())
	s.note(bench.ContextHost, machine.text("node"))
	s.note(bench.ContextKernel, machine.text("release"))
	s.note(bench.ContextToolchain, joinNames(" ", machine.text("python_implementation"), machine.text("python_version")))
	for b := range n.get("benchmarks").items() {
		name, statistics := b.either("fullname", "name").String(), b.get("stats").indexed()
		function, _, _ := strings.Cut(name, "[")
		id := caseID{function[:max(0, strings.LastIndex(function, "::"))], name, b.text("group")}
		if !finite(statistics.number("mean")) {
			s.failed(0, name, "")
		}
		s.add(id, bench.MetricTime, inSeconds, statistics.number("mean"), statistics.get("data").numbers())
	}
}

var (
	pytestHeader = pattern(`^\s*Name \(time in (\w+)\)(.*)$`)
	// pytestAside is the ratio beside each figure, and the unit in the title "OPS (Kops/s)".
	pytestAside = pattern(` \((?:>?[\d.,]+|inf|\w*ops/s)\)`)
	pytestGroup = pattern(`^-+ benchmark(?: '(.*)')?: \d+ tests? -+$`)
)

// readPytestText reads the terminal's tables, each of which picks its own unit.
func readPytestText(s *sheet, content string) {
	var columns []string
	var unit quantity.Unit
	group, seen := "", namesakes{}
	for _, line := range lines(content) {
		if header := pytestHeader().FindStringSubmatch(line); header != nil {
			unit, columns = quantity.ParseUnit(header[1]), strings.Fields(pytestAside().ReplaceAllString(header[2], ""))
		} else if title := pytestGroup().FindStringSubmatch(line); title != nil {
			group = title[1]
		} else if line == "" {
			columns = nil
		} else if strings.Contains(line, " test session starts ") {
			seen = namesakes{}
		} else if columns != nil {
			cells := strings.Fields(pytestAside().ReplaceAllString(line, ""))
			first, at := len(cells)-len(columns), slices.Index(columns, "Mean")
			if at < 0 {
				at = max(0, slices.Index(columns, "Median"))
			}
			if first > 0 && at < len(columns) {
				s.add(seen.distinct(caseID{"", strings.Join(cells[:first], " "), group}), bench.MetricTime, unit, groupedNumber(cells[first+at]))
			}
		}
	}
}
