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

func init() { registerText("tinybench", "tinybench", readTinybench, tinybenchMeans...) }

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
			figure, _ := logs.CutField(cells[mean])
			if logs.StartsWithDigit(figure) {
				s.Add(id, bench.MetricTime, quantity.InNanoseconds, quantity.Ungrouped(figure))
			} else {
				s.Fail(number, id, "")
			}
		}
	}
}
