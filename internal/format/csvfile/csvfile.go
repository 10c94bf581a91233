// Package csvfile reads a table that no harness claims: a result CSV, a history CSV or Otava's CSV.
// It reads one only if the role of each column that it uses is certain.
package csvfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/history"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// Format is the name of the format.
const Format = "csv"

// csvReader reads a table a row at a time.
type csvReader struct {
	*sheet.Sheet
	*Layout
	records   *records
	timelines history.Timelines
	numbers   csvNumbers
	// identity lists the columns that decide a row's series, and checked those that must not tell its repeats apart.
	identity, checked []int
	kinds             map[string]*rowKind
	spellings         map[spellingKey]string
	firstNumbers      map[int]string
	hasUnit           map[bench.Key]bool // whether a series' first row stated one
	// statuses lists the columns that say whether a case ran well.
	statuses []int
	suspects []suspect
	// summaries says, for each statistic that a row was named after, whether such rows sum up others.
	summaries map[string]bool
	last      *rowKind
	key       []byte
}

// rowKind is what all rows with the same cells in the identity columns share.
type rowKind struct {
	cells    []string
	timeline *history.Timeline
	targets  []target // one for each column of values, found on first use
	details  map[detailKey]uint32
	next     *rowKind // the kind that followed last time, which spares most look-ups
}

type target struct {
	measure bench.Measure
	series  *history.Series
	unit    quantity.Unit
	inCell  string // the unit that stood beside the number
}

// Read reads the table that Find found at the start of the stream.
func Read(s *sheet.Sheet, stream io.Reader, layout *Layout) error {
	s.Begin(Format, "")
	if layout.doubt != "" {
		return s.ErrorAt(layout.headerLine, "%w: %s%s", sheet.ErrNoResults, layout.doubt, layout.advice())
	}
	if s.WantHistory && !layout.has(roleCommit) {
		return s.ErrorAt(layout.headerLine, "a history needs a commit column%s", layout.advice())
	}
	r := &csvReader{
		Sheet: s, Layout: layout, checked: layout.checkedColumns(), last: &rowKind{}, kinds: map[string]*rowKind{},
		spellings: map[spellingKey]string{}, firstNumbers: map[int]string{}, hasUnit: map[bench.Key]bool{},
		summaries: map[string]bool{},
	}
	for i, role := range layout.roles {
		if role <= rolePullRequest && role != roleValue {
			r.identity = append(r.identity, i)
		}
		if role != roleIgnored && slices.Contains(statusTitles, table.PlainTitle(layout.Titles[i])) {
			r.statuses = append(r.statuses, i)
		}
	}
	err := r.readRows(stream)
	var doubt doubtError
	switch {
	case errors.As(err, &doubt):
		return s.ErrorAt(r.records.line, "%w%s", err, layout.advice())
	case err != nil:
		return s.ErrorAt(r.records.line, "%w", err)
	case r.timelines.Scattered():
		return s.ErrorAt(layout.headerLine, "a column that is taken for a label differs with each commit%s", layout.advice())
	}
	if line, err := r.numbers.finish(layout.separator); err != nil {
		return s.ErrorAt(line, "%w", err)
	}
	if len(r.timelines.List) == 0 {
		s.Warn(layout.headerLine, "no row under the header has a value")
	}
	r.addFailures()
	return history.AddTo(s, &r.timelines)
}

