package format

import (
	"maps"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// timelines gathers histories from points that come in any order.
type timelines struct {
	list  []*timeline
	byKey map[timelineKey]*timeline
}

type timelineKey struct {
	config      bench.Config
	branch      string
	pullRequest int
}

// timeline is one history in the making, with its runs in the order of first mention.
type timeline struct {
	timelineKey
	runs     []bench.RunInfo
	dates    []writtenDate
	byCommit map[string]int32
	last     int32
	series   []*growingSeries
	bySeries map[seriesKey]*growingSeries
}

type seriesKey struct {
	bench.Key
	class string
}

// growingSeries is a series whose points may be out of order, and several to a run.
type growingSeries struct{ bench.Series }

func (g *growingSeries) add(run int32, value float64) {
	g.At, g.Values = append(g.At, run), append(g.Values, value)
}

func (ts *timelines) get(key timelineKey) *timeline {
	t := ts.byKey[key]
	if t == nil {
		if ts.byKey == nil {
			ts.byKey = map[timelineKey]*timeline{}
		}
		t = &timeline{timelineKey: key, byCommit: map[string]int32{}, bySeries: map[seriesKey]*growingSeries{}}
		ts.byKey[key], ts.list = t, append(ts.list, t)
	}
	return t
}

// find tries the last run and its successor first: one of them is right in a file ordered by run or by benchmark.
func (t *timeline) find(commit string) (int32, bool) {
	for run := t.last; run < t.last+2 && int(run) < len(t.runs); run++ {
		if t.runs[run].Commit.Hash == commit {
			t.last = run
			return run, true
		}
	}
	run, found := t.byCommit[commit]
	t.last = run
	return run, found
}

func (t *timeline) addRun(info bench.RunInfo) int32 {
	info.Config, info.Branch, info.PullRequest = t.config, t.branch, t.pullRequest
	t.last = int32(len(t.runs))
	t.byCommit[info.Commit.Hash] = t.last
	t.runs, t.dates = append(t.runs, info), append(t.dates, writtenDate{})
	return t.last
}

func (t *timeline) seriesFor(measure bench.Measure) *growingSeries {
	key := seriesKey{measure.Key, measure.Class}
	series := t.bySeries[key]
	if series == nil {
		measure.Benchmark, measure.Class = strings.Clone(measure.Benchmark), strings.Clone(measure.Class) // lets go of the file's text
		series = &growingSeries{bench.Series{Measure: measure}}
		t.bySeries[seriesKey{measure.Key, measure.Class}], t.series = series, append(t.series, series)
	}
	return series
}

// addResults adds a run that was read whole. Results for a known commit are repeats.
func (t *timeline) addResults(info bench.RunInfo, results []bench.Result) {
	if len(results) == 0 {
		return
	}
	run, found := t.find(info.Commit.Hash)
	if !found {
		run = t.addRun(info)
	}
	for _, result := range results {
		series := t.seriesFor(result.Measure)
		if len(result.Samples) > 0 || series.Samples != nil {
			series.Samples = append(series.Samples, make([][]float64, len(series.At)-len(series.Samples))...)
			series.Samples = append(series.Samples, result.Samples)
		}
		series.add(run, result.Value)
	}
}

func (s *sheet) addHistories(ts *timelines) error {
	var dates dateOrder
	for _, t := range ts.list {
		for _, date := range t.dates {
			if err := dates.see(date); err != nil {
				return s.errorAt(date.line, "%w", err)
			}
		}
	}
	if line, err := dates.check(); err != nil {
		return s.errorAt(line, "%w", err)
	}
	longest := 0
	for _, t := range ts.list {
		for run, date := range t.dates {
			if date.text != "" {
				t.runs[run].Time = dates.time(date)
			}
		}
		if len(t.series) > 0 {
			s.histories = append(s.histories, t.history())
			s.noteFormat()
		}
		longest = max(longest, len(t.runs))
	}
	if s.wantHistory && longest == 1 && len(ts.list) > 2 {
		s.warn(0, "each configuration has one run, such as %.100q; remove any column that does not describe a configuration", ts.list[0].config.Title())
	}
	return nil
}

func (t *timeline) history() *bench.History {
	order := t.order()
	history := &bench.History{Config: t.config, Runs: make([]bench.RunInfo, len(order)), Series: make([]bench.Series, len(t.series))}
	position := make([]int32, len(order))
	for i, run := range order {
		history.Runs[i], position[run] = t.runs[run], int32(i)
	}
	classes, shared := map[bench.Key]string{}, map[string]bool{}
	for _, series := range t.series {
		if class, seen := classes[series.Key]; seen && class != series.Class {
			shared[series.Benchmark] = true
		}
		classes[series.Key] = series.Class
	}
	for i, series := range t.series {
		for j, run := range series.At {
			series.At[j] = position[run]
		}
		if history.Series[i] = series.folded(); shared[series.Benchmark] {
			history.Series[i].Benchmark = joinNames(".", series.Class, series.Benchmark)
		}
		series.Series = bench.Series{}
	}
	return history
}

// addNewestRun gives, as results, the newest commit of the histories in each configuration that has it.
func (s *sheet) addNewestRun() {
	var newest *bench.History
	lastDate := func(h *bench.History) time.Time { return h.Runs[len(h.Runs)-1].Date() }
	for _, h := range s.histories {
		if newest == nil || lastDate(h).After(lastDate(newest)) || lastDate(h).Equal(lastDate(newest)) && len(h.Runs) > len(newest.Runs) {
			newest = h
		}
	}
	for _, h := range s.histories {
		commit := newest.Runs[len(newest.Runs)-1].Commit.Hash
		run := slices.IndexFunc(h.Runs, func(r bench.RunInfo) bool { return r.Commit.Hash == commit })
		if run < 0 {
			continue
		}
		maps.Copy(s.context, h.Runs[run].Context)
		job := jobOf(append(h.Config.Extras(), h.Config.Platform(), h.Runs[run].Branch)...)
		for _, series := range h.Series {
			if value, ok := series.ValueAt(run); ok {
				var samples []float64
				if series.Samples != nil {
					samples = series.Samples[series.Search(run)]
				}
				s.harness = series.Harness
				unit := quantity.Unit{Base: series.Unit, Factor: 1, Better: series.Better}
				s.add(caseID{series.Class, series.Benchmark, job}, series.Metric, unit, value, samples)
			}
		}
	}
}
