package format

import (
	"html"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/format/quantity"
)

// table is a harness's CSV or Markdown table, found among other text.
type table struct {
	line   int
	titles []string
	rows   []tableRow
	// closed is set if a Markdown header ends with a bar.
	closed bool
	// notation is what the table's figures prove, once settle has run.
	notation quantity.Notation
}

type tableRow struct {
	line  int
	cells []string
}

// The separators that findTables takes.
const (
	csvSeparators      = ",;\t"
	markdownSeparators = "|"
)

// findTables returns each table whose header has the marker and is accepted.
func findTables(content, separators, marker string, accept func(titles []string) bool) []*table {
	var tables []*table
	var current *table
	var separator byte
	for number, line := range lines(content) {
		if titles, found := headerCells(line, separators, marker, accept); titles != nil {
			current, separator = &table{line: number, titles: titles, closed: found == '|' && strings.HasSuffix(line, "|")}, found
			tables = append(tables, current)
		} else if current != nil && line == "" && separator == '|' && len(current.rows) > 0 {
			current = nil
		} else if current != nil && line != "" {
			current.addRow(number, tableCells(current.withoutRemark(line), separator), separator)
		}
	}
	return tables
}

func headerCells(line, separators, marker string, accept func([]string) bool) ([]string, byte) {
	if strings.Contains(line, marker) {
		for _, separator := range []byte(separators) {
			if titles := tableCells(line, separator); len(titles) > 1 && len(titles) <= maxColumns && accept(titles) {
				return titles, separator
			}
		}
	}
	return nil, 0
}

// maxColumns is more than any harness's table has.
const maxColumns = 1000

func (t *table) addRow(line int, cells []string, separator byte) {
	if len(cells) < max(2, len(t.titles)/4) || separator == '|' && len(cells) != len(t.titles) || isRule(cells) {
		return
	}
	t.rows = append(t.rows, tableRow{line, cells})
}

// isRule recognises the row under a Markdown header, and an empty one.
func isRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-: ") != "" })
}

// withoutRemark drops what stands after a Markdown row's closing bar, if the row is whole without it.
func (t *table) withoutRemark(line string) string {
	if at := strings.LastIndexByte(line, '|'); t.closed && at >= 0 && at < len(line)-1 && len(tableCells(line[:at+1], '|')) == len(t.titles) {
		return line[:at+1]
	}
	return line
}

func tableCells(line string, separator byte) []string {
	if separator != '|' {
		return cellsOf(line, separator)
	}
	const escapedBar = "&#124;"
	if strings.HasPrefix(line, "||") && strings.HasSuffix(line, "||") { // a header in Atlassian's markup
		line = strings.ReplaceAll(line, "||", "|")
	}
	line = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(strings.ReplaceAll(line, `\|`, escapedBar)), "|"), "|")
	cells := strings.Split(line, "|")
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if len(cell) >= 4 && strings.HasPrefix(cell, "**") && strings.HasSuffix(cell, "**") {
			cell = cell[2 : len(cell)-2]
		}
		cells[i] = strings.TrimSpace(html.UnescapeString(cell))
	}
	return cells
}

func (r tableRow) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// cell is a row's cell under a title.
func (t *table) cell(row tableRow, title string) string {
	return row.cell(slices.Index(t.titles, title))
}

// respell gives known titles the harness's own spelling, whatever their letter case and spacing.
func respell(titles []string, known ...string) []string {
	titles = slices.Clone(titles)
	for _, own := range known {
		if at := slices.IndexFunc(titles, func(title string) bool { return plainTitle(title) == plainTitle(own) }); at >= 0 {
			titles[at] = own
		}
	}
	return titles
}

// settle finds the notation from the columns that hold figures.
func (t *table) settle(holdsFigures func(column int) bool) {
	for _, row := range t.rows {
		for i, cell := range row.cells[:min(len(row.cells), len(t.titles))] {
			if number, _ := quantity.Split(cell); startsWithDigit(number) && holdsFigures(i) {
				if t.notation = quantity.Proof(number); t.notation != quantity.Unsettled {
					return
				}
			}
		}
	}
}

// number reads a cell from a harness that never groups digits, though a spreadsheet may have since.
func (t *table) number(cell string) float64 {
	if value, err := quantity.Parse(cell, t.notation); err == nil {
		return value
	}
	return ungrouped(cell)
}

// ungrouped reads a number from a harness that never groups digits, so that any one mark is decimal. It is NaN if s is none.
func ungrouped(s string) float64 {
	if value, ok := quantity.Plain(s); ok {
		return value
	}
	value, err := quantity.Parse(s, quantity.Doubt(s))
	if err != nil {
		return math.NaN()
	}
	return value
}
