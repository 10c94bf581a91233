// Package format turns what benchmark harnesses write into results and histories.
// Each harness has a file in package reader.
package format

import (
	"cmp"
	"io"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/csvfile"
	"stepwatch/internal/format/history"
	"stepwatch/internal/format/reader"
	"stepwatch/internal/format/sheet"
)

// ErrNoResults is wrapped by the error for a file that holds no result.
var ErrNoResults = sheet.ErrNoResults

// FailedError is the error for a file in which every case failed. It wraps ErrNoResults.
type FailedError struct {
	// File has no Results.
	*File
	error
}

func (e *FailedError) Unwrap() error { return e.error }

// Options adjusts reading.
type Options struct {
	// Format is one of Names, or "csv:" and the roles of a table's columns. If it is empty, the content decides.
	Format string
	// MaxBytes, if set, lowers the limit on a stream's size once it is unzipped.
	MaxBytes int64
	// MaxSeries, if set, lowers the limit on the number of results.
	MaxSeries int
}

// File is what one result file holds.
type File struct {
	// Format is one of Names, or several joined by "+" for a log of several harnesses.
	Format string
	// Results has at least one entry, and at most one for each Key.
	Results []bench.Result
	// Failures are the cases that ran and gave no usable result: they failed, or gave NaN,
	// infinity or a time of zero or less. Each is among the Warnings too, with its line.
	Failures []bench.Failure
	// Discarded are the figures of the failures that gave an impossible one. They are only for showing.
	Discarded []bench.Result
	// Warnings start with the file's name.
	Warnings []string
	Context  bench.Context
	// Commits is how many commits the longest history in the file has; Results are
	// the newest's. It is at most 1 for one run.
	Commits int

	// sheet has all that the file states about each case, for Merge.
	sheet *sheet.Sheet
}

// HistoryFile is what a file or folder of many runs holds.
type HistoryFile struct {
	// Histories has an entry for each configuration and branch, with one run
	// for each commit, oldest first.
	Histories []*bench.History
	Warnings  []string
}

// Names lists the formats that Options.Format takes.
func Names() []string {
	return slices.Sorted(slices.Values(append(reader.Names(), csvfile.Format)))
}

// Read reads one run's results; of a history, the newest run's. The name is
// used in messages, and to name the case where the file itself does not.
func Read(name string, r io.Reader, options Options) (*File, error) {
	return readRun(name, options, func(in *input) error { return in.readStream(r) })
}

// ReadPath is Read for a file, or for a folder that Criterion or asv wrote.
func ReadPath(path string, options Options) (*File, error) {
	return readRun(path, options, (*input).readPath)
}

// ReadHistory reads a history CSV, Otava's CSV, github-action-benchmark's data.js or an asv results folder.
func ReadHistory(path string, options Options) (*HistoryFile, error) {
	return readHistory(path, options, (*input).readPath)
}

// ReadHistoryFrom is ReadHistory for a stream.
func ReadHistoryFrom(name string, r io.Reader, options Options) (*HistoryFile, error) {
	return readHistory(name, options, func(in *input) error { return in.readStream(r) })
}

// Merge makes one run of several files. A case that several have is pooled, and counted in repeated,
// only if they agree in all that they state about it; otherwise what differs joins its name.
// A file that is the same as an earlier one adds nothing. Warnings has only those about merging.
func Merge(files []*File) (merged *File, repeated int) {
	if len(files) == 1 {
		only := *files[0]
		only.Warnings = nil
		return &only, 0
	}
	all := sheet.New("these files", "")
	for i, file := range files {
		isCopy := func(earlier *File) bool { return file.sheet.Equal(earlier.sheet) }
		if !slices.ContainsFunc(files[:i], isCopy) {
			repeated += all.Absorb(file.sheet)
		}
	}
	return fileOf(all), repeated
}

func readRun(name string, options Options, read func(*input) error) (*File, error) {
	in, err := newInput(name, options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(read(in), in.Err); err != nil {
		return nil, err
	}
	history.AddNewestRun(in.Sheet)
	file := fileOf(in.Sheet)
	switch {
	case len(file.Results) > 0:
		return file, nil
	case len(file.Failures) > 0:
		return nil, &FailedError{file, in.NoResults()}
	}
	return nil, in.NoResults()
}

func fileOf(s *sheet.Sheet) *File {
	file := &File{Format: s.Formats(), Warnings: s.Warnings(), Context: s.Context, Commits: s.Commits, sheet: s}
	file.Results, file.Discarded, file.Failures = s.Results()
	for _, h := range s.Histories {
		file.Commits = max(file.Commits, len(h.Runs))
	}
	s.Histories = nil // only the newest run was wanted
	return file
}

func readHistory(name string, options Options, read func(*input) error) (*HistoryFile, error) {
	in, err := newInput(name, options)
	if err != nil {
		return nil, err
	}
	in.WantHistory = true
	if err := cmp.Or(read(in), in.Err); err != nil {
		return nil, err
	}
	switch {
	case len(in.Histories) > 0:
		return &HistoryFile{in.Histories, in.Warnings()}, nil
	case in.HasCases():
		return nil, in.ErrorAt(0, "this is one run (%s), not a history; add it with 'stepwatch record'", in.Formats())
	}
	return nil, in.NoResults()
}
