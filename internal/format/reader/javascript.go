package reader

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("benchmarkjs", "benchmarkjs", readBenchmarkJS, " ops/sec")
	registerText("tinybench", "tinybench", readTinybench, tinybenchMeans...)
	registerText("mitata", "mitata", readMitata, "(min … max)")
}

var benchmarkJSLine = logs.Pattern(`^(?:[\s•·✓✔>*-]*\s)?(.+?)\s+x\s+(\d[\d,.]*|NaN|Inf[\w,]*) ops/sec\b(?:$| +\S*\d%|.*\(\d+ runs? sampled\))`)

// readBenchmarkJS numbers namesakes, since suites often time the same libraries in turn.
func readBenchmarkJS(s *sheet.Sheet, content string) {
	seen := sheet.Namesakes{}
	for _, line := range logs.Lines(content) {
		if !strings.Contains(line, " ops/sec") {
			continue
		}
		if match := benchmarkJSLine().FindStringSubmatch(line); match != nil {
			s.Require(seen.Distinct(sheet.Case{Name: strings.TrimSpace(match[1])}), "", quantity.PerSecond, quantity.Grouped(match[2]))
		}
	}
}

func groupedCase(group, name string) sheet.Case {
	return sheet.Case{Class: group, Name: sheet.JoinNames(" > ", group, name)}
}

// consoleCells splits a row of Node's console.table, and takes the quotes off its strings.
func consoleCells(line string) []string {
	cells := strings.SplitN(line, "│", table.MaxColumns)
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if len(cell) > 1 && strings.ContainsRune("'\"`", rune(cell[0])) && cell[len(cell)-1] == cell[0] {
			cell = cell[1 : len(cell)-1]
		}
		cells[i] = cell
	}
	return cells
}

// tinybenchMeans are the titles of the mean's column in versions 2, 3.0 and later.
var tinybenchMeans = []string{"Average Time (ns)", "Latency average (ns)", "Latency avg (ns)"}

func readTinybench(s *sheet.Sheet, content string) {
	name, mean, seen := -1, -1, sheet.Namesakes{}
	for number, line := range logs.Lines(content) {
		if !strings.Contains(line, "│") {
			continue
		}
		cells := consoleCells(line)
		if cells[1] == "(index)" {
			name = slices.IndexFunc(cells, func(title string) bool { return strings.EqualFold(title, "Task name") })
			mean = slices.IndexFunc(cells, func(title string) bool { return slices.Contains(tinybenchMeans, title) })
		} else if min(name, mean) >= 0 && max(name, mean) < len(cells) && cells[name] != "" {
			id := seen.Distinct(sheet.Case{Name: cells[name]})
			if figure, _ := logs.CutField(cells[mean]); logs.StartsWithDigit(figure) {
				s.Add(id, bench.MetricTime, quantity.InNanoseconds, quantity.Ungrouped(figure))
			} else {
				s.Fail(number, id, "")
			}
		}
	}
}

var (
	mitataRow     = logs.Pattern(`^(\S.*?) +(\d[\d.,]* (?:[pnµm]?s))/iter\b`)
	mitataFailure = logs.Pattern(`^(\S.*?) +error: (.*)$`)
)

// readMitata reads the rows below its heading, since libtest's also hold "ns/iter".
func readMitata(s *sheet.Sheet, content string) {
	inTable, group, seen := false, "", sheet.Namesakes{}
	title := "" // of the group that the next rule starts
	for number, line := range logs.Lines(content) {
		switch {
		case strings.HasPrefix(line, "benchmark ") && strings.Contains(line, "(min … max)"):
			inTable = true
		case !inTable || strings.HasPrefix(line, "test ") && strings.Contains(line, " bench:"):
		case strings.HasPrefix(line, "• "):
			title = strings.TrimPrefix(line, "• ")
		case strings.HasPrefix(line, "-----"):
			group, title = title, ""
		default:
			if row := mitataRow().FindStringSubmatch(line); row != nil {
				s.AddText(seen.Distinct(groupedCase(group, row[1])), bench.MetricTime, row[2])
			} else if failure := mitataFailure().FindStringSubmatch(line); failure != nil {
				s.Fail(number, seen.Distinct(groupedCase(group, failure[1])), failure[2])
			}
		}
	}
}
