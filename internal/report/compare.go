package report

import (
	"cmp"
	"fmt"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/text"
)

const (
	// maxUnfoldedComparisons is the longest table that also shows what did not change.
	maxUnfoldedComparisons = 24
	maxComparisonCharts    = 4
	leastChartedSamples    = 5
)

// Comparison reports a paired experiment, or two result files.
func Comparison(outcome *measure.Outcome) *document.Document {
	doc := &document.Document{Title: "Comparison"}
	doc.Add(document.Facts{{Name: "Base", Value: subjectText(outcome.Base)}, {Name: "Head", Value: subjectText(outcome.Head)}})
	doc.Add(ComparisonBlocks(&outcome.Result)...)
	doc.Add(comparisonCharts(outcome.Comparisons)...)
	doc.Add(document.Paragraph{Text: ComparisonHeadline(outcome)})
	return doc
}

func subjectText(subject measure.Subject) document.Text {
	hash := bench.ShortHash(subject.Commit.Hash)
	if hash == "" {
		return document.Code(subject.Label)
	}
	commit := document.Join(document.Code(hash), " ", document.Code(subject.Commit.Subject))
	switch {
	case subject.Uncommitted:
		commit = document.Join("changes on top of ", commit)
	case subject.Label == hash:
		return commit
	}
	return document.Join(document.Code(subject.Label), ": ", commit)
}

// ComparisonHeadline is the verdict in a sentence.
func ComparisonHeadline(outcome *measure.Outcome) document.Text {
	findings := CountedChanges(outcome.Count)
	switch open := outcome.Undecided(); {
	case len(outcome.Comparisons) == 0:
		findings = append(findings, "nothing is on both sides")
	case open && len(findings) > 0:
		findings = append(findings, "some inconclusive"+morePairsText(outcome.MorePairs, outcome.Pairs() > 0))
	case open:
		findings = append(findings, "inconclusive"+morePairsText(outcome.MorePairs, outcome.Pairs() > 0))
	case len(findings) == 0:
		findings = append(findings, "unchanged")
	}
	details := "threshold " + Percent(outcome.Threshold)
	if pairs := outcome.Pairs(); outcome.Stopped != "" {
		details += fmt.Sprintf(", %s in %.1f s", text.Counted(pairs, "pair"), outcome.Seconds)
	}
	details += map[measure.Stop]string{measure.OutOfBudget: ", out of budget", measure.Interrupted: ", interrupted"}[outcome.Stopped]
	return document.Join("Verdict: ", document.Plain(strings.Join(findings, "; ")).With(document.StyleStrong|VerdictStyle(outcome.Verdict)), " (", details, ")")
}

func morePairsText(count int, paired bool) string {
	about := ", about "
	if count >= compare.MaxMorePairs {
		about = ", over "
	}
	switch {
	case count == 0:
		return ""
	case paired:
		return about + text.Counted(count, "more pair")
	}
	return about + text.Counted(count, "more sample") + " a side"
}

// ComparisonBlocks is the table of a comparison, with its overall figures, what only one side has, and its cautions.
func ComparisonBlocks(result *compare.Result) []document.Block {
	var blocks []document.Block
	shown, rest := result.Comparisons, []compare.Comparison(nil)
	if len(shown) > maxUnfoldedComparisons {
		shown = nil
		for _, c := range result.Comparisons {
			if c.Changed() || c.Undecided() {
				shown = append(shown, c)
			} else {
				rest = append(rest, c)
			}
		}
	}
	if len(rest) > 0 {
		blocks = append(blocks, document.Details{Summary: document.Plainf("%d with no change found", len(rest)), Blocks: []document.Block{ComparisonTable(rest)}})
	}
	if len(shown) > 0 {
		blocks = append(blocks, ComparisonTable(shown))
	}
	var overall document.Facts
	for _, figure := range result.Overall {
		if figure.Cases > 1 || len(result.OnlyBase)+len(result.OnlyHead) > 0 {
			overall = append(overall, document.Fact{Name: "Overall " + figure.Metric,
				Value: document.Join(PercentChange(figure.Ratio), ", ratio ", RatioWithInterval(figure.Ratio, figure.Low, figure.High), " over ", text.Counted(figure.Cases, "case"))})
		}
	}
	if len(overall) > 0 {
		blocks = append(blocks, overall)
	}
	blocks = append(blocks, oneSidedList("base", result.OnlyBase, result.Comparisons)...)
	blocks = append(blocks, oneSidedList("head", result.OnlyHead, result.Comparisons)...)
	for _, caution := range result.Cautions {
		blocks = append(blocks, document.Caution{Text: document.Plain(caution)})
	}
	return blocks
}

