package csvfile

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/table"
)

// sample is one column of a table's first rows.
type sample struct {
	rows   [][]string
	column int
	// lead is how many more of its cells hold a number than other text.
	lead int
}

// splitRows gives the cells of each line that could be a table's row, and nil for the others.
func splitRows(lines []string, separator byte) [][]string {
	rows := make([][]string, len(lines))
	for i, line := range lines {
		if len(line) <= logs.MaxLineBytes && strings.IndexByte(line, separator) >= 0 {
			rows[i] = table.Cells(line, separator)
		}
	}
	return rows
}

func sampleColumns(below [][]string, width int) []sample {
	var rows [][]string
	for _, cells := range below {
		if len(cells) == width && !table.IsRule(cells) {
			rows = append(rows, cells)
		}
	}
	samples := make([]sample, width)
	for i := range samples {
		samples[i] = sample{rows: rows, column: i}
		for _, row := range rows {
			if isNumber(row[i]) || isFigure(row[i]) {
				samples[i].lead++
			} else if !quantity.Missing(row[i]) {
				samples[i].lead--
			}
		}
	}
	return samples
}

func (s sample) holdsNumbers() bool { return s.lead > 0 }

func (s sample) holdsText() bool { return s.lead < 0 }

// all reports whether there is a cell with a value, and each such cell passes.
func (s sample) all(passes func(string) bool) bool {
	found := false
	for _, row := range s.rows {
		if quantity.Missing(row[s.column]) {
			continue
		}
		if !passes(row[s.column]) {
			return false
		}
		found = true
	}
	return found
}

func isNumber(cell string) bool {
	_, ok := quantity.Plain(cell)
	return ok || logs.StartsWithDigit(strings.TrimLeft(cell, "+-−")) && quantity.Finite(quantity.Grouped(cell))
}

// isFigure recognises a number with its unit.
func isFigure(cell string) bool {
	number, unit := quantity.Split(cell)
	return unit != "" && isNumber(number) && quantity.IsUnit(unit)
}

// isTimeFigure shows that a line is a row of some table, though it may start with "Benchmark".
func isTimeFigure(cell string) bool {
	_, unit, ok := quantity.ParseFigure(cell, quantity.Point, quantity.ParseUnit)
	return ok && unit.Base == bench.Nanoseconds && strings.Contains(cell, ".")
}

func isHash(cell string) bool {
	return len(cell) >= 7 && strings.Trim(strings.ToLower(cell), "0123456789abcdef") == ""
}
