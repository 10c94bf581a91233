package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

const formatCSV = "csv"

// csvReader reads a result CSV, a history CSV or Otava's CSV, a row at a time.
type csvReader struct {
	*sheet
	*csvLayout
	records   *recordReader
	timelines timelines
	numbers   csvNumbers
	// identity lists the columns that decide a row's series, and runColumn the one that decides its run.
	identity  []int
	runColumn int
	kinds     map[string]*rowKind
	spellings map[spellingKey]string
	rates     firstRates
	hasUnit   map[bench.Key]bool // whether a series' first row stated one
	last      *rowKind
	key       []byte
}

// rowKind is what all rows with the same cells in the identity columns share.
type rowKind struct {
	cells    []string
	timeline *timeline
	targets  []target // one for each column of values, found on first use
	next     *rowKind // the kind that followed last time, which spares most look-ups
}

type target struct {
	series *growingSeries
	unit   quantity.Unit
	inCell string // the unit that stood beside the number
}

func (s *sheet) readCSV(stream io.Reader, layout *csvLayout) error {
	s.begin(formatCSV, "")
	r := &csvReader{sheet: s, csvLayout: layout, kinds: map[string]*rowKind{}, spellings: map[spellingKey]string{}, last: &rowKind{},
		rates: firstRates{}, hasUnit: map[bench.Key]bool{}, runColumn: layout.column[roleCommit]}
	r.records = newRecordReader(stream, layout.separator, layout.newline)
	if r.runColumn < 0 && (s.wantHistory || !layout.has(roleBenchmark)) {
		r.runColumn = layout.column[roleTime]
	}
	if r.runColumn < 0 && s.wantHistory {
		return s.errorAt(layout.headerLine, "a history needs a commit column; the header has %.200s", strings.Join(layout.titles, ", "))
	}
	for i, role := range layout.roles {
		if role <= rolePullRequest && role != roleValue {
			r.identity = append(r.identity, i)
		}
	}
	for _, title := range layout.ignored {
		s.warn(layout.headerLine, "left out the column %.60q, which looks like a measurement; give each metric its own rows, with a metric column", title)
	}
	if err := r.readRows(); err != nil {
		return s.errorAt(r.records.line, "%w", err)
	}
	if line, err := r.numbers.finish(layout.separator); err != nil {
		return s.errorAt(line, "%w", err)
	}
	if len(r.timelines.list) == 0 {
		s.warn(layout.headerLine, "no row under the header has a value")
	}
	return s.addHistories(&r.timelines)
}

func (r *csvReader) readRows() error {
	for range r.headerLine {
		if _, err := r.records.nextLine(); err != nil {
			return err
		}
	}
	for {
		cells, err := r.records.next()
		if err == io.EOF {
			return nil
		}
		if err == nil && len(cells) != len(r.titles) {
			cells, err = r.fit(cells)
		}
		if err == nil && cells != nil {
			err = r.readRow(cells)
		}
		if err != nil {
			return err
		}
	}
}

// fit gives a row the header's width, as spreadsheets drop or add empty cells at the end. It returns nil for a remark.
func (r *csvReader) fit(cells []string) ([]string, error) {
	width := len(cells)
	for width > 0 && cells[width-1] == "" {
		width--
	}
	switch {
	case width == 0 || strings.HasPrefix(cells[0], "#"):
		return nil, nil
	case width == 1:
		r.warn(r.records.line, "left out %.60q, which is not a row of results", cells[0])
		return nil, nil
	case width > len(r.titles):
		return nil, fmt.Errorf("the row has %d cells and the header %d; put a cell that holds %q in quotation marks", width, len(r.titles), r.separator)
	case len(cells) <= r.column[roleUnit] && width > r.column[roleValue]:
		return nil, fmt.Errorf("the row ends before its unit: it has %d cells and the header %d", len(cells), len(r.titles))
	}
	for len(cells) < len(r.titles) {
		cells = append(cells, "")
	}
	r.records.cells = cells
	return cells[:len(r.titles)], nil
}

func (r *csvReader) cell(cells []string, role role) string {
	if at := r.column[role]; at >= 0 {
		return cells[at]
	}
	return ""
}

func (r *csvReader) readRow(cells []string) error {
	var kind *rowKind
	var run int32
	for i, column := range r.values {
		figure, err := r.numbers.read(cells[column.index])
		if err != nil {
			if strings.EqualFold(cells[column.index], r.titles[column.index]) || strings.HasPrefix(cells[0], "#") || isRule(cells) {
				return nil // the header again, in files that were joined, a remark, or Markdown's rule
			}
			return fmt.Errorf("column %.60q: %w", r.titles[column.index], err)
		}
		if figure.missing {
			continue
		}
		if kind == nil {
			if r.isSummary(cells) {
				r.warn(r.records.line, "left out the row %q, which sums up the others", cells[0])
				return nil
			}
			if kind, err = r.kindOf(cells); err != nil {
				return err
			}
			if run, err = r.runOf(kind.timeline, cells); err != nil {
				return err
			}
		}
		to := &kind.targets[i]
		if to.series == nil || to.inCell != figure.unit {
			if *to, err = r.targetFor(kind.timeline, cells, column, strings.Clone(figure.unit)); err != nil {
				return err
			}
		}
		value := to.unit.Scale(figure.value)
		if !finite(value * 1e3) {
			return fmt.Errorf("%.40q is too large", cells[column.index])
		}
		to.series.add(run, value)
		if figure.doubt != quantity.Unsettled {
			r.numbers.postpone(figure.doubt, to.series, cells[column.index], r.records.line)
		}
	}
	return nil
}

// isSummary recognises a spreadsheet's row of totals, which has no commit or no unit.
func (r *csvReader) isSummary(cells []string) bool {
	if (r.column[roleCommit] <= 0 || cells[r.column[roleCommit]] != "") && (r.column[roleUnit] <= 0 || cells[r.column[roleUnit]] != "") {
		return false
	}
	return slices.Contains([]string{"total", "totals", "grandtotal", "sum", "average", "mean", "geomean"}, plainTitle(cells[0]))
}
