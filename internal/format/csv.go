package format

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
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
	r := &csvReader{sheet: s, csvLayout: layout, kinds: map[string]*rowKind{}, last: &rowKind{}, runColumn: layout.column[roleCommit]}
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
			if strings.EqualFold(cells[column.index], r.titles[column.index]) || strings.HasPrefix(cells[0], "#") {
				return nil // the header again, in files that were joined, or a remark
			}
			return fmt.Errorf("column %.60q: %w", r.titles[column.index], err)
		}
		if figure.missing {
			continue
		}
		if kind == nil {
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

func (r *csvReader) kindOf(cells []string) (*rowKind, error) {
	kind := r.last.next
	for i := 0; kind != nil && i < len(r.identity); i++ {
		if kind.cells[i] != cells[r.identity[i]] {
			kind = nil
		}
	}
	if kind == nil {
		r.key = r.key[:0]
		for _, at := range r.identity {
			r.key = append(append(r.key, cells[at]...), 0)
		}
		if kind = r.kinds[string(r.key)]; kind == nil {
			if len(r.kinds)*len(r.values) >= MaxSeries {
				return nil, fmt.Errorf("more than the limit of %d series; does a column differ in every row?", MaxSeries)
			}
			kind = r.newKind(cells)
			r.kinds[string(r.key)] = kind
		}
	}
	r.last.next, r.last = kind, kind
	return kind, nil
}

func (r *csvReader) newKind(cells []string) *rowKind {
	kind := &rowKind{targets: make([]target, len(r.values))}
	labels := map[string]string{}
	for _, at := range r.identity {
		kind.cells = append(kind.cells, strings.Clone(cells[at]))
		if r.roles[at] == roleLabel {
			labels[labelName(r.titles[at])] = cells[at]
		}
	}
	pullRequest, _ := strconv.Atoi(strings.TrimPrefix(r.cell(cells, rolePullRequest), "#")) // anything else is no pull request
	kind.timeline = r.timelines.get(timelineKey{bench.NewConfig(labels), kept(r.cell(cells, roleBranch)), pullRequest})
	return kind
}

// kept copies a cell out of the reader's buffer.
func kept(cell string) string { return strings.Clone(strings.ToValidUTF8(cell, "\ufffd")) }

func (r *csvReader) runOf(t *timeline, cells []string) (int32, error) {
	commit := ""
	if r.runColumn >= 0 {
		if commit = cells[r.runColumn]; commit == "" {
			return 0, fmt.Errorf("the row has a value, but its %.60q cell is empty", r.titles[r.runColumn])
		}
	}
	run, found := t.find(commit)
	if !found {
		info := bench.RunInfo{Commit: bench.Commit{Hash: strings.Clone(commit), Parent: kept(r.cell(cells, roleParent)), Subject: kept(r.cell(cells, roleSubject))}}
		for at, role := range r.roles {
			if role == roleContext && cells[at] != "" {
				if info.Context == nil {
					info.Context = bench.Context{}
				}
				info.Context[labelName(r.titles[at])] = kept(cells[at])
			}
		}
		run = t.addRun(info)
	}
	if r.runColumn >= 0 && r.has(roleTime) && t.dates[run].text == "" {
		t.dates[run] = writtenDate{strings.Clone(r.cell(cells, roleTime)), r.records.line}
	}
	return run, nil
}

func (r *csvReader) targetFor(t *timeline, cells []string, column valueColumn, inCell string) (target, error) {
	name, metric := kept(r.cell(cells, roleBenchmark)), kept(r.cell(cells, roleMetric))
	switch {
	case r.has(roleBenchmark) && r.wide:
		metric = joinNames(" ", metric, column.name)
	case r.wide:
		name = column.name
	case !r.has(roleBenchmark):
		name, metric = metric, ""
	}
	if name == "" {
		return target{}, fmt.Errorf("the row has a value, but names no benchmark")
	}
	unit := namedUnit(cmp.Or(metric, column.name), kept(cmp.Or(inCell, r.cell(cells, roleUnit), column.unit)))
	if inCell != "" && !unit.Known() && inCell != "%" && inCell != r.cell(cells, roleUnit) {
		return target{}, fmt.Errorf("column %.60q: %.40q is not a number", r.titles[column.index], cells[column.index])
	}
	if word := r.cell(cells, roleBetter); word != "" {
		var ok bool
		if unit.Better, ok = parseDirection(word); !ok {
			return target{}, fmt.Errorf("direction %.40q is neither lower nor higher", word)
		}
	}
	return target{unit: unit, inCell: inCell, series: t.seriesFor(bench.Measure{
		Key:    bench.Key{Benchmark: name, Metric: cmp.Or(metric, unit.Metric), Unit: unit.Base},
		Better: unit.Better, Class: kept(r.cell(cells, roleClass)), Harness: kept(r.cell(cells, roleHarness)),
	})}, nil
}

func parseDirection(word string) (bench.Direction, bool) {
	switch strings.TrimSuffix(plainTitle(word), "isbetter") {
	case "lower", "low", "smaller", "less", "down", "min":
		return bench.Lower, true
	case "higher", "high", "bigger", "larger", "more", "up", "max":
		return bench.Higher, true
	case "1": // Otava's 1 and -1
		if strings.HasPrefix(word, "-") {
			return bench.Lower, true
		}
		return bench.Higher, true
	}
	return bench.Lower, false
}
