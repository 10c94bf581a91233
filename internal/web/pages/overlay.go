package pages

import (
	"cmp"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/store"
)

// mostOverlays is how many lines beside its own a chart can keep apart.
const mostOverlays = 3

// overlay draws a series' histories on other lines into its chart.
func (v *visit) overlay(chart *document.LineChart, key bench.Key, lines []store.Line) error {
	var histories []*bench.History
	for _, line := range lines {
		history, err := v.project.History(v.ctx, line.Config, line.Branch, store.Selection{Keys: []bench.Key{key}})
		if err != nil {
			return err
		}
		histories = append(histories, history)
	}
	if len(histories) > 0 {
		addLines(chart, v.snapshot.History, histories)
	}
	return nil
}

// weave adds the runs of another history, each before the next that both have. That orders commits without dates.
func weave(runs, others []bench.RunInfo) []bench.RunInfo {
	known := make(map[string]bool, len(runs))
	for _, run := range runs {
		known[run.Commit.Hash] = true
	}
	before := map[string][]bench.RunInfo{}
	start := 0
	for i, run := range others {
		if known[run.Commit.Hash] {
			before[run.Commit.Hash], start = others[start:i+1], i+1
		}
	}
	var woven []bench.RunInfo
	for _, run := range runs {
		woven = append(append(woven, before[run.Commit.Hash]...), run)
		delete(before, run.Commit.Hash)
	}
	return append(woven, others[start:]...)
}

// sharedTimeline orders the commits of several histories. place gives -1 for one that a force-push has displaced.
func sharedTimeline(histories []*bench.History) (timeline []bench.RunInfo, place func(bench.RunInfo) int) {
	var runs []bench.RunInfo
	for _, history := range histories {
		runs = weave(runs, history.Runs)
	}
	timeline, positions := bench.Order(runs)
	places := make(map[string]int, len(timeline))
	for i, run := range runs {
		places[run.Commit.Hash] = int(positions[i])
	}
	return timeline, func(run bench.RunInfo) int { return places[run.Commit.Hash] }
}

// addLines moves a chart of one history onto the timeline that it shares with others, and draws theirs.
func addLines(chart *document.LineChart, own *bench.History, others []*bench.History) {
	timeline, place := sharedTimeline(append([]*bench.History{own}, others...))
	moved := func(run int) int { return place(own.Runs[run]) }
	chart.Tick = func(at int) string { return runLabel(timeline[max(0, min(at, len(timeline)-1))]) }
	for i := range chart.Levels {
		level := &chart.Levels[i]
		level.From, level.To = moved(level.From), moved(level.To)
	}
	for i := range chart.Marks {
		mark := &chart.Marks[i]
		mark.Position, mark.Earliest, mark.Latest = moved(mark.Position), moved(mark.Earliest), moved(mark.Latest)
	}
	lineOf := func(history *bench.History, points []document.Point) document.Line {
		line := document.Line{Name: configTitle(history.Config)}
		for _, point := range points {
			run := history.Runs[point.Position]
			point.Position, point.Commit, point.Label = place(run), run.Commit.Hash, pointLabel(run, line.Name)
			if point.Position >= 0 {
				line.Points = append(line.Points, point)
			}
		}
		slices.SortFunc(line.Points, func(a, b document.Point) int { return cmp.Compare(a.Position, b.Position) })
		return line
	}
	chart.Lines[0] = lineOf(own, chart.Lines[0].Points)
	for _, other := range others {
		var points []document.Point
		for _, series := range other.Series {
			for i, at := range series.At {
				points = append(points, document.Point{Position: int(at), Value: series.Values[i]})
			}
		}
		chart.Lines = append(chart.Lines, lineOf(other, points))
	}
}

// measuredPositions lists the positions at which any of a chart's lines has a point.
func measuredPositions(chart document.LineChart) []int {
	var positions []int
	for _, line := range chart.Lines {
		for _, point := range line.Points {
			positions = append(positions, point.Position)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// cutBefore leaves out what lies before a position, though never the last point of the chart's own line.
func cutBefore(chart *document.LineChart, first int) {
	own := chart.Lines[0].Points
	if len(own) > 0 {
		first = min(first, own[len(own)-1].Position)
	}
	for i := range chart.Lines {
		line := &chart.Lines[i]
		line.Points = slices.DeleteFunc(line.Points, func(point document.Point) bool { return point.Position < first })
	}
	chart.Levels = slices.DeleteFunc(chart.Levels, func(level document.Level) bool { return level.To < first })
	chart.Marks = slices.DeleteFunc(chart.Marks, func(mark document.Mark) bool { return mark.Position <= first })
}
