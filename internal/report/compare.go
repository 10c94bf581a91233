package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/text"
)

const (
	maxComparisonCharts = 4
	leastChartedSamples = 5
	// maxSettledCases bounds the command that settles the undecided ones.
	maxSettledCases = 4
)

// Comparison reports a paired experiment, or two result files.
func Comparison(outcome *measure.Outcome) *document.Document {
	doc := &document.Document{Title: "Comparison"}
	doc.Add(document.Facts{
		{Name: "Base", Value: subjectText(outcome.Base)},
		{Name: "Head", Value: subjectText(outcome.Head)},
	})
	doc.Add(comparisonBlocks(&outcome.Result, settlingAdvice(outcome))...)
	doc.Add(comparisonCharts(outcome.Comparisons)...)
	doc.Add(document.Paragraph{Text: ComparisonHeadline(outcome)})
	doc.Add(Refusal(outcome.Gate)...)
	return doc
}

// Cases lists a suite's benchmarks.
func Cases(names []string) *document.Document {
	return &document.Document{Title: "Benchmarks", Blocks: []document.Block{
		document.Listing{Content: strings.Join(names, "\n")},
	}}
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

// ComparisonHeadline is the verdict in a sentence. It counts benchmarks, whatever number of metrics each has.
func ComparisonHeadline(outcome *measure.Outcome) document.Text {
	findings := CountedChanges(func(verdict bench.Verdict) int {
		return countCases(outcome.Comparisons, func(c compare.Comparison) bool { return c.Verdict == verdict })
	})
	undecided := countCases(outcome.Comparisons, compare.Comparison.Undecided)
	switch {
	case len(outcome.Comparisons) == 0:
		findings = append(findings, "nothing is on both sides")
	case undecided > 0 && undecided == countCases(outcome.Comparisons, nil):
		findings = append(findings, "inconclusive"+moreSamplesText(outcome.MorePairs))
	case undecided > 0 && len(findings) == 0:
		findings = append(findings, "no change found", fmt.Sprint(undecided, " inconclusive"))
	case undecided > 0:
		findings = append(findings, fmt.Sprint(undecided, " inconclusive"))
	case len(findings) == 0:
		findings = append(findings, "unchanged")
	}
	vanished, appeared := oneSided(outcome.OnlyBase, outcome.Comparisons), oneSided(outcome.OnlyHead, outcome.Comparisons)
	for i, count := range []int{len(outcome.Failures), len(vanished), len(appeared)} {
		if count > 0 {
			findings = append(findings, fmt.Sprint(count, " ", []string{"failed", "vanished", "appeared"}[i]))
		}
	}
	details := "threshold " + Percent(outcome.Threshold)
	if outcome.Overridden {
		details += " with overrides"
	}
	if outcome.Stopped != "" {
		details += fmt.Sprintf(", %.1f s", outcome.Seconds)
	}
	switch outcome.Stopped {
	case measure.OutOfBudget:
		details += ", out of budget"
	case measure.Interrupted:
		details += ", interrupted"
	}
	verdict := document.Plain(strings.Join(findings, "; ")).With(document.StyleStrong | VerdictStyle(outcome.Verdict))
	return document.Join("Verdict: ", verdict, " (", details, ")")
}

// countCases counts the benchmarks that have a matching comparison, or all of them if there is no test.
func countCases(comparisons []compare.Comparison, matches func(compare.Comparison) bool) int {
	cases := map[string]bool{}
	for _, c := range comparisons {
		if matches == nil || matches(c) {
			cases[c.Benchmark] = true
		}
	}
	return len(cases)
}

func moreSamplesText(count int) string {
	if count == 0 || count > manyIterations {
		return ""
	}
	return ", about " + text.Counted(count, "more sample") + " a side would tell"
}

// settlingAdvice is the command that spends a budget on the gravest of the undecided benchmarks alone.
func settlingAdvice(outcome *measure.Outcome) []document.Block {
	if outcome.Stopped == "" || outcome.Head.Commit.Hash == "" {
		return nil
	}
	words := []string{"stepwatch", "compare"}
	if !outcome.Base.Uncommitted {
		words = append(words, bench.ShortHash(outcome.Base.Commit.Hash))
	}
	if !outcome.Head.Uncommitted {
		words = append(words, bench.ShortHash(outcome.Head.Commit.Hash))
	}
	budget := max(time.Minute, 4*time.Duration(outcome.Seconds)*time.Second).Round(time.Minute)
	words = append(words, "--budget", fmt.Sprintf("%.0fm", budget.Minutes()))
	var names []string
	for _, c := range sortRows(&outcome.Result).doubts {
		if len(names) < maxSettledCases && c.Harness != measure.CommandHarness && !slices.Contains(names, c.Benchmark) {
			names = append(names, c.Benchmark)
			words = append(words, "--case", c.Benchmark)
		}
	}
	words = append(words, outcome.Arguments...)
	for i, word := range words {
		words[i] = text.QuotePOSIX(word)
	}
	return []document.Block{
		document.Say("To settle them:"),
		document.Listing{Language: "sh", Content: strings.Join(words, " ")},
	}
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
