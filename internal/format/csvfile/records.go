package csvfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/table"
)

// MaxBytes is the largest table that is read. It is streamed, so it may be larger than other files.
const MaxBytes = 16 << 30

var errOpenQuote = errors.New("a quotation mark is never closed")

// records streams the rows below a header.
type records struct {
	input  *boundedLines
	parser *csv.Reader
	layout *Layout
	// line is where the last record began.
	line int
}

func newRecords(stream io.Reader, layout *Layout) (*records, error) {
	r := &records{input: &boundedLines{Reader: stream, newline: layout.newline}, layout: layout, line: layout.headerLine}
	buffered := bufio.NewReaderSize(r.input, 64<<10)
	for range layout.headerLine {
		if _, err := buffered.ReadString('\n'); err != nil && err != io.EOF {
			return r, err
		}
	}
	r.parser = table.NewCSVReader(buffered, layout.separator)
	return r, nil
}

// next returns cells that the following call overwrites.
func (r *records) next() ([]string, error) {
	r.input.sinceRecord = 0
	cells, err := r.parser.Read()
	if err != nil {
		r.line++
		return nil, err
	}
	line, _ := r.parser.FieldPos(0)
	r.line = r.layout.headerLine + line
	length := 0
	for i, cell := range cells {
		// The parser forgives a stray quotation mark, by taking the rows below into its cell.
		if strings.Contains(cell, "\n") && r.holdsRow(cell, len(cells)) {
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
