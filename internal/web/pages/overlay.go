package pages

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const (
	// mostOverlays is how many lines beside its own a chart can keep apart.
	mostOverlays = 3
	// The parameter "with" holds allOverlays, or configurations that each end in overlayEnd, which none can contain.
	allOverlays = "all"
	overlayEnd  = ";"
)

// overlay offers the other configurations that measure a series, and adds the chosen ones to its chart.
func (v *visit) overlay(chart *document.LineChart, key bench.Key, body *benchmarkPage) error {
	others, err := v.linesWith(key)
	if err != nil {
		return err
	}
	v.offerLines(func(line store.Line) string {
		if line.Branch == v.line.Branch && line != v.line && !slices.Contains(others, line) {
			return ""
		}
		return v.linkOn(line, "/benchmark", KeyPairs(key)...)
	})
	if len(others) == 0 {
		return nil
	}
	with := v.query.Get("with")
	chosen := slices.DeleteFunc(slices.Clone(others), func(line store.Line) bool {
		return with != allOverlays && !strings.Contains(overlayEnd+with, overlayEnd+string(line.Config)+overlayEnd)
	})
	chosen = chosen[:min(len(chosen), mostOverlays)]
	body.Overlays = v.overlayMenu(key, others, chosen)

	var histories []*bench.History
	for _, line := range chosen {
		history, err := v.project.History(v.ctx, line.Config, line.Branch, store.Selection{Keys: []bench.Key{key}, Last: len(chart.Lines[0].Points)})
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

func (v *visit) overlayMenu(key bench.Key, others, chosen []store.Line) menu {
	pairs := func(with string) []string { return append(KeyPairs(key), "runs", v.query.Get("runs"), "with", with) }
	m := menu{Label: "Overlay"}
	m.add("None", v.link("/benchmark", pairs("")...), len(chosen) == 0)
	m.add("Other configurations", v.link("/benchmark", pairs(allOverlays)...), v.query.Get("with") == allOverlays)
	for _, line := range others {
		toggled := ""
		for _, other := range others {
			if slices.Contains(chosen, other) != (other == line) {
				toggled += string(other.Config) + overlayEnd
			}
		}
		m.add(configTitle(line.Config), v.served("/benchmark", pairs(toggled)...), slices.Contains(chosen, line))
	}
	if len(chosen) > 1 {
		m.Chosen = text.Counted(len(chosen), "configuration")
	}
	return m
}

// addLines moves a chart of one history onto the timeline that it shares with others, and draws theirs.
func addLines(chart *document.LineChart, own *bench.History, others []*bench.History) {
	runs := slices.Clone(own.Runs)
	for _, other := range others {
		runs = append(runs, other.Runs...)
	}
	timeline, position := bench.Order(runs)
	place := func(run int) int { return int(position[run]) }
	chart.Tick = func(at int) string { return runLabel(timeline[max(0, min(at, len(timeline)-1))]) }
	for i, level := range chart.Levels {
		chart.Levels[i].From, chart.Levels[i].To = place(level.From), place(level.To)
	}
	for i, mark := range chart.Marks {
		chart.Marks[i].Position, chart.Marks[i].Earliest, chart.Marks[i].Latest = place(mark.Position), place(mark.Earliest), place(mark.Latest)
	}
	first := &chart.Lines[0]
	first.Name = configTitle(own.Config)
	for i, point := range first.Points {
		first.Points[i].Position, first.Points[i].Label = place(point.Position), pointLabel(own.Runs[point.Position], first.Name)
	}
	offset := len(own.Runs)
	for _, other := range others {
		line := document.Line{Name: configTitle(other.Config)}
		for _, series := range other.Series {
			for i, at := range series.At {
				run := other.Runs[at]
				line.Points = append(line.Points, document.Point{Position: place(offset + int(at)), Value: series.Values[i], Commit: run.Commit.Hash, Label: pointLabel(run, line.Name)})
			}
		}
		chart.Lines, offset = append(chart.Lines, line), offset+len(other.Runs)
	}
	for i := range chart.Lines {
		points := slices.DeleteFunc(chart.Lines[i].Points, func(point document.Point) bool { return point.Position < 0 })
		slices.SortFunc(points, func(a, b document.Point) int { return cmp.Compare(a.Position, b.Position) })
		chart.Lines[i].Points = points
	}
}
