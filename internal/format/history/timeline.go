// Package history puts points that come in any order into the histories of their configurations.
package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

// Timelines gathers histories from points that come in any order.
type Timelines struct {
	List []*Timeline
	// Repository is that of all the histories.
	Repository string
	byKey      map[Key]*Timeline
}

// Key says which history a point belongs to.
type Key struct {
	Config      bench.Config
	Branch      string
	PullRequest int
}

// Timeline is one history in the making, with its runs in the order of first mention.
type Timeline struct {
	Key
	Runs     []bench.RunInfo
	Dates    []Date
	byCommit map[string]int32
	last     int32
	series   []*Series
	bySeries map[seriesKey]*Series
}

type seriesKey struct {
	bench.Key
	class string
}

// Series is a series whose points may be out of order, and several to a run.
type Series struct{ bench.Series }

// Add gives the series a point.
func (g *Series) Add(run int32, value float64) {
	g.At, g.Values = append(g.At, run), append(g.Values, value)
}

// Get finds or starts a timeline.
func (ts *Timelines) Get(key Key) *Timeline {
	t := ts.byKey[key]
	if t == nil {
		if ts.byKey == nil {
			ts.byKey = map[Key]*Timeline{}
		}
		t = &Timeline{Key: key, byCommit: map[string]int32{}, bySeries: map[seriesKey]*Series{}}
		ts.byKey[key], ts.List = t, append(ts.List, t)
	}
	return t
}

// Find tries the last run and its successor first: one of them is right in a file ordered by run or by benchmark.
func (t *Timeline) Find(commit string) (int32, bool) {
	for run := t.last; run < t.last+2 && int(run) < len(t.Runs); run++ {
		if t.Runs[run].Commit.Hash == commit {
			t.last = run
			return run, true
		}
	}
	run, found := t.byCommit[commit]
	t.last = run
	return run, found
}

// AddRun appends a run, and returns its index.
func (t *Timeline) AddRun(info bench.RunInfo) int32 {
	info.Config, info.Branch, info.PullRequest = t.Config, t.Branch, t.PullRequest
	t.last = int32(len(t.Runs))
	t.byCommit[info.Commit.Hash] = t.last
	t.Runs, t.Dates = append(t.Runs, info), append(t.Dates, Date{})
	return t.last
}

// SeriesFor finds or starts a series.
func (t *Timeline) SeriesFor(measure bench.Measure) *Series {
	key := seriesKey{measure.Key, measure.Class}
	series := t.bySeries[key]
	if series == nil {
		// Copies let go of the file's text.
		measure.Benchmark = strings.Clone(measure.Benchmark)
		measure.Class = strings.Clone(measure.Class)
		series = &Series{bench.Series{Measure: measure}}
		t.bySeries[seriesKey{measure.Key, measure.Class}], t.series = series, append(t.series, series)
	}
	return series
}

// ValuesOf lists the points so far of one metric, in all benchmarks.
func (t *Timeline) ValuesOf(metric string, unit bench.Unit) (values []float64) {
	for _, series := range t.series {
		if series.Metric == metric && series.Unit == unit {
			values = append(values, series.Values...)
		}
	}
	return values
}

// AddSheet adds a run that was read whole. Results for a known commit are repeats.
func (t *Timeline) AddSheet(info bench.RunInfo, read *sheet.Sheet) {
	results, _, _ := read.Results() // a case that failed is a gap
	if len(results) == 0 {
		return
	}
	run, found := t.Find(info.Commit.Hash)
	if !found {
		run = t.AddRun(info)
	}
	for _, result := range results {
		series := t.SeriesFor(result.Measure)
		if len(result.Samples) > 0 || series.Samples != nil {
			series.Samples = append(series.Samples, make([][]float64, len(series.At)-len(series.Samples))...)
			series.Samples = append(series.Samples, result.Samples)
		}
		series.Add(run, result.Value)
	}
}

