package pages

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const benchmarkPath = "/benchmark"

type benchmarkPage struct {
	Name           name
	Metrics, Spans []option
	Overlays       menu
	Source, Extent string
	Notices        []string
	Tiles          []tile
	History        historyChart
	Histogram      template.HTML
	Steps          []stepRow
	Reasons        []string
}

type stepRow struct {
	Move                                      move
	URL, Hash, Subject, Detail, Before, After string
}

func (v *visit) benchmark() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	body := &benchmarkPage{}
	index, err := v.openSeries(body)
	if err != nil {
		return err
	}
	series, runs := &v.snapshot.Series[index], v.snapshot.Runs
	choices := v.askedChoices().ofSeries(series.Key)
	body.Name, body.Metrics = v.nameOf(series.Measure), v.metricTabs(choices)
	body.Tiles, body.Steps, body.Histogram = v.seriesTiles(index), v.steps(index), v.histogram(index)
	body.Source = report.SourceLink(v.settings, v.line.Config, series.Measure, runs[len(runs)-1].Commit.Hash)
	body.Reasons = detect.Explain(v.snapshot.History, v.snapshot.Found, index, v.Source.Policy(v.project.Name))
	if err := v.addHistory(body, index, choices); err != nil {
		return err
	}
	return v.show("benchmark", body.Name.Label(), body)
}

// openSeries finds the series that the address names: under today's name, and on another line if need be.
func (v *visit) openSeries(body *benchmarkPage) (int, error) {
	asked := v.askedChoices().key
	index, err := v.Source.Series(v.ctx, v.project, v.snapshot, asked)
	if errors.Is(err, store.ErrNotFound) {
		index, err = v.openElsewhere(body, asked)
	}
	if err != nil {
		return 0, err
	}
	if v.snapshot.Series[index].Benchmark != asked.Benchmark {
		body.Notices = append(body.Notices, "This benchmark was called "+text.Line(asked.Benchmark)+".")
	}
	return index, v.readValues(index)
}

func (v *visit) openElsewhere(body *benchmarkPage, key bench.Key) (int, error) {
	for _, line := range v.linesByNearness() {
		history, err := v.project.History(v.ctx, line.Config, line.Branch, store.Selection{Keys: []bench.Key{key}})
		if err != nil {
			return 0, err
		}
		if len(history.Series) > 0 {
			notice, err := v.moveTo(line, "this benchmark")
			if err != nil {
				return 0, err
			}
			body.Notices = append(body.Notices, notice)
			break
		}
	}
	return v.Source.Series(v.ctx, v.project, v.snapshot, key)
}

// addHistory charts a series, and offers the other ways to chart it.
func (v *visit) addHistory(body *benchmarkPage, index int, choices chartChoices) error {
	others, err := v.linesWith(choices.key)
	if err != nil {
		return err
	}
	v.offerLines(func(line store.Line) string {
		if line.Branch == v.line.Branch && line != v.line && !slices.Contains(others, line) {
			return ""
		}
		return v.chartLink(choices.onLine(line))
	})
	unchosen := func(line store.Line) bool { return !choices.overlays(line.Config) }
	drawn := slices.DeleteFunc(slices.Clone(others), unchosen)
	if len(drawn) > mostOverlays {
		const words = "A chart has room for %d overlays, so %d of the %d are left out."
		body.Notices = append(body.Notices, fmt.Sprintf(words, mostOverlays, len(drawn)-mostOverlays, len(drawn)))
		drawn = drawn[:mostOverlays]
	}
	body.Overlays = v.overlayMenu(choices, others, drawn)

	// With overlays, the span can be counted only on the timeline that all lines share.
	points := len(v.snapshot.Series[index].At)
	early := points - choices.span(points)
	if len(drawn) > 0 {
		early = 0
	}
	chart := forPage(v.detection().HistoryChart(index, early, points), v.snapshot.Runs)
	if err := v.overlay(&chart, choices.key, drawn); err != nil {
		return err
	}
	positions := measuredPositions(chart)
	total := early + len(positions)
	cutBefore(&chart, positions[len(positions)-choices.span(total)])
	body.History = v.interactive(chart, append([]store.Line{v.line}, drawn...)...)
	body.Spans, body.Extent = v.spanTabs(choices, total), text.Counted(total, "run")
	shown := len(measuredPositions(chart))
	if shown < total {
		body.Extent = fmt.Sprintf("the last %d of %s", shown, body.Extent)
		body.History.AllURL = v.chartLink(choices.overRuns(everything))
	}
	return nil
}

