package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/table"
)

// MaxBytes is the largest table that is read. It is streamed, so it may be larger than other files.
const MaxBytes = 16 << 30

var errOpenQuote = errors.New("a quotation mark is never closed")

// batchBytes is how much of a table is parsed at a time: enough to be worth waking another core.
const batchBytes = 256 << 10

// records streams the rows below a header. Another core parses the next batch while the current one is read.
type records struct {
	input  *boundedLines
	parser *csv.Reader
	layout *Layout

	current, ahead *batch
	parsing        sync.WaitGroup
	// taken counts the current batch's rows that were read, and line is where the last one began.
	taken, line int
}

// batch is some rows as the parser gave them, and the error that came after them.
type batch struct {
	cells []string
	rows  []row
	err   error
}

// row is a range of its batch's cells, and its line below the header.
type row struct{ from, to, line int }

// openRecords returns records that must be closed, even with an error.
func openRecords(stream io.Reader, layout *Layout) (*records, error) {
	r := &records{
		input: &boundedLines{Reader: stream, newline: layout.newline}, layout: layout,
		current: &batch{}, ahead: &batch{}, line: layout.headerLine,
	}
	buffered := bufio.NewReaderSize(r.input, 64<<10)
	for range layout.headerLine {
		if _, err := buffered.ReadString('\n'); err != nil && err != io.EOF {
			return r, err
		}
	}
	r.parser = table.NewCSVReader(buffered, layout.separator)
	r.parseAhead()
	return r, nil
}

// close waits until the stream is no longer being read.
func (r *records) close() { r.parsing.Wait() }

func (r *records) parseAhead() {
	parser, input := r.parser, r.input
	cells, rows := r.ahead.cells[:0], r.ahead.rows[:0]
	r.parsing.Go(func() {
		for end := parser.InputOffset() + batchBytes; parser.InputOffset() < end; {
			input.sinceRecord = 0
			record, err := parser.Read()
			if err != nil {
				r.ahead.err = err
				break
			}
			line, _ := parser.FieldPos(0)
			rows = append(rows, row{len(cells), len(cells) + len(record), line})
			cells = append(cells, record...)
		}
		r.ahead.cells, r.ahead.rows = cells, rows
	})
}

// next returns cells that a following call overwrites.
func (r *records) next() ([]string, error) {
	for r.taken == len(r.current.rows) {
		if r.current.err != nil {
			r.line++
			return nil, r.current.err
		}
		r.parsing.Wait()
		r.current, r.ahead, r.taken = r.ahead, r.current, 0
		if r.current.err == nil {
			r.parseAhead()
		}
	}
	rows := r.current.rows[r.taken:]
	r.taken++
	r.line = r.layout.headerLine + rows[0].line
	onOneLine := len(rows) > 1 && rows[1].line == rows[0].line+1
	return r.tidy(slices.Clip(r.current.cells[rows[0].from:rows[0].to]), onOneLine)
}

// tidy checks a row and trims its cells.
func (r *records) tidy(cells []string, onOneLine bool) ([]string, error) {
	length := 0
	for i, cell := range cells {
		// The parser forgives a stray quotation mark, by taking the rows below into its cell.
		if !onOneLine && strings.Contains(cell, "\n") && r.holdsRow(cell, len(cells)) {
			return nil, errOpenQuote
		}
		cells[i] = table.Trim(cell)
		length += len(cell)
	}
	if length > logs.MaxLineBytes {
		return nil, errLongLine
	}
	return cells, nil
}

func (r *records) holdsRow(cell string, width int) bool {
	_, below, _ := strings.Cut(cell, "\n")
	separators := strings.Count(logs.FirstLine(below), string(r.layout.separator))
	return width < len(r.layout.Titles) || separators > 0 && separators == len(r.layout.Titles)-1 && r.hasValue(below)
}

func (r *records) hasValue(row string) bool {
	cells := table.Cells(logs.FirstLine(row), r.layout.separator)
	at := r.layout.values[0].index
	return at < len(cells) && logs.StartsWithDigit(cells[at])
}

var errLongLine = fmt.Errorf("the line is longer than the limit of %d MiB", logs.MaxLineBytes>>20)

// boundedLines holds a stream to the limits, which the parser does not know, and gives it the line ends that it does.
type boundedLines struct {
	io.Reader
	newline            byte
	total, sinceRecord int64
}

func (b *boundedLines) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.total += int64(n)
	b.sinceRecord += int64(n)
	switch {
	case b.sinceRecord > 2*logs.MaxLineBytes:
		return 0, errLongLine
	case b.total > MaxBytes:
		return 0, fmt.Errorf("larger than the limit of %d GiB", MaxBytes>>30)
	case b.newline != '\n':
		copy(p, bytes.ReplaceAll(p[:n], []byte{b.newline}, []byte{'\n'}))
	}
	return n, err
}
