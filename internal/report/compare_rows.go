package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

const (
	// maxPlainRows is the longest comparison that is shown as one table.
	maxPlainRows = 9
	// These keep a report to one screen. The rest is folded away.
	maxChangeRows = 15
	maxDoubtRows  = 6
	maxListed     = 5
)

// rows are a comparison's series in the order in which a reader needs them.
type rows struct {
	// doubts are undecided, and either look changed or may hide a large slowdown.
	changes, doubts, others []compare.Comparison
}

func sortRows(result *compare.Result) rows {
	changedTimes := map[string]compare.Comparison{}
	for _, c := range result.Comparisons {
		if c.Metric == bench.MetricTime && c.Changed() {
			changedTimes[c.Benchmark] = c
		}
	}
	var sorted rows
	for _, c := range result.Comparisons {
		time, timeChanged := changedTimes[c.Benchmark]
		switch {
		case c.Changed() && (!timeChanged || !mirrors(c, time)):
			sorted.changes = append(sorted.changes, c)
		case c.Undecided() && (c.Suspect || !(policy.Policy{}).Default().RulesOut(c.Change().WorstCost(c.Better))):
			sorted.doubts = append(sorted.doubts, c)
		default:
			sorted.others = append(sorted.others, c)
		}
	}
	slices.SortStableFunc(sorted.changes, gravestFirst)
	slices.SortStableFunc(sorted.doubts, gravestFirst)
	return sorted
}

// mirrors reports whether a metric only repeats the change in its benchmark's time.
func mirrors(c, time compare.Comparison) bool {
	alike := c.Metric == bench.MetricCPUTime && time.Low <= c.Ratio && c.Ratio <= time.High
	return c.Secondary && (alike || strings.HasSuffix(string(c.Unit), "/s"))
}

// gravestFirst puts what is worse before what is better, and the larger first in each.
func gravestFirst(a, b compare.Comparison) int {
	costA, costB := a.Change().Cost(a.Better), b.Change().Cost(b.Better)
	if costA < 0 && costB < 0 {
		return cmp.Compare(costA, costB)
	}
	return cmp.Compare(costB, costA)
}

// ComparisonBlocks has what changed, then what may have, then a line for all the rest.
func ComparisonBlocks(result *compare.Result) []document.Block { return comparisonBlocks(result, nil) }

// comparisonBlocks puts the advice after the undecided rows, if there are any.
func comparisonBlocks(result *compare.Result, advice []document.Block) []document.Block {
	sorted := sortRows(result)
	if len(sorted.doubts) == 0 {
		advice = nil
	}
	var blocks []document.Block
	if len(result.Comparisons) <= maxPlainRows {
		blocks = append(firstRows(slices.Concat(sorted.changes, sorted.doubts, sorted.others), maxPlainRows), advice...)
	} else {
		blocks = slices.Concat(firstRows(sorted.changes, maxChangeRows), firstRows(sorted.doubts, maxDoubtRows), advice)
		blocks = append(blocks, otherRows(sorted)...)
	}
	blocks = append(blocks, overallFigure(result)...)
	var failures []document.Text
	for _, failure := range result.Failures {
		failures = append(failures, document.Join(document.Code(failure.Benchmark), " ", failure.Reason))
	}
	blocks = append(blocks, shortList("Not measured:", failures)...)
	blocks = append(blocks, shortList("Only in base:", oneSided(result.OnlyBase, result.Comparisons))...)
	blocks = append(blocks, shortList("Only in head:", oneSided(result.OnlyHead, result.Comparisons))...)
	blocks = append(blocks, editedNote(result.Comparisons)...)
	blocks = append(blocks, methodNote(result.Comparisons)...)
	for _, caution := range result.Cautions {
		blocks = append(blocks, document.Caution{Text: document.Plain(caution)})
	}
	return blocks
}

func aside(summary string, blocks ...document.Block) document.Block {
	return document.Details{Summary: document.Plain(summary), Blocks: blocks, Aside: true}
}

func firstRows(comparisons []compare.Comparison, most int) []document.Block {
	if len(comparisons) == 0 {
		return nil
	}
	blocks := []document.Block{ComparisonTable(comparisons[:min(most, len(comparisons))])}
	if len(comparisons) > most {
		rest := comparisons[most:]
		blocks = append(blocks, aside(fmt.Sprintf("And %d more of the kind.", len(rest)), ComparisonTable(rest)))
	}
	return blocks
}

