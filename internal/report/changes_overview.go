package report

import (
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// longestSubject is what git's own advice allows.
const longestSubject = 50

// Notes say what lessens a finding: that the whole suite moved, or that all of it was taken back.
func (f Finding) Notes() []string {
	var notes []string
	if f.Group.SuiteWide {
		notes = append(notes, "whole suite")
	}
	if !slices.ContainsFunc(f.Changes, func(c *detect.Change) bool { return c.UndoneBy == detect.NoChange }) {
		notes = append(notes, "undone")
	}
	return notes
}

// findingAnchor names the section of a report's finding, by its place in the list.
func findingAnchor(index int) string { return fmt.Sprint("finding-", index+1) }

// overview has a row for each finding.
func overview(findings []Finding, withConfig bool, options ChangeOptions) document.Table {
	table := document.NewTable("Commit", "Date", "Configuration", "Changes", ">Worst", ">Best", "In", "Note", "Subject")
	names := map[*Detection]Names{}
	for i, f := range findings {
		if _, known := names[f.Detection]; !known {
			names[f.Detection] = NewNames(f.History.Series)
		}
		var configuration document.Text
		if withConfig {
			configuration = document.Code(f.History.Config.Title())
		}
		extremes, moves := f.Extremes(), map[bench.Verdict]document.Text{}
		for _, change := range extremes {
			words := MoveWords(change.Ratio, change.Before)
			moves[change.Verdict] = document.Plain(words).With(VerdictStyle(change.Verdict))
		}
		lead := f.series(extremes[0]).Measure
		_, name := names[f.Detection].Split(lead)
		var notes []document.Text
		for _, note := range f.Notes() {
			notes = append(notes, document.Plain(note))
		}
		commit := f.first().Commit
		table.Add(
			CommitLink(options.Settings, commit.Hash), document.Plain(RunDate(f.first())), configuration,
			TallyOf(f).jumping(findingAnchor(i)), moves[bench.Regression], moves[bench.Improvement],
			withMetric(document.Code(name), lead), document.Separated(", ", notes...),
			codeIfAny(ansi.Truncate(text.Line(commit.Subject), longestSubject, "…")),
		)
	}
	return table.Pruned()
}
