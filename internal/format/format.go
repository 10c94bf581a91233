// Package format turns what benchmark harnesses write into results and histories.
// Each harness has a file; registry.go lists them.
package format

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/text"
)

// Limits on input, each far above real files. A CSV is streamed, so it may be larger than the rest.
const (
	MaxFileBytes = 512 << 20
	MaxCSVBytes  = 16 << 30
	MaxLineBytes = 1 << 20
	MaxNesting   = 200
	MaxSeries    = 2_000_000
)

// ErrNoResults is wrapped by the error for a file that holds no result.
var ErrNoResults = errors.New("no benchmark results")

// FailedError is the error for a file in which every case failed. It wraps ErrNoResults.
type FailedError struct {
	Failures []bench.Failure
	error
}

func (e *FailedError) Unwrap() error { return e.error }

// Options adjusts reading.
type Options struct {
	// Format is one of Names. If it is empty, the content decides.
	Format string
	// MaxBytes, if set, lowers the limit on a stream's size once it is unzipped.
	MaxBytes int64
}

// File is what one result file holds.
type File struct {
	// Format is one of Names, or several joined by "+" for a log of several harnesses.
	Format string
	// Results has at least one entry, and at most one for each Key.
	Results []bench.Result
	// Failures are the cases that ran and gave no usable result. Each is among the Warnings too, with its line.
	Failures []bench.Failure
	// Warnings start with the file's name.
	Warnings []string
	Context  bench.Context
	// Commits is how many commits the longest history in the file has; Results are the newest's. It is at most 1 for one run.
	Commits int
}

// HistoryFile is what a file or folder of many runs holds.
type HistoryFile struct {
	// Histories has an entry for each configuration and branch, with one run
	// for each commit, oldest first.
	Histories []*bench.History
	Warnings  []string
}

// Read reads one run's results; of a history, the newest run's. The name is
// used in messages, and to name the case where the file itself does not.
func Read(name string, r io.Reader, options Options) (*File, error) {
	return newSheet(name, options).file(func(s *sheet) error { return s.readStream(r) })
}

// ReadPath is Read for a file, or for a folder that Criterion or asv wrote.
func ReadPath(path string, options Options) (*File, error) {
	return newSheet(path, options).file((*sheet).readPath)
}

// ReadHistory reads a history CSV, Otava's CSV, github-action-benchmark's data.js or an asv results folder.
func ReadHistory(path string, options Options) (*HistoryFile, error) {
	return newSheet(path, options).historyFile((*sheet).readPath)
}

// ReadHistoryFrom is ReadHistory for a stream.
func ReadHistoryFrom(name string, r io.Reader, options Options) (*HistoryFile, error) {
	return newSheet(name, options).historyFile(func(s *sheet) error { return s.readStream(r) })
}

func (s *sheet) file(fill func(*sheet) error) (*File, error) {
	if err := s.fill(fill); err != nil {
		return nil, err
	}
	s.addNewestRun()
	if len(s.cases) == 0 && len(s.failures) > 0 {
		return nil, &FailedError{s.failures, s.noResults()}
	}
	if len(s.cases) == 0 {
		return nil, s.noResults()
	}
	for _, history := range s.histories {
		s.commits = max(s.commits, len(history.Runs))
	}
	return &File{strings.Join(s.formats, "+"), s.results(), s.failures, s.allWarnings(), s.context, s.commits}, nil
}

func (s *sheet) historyFile(fill func(*sheet) error) (*HistoryFile, error) {
	s.wantHistory = true
	if err := s.fill(fill); err != nil {
		return nil, err
	}
	if len(s.histories) == 0 && len(s.cases) > 0 {
		return nil, s.errorAt(0, "this is one run (%s), not a history; add it with 'stepwatch record'", strings.Join(s.formats, "+"))
	}
	if len(s.histories) == 0 {
		return nil, s.noResults()
	}
	return &HistoryFile{s.histories, s.allWarnings()}, nil
}

func (s *sheet) fill(fill func(*sheet) error) error {
	if s.only != "" && !slices.Contains(Names(), s.only) {
		return fmt.Errorf("unknown input format %q; did you mean %s?", s.only, text.Nearest(s.only, Names()))
	}
	if err := fill(s); err != nil {
		return err
	}
	return s.err
}

func (s *sheet) readPath() error {
	file, err := os.Open(s.name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return s.readFolder()
	}
	s.onDisk, s.size = true, info.Size()
	return s.readStream(file)
}

// headBytes is how much of a stream is searched for a CSV header.
const headBytes = 64 << 10

func (s *sheet) readStream(r io.Reader) error {
	decoded, err := decode(r)
	if err != nil {
		return s.errorAt(0, "%w", err)
	}
	if s.maxBytes > 0 {
		decoded = &limitedReader{decoded, s.maxBytes, s.maxBytes}
	}
	stream := bufio.NewReaderSize(decoded, headBytes)
	head, err := stream.Peek(headBytes)
	if err != nil && err != io.EOF {
		return s.errorAt(0, "%w", err)
	}
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) {
		return s.errorAt(0, "this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
	}
	if layout := findLayout(string(head), false); layout != nil && s.allows(formatCSV) {
		return s.readCSV(stream, layout)
	}
	content, err := s.readAll(stream)
	if err != nil {
		return err
	}
	return s.readContent(content)
}

// limitedReader fails beyond its limit, where io.LimitReader would pass for the end of the file.
type limitedReader struct {
	io.Reader
	limit, left int64
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.left -= int64(n); r.left < 0 {
		return 0, fmt.Errorf("larger than the limit of %d bytes", r.limit)
	}
	return n, err
}

// decode yields the text of a stream, which may be gzipped as pyperf's files are.
func decode(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, headBytes)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return text.Decode(buffered), nil
	}
	unzipped, err := gzip.NewReader(buffered)
	return text.Decode(unzipped), err
}

func (s *sheet) readAll(r io.Reader) (string, error) {
	var content strings.Builder
	if s.size <= MaxFileBytes {
		content.Grow(int(s.size))
		if _, err := io.Copy(&content, io.LimitReader(r, MaxFileBytes+1)); err != nil {
			return "", s.errorAt(0, "%w", err)
		}
	}
	if s.size > MaxFileBytes || content.Len() > MaxFileBytes {
		return "", s.errorAt(0, "larger than the limit of %d MiB", MaxFileBytes>>20)
	}
	return content.String(), nil
}
