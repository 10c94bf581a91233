// Package sheet collects what the readers find in one input: cases with their figures, failures and warnings.
package sheet

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// MaxSeries is the limit of results where the caller sets no lower one.
const MaxSeries = 2_000_000

// Sheet collects what the readers find in one input.
type Sheet struct {
	// Name is the input's name or path.
	Name string
	// Only is the format that the user named, if any.
	Only        string
	WantHistory bool
	// InHistory is set if the sheet is for one run of many, where no figure is a failure.
	InHistory bool
	// WithoutLines is set while line numbers would mislead.
	WithoutLines bool
	// MaxSeries is the most results that the input may have.
	MaxSeries int
	OnDisk    bool

	// Format and Harness are those of the reader at work.
	Format, Harness string
	Context         bench.Context
	Histories       []*bench.History
	// Commits is the length of a history that was not kept, since only its newest run was wanted.
	Commits int
	// Err is the first fault that makes the input unreadable.
	Err error

	formats  []string
	cases    []*sheetCase
	index    map[caseKey]*sheetCase
	series   int
	warnings []string
	unlisted int
}

// New starts a sheet for the input of that name, which is to be read in one format or, for "", in any.
func New(name, only string) *Sheet {
	return &Sheet{Name: name, Only: only, MaxSeries: MaxSeries, index: map[caseKey]*sheetCase{}, Context: bench.Context{}}
}

// RunSheet starts a sheet for one run of a history.
func (s *Sheet) RunSheet(harness string) *Sheet {
	run := New(s.Name, "")
	run.Harness, run.InHistory = harness, true
	return run
}

// Allows reports whether the input may be read in a format.
func (s *Sheet) Allows(format string) bool { return s.Only == "" || s.Only == format }

// Begin attributes what follows to a format and its harness.
func (s *Sheet) Begin(format, harness string) { s.Format, s.Harness = format, harness }

// NoteFormat records that the input has something in the format at work.
func (s *Sheet) NoteFormat() {
	if !slices.Contains(s.formats, s.Format) {
		s.formats = append(s.formats, s.Format)
	}
}

// Formats joins the formats that were found by "+".
func (s *Sheet) Formats() string { return strings.Join(s.formats, "+") }

// HasCases reports whether any case has a result or has failed.
func (s *Sheet) HasCases() bool { return len(s.cases) > 0 }

// Blank reports whether no reader has found anything, good or bad.
func (s *Sheet) Blank() bool {
	return !s.HasCases() && len(s.Histories) == 0 && len(s.warnings) == 0 && s.Err == nil
}

// Add records a headline figure and its repeats, given in unit, one slice for each process. An empty
// metric is the unit's own, and a case that was already added gains repeats. NaN stands for a figure
// that the file lacks, and adds nothing, unless it is the case's time.
func (s *Sheet) Add(id Case, metric string, unit quantity.Unit, value float64, processes ...[]float64) {
	if !math.IsNaN(value) || isCaseTime(bench.Key{Metric: cmp.Or(metric, unit.Metric), Unit: unit.Base}) {
		s.Require(id, metric, unit, value, processes...)
	}
}

// Require is Add for a figure that the file states, so that NaN is a failure.
func (s *Sheet) Require(id Case, metric string, unit quantity.Unit, value float64, processes ...[]float64) {
	metric = cmp.Or(metric, unit.Metric)
	value = unit.Scale(value)
	if !s.Check(id, metric, unit, value) {
		return
	}
	if strings.TrimSpace(id.Name) == "" {
		s.Warn(0, "left out a result that names no benchmark")
		return
	}
	if s.Err != nil {
		return
	}
	e := s.entryFor(s.caseFor(s.Harness, id), metricKey{ValidText(metric), bench.Unit(ValidText(string(unit.Base)))}, unit)
	e.headlines = append(e.headlines, value)
	before := len(e.samples)
	for _, samples := range processes {
		e.addProcess(unit, samples)
	}
	if len(e.samples) == before {
		e.samples, e.sizes = append(e.samples, value), append(e.sizes, 1)
	}
}

// AddText records a figure written with its unit, such as "1,234.5 ns", and reports whether it was one.
func (s *Sheet) AddText(id Case, metric, figure string) bool {
	value, unit, ok := quantity.ParseFigure(figure, quantity.Point, quantity.ParseUnit)
	if !ok {
		number, given, _ := strings.Cut(strings.TrimSpace(figure), " ")
		value, ok = quantity.NotFinite(number)
		unit = quantity.ParseUnit(given)
	}
	if ok {
		s.Add(id, metric, unit, value)
	}
	return ok
}

// Note keeps a fact about the machine or the toolchain.
func (s *Sheet) Note(key, value string) {
	value = strings.TrimSpace(value)
	if value != "" {
		s.Context[key] = strings.Clone(ValidText(value))
	}
}

// ValidText replaces the bytes that are no UTF-8.
func ValidText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

func (s *Sheet) caseFor(harness string, id Case) *sheetCase {
	id.Name = ValidText(strings.TrimSpace(id.Name))
	key := caseKey{harness, id}
	last := len(s.cases) - 1
	if last >= 0 && s.cases[last].caseKey == key {
		return s.cases[last]
	}
	c := s.index[key]
	if c == nil {
		c = &sheetCase{caseKey: key}
		s.index[key], s.cases = c, append(s.cases, c)
		s.NoteFormat()
	}
	return c
}

func (s *Sheet) entryFor(c *sheetCase, key metricKey, unit quantity.Unit) *entry {
	e := c.find(key)
	if e == nil {
		e = &entry{metricKey: key, better: unit.Better, assumed: unit.Assumed}
		c.append(e)
		s.series++
		s.NoteFormat()
	}
	if s.series > s.MaxSeries {
		s.Refuse(0, "more than the limit of %d results", s.MaxSeries)
	}
	return e
}
