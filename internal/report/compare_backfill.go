package report

import "stepwatch/internal/measure"

// Backfill says what became of a range of commits.
func Backfill(done *measure.Backfilled) *Document {
	document := &Document{Blocks: SkippedCommits(done.Skipped)}
	summary := Join("Recorded ", Counted(len(done.Measured), "commit"))
	if done.Earlier > 0 {
		summary = Join(summary, ", beside ", done.Earlier, " from before")
	}
	if done.Left > 0 {
		summary = Join(summary, "; the same command goes on with the other ", done.Left)
	}
	document.Add(Say(summary, ". ", Code("stepwatch detect"), " lists the changes."))
	return document
}
