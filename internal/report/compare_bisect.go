package report

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/measure"
)

// Bisection reports a search, with the answer last.
func Bisection(found *measure.Bisection) *Document {
	document := &Document{Title: "Bisection"}
	facts := Facts{{"Good", subjectText(found.Good)}, {"Bad", subjectText(found.Bad)}}
	if c := found.Followed; c != nil {
		facts = append(facts, Fact{"Change", Join(Code(c.Benchmark), " ", c.Metric, " ", PercentChange(c.Ratio), ", ratio ", RatioWithInterval(c.Ratio, c.Low, c.High))})
	}
	document.Add(facts)
	if found.Followed == nil && found.Ends != nil {
		document.Add(ComparisonBlocks(found.Ends)...)
	}
	if len(found.Probes) > 0 {
		document.Add(Details{Join(Counted(len(found.Probes), "comparison"), " of ", Counted(found.Builds, "commit")), []Block{probeTable(found.Probes)}})
	}
	document.Add(SkippedCommits(found.Skipped)...)
	for i, step := range found.Steps {
		title := Plain("Confirmed step")
		if len(found.Steps) > 1 {
			title = Plainf("Step %d of %d", i+1, len(found.Steps))
		}
		document.Add(Heading{1, title}, stepFacts(step), ComparisonTable(append([]compare.Comparison{step.Comparison}, step.Others...)))
	}
	if rest := found.Unexplained(); len(rest) > 0 {
		document.Add(Heading{1, Plain("Other changes between the ends")},
			Say("These were not traced to a commit. To search for one, name it with ", Code("--case"), " and ", Code("--metric"), "."), ComparisonTable(rest))
	}
	document.Add(Paragraph{BisectionHeadline(found)})
	return document
}

// BisectionHeadline is the answer in a sentence.
func BisectionHeadline(found *measure.Bisection) Text {
	for _, step := range found.Steps {
		if found.Culprit == nil || step.Commit.Hash != *found.Culprit {
			continue
		}
		headline := Join(Plain("Culprit: ").With(StyleStrong), Code(step.Commit.Hash), " ", Code(step.Commit.Subject))
		if len(found.Steps) > 1 {
			headline = Join(headline, " (the largest of ", len(found.Steps), " steps)")
		}
		return headline
	}
	return Join(Plain("No culprit: ").With(StyleStrong), found.Reason, ".")
}

func stepFacts(step measure.Change) Facts {
	facts := Facts{{"Commit", Join(Code(bench.ShortHash(step.Commit.Hash)), " ", Code(step.Commit.Subject))}, {"Against", Code(bench.ShortHash(step.Base))}}
	if step.Merge != "" {
		facts = append(facts, Fact{"Merged by", Code(bench.ShortHash(step.Merge))})
	}
	if len(step.Candidates) > 0 {
		facts = append(facts, Fact{"Or", Join(Counted(len(step.Candidates)-1, "skipped commit"), " before it")})
	}
	return facts
}

func probeTable(probes []measure.Probe) Table {
	table := NewTable("Purpose", "Base", "Head", ">Ratio (95% interval)", ">Pairs")
	for _, probe := range probes {
		table.Add(Plain(probe.Purpose), Code(bench.ShortHash(probe.Base)), Code(bench.ShortHash(probe.Head)),
			RatioWithInterval(probe.Ratio, probe.Low, probe.High), Join(probe.Pairs))
	}
	return table
}

// SkippedCommits lists those that could not be built or run.
func SkippedCommits(skipped []measure.Skipped) []Block {
	if len(skipped) == 0 {
		return nil
	}
	var list List
	for _, commit := range skipped {
		list.Items = append(list.Items, Join(Code(bench.ShortHash(commit.Commit)), " ", Code(commit.Reason)))
	}
	return []Block{Say("Skipped ", Counted(len(skipped), "commit"), ":"), list}
}
