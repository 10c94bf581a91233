package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// Summary is where the changes happened, and a table of them for each class.
func (a Account) Summary(options ChangeOptions) []document.Block {
	blocks := a.cautions()
	blocks = append(blocks, document.Heading{Level: 2, Text: document.Plain("Run Information")}, a.runInformation(options))
	instructions := a.instructionSeries()
	for _, verdict := range []bench.Verdict{bench.Regression, bench.Improvement} {
		classes := map[string][]Row{}
		for _, row := range a.Rows {
			if row.Verdict == verdict {
				class := classOf(row.Measure)
				classes[class] = append(classes[class], row)
			}
		}
		poolSingles(classes)
		anchor := rowsAnchor(options.anchor, verdict)
		for _, rows := range worstClassFirst(classes) {
			title := document.Plain(strings.ToUpper(string(verdict[:1])) + string(verdict[1:]) + "s")
			prefix := sharedPrefix(rows, func(row *Row) *bench.Measure { return &row.Measure })
			if prefix != "" {
				title = document.Join(title, " in ", document.Code(prefix))
			}
			heading := document.Heading{Level: 2, Text: title, Anchor: anchor}
			blocks, anchor = append(blocks, heading, a.classTable(prefix, rows, instructions, options)), ""
		}
	}
	return blocks
}

// worstClassFirst sorts the rows of each class, and the classes by their first rows.
func worstClassFirst(classes map[string][]Row) [][]Row {
	var sorted [][]Row
	for _, class := range slices.Sorted(maps.Keys(classes)) {
		sorted = append(sorted, slices.SortedStableFunc(slices.Values(classes[class]), worstRowFirst))
	}
	slices.SortStableFunc(sorted, func(a, b []Row) int { return worstRowFirst(a[0], b[0]) })
	return sorted
}

// poolSingles lists classes of one change together, where there are so many that headings would drown the rows.
func poolSingles(classes map[string][]Row) {
	const tolerated = 3
	var singles []string
	for class, changes := range classes {
		if class != "" && len(changes) == 1 {
			singles = append(singles, class)
		}
	}
	if len(singles) <= tolerated {
		return
	}
	slices.Sort(singles)
	for _, class := range singles {
		classes[""] = append(classes[""], classes[class]...)
		delete(classes, class)
	}
}

func (a Account) cautions() []document.Block {
	var differences []document.Text
	for _, difference := range a.Differences {
		differences = append(differences, document.Join(document.Code(difference.Key), " went from ",
			document.Code(cmp.Or(difference.Before, "unknown")), " to ", document.Code(cmp.Or(difference.After, "unknown"))))
	}
	var context document.Text
	if len(differences) > 0 {
		context = document.Join("At the same time, ", document.Separated("; ", differences...), ".")
	}
	switch {
	case a.SuiteWide:
		return []document.Block{document.Caution{Text: document.Separated(" ",
			document.Plain("Nearly the whole suite moved at once, so this is possibly the machine or the toolchain rather than the code."), context)}}
	case context != nil:
		return []document.Block{document.Caution{Text: context}}
	}
	return nil
}

func (a Account) runInformation(options ChangeOptions) document.Facts {
	labels := a.History.Config.Labels()
	context := a.Context
	queue := cmp.Or(labels["queue"], labels["pool"], labels["target"], labels["machine"], context[bench.ContextHost])
	facts := document.Facts{
		{Name: "Architecture", Value: codeIfAny(labels[bench.LabelArch])},
		{Name: "OS", Value: codeIfAny(strings.TrimSpace(labels[bench.LabelOS] + " " + context[bench.ContextKernel]))},
		{Name: "Queue", Value: codeIfAny(queue)},
		{Name: "CPU", Value: codeIfAny(context[bench.ContextCPU])},
		{Name: "Toolchain", Value: codeIfAny(context[bench.ContextToolchain])},
		{Name: "Baseline", Value: CommitWithSubject(options.Settings, a.Base)},
		{Name: "Compare", Value: CommitWithSubject(options.Settings, a.Head)},
	}
	if a.Candidates > 1 {
		facts = append(facts, document.Fact{Name: "Likeliest", Value: document.Join(CommitWithSubject(options.Settings, a.Likeliest),
			fmt.Sprintf(" (of %d measured commits that could be the cause)", a.Candidates))})
	}
	facts = append(facts, document.Fact{Name: "Diff", Value: DiffLink(options.Settings, a.Base.Hash, a.Head.Hash)},
		document.Fact{Name: "Configs", Value: codeIfAny(strings.Join(a.History.Config.Extras(), ", "))})
	return slices.DeleteFunc(facts, func(fact document.Fact) bool { return fact.Value == nil })
}

