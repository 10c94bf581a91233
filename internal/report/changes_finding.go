package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// Summary is where the finding happened, and a table of its changes for each class.
func (f Finding) Summary(options ChangeOptions) []document.Block {
	blocks := f.cautions()
	blocks = append(blocks, document.Heading{Level: 2, Text: document.Plain("Run Information")}, f.runInformation(options))
	instructions := f.instructionSeries()
	for _, verdict := range []bench.Verdict{bench.Regression, bench.Improvement} {
		classes := map[string][]*detect.Change{}
		for _, change := range f.Changes {
			if change.Verdict == verdict {
				class := classOf(f.series(change).Measure)
				classes[class] = append(classes[class], change)
			}
		}
		poolSingles(classes)
		for _, class := range slices.Sorted(maps.Keys(classes)) {
			title := document.Plain(strings.ToUpper(string(verdict[:1])) + string(verdict[1:]) + "s")
			if class != "" {
				title = document.Join(title, " in ", document.Code(class))
			}
			blocks = append(blocks, document.Heading{Level: 2, Text: title}, f.classTable(class, classes[class], instructions, options))
		}
	}
	return blocks
}

// poolSingles lists classes of one change together, where there are so many that headings would drown the rows.
func poolSingles(classes map[string][]*detect.Change) {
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

func (f Finding) cautions() []document.Block {
	var differences []document.Text
	for _, difference := range f.Group.Context {
		differences = append(differences, document.Join(document.Code(difference.Key), " went from ",
			document.Code(cmp.Or(difference.Before, "unknown")), " to ", document.Code(cmp.Or(difference.After, "unknown"))))
	}
	var context document.Text
	if len(differences) > 0 {
		context = document.Join("At the same time, ", document.Separated("; ", differences...), ".")
	}
	switch {
	case f.Group.SuiteWide:
		return []document.Block{document.Caution{Text: document.Separated(" ",
			document.Plain("Nearly the whole suite moved at once, so this is possibly the machine or the toolchain rather than the code."), context)}}
	case context != nil:
		return []document.Block{document.Caution{Text: context}}
	}
	return nil
}

func (f Finding) runInformation(options ChangeOptions) document.Facts {
	labels := f.History.Config.Labels()
	base, head := f.History.Runs[f.Group.Base], f.History.Runs[f.Group.Head]
	context := f.first().Context
	queue := cmp.Or(labels["queue"], labels["pool"], labels["target"], labels["machine"], context[bench.ContextHost])
	facts := document.Facts{
		{Name: "Architecture", Value: codeIfAny(labels[bench.LabelArch])},
		{Name: "OS", Value: codeIfAny(strings.TrimSpace(labels[bench.LabelOS] + " " + context[bench.ContextKernel]))},
		{Name: "Queue", Value: codeIfAny(queue)},
		{Name: "CPU", Value: codeIfAny(context[bench.ContextCPU])},
		{Name: "Toolchain", Value: codeIfAny(context[bench.ContextToolchain])},
		{Name: "Baseline", Value: CommitWithSubject(options.Settings, base.Commit)},
		{Name: "Compare", Value: CommitWithSubject(options.Settings, head.Commit)},
	}
	if candidates := f.Group.Head - f.Group.Base; candidates > 1 {
		facts = append(facts, document.Fact{Name: "Likeliest", Value: document.Join(CommitWithSubject(options.Settings, f.first().Commit),
			fmt.Sprintf(" (of %d measured commits that could be the cause)", candidates))})
	}
	facts = append(facts, document.Fact{Name: "Diff", Value: DiffLink(options.Settings, base.Commit.Hash, head.Commit.Hash)},
		document.Fact{Name: "Configs", Value: codeIfAny(strings.Join(f.History.Config.Extras(), ", "))})
	return slices.DeleteFunc(facts, func(fact document.Fact) bool { return fact.Value == nil })
}

func codeIfAny(words string) document.Text {
	if words == "" {
		return nil
	}
	return document.Code(words)
}

// instructionSeries finds the instruction counts of each case that has them.
func (f Finding) instructionSeries() map[string]*bench.Series {
	found := map[string]*bench.Series{}
	for i := range f.History.Series {
		if series := &f.History.Series[i]; series.Metric == bench.MetricInstructions {
			found[series.Benchmark] = series
		}
	}
	return found
}

func (f Finding) classTable(class string, changes []*detect.Change, instructions map[string]*bench.Series, options ChangeOptions) document.Table {
	table := document.NewTable("Benchmark", ">Baseline", ">Test", ">Test/Base", ">Noise", "Edge Detector",
		">Baseline IR", ">Compare IR", ">IR Ratio", "History", "Note")
	slices.SortStableFunc(changes, func(a, b *detect.Change) int { return bySize(b, a) })
	for _, change := range changes {
		series, summary := f.series(change), &f.Result.Series[change.Series]
		scale := series.Unit.ScaleFor(change.Before, change.After)
		ratio := RatioWithInterval(change.Ratio, change.Low, change.High)
		ratio[0].Style = VerdictStyle(change.Verdict)
		var edge document.Text
		if options.Settings.Detect.Rules.Autofiler {
			edge = document.Plain(fmt.Sprint(change.Edge))
		}
		row := []document.Text{f.linkedName(class, series.Measure, options), document.Plain(scale.Format(change.Before)), document.Plain(scale.Format(change.After)),
			ratio, noiseWords(summary), edge}
		row = append(row, instructionCells(instructions[series.Benchmark], series, change)...)
		from, split, to := chartWindow(series, change, sparklineRuns)
		trend := document.Sparkline(series.Values[from:to], 2*sparklineRuns)
		table.Add(append(row, document.Code(markSparkline(trend, split-from)), f.note(change, options))...)
	}
	return table.Pruned()
}

// sparklineRuns is how many runs on each side of a change its sparkline shows.
const sparklineRuns = 8

func markSparkline(line string, at int) string {
	runes := []rune(line)
	return string(runes[:at]) + "|" + string(runes[at:])
}

func instructionCells(counts, changed *bench.Series, change *detect.Change) []document.Text {
	if counts == nil || counts == changed {
		return make([]document.Text, 3)
	}
	before, hadBefore := counts.ValueAt(change.Base)
	after, hadAfter := counts.ValueAt(change.Head)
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

func (f Finding) note(change *detect.Change, options ChangeOptions) document.Text {
	var notes []document.Text
	link := func(words string, other int) {
		if other != detect.NoChange {
			notes = append(notes, document.Join(words, CommitLink(options.Settings, f.hash(f.Result.Changes[other].Run))))
		}
	}
	link("undone at ", change.UndoneBy)
	link("undoes ", change.Undoes)
	if change.Run != f.Group.Run {
		notes = append(notes, document.Join("first seen at ", CommitLink(options.Settings, f.hash(change.Run))))
	}
	if summary := &f.Result.Series[change.Series]; change.RunsAfter < fewRuns && !summary.Exact && change.To == len(f.History.Runs)-1 {
		notes = append(notes, document.Plain(text.Counted(change.RunsAfter, "run")+" so far"))
	}
	return document.Separated("; ", notes...)
}

// bySize orders changes by how far they moved; one to or from zero is the largest.
func bySize(a, b *detect.Change) int {
	size := func(c *detect.Change) float64 {
		if !(c.Ratio > 0) {
			return math.Inf(1)
		}
		return math.Abs(math.Log(float64(c.Ratio)))
	}
	return cmp.Compare(size(a), size(b))
}
