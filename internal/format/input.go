package format

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"stepwatch/internal/format/csvfile"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/reader"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/text"
)

// headBytes is how much of a stream is searched for a CSV header.
const headBytes = 64 << 10

// input is one file or stream on its way to the readers.
type input struct {
	*sheet.Sheet
	columns  csvfile.Columns
	maxBytes int64
	size     int64 // on disk, if known
}

func newInput(name string, options Options) (*input, error) {
	only, roles, hasRoles := strings.Cut(options.Format, ":")
	only = strings.ToLower(only)
	if only != "" && !slices.Contains(Names(), only) {
		return nil, fmt.Errorf("unknown input format %q; did you mean %s?", only, text.Nearest(only, Names()))
	}
	if hasRoles && only != csvfile.Format {
		return nil, fmt.Errorf("input format %q: only %s takes the roles of columns", options.Format, csvfile.Format)
	}
	columns, err := csvfile.ParseColumns(roles)
	if err != nil {
		return nil, fmt.Errorf("input format %q: %w", options.Format, err)
	}
	in := &input{Sheet: sheet.New(name, only), columns: columns, maxBytes: options.MaxBytes}
	in.MaxSeries = cmp.Or(options.MaxSeries, in.MaxSeries)
	return in, nil
}

func (in *input) readPath() error {
	file, err := os.Open(in.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in.OnDisk = true
	if info.IsDir() {
		return reader.ReadFolder(in.Sheet)
	}
	in.size = info.Size()
	return in.readStream(file)
}

// readStream streams a table that is beyond doubt in stepwatch's own layout, and holds anything else whole.
func (in *input) readStream(r io.Reader) error {
	decoded, err := logs.Decode(r, in.maxBytes)
	if err != nil {
		return in.ErrorAt(0, "%w", err)
	}
	stream := bufio.NewReaderSize(decoded, headBytes)
	head, err := stream.Peek(headBytes)
	if err != nil && err != io.EOF {
		return in.ErrorAt(0, "%w", err)
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return in.ErrorAt(0, "this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	}
	if in.Allows(csvfile.Format) {
		layout := csvfile.Find(string(head), in.columns)
		if layout != nil && (in.Only != "" || layout.IsOwn() && !reader.KnowsTable(layout.Titles)) {
			return csvfile.Read(in.Sheet, stream, layout)
		}
	}
	content, err := logs.ReadAll(stream, in.size)
	if err != nil {
		return in.ErrorAt(0, "%w", err)
	}
	return in.readContent(content)
}

// readContent tries the harnesses' formats, and then any other table.
func (in *input) readContent(content string) error {
	malformed := reader.Read(in.Sheet, content)
	if !in.Blank() {
		return nil
	}
	cause := evidentCause(content)
	if cause != "" {
		in.Warn(0, "%s", cause)
		return nil
	}
	if malformed == nil && in.Allows(csvfile.Format) {
		layout := csvfile.Find(content[:min(len(content), 16*logs.MaxLineBytes)], in.columns)
		if layout != nil {
			return csvfile.Read(in.Sheet, strings.NewReader(content), layout)
		}
	}
	if in.Only == csvfile.Format || in.Only == "" && strings.HasSuffix(strings.ToLower(in.Name), ".csv") {
		first := logs.FirstLine(strings.TrimSpace(content))
		in.Warn(1, "a CSV needs a header with the columns benchmark and value, and commit for a history; found %.100q", first)
	}
	return malformed
}

// evidentCause says why an input has no result, if its start shows that.
func evidentCause(content string) string {
	head := content[:min(len(content), headBytes)]
	switch {
	case strings.TrimSpace(content) == "":
		return "the file is empty"
	case strings.Contains(strings.TrimRight(head, "\x00"), "\x00"):
		return "this is binary data, or UTF-16 with no byte-order mark; save it as UTF-8"
	case strings.HasPrefix(head, "version https://git-lfs"):
		return "this is a Git LFS pointer; fetch the file with 'git lfs pull'"
	case strings.Contains(logs.FirstLine(strings.TrimSpace(head)), `"type":"Metric"`):
		return "this is the stream of k6's --out json; save the summary with --summary-export"
	case perfCounts().MatchString(head):
		return "this looks like perf stat's counts for each interval, CPU or thread; only its totals are read"
	}
	return ""
}

var perfCounts = logs.Pattern(`msec\W+task-clock|,,cycles|,,instructions`)
