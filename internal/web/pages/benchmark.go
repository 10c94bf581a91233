package pages

import (
	"html/template"
	"slices"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/source"
)

const benchmarkPath = "/benchmark"

// usualRuns is how much of a long history is charted unless the address asks for another span.
const usualRuns = 500

type benchmarkPage struct {
	Name           name
	Metrics, Spans []option
	Overlays       menu
	Source         string
	Tiles          []tile
	History        historyChart
	Histogram      template.HTML
	Steps          []stepRow
	Reasons        []string
}

type stepRow struct {
	Move                               move
	URL, Commit, Detail, Before, After string
}

func (v *visit) benchmark() error {
	if err := v.openHistory(); err != nil {
		return err
	}
	index, err := source.Series(v.snapshot, bench.Key{Benchmark: v.query.Get("name"), Metric: v.query.Get("metric"), Unit: bench.Unit(v.query.Get("unit"))})
	if err != nil {
		return err
	}
	if err := v.readValues(index); err != nil {
		return err
	}
	series, runs := &v.snapshot.Series[index], v.snapshot.Runs
	body := &benchmarkPage{
		Name: v.nameOf(series.Measure), Tiles: v.seriesTiles(index), Steps: v.steps(index), Histogram: v.histogram(index),
		Source:  report.SourceLink(v.settings, v.line.Config, series.Measure, runs[len(runs)-1].Commit.Hash),
		Reasons: detect.Explain(v.snapshot.History, v.snapshot.Found, index, v.Source.Policy(v.project.Name)),
	}
	for _, sibling := range v.snapshot.Named(series.Benchmark) {
		measure := v.snapshot.Series[sibling].Measure
		body.Metrics = append(body.Metrics, option{Name: measure.Metric, URL: v.nameOf(measure).URL, Current: sibling == index})
	}
	shown := v.span(series, body)
	chart := plot(v.detection(), index, len(series.At)-shown, len(series.At))
	if err := v.overlay(&chart, series.Key, body); err != nil {
		return err
	}
	body.History = v.interactive(chart, v.line)
	return v.show("benchmark", body.Name.Label(), body)
}

// span offers spans of runs, and returns the chosen one's length.
func (v *visit) span(series *bench.Series, body *benchmarkPage) int {
	total := len(series.At)
	shown, err := strconv.Atoi(v.query.Get("runs"))
	switch {
	case v.query.Get("runs") == "all":
		shown = total
	case err != nil || shown < 1:
		shown = usualRuns
	}
	shown = min(shown, total)
	var spans menu
	address := func(runs string) string {
		return v.served("/benchmark", append(KeyPairs(series.Key), "runs", runs, "with", v.query.Get("with"))...)
	}
	for _, runs := range []int{30, 100, usualRuns} {
		if runs < total {
			spans.add(text.Counted(runs, "run"), address(strconv.Itoa(runs)), runs == shown)
		}
	}
	spans.add("All", address("all"), shown == total)
	body.Spans = spans.Options
	return shown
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
		change.Note = joined(string(step.Verdict), runLabel(v.snapshot.Runs[step.Run]))
	}
	noise := tile{Name: "Noise", Value: noiseWords(summary), Note: "from run to run"}
	if modes := summary.Modes; modes != nil {
		noise.Note = "flips between " + series.Unit.Format(modes.Low) + " and " + series.Unit.Format(modes.High)
	}
	return []tile{latest, change, noise, {Name: "Smallest visible step", Value: report.Percent(float64(summary.Detectable)), Note: "within ten runs"}}
}

func (v *visit) steps(index int) []stepRow {
	var rows []stepRow
	for _, at := range slices.Backward(v.snapshot.Found.Series[index].Changes) {
		change := &v.snapshot.Found.Changes[at]
		run, scale := v.snapshot.Runs[change.Run], v.snapshot.Series[index].Unit.ScaleFor(change.Before, change.After)
		kind := ""
		if change.Kind != detect.Step {
			kind = string(change.Kind)
		}
		rows = append(rows, stepRow{
			Move: newMove(change.Verdict, change.Ratio, change.Before), URL: v.commitLink(v.snapshot.Found.Groups[change.Group].Run),
			Commit: joined(bench.ShortHash(run.Commit.Hash), run.Commit.Subject), Detail: joined(report.RunDate(run), kind, text.Counted(change.RunsAfter, "run")+" at this level"),
			Before: scale.Format(change.Before), After: scale.Format(change.After),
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
