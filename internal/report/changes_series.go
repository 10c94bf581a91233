package report

import (
	"cmp"
	"maps"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/policy"
)

// recentRuns is how much of a series the sparklines of whole-suite tables show.
const recentRuns = 24

func recentSparkline(series *bench.Series) document.Text {
	return document.Code(document.Sparkline(series.Values[max(0, len(series.Values)-recentRuns):], recentRuns))
}

// nets is each shown benchmark's net change since the run that the reader named, largest first.
func (d *Detection) nets() []detect.Net {
	if d.Since == nil {
		return nil
	}
	nets := slices.DeleteFunc(detect.Since(d.History, d.Result, *d.Since), func(net detect.Net) bool { return !d.shows(net.Series) })
	slices.SortStableFunc(nets, func(a, b detect.Net) int { return cmp.Compare(b.Size(), a.Size()) })
	return nets
}

func (d *Detection) netChange(options ChangeOptions) []document.Block {
	if d.Since == nil {
		return nil
	}
	table := document.NewTable("Benchmark", ">Then", ">Now", ">Now/Then", "Verdict", "Steps", ">Creep")
	steady := 0
	for _, net := range d.nets() {
		if net.Verdict != bench.Regression && net.Verdict != bench.Improvement && len(net.Steps)+len(net.Held) == 0 {
			steady++
			continue
		}
		series := &d.History.Series[net.Series]
		var creep document.Text
		rule := d.Result.Series[net.Series].Rule
		if net.Creep.Known() && rule.Counts(bench.Change{Ratio: net.Creep}.Size()) {
			creep = document.Plain(PercentChange(net.Creep))
		}
		scale := series.Unit.ScaleFor(net.Before, net.After)
		table.Add(d.linkedName("", series.Measure, options), document.Plain(scale.Format(net.Before)), document.Plain(scale.Format(net.After)),
			RatioWithInterval(net.Ratio, net.Low, net.High), VerdictText(net.Verdict), d.netSteps(net, options), creep)
	}
	blocks := []document.Block{document.Heading{Level: 1, Text: document.Join("Net change since ", CommitLink(options.Settings, d.hash(*d.Since)), d.configSuffix())}}
	if len(table.Rows) > 0 {
		blocks = append(blocks, table.Pruned())
	}
	switch {
	case steady > 0:
		blocks = append(blocks, document.Say("No clear net change in ", steady, " of ", steady+len(table.Rows), " series."))
	case len(table.Rows) == 0:
		blocks = append(blocks, document.Say("No benchmark has results both up to that commit and after it."))
	}
	return blocks
}

// netSteps lists the moves that make up a net change, oldest first. Those that were no news are in brackets.
func (d *Detection) netSteps(net detect.Net, options ChangeOptions) document.Text {
	words := func(s detect.Shift) document.Text {
		return document.Join(MoveWords(s.Ratio, s.Before), " at ", CommitLink(options.Settings, d.hash(s.Run)))
	}
	byRun := map[int]document.Text{}
	for _, index := range net.Steps {
		step := d.Result.Changes[index].Shift
		byRun[step.Run] = words(step)
	}
	for _, held := range net.Held {
		byRun[held.Run] = document.Join("(", words(held), ")")
	}
	var steps []document.Text
	for _, run := range slices.Sorted(maps.Keys(byRun)) {
		steps = append(steps, byRun[run])
	}
	return document.Separated(", ", steps...)
}

func (d *Detection) bimodal(options ChangeOptions) []document.Block {
	table := document.NewTable("Benchmark", ">Low", ">High", ">Runs at high", ">Flips", "History")
	for _, index := range d.shown() {
		if modes := d.Result.Series[index].Modes; modes != nil {
			series := &d.History.Series[index]
			scale := series.Unit.ScaleFor(modes.Low, modes.High)
			table.Add(d.linkedName("", series.Measure, options), document.Plain(scale.Format(modes.Low)), document.Plain(scale.Format(modes.High)),
				document.Plain(Percent(modes.HighShare)), document.Join(modes.Flips), recentSparkline(series))
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return []document.Block{document.Heading{Level: 1, Text: document.Join("Bimodal benchmarks", d.configSuffix())},
		document.Say("These flip between two levels. The flips are not reported as changes."), table.Pruned()}
}

func (d *Detection) explain(series int, options ChangeOptions) []string {
	return detect.Explain(d.History, d.Result, series, policy.Of(options.Settings))
}

func (d *Detection) reasons(options ChangeOptions) []document.Block {
	blocks := []document.Block{document.Heading{Level: 1, Text: document.Join("Description of detection logic", d.configSuffix())}}
	for _, index := range d.shown() {
		var list document.List
		for _, sentence := range d.explain(index, options) {
			list.Items = append(list.Items, document.Plain(sentence))
		}
		blocks = append(blocks, document.Heading{Level: 2, Text: seriesName(d.History.Series[index].Measure)}, list)
	}
	return blocks
}
