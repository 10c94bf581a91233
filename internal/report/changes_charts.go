package report

import (
	"cmp"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
)

// chartRuns is how many runs on each side of a change its chart shows.
const chartRuns = 60

// chartWindow gives positions in the series: some runs before the change, the change, and some after.
func chartWindow(series *bench.Series, change *detect.Change, runs int) (from, split, to int) {
	split = series.Search(change.Run)
	return max(0, split-runs), split, min(len(series.At), split+runs)
}

// Charts shows the history and the two distributions of the finding's largest changes.
func (f Finding) Charts(options ChangeOptions) []document.Block {
	changes := slices.Clone(f.Changes)
	slices.SortStableFunc(changes, func(a, b *detect.Change) int {
		// Regressions sort after improvements by name, and come first here.
		return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), bySize(b, a))
	})
	title := "Graphs"
	if len(changes) > mostCharts {
		changes, title = changes[:mostCharts], fmt.Sprintf("Graphs of the %d largest changes", mostCharts)
	}
	blocks := []document.Block{document.Heading{Level: 2, Text: document.Plain(title)}}
	for i, change := range changes {
		series := f.series(change)
		from, split, to := chartWindow(series, change, chartRuns)
		name := seriesName(series.Measure).String()
		history := document.Figure{Caption: name, SVG: f.HistoryChart(change.Series, from, to).SVG(), Sketch: historySketch(series, from, split, to)}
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
	series, summary, runs := &d.History.Series[index], &d.Result.Series[index], d.History.Runs
	chart := document.LineChart{Title: "History of " + seriesName(series.Measure).String(), Unit: series.Unit, Lines: make([]document.Line, 1)}
	chart.Tick = func(run int) string {
		if RunDate(runs[series.At[from]]) == RunDate(runs[series.At[to-1]]) {
			return bench.ShortHash(d.hash(run))
		}
		return RunDate(runs[run])
	}
	for position := from; position < to; position++ {
		run := runs[series.At[position]]
		label := document.Separated(" ", codeIfAny(bench.ShortHash(run.Commit.Hash)), codeIfAny(RunDate(run)), codeIfAny(run.Commit.Subject))
		chart.Lines[0].Points = append(chart.Lines[0].Points, document.Point{Position: int(series.At[position]), Value: series.Values[position], Commit: run.Commit.Hash, Label: label.String()})
	}
	first, last := int(series.At[from]), int(series.At[to-1])
	for _, level := range summary.Levels {
		if level.To >= first && level.From <= last {
			chart.Levels = append(chart.Levels, document.Level{From: level.From, To: level.To, Value: level.Value})
		}
	}
	for _, index := range summary.Changes {
		if change := &d.Result.Changes[index]; change.Run > first && change.Run <= last {
			chart.Marks = append(chart.Marks, document.Mark{Position: change.Run, Earliest: change.Base + 1, Latest: change.Head, Verdict: change.Verdict, Label: MoveWords(change.Ratio, change.Before)})
		}
	}
	return chart
}
