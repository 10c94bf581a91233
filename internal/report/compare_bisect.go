package report

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/text"
)

// Bisection reports a search, with the answer last.
func Bisection(found *measure.Bisection) *document.Document {
	doc := &document.Document{Title: "Bisection"}
	facts := document.Facts{{Name: "Good", Value: subjectText(found.Good)}, {Name: "Bad", Value: subjectText(found.Bad)}}
	if c := found.Followed; c != nil {
		facts = append(facts, document.Fact{Name: "Change", Value: document.Join(document.Code(c.Benchmark), " ", c.Metric, " ", PercentChange(c.Ratio), ", ratio ", RatioWithInterval(c.Ratio, c.Low, c.High))})
	}
	doc.Add(facts)
	if found.Followed == nil && found.Ends != nil {
		doc.Add(ComparisonBlocks(found.Ends)...)
	}
	if len(found.Probes) > 0 {
		doc.Add(document.Details{Summary: document.Join(text.Counted(len(found.Probes), "comparison"), " of ", text.Counted(found.Builds, "commit")), Blocks: []document.Block{probeTable(found.Probes)}})
	}
	doc.Add(SkippedCommits(found.Skipped)...)
	for i, step := range found.Steps {
		title := document.Plain("Confirmed step")
		if len(found.Steps) > 1 {
			title = document.Plainf("Step %d of %d", i+1, len(found.Steps))
		}
		doc.Add(document.Heading{Level: 1, Text: title}, stepFacts(step), ComparisonTable(append([]compare.Comparison{step.Comparison}, step.Others...)))
	}
	if rest := found.Unexplained(); len(rest) > 0 {
		doc.Add(document.Heading{Level: 1, Text: document.Plain("Other changes between the ends")},
			document.Say("These were not traced to a commit. To search for one, name it with ", document.Code("--case"), " and ", document.Code("--metric"), "."), ComparisonTable(rest))
	}
	doc.Add(document.Paragraph{Text: BisectionHeadline(found)})
	return doc
}

// BisectionHeadline is the answer in a sentence.
func BisectionHeadline(found *measure.Bisection) document.Text {
	for _, step := range found.Steps {
		if found.Culprit == nil || step.Commit.Hash != *found.Culprit {
			continue
		}
		headline := document.Join(document.Plain("Culprit: ").With(document.StyleStrong), document.Code(step.Commit.Hash), " ", document.Code(step.Commit.Subject))
		if len(found.Steps) > 1 {
			headline = document.Join(headline, " (the largest of ", len(found.Steps), " steps)")
		}
		return headline
	}
	return document.Join(document.Plain("No culprit: ").With(document.StyleStrong), found.Reason, ".")
}

func stepFacts(step measure.Change) document.Facts {
	facts := document.Facts{{Name: "Commit", Value: document.Join(document.Code(bench.ShortHash(step.Commit.Hash)), " ", document.Code(step.Commit.Subject))}, {Name: "Against", Value: document.Code(bench.ShortHash(step.Base))}}
	if step.Merge != "" {
		facts = append(facts, document.Fact{Name: "Merged by", Value: document.Code(bench.ShortHash(step.Merge))})
	}
	if len(step.Candidates) > 0 {
		facts = append(facts, document.Fact{Name: "Or", Value: document.Join(text.Counted(len(step.Candidates)-1, "skipped commit"), " before it")})
	}
	return facts
}

func probeTable(probes []measure.Probe) document.Table {
	table := document.NewTable("Purpose", "Base", "Head", ">Ratio (95% interval)", ">Pairs")
	for _, probe := range probes {
		table.Add(document.Plain(probe.Purpose), document.Code(bench.ShortHash(probe.Base)), document.Code(bench.ShortHash(probe.Head)),
			RatioWithInterval(probe.Ratio, probe.Low, probe.High), document.Join(probe.Pairs))
	}
	return table
}

// SkippedCommits lists those that could not be built or run.
func SkippedCommits(skipped []measure.Skipped) []document.Block {
	if len(skipped) == 0 {
		return nil
	}
	var list document.List
	for _, commit := range skipped {
		list.Items = append(list.Items, document.Join(document.Code(bench.ShortHash(commit.Commit)), " ", document.Code(commit.Reason)))
	}
	return []document.Block{document.Say("Skipped ", text.Counted(len(skipped), "commit"), ":"), list}
}