func shortList(lead string, items []document.Text) []document.Block {
	if len(items) == 0 {
		return nil
	}
	blocks := []document.Block{document.Say(lead), document.List{Items: items[:min(maxListed, len(items))]}}
	if len(items) > maxListed {
		rest := items[maxListed:]
		blocks = append(blocks, aside(fmt.Sprintf("And %d more.", len(rest)), document.List{Items: rest}))
	}
	return blocks
}

// otherRows sums up the benchmarks that have no row above, as in "41 others: no slowdown above 3%".
func otherRows(sorted rows) []document.Block {
	if len(sorted.others) == 0 {
		return nil
	}
	shown := map[string]bool{}
	for _, c := range slices.Concat(sorted.changes, sorted.doubts) {
		shown[c.Benchmark] = true
	}
	mains := slices.DeleteFunc(slices.Clone(sorted.others), func(c compare.Comparison) bool {
		return c.Secondary || shown[c.Benchmark]
	})
	summary := "Their other metrics show no further change."
	if len(mains) > 0 {
		noun := "benchmark"
		if len(shown) > 0 {
			noun = "other"
		}
		summary = text.Counted(countCases(mains, nil), noun) + ": " + boundOn(mains) + "."
	}
	return []document.Block{aside(summary, ComparisonTable(sorted.others))}
}

// overallFigure is that of the first metric, where it says more than one row does.
func overallFigure(result *compare.Result) []document.Block {
	if len(result.Overall) == 0 || result.Overall[0].Cases == 1 && len(result.OnlyBase)+len(result.OnlyHead) == 0 {
		return nil
	}
	figure := result.Overall[0]
	ratio := RatioWithInterval(figure.Ratio, figure.Low, figure.High)
	value := document.Join(PercentChange(figure.Ratio), ", ratio ", ratio, " over ", text.Counted(figure.Cases, "case"))
	return []document.Block{document.Facts{{Name: "Overall " + figure.Metric, Value: value}}}
}

// boundOn says what is known of benchmarks that did not change.
func boundOn(comparisons []compare.Comparison) string {
	reasons := map[compare.Reason]int{}
	worst := 0.0
	for _, c := range comparisons {
		reasons[c.Reason]++
		if c.Reason == "" && c.High.Known() { // one without an interval is here only if it did not move at all
			worst = max(worst, c.Change().WorstCost(c.Better))
		}
	}
	var parts []string
	bound := "no slowdown above " + Percent(math.Ceil(1000*math.Expm1(worst))/1000)
	for _, part := range []struct {
		reason compare.Reason
		words  string
	}{
		{"", bound},
		{compare.OnlyLayout, "moved only by code layout"},
		{compare.Unaffected, "not reached by the change"},
		{compare.SameContent, "both sides have the same content"},
	} {
		switch count := reasons[part.reason]; {
		case count == len(comparisons):
			return part.words
		case count > 0 && part.reason == "":
			parts = append(parts, fmt.Sprint(part.words, " in ", count))
		case count > 0:
			parts = append(parts, fmt.Sprint(count, " ", part.words))
		}
	}
	return strings.Join(parts, ", ")
}

func editedNote(comparisons []compare.Comparison) []document.Block {
	edited := map[string]bool{}
	for _, c := range comparisons {
		if c.OwnCodeChanged {
			edited[nameAfter(c.Class, c.Measure)] = true
		}
	}
	if len(edited) == 0 {
		return nil
	}
	names := text.FirstFew(slices.Sorted(maps.Keys(edited)))
	return []document.Block{document.Say("The benchmark's own code changed, so the sides may do different work: ", names, ".")}
}