func (r *csvReader) readRows(stream io.Reader) (err error) {
	r.records, err = openRecords(stream, r.Layout)
	defer r.records.close()
	for err == nil {
		var cells []string
		cells, err = r.records.next()
		if err == nil && len(cells) != len(r.Titles) {
			cells, err = r.fit(cells)
		}
		if err == nil && cells != nil {
			err = r.readRow(cells)
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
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
		r.Warn(r.records.line, "left out %.60q, which is not a row of results", cells[0])
		return nil, nil
	case width > len(r.Titles):
		return nil, fmt.Errorf(
			"the row has %d cells and the header %d; put a cell that holds %q in quotation marks",
			width,
			len(r.Titles),
			r.separator,
		)
	case len(cells) <= r.column[roleUnit] && width > r.column[roleValue]:
		return nil, fmt.Errorf("the row ends before its unit: it has %d cells and the header %d", len(cells), len(r.Titles))
	}
	for len(cells) < len(r.Titles) {
		cells = append(cells, "")
	}
	return cells[:len(r.Titles)], nil
}

func (r *csvReader) readRow(cells []string) error {
	var kind *rowKind
	var run int32
	for i, column := range r.values {
		cell := cells[column.index]
		figure, err := r.numbers.read(cell)
		if err != nil && r.isNoRow(cells, column.index) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("column %.60q: %w", r.Titles[column.index], err)
		}
		if figure.missing && !r.isFailure(cell) {
			continue
		}
		if kind == nil && r.isSummary(cells, column, figure) {
			return nil
		}
		if kind == nil {
			kind, run, err = r.place(cells)
		}
		if err == nil {
			err = r.addFigure(kind, run, i, cells, figure)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isNoRow recognises the header again, in files that were joined, a remark, and Markdown's rule.
func (r *csvReader) isNoRow(cells []string, column int) bool {
	return strings.EqualFold(cells[column], r.Titles[column]) || strings.HasPrefix(cells[0], "#") || table.IsRule(cells)
}

// place finds a row's series and run.
func (r *csvReader) place(cells []string) (*rowKind, int32, error) {
	kind, err := r.kindOf(cells)
	if err != nil {
		return nil, 0, err
	}
	run, err := r.runOf(kind.timeline, cells)
	if err != nil {
		return nil, 0, err
	}
	return kind, run, r.checkPooling(kind, run, cells)
}

func (r *csvReader) addFigure(kind *rowKind, run int32, value int, cells []string, figure csvFigure) (err error) {
	to, column := &kind.targets[value], r.values[value]
	if to.measure.Benchmark == "" || to.inCell != figure.unit {
		*to, err = r.targetFor(cells, column, strings.Clone(figure.unit))
		if err != nil {
			return err
		}
	}
	cell := cells[column.index]
	scaled := to.unit.Scale(figure.value)
	if figure.missing {
		scaled, _ = quantity.NotFinite(cell)
	}
	status := r.failedStatus(cells)
	if status != "" && !r.WantHistory || figure.missing || scaled <= 0 && to.unit.Base == bench.Nanoseconds && !r.WantHistory {
		r.suspects = append(r.suspects, suspect{*to, kind.timeline.Runs[run], scaled, status})
	}
	if figure.missing {
		return nil
	}
	if !quantity.Finite(scaled * 1e3) {
		return fmt.Errorf("%.40q is too large", cell)
	}
	if to.series == nil {
		to.series = kind.timeline.SeriesFor(to.measure)
	}
	to.series.Add(run, scaled)
	if figure.doubt != quantity.Unsettled {
		r.numbers.postpone(figure.doubt, to.series, cell, r.records.line)
	}
	return nil
}

// suspect is a figure that is a failure in a table of one run, and a gap or a value in a history.
type suspect struct {
	target
	run   bench.RunInfo
	value float64
	// status is what the row says, if that is a failure.
	status string
}

// failedStatus is the cell by which a row says that its case failed, with the title, if there is one.
func (r *csvReader) failedStatus(cells []string) string {
	for _, at := range r.statuses {
		cell := strings.ToLower(cells[at])
		isExitCode := strings.Contains(strings.ToLower(r.Titles[at]), "code") && logs.AllDigits(strings.TrimPrefix(cell, "-"))
		if isExitCode && cell != "0" || slices.Contains(failureWords, cell) {
			return kept(r.Titles[at] + " " + cells[at])
		}
	}
	return ""
}

func (r *csvReader) isFailure(cell string) bool {
	_, stated := quantity.NotFinite(cell)
	return stated && !r.WantHistory
}

func (r *csvReader) addFailures() {
	if slices.ContainsFunc(r.timelines.List, func(t *history.Timeline) bool { return len(t.Runs) > 1 }) {
		return
	}
	for _, s := range r.suspects {
		r.Harness = s.measure.Harness
		id := sheet.Case{Class: s.measure.Class, Name: s.measure.Benchmark, Job: history.JobOf(s.run)}
		if s.status != "" {
			r.Fail(0, id, s.status)
		}
		r.Check(id, s.measure.Metric, s.unit, s.value)
	}
}
