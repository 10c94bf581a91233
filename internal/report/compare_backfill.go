package report

import (
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/text"
)

// Backfill says what became of a range of commits.
func Backfill(done *measure.Backfilled) *document.Document {
	doc := &document.Document{Blocks: SkippedCommits(done.Skipped)}
	summary := document.Join("Recorded ", text.Counted(len(done.Measured), "commit"))
	if done.Earlier > 0 {
		summary = document.Join(summary, ", beside ", done.Earlier, " from before")
	}
	if done.Left > 0 {
		summary = document.Join(summary, "; the same command goes on with the other ", done.Left)
	}
	doc.Add(document.Say(summary, ". ", document.Code("stepwatch detect"), " lists the changes."))
	return doc
}