// methodNote says how the benchmarks were timed, and names those that differ from the usual way.
func methodNote(comparisons []compare.Comparison) []document.Block {
	byMethod := map[compare.Method]map[string]string{}
	for _, c := range comparisons {
		if byMethod[c.Method] == nil {
			byMethod[c.Method] = map[string]string{}
		}
		byMethod[c.Method][c.Benchmark] = nameAfter(c.Class, c.Measure)
	}
	var parts []string
	if count := len(byMethod[compare.OneCore]); count > 0 {
		parts = append(parts, fmt.Sprint(count, " on one core, less the wait for it"))
	}
	for _, method := range []compare.Method{compare.OneCoreWallClock, compare.AllCores} {
		names := slices.Sorted(maps.Values(byMethod[method]))
		if len(names) > 0 {
			parts = append(parts, fmt.Sprintf("%d on %s (%s)", len(names), method, text.FirstFew(names)))
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return []document.Block{document.Say(document.Plain("Timed: " + strings.Join(parts, "; ") + ".").With(document.StyleMuted))}
}

// oneSided names each case once, with its metric if the case has others on both sides.
func oneSided(keys []bench.Key, comparisons []compare.Comparison) []document.Text {
	shared, listed := map[string]bool{}, map[string]bool{}
	for i := range comparisons {
		shared[comparisons[i].Benchmark] = true
	}
	var items []document.Text
	for _, key := range keys {
		if shared[key.Benchmark] {
			items = append(items, document.Join(document.Code(key.Benchmark), " ", key.Metric, " in ", key.Unit))
		} else if !listed[key.Benchmark] {
			listed[key.Benchmark] = true
			items = append(items, document.Code(key.Benchmark))
		}
	}
	return items
}

// ComparisonTable has a row for each comparison. What all the names begin with is left out.
func ComparisonTable(comparisons []compare.Comparison) document.Table {
	table := document.NewTable("Benchmark", "Metric", ">Base", ">Head", ">Change", ">Ratio (95% interval)", ">Samples", "Verdict")
	oneCommand := true
	for i := range comparisons {
		c := &comparisons[i]
		oneCommand = oneCommand && c.Harness == measure.CommandHarness && c.Benchmark == comparisons[0].Benchmark
		if c.Pairs > 0 || c.Reason != "" {
			table.Columns[6].Title = "Pairs"
		}
	}
	prefix := sharedPrefix(comparisons, func(c *compare.Comparison) *bench.Measure { return &c.Measure })
	for _, c := range comparisons {
		name := nameAfter(prefix, c.Measure)
		scale := c.Unit.ScaleFor(c.Base, c.Head)
		table.Add(
			document.Code(name), document.Plain(c.Metric),
			document.Plain(scale.Format(c.Base)), document.Plain(scale.Format(c.Head)),
			document.Plain(PercentChange(c.Ratio)).With(VerdictStyle(c.Verdict)), RatioWithInterval(c.Ratio, c.Low, c.High),
			samplesText(c), comparisonVerdict(c),
		)
	}
	if oneCommand { // the report has named it already
		table.Columns = table.Columns[1:]
		for i, row := range table.Rows {
			table.Rows[i] = row[1:]
		}
	}
	return table
}

// nameAfter drops a prefix that no heading repeats. A class with parameters after it is the benchmark's own name.
func nameAfter(prefix string, measure bench.Measure) string {
	if prefix == classOf(measure) && strings.HasPrefix(measure.Benchmark, prefix+"/") {
		return measure.Benchmark
	}
	return withinClass(prefix, measure.Benchmark)
}

func samplesText(c compare.Comparison) document.Text {
	switch {
	case len(c.BaseSamples) != len(c.HeadSamples):
		return document.Join(len(c.BaseSamples), "+", len(c.HeadSamples))
	case c.CalmPairs > 0:
		return document.Join(c.CalmPairs, " of ", c.Pairs)
	}
	return document.Join(cmp.Or(c.Pairs, len(c.BaseSamples)))
}

func comparisonVerdict(c compare.Comparison) document.Text {
	verdict := VerdictText(c.Verdict)
	if c.Verdict == bench.Inconclusive && c.Secondary {
		verdict = verdict.With(document.StyleMuted)
	}
	var notes []string
	if c.Reason != "" {
		notes = append(notes, string(c.Reason))
	}
	if c.ReportOnly {
		notes = append(notes, "report only")
	}
	if len(notes) == 0 {
		return verdict
	}
	return document.Join(verdict, document.Plain(" ("+strings.Join(notes, ", ")+")").With(document.StyleMuted))
}
