package report

import (
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
)

// chartRuns is how many runs on each side of a change its chart shows.
const chartRuns = 60

// Around gives positions in the row's series: some runs before the change, the change, and some after.
func (r Row) Around(runs int) (from, split, to int) {
	split = r.Series.Search(r.Run)
	return max(0, split-runs), split, min(len(r.Series.At), split+runs)
}

// Charts shows the history and the two distributions of the largest changes.
func (a Account) Charts(options ChangeOptions) []document.Block {
	changes := slices.DeleteFunc(slices.Clone(a.Rows), func(row Row) bool { return row.Series == nil })
	if len(changes) == 0 {
		return nil
	}
	slices.SortStableFunc(changes, worstRowFirst)
	title := "Graphs"
	if len(changes) > mostCharts {
		changes, title = changes[:mostCharts], fmt.Sprintf("Graphs of %d changes, the worst first", mostCharts)
	}
	blocks := []document.Block{document.Heading{Level: 2, Text: document.Plain(title)}}
	for i, change := range changes {
		series := change.Series
		from, split, to := change.Around(chartRuns)
		name := seriesName(series.Measure).String()
		chart := change.Chart(a.History.Runs, series, from, to)
		history := document.Figure{Caption: name, SVG: chart.SVG(), Sketch: historySketch(series, from, split, to)}
		histogram := document.Histogram{Title: "Runs before and after", Unit: series.Unit, Sets: []document.ValueSet{
			{Name: "before", Values: series.Values[max(from, series.Search(change.From)):split]},
			{Name: "after", Values: series.Values[split:min(to, series.Search(change.To+1))]},
		}}.Figure()
		if options.Upload != nil {
			history.URL = options.Upload(fmt.Sprintf("history-%d.svg", i+1), document.StandaloneSVG(history.SVG))
			histogram.URL = options.Upload(fmt.Sprintf("histogram-%d.svg", i+1), document.StandaloneSVG(histogram.SVG))
		}
		blocks = append(blocks, history, histogram)
	}
	return blocks
}

func historySketch(series *bench.Series, from, split, to int) string {
	const runs = 30 // on each side, to fit a terminal
	from, to = max(from, split-runs), min(to, split+runs)
	values := series.Values[from:to]
	scale := series.Unit.ScaleFor(values...)
	return fmt.Sprintf("%s  %s to %s", markSparkline(document.Sparkline(values, len(values)), split-from),
		scale.Format(slices.Min(values)), scale.Format(slices.Max(values)))
}

// HistoryChart plots the points of a series from one position up to another, with its levels and changes.
func (d *Detection) HistoryChart(index, from, to int) document.LineChart {
	return d.overlay(index).Chart(d.History.Runs, &d.History.Series[index], from, to)
}

func (d *Detection) overlay(series int) Overlay {
	var o Overlay
	summary := &d.Result.Series[series]
	for _, level := range summary.Levels {
		o.Levels = append(o.Levels, document.Level{From: level.From, To: level.To, Value: level.Value})
	}
	mark := func(s *detect.Shift) document.Mark {
		label := MoveWords(s.Ratio, s.Before)
		return document.Mark{Position: s.Run, Earliest: s.Base + 1, Latest: s.Head, Verdict: s.Verdict, Label: label}
	}
	for _, index := range summary.Changes {
		o.Marks = append(o.Marks, mark(&d.Result.Changes[index].Shift))
	}
	for i := range summary.Held {
		held := mark(&summary.Held[i])
		held.Verdict, held.Label = "", "("+held.Label+")"
		o.Marks = append(o.Marks, held)
	}
	slices.SortFunc(o.Marks, func(a, b document.Mark) int { return a.Position - b.Position })
	return o
}

// Chart plots the points of a series from one position up to another, under the part of the overlay that lies there.
func (o Overlay) Chart(runs []bench.RunInfo, series *bench.Series, from, to int) document.LineChart {
	chart := document.LineChart{Title: "History of " + seriesName(series.Measure).String(), Unit: series.Unit, Lines: make([]document.Line, 1)}
	chart.Tick = func(run int) string {
		if RunDate(runs[series.At[from]]) == RunDate(runs[series.At[to-1]]) {
			return bench.ShortHash(runs[run].Commit.Hash)
		}
		return RunDate(runs[run])
	}
	for position := from; position < to; position++ {
		run := runs[series.At[position]]
		label := document.Separated(" ", codeIfAny(bench.ShortHash(run.Commit.Hash)), codeIfAny(RunDate(run)), codeIfAny(run.Commit.Subject))
		chart.Lines[0].Points = append(chart.Lines[0].Points, document.Point{Position: int(series.At[position]), Value: series.Values[position], Commit: run.Commit.Hash, Label: label.String()})
	}
	first, last := int(series.At[from]), int(series.At[to-1])
	for _, level := range o.Levels {
		if level.To >= first && level.From <= last {
			chart.Levels = append(chart.Levels, level)
		}
	}
	for _, mark := range o.Marks {
		if mark.Position > first && mark.Position <= last {
			chart.Marks = append(chart.Marks, mark)
		}
	}
	return chart
}
