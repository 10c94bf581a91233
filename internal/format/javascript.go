package format

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

var benchmarkJSLine = pattern(`^(?:[\s•·✓✔>*-]*\s)?(.+?)\s+x\s+(\d[\d,.]*) ops/sec\b(?:$| +\S*\d%|.*\(\d+ runs? sampled\))`)

// readBenchmarkJS numbers namesakes, since suites often time the same libraries in turn.
func readBenchmarkJS(s *sheet, content string) {
	seen := namesakes{}
	for _, line := range lines(content) {
		if !strings.Contains(line, " ops/sec") {
			continue
		}
		if match := benchmarkJSLine().FindStringSubmatch(line); match != nil {
			s.add(seen.distinct(caseID{name: strings.TrimSpace(match[1])}), "", perSecond, groupedNumber(match[2]))
		}
	}
}

func groupedCase(group, name string) caseID {
	return caseID{class: group, name: joinNames(" > ", group, name)}
}

// consoleCells splits a row of Node's console.table, and takes the quotes off its strings.
func consoleCells(line string) []string {
	cells := strings.SplitN(line, "│", maxColumns)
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

func readTinybench(s *sheet, content string) {
	name, mean, seen := -1, -1, namesakes{}
	for number, line := range lines(content) {
		if !strings.Contains(line, "│") {
			continue
		}
		cells := consoleCells(line)
		if cells[1] == "(index)" {
			name = slices.IndexFunc(cells, func(title string) bool { return strings.EqualFold(title, "Task name") })
			mean = slices.IndexFunc(cells, func(title string) bool { return slices.Contains(tinybenchMeans, title) })
		} else if min(name, mean) >= 0 && max(name, mean) < len(cells) && cells[name] != "" {
			id := seen.distinct(caseID{name: cells[name]})
			if figure, _ := cutField(cells[mean]); startsWithDigit(figure) {
				s.add(id, bench.MetricTime, inNanoseconds, ungrouped(figure))
			} else {
				s.failed(number, id.name, "")
			}
		}
	}
}

var (
	mitataRow     = pattern(`^(\S.*?) +(\d[\d.,]* (?:[pnµm]?s))/iter\b`)
	mitataFailure = pattern(`^(\S.*?) +error: (.*)$`)
)

// readMitata reads the rows below its heading, since libtest's also hold "ns/iter".
func readMitata(s *sheet, content string) {
	inTable, group, seen := false, "", namesakes{}
	title := "" // of the group that the next rule starts
	for number, line := range lines(content) {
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
				s.addText(seen.distinct(groupedCase(group, row[1])), bench.MetricTime, row[2])
			} else if failure := mitataFailure().FindStringSubmatch(line); failure != nil {
				s.failed(number, seen.distinct(groupedCase(group, failure[1])).name, failure[2])
			}
		}
	}
}
