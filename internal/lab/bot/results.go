package bot

import (
	"cmp"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/measure"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

func firstOf[T any](items []T, count int) []T { return items[:min(len(items), count)] }

// resultBlocks shows at most so many rows, the changes first. The verdict is that of all rows.
func resultBlocks(outcome *job.Outcome, rows int) (blocks []document.Block) {
	var total int
	switch {
	case outcome.Comparison != nil:
		shown := outcome.Comparison.Result
		if total = len(shown.Comparisons); total > rows {
			shown.Comparisons = slices.Clone(shown.Comparisons)
			slices.SortStableFunc(shown.Comparisons, func(a, b compare.Comparison) int { return cmp.Compare(rank(a), rank(b)) })
		}
		shown.Comparisons, shown.Overall, shown.Cautions = firstOf(shown.Comparisons, rows), firstOf(shown.Overall, rows), firstOf(shown.Cautions, rows)
		shown.OnlyBase, shown.OnlyHead = firstOf(shown.OnlyBase, rows), firstOf(shown.OnlyHead, rows)
		blocks = append([]document.Block{document.Say(report.ComparisonHeadline(outcome.Comparison))}, report.ComparisonBlocks(&shown)...)
	case outcome.Run != nil:
		total = len(outcome.Run.Results)
		blocks = report.Scores(measure.Subject{Commit: outcome.Head, Label: bench.ShortHash(outcome.Head.Hash)}, compare.Scores(firstOf(outcome.Run.Results, rows))).Blocks
	}
	if total > rows {
		blocks = append(blocks, document.Say("The full report has ", text.Counted(total-rows, "more row"), "."))
	}
	return blocks
}

func rank(c compare.Comparison) int {
	switch {
	case c.Changed():
		return 0
	case c.Undecided():
		return 1
	}
	return 2
}

// profileBlocks links to every profile, and summarises the first if there is room.
func (t *task) profileBlocks(j *queue.Job, rows int) (blocks []document.Block) {
	for i, profiled := range firstOf(j.Outcome.Profiles, max(rows/4, 1)) {
		links := document.Separated(", ", t.artifactLink(j, "flame graph", profiled.Page), t.artifactLink(j, "hot assembly", profiled.Assembly))
		blocks = append(blocks, document.Say("Profile of ", document.Code(clip(cmp.Or(profiled.Benchmark, "the suite"), 200)), ": ", links))
		if i == 0 && rows > 8 && profiled.Difference != nil {
			blocks = append(blocks, document.Details{Summary: document.Plain("What changed in the profile"), Blocks: report.ProfileSummary(profiled.Difference).Blocks})
		} else if i == 0 && rows > 8 && profiled.Profile != nil {
			blocks = append(blocks, report.ProfileOverview(profiled.Profile)...)
		}
	}
	return blocks
}
