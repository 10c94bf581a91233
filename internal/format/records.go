package format

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"
)

var errOpenQuote = errors.New("a quotation mark is never closed")

// splitRecord appends the trimmed cells of one CSV record. It allocates only for a
// cell with a doubled quotation mark, where encoding/csv does for every record.
func splitRecord(cells []string, record string, separator byte) ([]string, error) {
	for {
		for record != "" && record[0] == ' ' {
			record = record[1:]
		}
		cell, quoted := "", record != "" && record[0] == '"'
		if quoted {
			var closed bool
			if cell, record, closed = cutQuoted(record); !closed {
				return cells, errOpenQuote
			}
		}
		end := strings.IndexByte(record, separator)
		last := end < 0
		if last {
			end = len(record)
		}
		if !quoted {
			cell = record[:end]
		} else if end > 0 {
			cell += record[:end]
		}
		if cell != "" && (cell[0]-'!' > '~'-'!' || cell[len(cell)-1]-'!' > '~'-'!') {
			cell = strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b")
		}
		if cells = append(cells, cell); last {
			return cells, nil
		}
		record = record[end+1:]
	}
}

func cutQuoted(record string) (cell, rest string, closed bool) {
	for end, doubled := 1, false; ; end, doubled = end+2, true {
		at := strings.IndexByte(record[end:], '"')
		if at < 0 {
			return "", "", false
		}
		if end += at; end+1 == len(record) || record[end+1] != '"' {
			if cell = record[1:end]; doubled {
				cell = strings.ReplaceAll(cell, `""`, `"`)
			}
			return cell, record[end+1:], true
		}
	}
}

// cellsOf splits a record that is on one line, and is nil if it is not one.
func cellsOf(line string, separator byte) []string {
	cells, err := splitRecord(nil, line, separator)
	if err != nil {
		return nil
	}
	return cells
}

// recordReader streams a CSV.
type recordReader struct {
	input              *bufio.Reader
	separator, newline byte
	line               int // where the last record began
	linesRead          int
	bytesRead          int64
	cells              []string
	joined             []byte
}

func newRecordReader(r io.Reader, separator, newline byte) *recordReader {
	return &recordReader{input: bufio.NewReaderSize(r, MaxLineBytes), separator: separator, newline: newline}
}

// next returns cells that point into the reader's buffer: clone any that must outlive the next call.
func (r *recordReader) next() ([]string, error) {
	r.line = r.linesRead + 1
	record, err := r.nextLine()
	if err != nil {
		return nil, err
	}
	if r.cells, err = splitRecord(r.cells[:0], unsafe.String(unsafe.SliceData(record), len(record)), r.separator); err == nil {
		return r.cells, nil
	}
	// A quoted cell goes on over several lines, until one has an odd number of quotation marks.
	r.joined = append(r.joined[:0], record...)
	for open := true; open; {
		if record, err = r.nextLine(); err != nil || len(r.joined) > MaxLineBytes {
			return nil, errOpenQuote
		}
		r.joined = append(append(r.joined, '\n'), record...)
		open = strings.Count(string(record), `"`)%2 == 0
	}
	r.cells, err = splitRecord(r.cells[:0], string(r.joined), r.separator)
	return r.cells, err
}

func (r *recordReader) nextLine() ([]byte, error) {
	line, err := r.input.ReadSlice(r.newline)
	r.linesRead++
	r.bytesRead += int64(len(line))
	switch {
	case err == bufio.ErrBufferFull:
		return nil, fmt.Errorf("the line is longer than the limit of %d MiB", MaxLineBytes>>20)
	case r.bytesRead > MaxCSVBytes:
		return nil, fmt.Errorf("larger than the limit of %d GiB", MaxCSVBytes>>30)
	case err != nil && (err != io.EOF || len(line) == 0):
		return nil, err
	}
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line, nil
}
