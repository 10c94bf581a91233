package report

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// recentRuns is how much of a series the sparklines of whole-suite tables show.
const recentRuns = 24

func recentSparkline(series *bench.Series) Text {
	return Code(Sparkline(series.Values[max(0, len(series.Values)-recentRuns):], recentRuns))
}

// nets is each shown benchmark's net change since the run that the reader named, largest first.
func (d *Detection) nets() []detect.Net {
	if d.Since == nil {
		return nil
	}
	nets := slices.DeleteFunc(detect.Since(d.History, d.Result, *d.Since), func(net detect.Net) bool { return !d.shows(net.Series) })
	slices.SortStableFunc(nets, func(a, b detect.Net) int {
		return bySize(&detect.Change{Ratio: b.Ratio}, &detect.Change{Ratio: a.Ratio})
	})
	return nets
}

func (d *Detection) netChange(options ChangeOptions) []Block {
	if d.Since == nil {
		return nil
	}
	table := newSparseTable("Benchmark", ">Then", ">Now", ">Now/Then", "Verdict", "Steps", ">Creep")
	steady := 0
	for _, net := range d.nets() {
		if net.Verdict != bench.Regression && net.Verdict != bench.Improvement && len(net.Steps) == 0 {
			steady++
			continue
		}
		series := &d.History.Series[net.Series]
		var steps []Text
		for _, index := range net.Steps {
			step := &d.Result.Changes[index]
			steps = append(steps, Join(changeWords(step.Ratio, step.Before), " at ", CommitLink(options.Settings, d.hash(step.Run))))
		}
		var creep Text
		if math.Abs(float64(net.Creep)-1) >= d.Result.Series[net.Series].Threshold {
			creep = Plain(PercentChange(net.Creep))
		}
		scale := series.Unit.ScaleFor(net.Before, net.After)
		table.add(d.linkedName("", series.Measure, options), Plain(scale.Format(net.Before)), Plain(scale.Format(net.After)),
			RatioWithInterval(net.Ratio, net.Low, net.High), Plain(string(net.Verdict)).With(VerdictStyle(net.Verdict)), Separated(", ", steps...), creep)
	}
	blocks := []Block{Heading{1, Join("Net change since ", CommitLink(options.Settings, d.hash(*d.Since)), d.configSuffix())}}
	if len(table.Rows) > 0 {
		blocks = append(blocks, table.finish())
	}
	switch {
	case steady > 0:
		blocks = append(blocks, Say("No clear net change in ", steady, " of ", steady+len(table.Rows), " series."))
	case len(table.Rows) == 0:
		blocks = append(blocks, Say("No benchmark has results both up to that commit and after it."))
	}
	return blocks
}

func (d *Detection) bimodal(options ChangeOptions) []Block {
	table := newSparseTable("Benchmark", ">Low", ">High", ">Runs at high", ">Flips", "History")
	for _, index := range d.shown() {
		if modes := d.Result.Series[index].Modes; modes != nil {
			series := &d.History.Series[index]
			scale := series.Unit.ScaleFor(modes.Low, modes.High)
			table.add(d.linkedName("", series.Measure, options), Plain(scale.Format(modes.Low)), Plain(scale.Format(modes.High)),
				Plain(Percent(modes.HighShare)), Join(modes.Flips), recentSparkline(series))
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return []Block{Heading{1, Join("Bimodal benchmarks", d.configSuffix())},
		Say("These flip between two levels. The flips are not reported as changes."), table.finish()}
}

func (d *Detection) explain(series int, options ChangeOptions) []string {
	return detect.Explain(d.History, d.Result, series, detect.OptionsFrom(options.Settings.Detect))
}

func (d *Detection) reasons(options ChangeOptions) []Block {
	blocks := []Block{Heading{1, Join("Description of detection logic", d.configSuffix())}}
	for _, index := range d.shown() {
		var list List
		for _, sentence := range d.explain(index, options) {
			list.Items = append(list.Items, Plain(sentence))
		}
		blocks = append(blocks, Heading{2, seriesName(d.History.Series[index].Measure)}, list)
	}
	return blocks
}

// Noise is the report on how much each benchmark can be trusted, noisiest first.
func Noise(detections []*Detection, options ChangeOptions) *Document {
	document := &Document{Title: "Noise"}
	for _, d := range detections {
		shown := d.shown()
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(d.Result.Series[b].Noise, d.Result.Series[a].Noise) })
		table := newSparseTable("Benchmark", ">Runs", ">Level", ">Noise", ">Own noise", ">Smallest change seen", "History", "Note")
		for _, index := range shown {
			series, summary := &d.History.Series[index], &d.Result.Series[index]
			if len(summary.Levels) == 0 {
				continue
			}
			var notes []Text
			if summary.Stale {
				notes = append(notes, Plainf("stopped %s ago", Counted(summary.Missed, "commit")).With(StyleBad))
			}
			if summary.Modes != nil {
				notes = append(notes, Plain("bimodal"))
			}
			table.add(d.linkedName("", series.Measure, options), Join(len(series.At)), Plain(series.Unit.Format(summary.Levels[len(summary.Levels)-1].Value)),
				noiseWords(summary), Plain(Percent(float64(summary.OwnNoise))), Plain(Percent(float64(summary.Detectable))),
				recentSparkline(series), Separated(", ", notes...))
		}
		document.Add(Paragraph{d.extent()}, table.finish())
	}
	document.Add(Say("Noise is the recent standard deviation from run to run. Own noise is what is left once the rest of the suite " +
		"has explained its part. The smallest change seen is the least step that would likely be reported ten runs later."))
	return document
}
