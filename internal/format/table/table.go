// Package table finds a harness's CSV and Markdown tables among other text.
package table

import (
	"cmp"
	"html"
	"iter"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
)

// Table is a harness's CSV or Markdown table, found among other text.
type Table struct {
	Line   int
	Titles []string
	Rows   []Row
	// closed is set if a Markdown header ends with a bar.
	closed bool
	// Notation is what the table's figures prove, once Settle has run.
	Notation quantity.Notation
	// semicolons separate the cells, as they do where a spreadsheet groups thousands with points.
	semicolons bool
	// Ambiguous and Unread are the first cells that Number could read in two ways, and in none.
	Ambiguous, Unread error
}

// Row is one record of a table.
type Row struct {
	Line  int
	Cells []string
}

// The separators that Find takes.
const (
	CSV      = ",;\t"
	Markdown = "|"
)

// Find returns each table whose header has the marker and is accepted.
func Find(content, separators, marker string, accept func(titles []string) bool) []*Table {
	var tables []*Table
	var current *Table
	var separator byte
	for next := 1; content != ""; {
		number, record := next, current.firstRecord(content, separator)
		content = content[logs.LineAfter(content, len(record)):]
		next += 1 + strings.Count(record, "\n")
		line := strings.TrimRight(record, " \t")
		if len(line) > logs.MaxLineBytes {
			continue
		}
		titles, found := headerCells(line, separators, marker, accept)
		switch {
		case titles != nil:
			current = &Table{Line: number, Titles: titles, closed: found == '|' && strings.HasSuffix(line, "|")}
			current.semicolons = found == ';'
			tables, separator = append(tables, current), found
		case current == nil:
		case line != "":
			current.addRow(number, tableCells(current.withoutRemark(line), separator), separator)
		case separator == '|' && len(current.Rows) > 0:
			current = nil
		}
	}
	for _, t := range tables {
		t.dropSummaries()
	}
	return tables
}

// firstRecord is the first line of content, and those that a quoted cell spans. Only a well-formed row of
// the table's width may span lines, so that a stray quotation mark does not swallow the rows after it.
func (t *Table) firstRecord(content string, separator byte) string {
	line := logs.FirstLine(content)
	if t == nil || separator == '|' || strings.Count(line, `"`)%2 == 0 {
		return line
	}
	parser := NewCSVReader(strings.NewReader(content), separator)
	parser.LazyQuotes = false
	parser.FieldsPerRecord = len(t.Titles)
	if _, err := parser.Read(); err != nil {
		return line
	}
	return strings.TrimSuffix(content[:parser.InputOffset()], "\n")
}

func headerCells(line, separators, marker string, accept func([]string) bool) ([]string, byte) {
	// Most lines of a large table are rows, which is quick to tell if they start with a number.
	if !strings.Contains(line, marker) || logs.AllDigits(line[:max(0, strings.IndexAny(line, separators))]) {
		return nil, 0
	}
	for _, separator := range []byte(separators) {
		if strings.IndexByte(line, separator) < 0 {
			continue
		}
		titles := tableCells(line, separator)
		if len(titles) > 1 && len(titles) <= MaxColumns && accept(titles) {
			return titles, separator
		}
	}
	return nil, 0
}

// MaxColumns is more than any harness's table has.
const MaxColumns = 1000

func (t *Table) addRow(line int, cells []string, separator byte) {
	if len(cells) < max(2, len(t.Titles)/4) || separator == '|' && len(cells) != len(t.Titles) || IsRule(cells) {
		return
	}
	t.Rows = append(t.Rows, Row{line, cells})
}

// IsRule recognises the row under a Markdown header, and an empty one.
func IsRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-: ") != "" })
}

// withoutRemark drops what stands after a Markdown row's closing bar, if the row is whole without it.
func (t *Table) withoutRemark(line string) string {
	at := strings.LastIndexByte(line, '|')
	if t.closed && at >= 0 && at < len(line)-1 && len(tableCells(line[:at+1], '|')) == len(t.Titles) {
		return line[:at+1]
	}
	return line
}

func tableCells(line string, separator byte) []string {
	if separator != '|' {
		return Cells(line, separator)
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

// Cell is the cell in a column, and empty if the row has none there.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Cell is a row's cell under a title.
func (t *Table) Cell(row Row, title string) string {
	return row.Cell(slices.Index(t.Titles, title))
}

// Respell gives known titles the harness's own spelling, whatever their letter case and spacing.
func (t *Table) Respell(known ...string) {
	for _, own := range known {
		at := Column(t.Titles, own)
		if at >= 0 {
			t.Titles[at] = own
		}
	}
}

// Settle finds the notation from the columns that hold figures.
func (t *Table) Settle(holdsFigures func(column int) bool) {
	for _, row := range t.Rows {
		for i, cell := range row.Cells[:min(len(row.Cells), len(t.Titles))] {
			number, _ := quantity.Split(cell)
			if logs.StartsWithDigit(number) && holdsFigures(i) {
				t.Notation = quantity.Proof(number)
				if t.Notation != quantity.Unsettled {
					return
				}
			}
		}
	}
}

// Number reads a cell from a harness that never groups digits, though a spreadsheet may have since.
func (t *Table) Number(cell string) float64 {
	value, err := quantity.Parse(cell, t.Notation)
	mayBeGrouped := err != nil && t.semicolons && quantity.Doubt(cell) == quantity.Point
	if mayBeGrouped && t.Ambiguous == nil {
		t.Settle(func(column int) bool { return column > 0 })
		value, err = quantity.Parse(cell, t.Notation)
		t.Ambiguous = err
	}
	if err == nil {
		return value
	}
	value = quantity.Ungrouped(cell)
	if math.IsNaN(value) && logs.StartsWithDigit(cell) {
		t.Unread = cmp.Or(t.Unread, err)
	}
	return value
}

// HasTitles makes a test for a header with all of these titles, in any letter case and spacing.
func HasTitles(wanted ...string) func(titles []string) bool {
	return func(titles []string) bool {
		return len(titles) >= len(wanted) && !slices.ContainsFunc(wanted, func(own string) bool {
			return Column(titles, own) < 0
		})
	}
}

// Column finds a title in any letter case and spacing, and is -1 if it is not there.
func Column(titles []string, wanted string) int {
	wanted = PlainTitle(wanted)
	return slices.IndexFunc(titles, func(title string) bool { return PlainTitle(title) == wanted })
}

// Stream finds the first CSV with an accepted header, and yields its rows without keeping
// them. The header again is left out.
func Stream(content string, accept func(titles []string) bool) (*Table, iter.Seq[Row]) {
	t := &Table{}
	var separator byte
	for content != "" && t.Titles == nil {
		t.Line++
		t.Titles, separator = headerCells(logs.FirstLine(content), CSV, "", accept)
		content = content[logs.LineAfter(content, 0):]
	}
	header := slices.Clone(t.Titles)
	return t, func(yield func(Row) bool) {
		parser := NewCSVReader(strings.NewReader(content), separator)
		for {
			cells, err := parser.Read()
			if err != nil {
				return
			}
			for i, cell := range cells {
				cells[i] = Trim(cell)
			}
			line, _ := parser.FieldPos(0)
			if !slices.Equal(cells, header) && !IsRule(cells) && !yield(Row{t.Line + line, cells}) {
				return
			}
		}
	}
}