// AddTo reads the dates, and gives the finished histories to a sheet.
func AddTo(s *sheet.Sheet, ts *Timelines) error {
	var dates dateOrder
	for _, t := range ts.List {
		for _, date := range t.Dates {
			if err := dates.see(date); err != nil {
				return s.ErrorAt(date.Line, "%w", err)
			}
		}
	}
	if line, err := dates.check(); err != nil {
		return s.ErrorAt(line, "%w", err)
	}
	for _, t := range ts.List {
		for run, date := range t.Dates {
			if date.Text != "" {
				t.Runs[run].Time = dates.time(date)
			}
		}
		if len(t.series) > 0 {
			history := t.history()
			history.Repository = ts.Repository
			s.Histories = append(s.Histories, history)
			s.NoteFormat()
		}
	}
	return nil
}

func (t *Timeline) history() *bench.History {
	order := t.order()
	history := &bench.History{
		Config: t.Config,
		Runs:   make([]bench.RunInfo, len(order)),
		Series: make([]bench.Series, len(t.series)),
	}
	position := make([]int32, len(order))
	for i, run := range order {
		history.Runs[i], position[run] = t.Runs[run], int32(i)
	}
	shared := t.sharedNames()
	for i, series := range t.series {
		for j, run := range series.At {
			series.At[j] = position[run]
		}
		history.Series[i] = series.folded()
		if shared[series.Benchmark] {
			history.Series[i].Benchmark = sheet.JoinNames(".", series.Class, series.Benchmark)
		}
		series.Series = bench.Series{}
	}
	return history
}

// sharedNames has the names that benchmarks of several classes have.
func (t *Timeline) sharedNames() map[string]bool {
	if !slices.ContainsFunc(t.series, func(series *Series) bool { return series.Class != "" }) {
		return nil
	}
	classes, shared := make(map[bench.Key]string, len(t.series)), map[string]bool{}
	for _, series := range t.series {
		class, seen := classes[series.Key]
		if seen && class != series.Class {
			shared[series.Benchmark] = true
		}
		classes[series.Key] = series.Class
	}
	return shared
}

// AddNewestRun gives, as results, the newest commit of the histories in each configuration that has it.
func AddNewestRun(s *sheet.Sheet) {
	var newest *bench.History
	lastDate := func(h *bench.History) time.Time { return h.Runs[len(h.Runs)-1].Date() }
	for _, h := range s.Histories {
		if newest == nil || lastDate(h).After(lastDate(newest)) ||
			lastDate(h).Equal(lastDate(newest)) && len(h.Runs) > len(newest.Runs) {
			newest = h
		}
	}
	for _, h := range s.Histories {
		commit := newest.Runs[len(newest.Runs)-1].Commit.Hash
		run := slices.IndexFunc(h.Runs, func(r bench.RunInfo) bool { return r.Commit.Hash == commit })
		if run < 0 {
			continue
		}
		maps.Copy(s.Context, h.Runs[run].Context)
		job := JobOf(h.Runs[run])
		for _, series := range h.Series {
			value, ok := series.ValueAt(run)
			if ok {
				var samples []float64
				if series.Samples != nil {
					samples = series.Samples[series.Search(run)]
				}
				s.Harness = series.Harness
				unit := quantity.Unit{Base: series.Unit, Factor: 1, Better: series.Better}
				s.Add(sheet.Case{Class: series.Class, Name: series.Benchmark, Job: job}, series.Metric, unit, value, samples)
			}
		}
	}
}

// JobOf lists what sets a run apart from those of other histories.
func JobOf(run bench.RunInfo) string {
	return sheet.JobOf(append(run.Config.Extras(), run.Config.Platform(), run.Branch)...)
}

// Scattered reports whether the labels leave each of several commits in a history of its own, which is no history.
func (ts *Timelines) Scattered() bool {
	commits := map[string]bool{}
	for _, t := range ts.List {
		if len(t.Runs) != 1 {
			return false
		}
		commits[t.Runs[0].Commit.Hash] = true
	}
	return len(commits) > 2
}