func codeIfAny(words string) document.Text {
	if words == "" {
		return nil
	}
	return document.Code(words)
}

// instructionSeries finds the instruction counts of each case that has them.
func (a Account) instructionSeries() map[string]*bench.Series {
	found := map[string]*bench.Series{}
	for i := range a.History.Series {
		if series := &a.History.Series[i]; series.Metric == bench.MetricInstructions {
			found[series.Benchmark] = series
		}
	}
	return found
}

func (a Account) classTable(class string, rows []Row, instructions map[string]*bench.Series, options ChangeOptions) document.Table {
	table := document.NewTable("Benchmark", ">Baseline", ">Test", ">Test/Base", ">Noise", "Edge Detector",
		">Baseline IR", ">Compare IR", ">IR Ratio", "History", "Note")
	for _, row := range rows {
		scale := row.Unit.ScaleFor(row.Before, row.After)
		ratio := RatioWithInterval(row.Ratio, row.Low, row.High)
		ratio[0].Style = VerdictStyle(row.Verdict)
		cells := []document.Text{
			linkedName(a.History, class, row.Measure, options),
			document.Plain(scale.Format(row.Before)), document.Plain(scale.Format(row.After)), ratio, row.Noise, row.Edge,
		}
		cells = append(cells, instructionCells(instructions[row.Benchmark], row)...)
		table.Add(append(cells, row.trend(), row.Note)...)
	}
	return table.Pruned()
}

// sparklineRuns is how many runs on each side of a change its sparkline shows.
const sparklineRuns = 8

func (r Row) trend() document.Text {
	if r.Series == nil {
		return nil
	}
	from, split, to := r.Around(sparklineRuns)
	return document.Code(markSparkline(document.Sparkline(r.Series.Values[from:to], 2*sparklineRuns), split-from))
}

func markSparkline(line string, at int) string {
	runes := []rune(line)
	return string(runes[:at]) + "|" + string(runes[at:])
}

func instructionCells(counts *bench.Series, row Row) []document.Text {
	if counts == nil || row.Series == nil || counts == row.Series {
		return make([]document.Text, 3)
	}
	before, hadBefore := counts.ValueAt(row.Base)
	after, hadAfter := counts.ValueAt(row.Head)
	if !hadBefore || !hadAfter {
		return make([]document.Text, 3)
	}
	scale := counts.Unit.ScaleFor(before, after)
	return []document.Text{document.Plain(scale.Format(before)), document.Plain(scale.Format(after)), RatioWithInterval(bench.Optional(after/before), bench.None(), bench.None())}
}

func noiseWords(summary *detect.Summary) document.Text {
	if summary.Exact {
		return document.Plain("exact")
	}
	return document.Plain(Percent(float64(summary.Noise)))
}

func (f Finding) note(change *detect.Change, settings *config.Config) document.Text {
	var notes []document.Text
	link := func(words string, other int) {
		if other != detect.NoChange {
			notes = append(notes, document.Join(words, CommitLink(settings, f.hash(f.Result.Changes[other].Run))))
		}
	}
	link("undone at ", change.UndoneBy)
	link("undoes ", change.Undoes)
	if change.Run != f.Group.Run {
		notes = append(notes, document.Join("first seen at ", CommitLink(settings, f.hash(change.Run))))
	}
	if summary := &f.Result.Series[change.Series]; change.RunsAfter < fewRuns && !summary.Exact && change.To == len(f.History.Runs)-1 {
		notes = append(notes, document.Plain(text.Counted(change.RunsAfter, "run")+" so far"))
	}
	return document.Separated("; ", notes...)
}