// oneSidedList names each case once, with its metric if the case has others on both sides.
func oneSidedList(side string, keys []bench.Key, comparisons []compare.Comparison) []document.Block {
	if len(keys) == 0 {
		return nil
	}
	shared, listed := map[string]bool{}, map[string]bool{}
	for i := range comparisons {
		shared[comparisons[i].Benchmark] = true
	}
	var list document.List
	for _, key := range keys {
		if shared[key.Benchmark] {
			list.Items = append(list.Items, document.Join(document.Code(key.Benchmark), " ", key.Metric, " in ", key.Unit))
		} else if !listed[key.Benchmark] {
			list.Items, listed[key.Benchmark] = append(list.Items, document.Code(key.Benchmark)), true
		}
	}
	return []document.Block{document.Say("Only in ", side, ", and left out of the overall figure:"), list}
}

// ComparisonTable has a row for each comparison.
func ComparisonTable(comparisons []compare.Comparison) document.Table {
	table := document.NewTable("Benchmark", "Metric", ">Base", ">Head", ">Change", ">Ratio (95% interval)", ">Samples", "Verdict")
	if len(comparisons) > 0 && comparisons[0].Pairs > 0 {
		table.Columns[6].Title = "Pairs"
	}
	oneCommand := true
	for i := range comparisons {
		c := &comparisons[i]
		oneCommand = oneCommand && c.Harness == measure.CommandHarness && c.Benchmark == comparisons[0].Benchmark
		scale, samples := c.Unit.ScaleFor(c.Base, c.Head), document.Join(cmp.Or(c.Pairs, len(c.BaseSamples)))
		if len(c.BaseSamples) != len(c.HeadSamples) {
			samples = document.Join(len(c.BaseSamples), "+", len(c.HeadSamples))
		} else if c.CalmPairs > 0 {
			samples = document.Join(c.CalmPairs, " of ", c.Pairs)
		}
		verdict := VerdictText(c.Verdict)
		if c.Verdict == bench.Inconclusive && c.Secondary {
			verdict = verdict.With(document.StyleMuted)
		}
		table.Add(document.Code(c.Benchmark), document.Plain(c.Metric), document.Plain(scale.Format(c.Base)), document.Plain(scale.Format(c.Head)),
			document.Plain(PercentChange(c.Ratio)).With(VerdictStyle(c.Verdict)), RatioWithInterval(c.Ratio, c.Low, c.High), samples, verdict)
	}
	if oneCommand { // the report has named it already
		table.Columns = table.Columns[1:]
		for i, row := range table.Rows {
			table.Rows[i] = row[1:]
		}
	}
	return table
}

// comparisonCharts shows the two distributions of the first few changes.
func comparisonCharts(comparisons []compare.Comparison) []document.Block {
	var charts []document.Block
	for i := range comparisons {
		c := &comparisons[i]
		if len(charts) < maxComparisonCharts && c.Changed() && !c.Secondary && min(len(c.BaseSamples), len(c.HeadSamples)) >= leastChartedSamples {
			chart := document.Histogram{Title: c.Metric, Unit: c.Unit, Sets: []document.ValueSet{{Name: "base", Values: c.BaseSamples}, {Name: "head", Values: c.HeadSamples}}}
			charts = append(charts, document.Figure{Caption: c.Benchmark, SVG: chart.SVG()})
		}
	}
	return charts
}