func (v *visit) seriesTiles(index int) []tile {
	series, summary := &v.snapshot.Series[index], &v.snapshot.Found.Series[index]
	last := len(series.At) - 1
	latest := tile{Name: "Latest", Value: series.Unit.Format(series.Values[last]), Note: joined(series.Better.String()+" is better", runLabel(v.snapshot.Runs[series.At[last]]))}
	if summary.Stale {
		latest.Note = "no result in the last " + text.Counted(summary.Missed, "run")
	}
	change := tile{Name: "Last change", Value: "none", Note: "in " + text.Counted(len(series.At), "run")}
	if step := v.snapshot.LastChange(index); step != nil {
		change.Value, change.Verdict = report.MoveWords(step.Ratio, step.Before), step.Verdict
		change.URL = v.shiftLink(v.shiftOf(step))
		change.Note = joined(string(step.Verdict), runLabel(v.snapshot.Runs[step.Run]))
	}
	noise := tile{Name: "Noise", Value: noiseWords(summary), Note: "from run to run"}
	if modes := summary.Modes; modes != nil {
		noise.Note = "flips between " + series.Unit.Format(modes.Low) + " and " + series.Unit.Format(modes.High)
	}
	return []tile{latest, change, noise, {Name: "Smallest visible step", Value: report.Percent(float64(summary.Detectable)), Note: "within ten runs"}}
}

// steps has a row for each mark of the series' chart, newest first.
func (v *visit) steps(index int) []stepRow {
	details := map[*detect.Shift]string{}
	for _, at := range v.snapshot.Found.Series[index].Changes {
		change := &v.snapshot.Found.Changes[at]
		kind := ""
		if change.Kind != detect.Step {
			kind = string(change.Kind)
		}
		doubt := ""
		if change.Uncertain() {
			doubt = fmt.Sprintf("likeliest of %d commits", change.Head-change.Base)
		}
		details[&change.Shift] = joined(kind, doubt, text.Counted(change.RunsAfter, "run")+" at this level")
	}
	var rows []stepRow
	for _, shift := range slices.Backward(v.shiftsOf(index)) {
		run, scale := v.snapshot.Runs[shift.Run], v.snapshot.Series[index].Unit.ScaleFor(shift.Before, shift.After)
		rows = append(rows, stepRow{
			Move: shift.move(), URL: v.shiftLink(shift),
			Hash: text.Line(bench.ShortHash(run.Commit.Hash)), Subject: text.Line(run.Commit.Subject),
			Detail: joined(report.RunDate(run), cmp.Or(details[shift.Shift], heldWords)),
			Before: scale.Format(shift.Before), After: scale.Format(shift.After),
		})
	}
	return rows
}

func (v *visit) histogram(index int) template.HTML {
	series := &v.snapshot.Series[index]
	between := func(from, to int) []float64 {
		end := series.Search(to + 1)
		return series.Values[max(series.Search(from), end-usualRuns):end]
	}
	chart := document.Histogram{Title: "Distribution of runs", Unit: series.Unit, Width: 440, Height: 200,
		Sets: []document.ValueSet{{Name: "runs", Values: between(0, len(v.snapshot.Runs))}}}
	if last := v.snapshot.LastChange(index); last != nil {
		chart.Sets = []document.ValueSet{{Name: "before the last step", Values: between(last.From, last.Previous)}, {Name: "since", Values: between(last.Run, last.To)}}
	}
	return template.HTML(chart.SVG())
}

// linesWith lists the lines of the visit's branch, other than its own, whose newest runs have a series.
func (v *visit) linesWith(key bench.Key) ([]store.Line, error) {
	others := slices.DeleteFunc(slices.Clone(v.lines), func(line store.Line) bool {
		return line.Branch != v.line.Branch || line.Config == v.line.Config
	})
	return v.Source.LinesWith(v.ctx, v.project, others, key)
}
