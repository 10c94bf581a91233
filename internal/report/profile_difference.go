package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/text"
)

const (
	summaryFunctions = 5
	summaryCodeRows  = 60
	codeColumnWidth  = 60
	codeLegend       = "Addresses are left out and jumps go to labels. ! marks a real difference; ~ marks other registers, stack slots or labels."
)

// ProfileDifference reports what changed between two profiles, down to the instructions.
func ProfileDifference(d *profile.Difference) *document.Document {
	doc := &document.Document{Title: "Where the time went: " + d.Title, Blocks: differenceOverview(d, profileRows)}
	for _, code := range d.Code {
		doc.Add(codeHeading(code)...)
		doc.Add(document.Listing{Content: sideBySide(code.Rows)})
	}
	doc.Add(profileNotes(d.Notes)...)
	return doc
}

// Explained is a comparison followed by the profiles of its benchmarks.
func Explained(outcome *measure.Outcome, explanations []measure.Explanation) *document.Document {
	doc := Comparison(outcome)
	for _, explanation := range explanations {
		doc.Add(document.Heading{Level: 1, Text: document.Join("Where the time went: ", document.Code(explanation.Title))})
		doc.Add(ProfileDifference(explanation.Difference).Blocks...)
	}
	return doc
}

// ProfileSummary is the short form of ProfileDifference, without a title, for an issue or a comment.
func ProfileSummary(d *profile.Difference) *document.Document {
	doc := &document.Document{Blocks: differenceOverview(d, summaryFunctions)}
	if d.Culprit != "" && len(d.Code) > 0 && d.Code[0].Function == d.Culprit {
		doc.Add(document.Details{Summary: document.Join("Hot code of ", document.Code(d.Culprit)), Blocks: []document.Block{document.Listing{Language: "diff", Content: unifiedCode(d.Code[0].Rows)}}})
	}
	return doc
}

// quotedNames sets the names between backquotes as code.
func quotedNames(sentence string, known ...string) (styled document.Text) {
	for _, name := range known { // a .NET name may hold a backquote itself
		if before, after, found := strings.Cut(sentence, "`"+name+"`"); found {
			return document.Join(before, document.Code(name), quotedNames(after, known...))
		}
	}
	before, rest, found := strings.Cut(sentence, "`")
	end := strings.LastIndex(rest, "`")
	if !found || end < 0 {
		return document.Plain(sentence)
	}
	return document.Join(before, document.Code(rest[:end]), rest[end+1:])
}

func differenceOverview(d *profile.Difference, rows int) []document.Block {
	scale := d.Unit.ScaleFor(d.Base/10, d.Head/10) // to suit the functions, which take parts of the whole
	cost := "Time"
	if d.Unit != bench.Nanoseconds {
		cost = "Cost in " + d.Event
	}
	var names []string
	if len(d.Functions) > 0 {
		names = []string{d.Functions[0].Name, d.Functions[0].InlinedIn}
	}
	blocks := []document.Block{
		document.Paragraph{Text: quotedNames(d.Headline, names...).With(document.StyleStrong)},
		document.Say(cost, " per ", d.Per, " went from ", scale.Format(d.Base), " to ", scale.Format(d.Head), " (", PercentChange(bench.Optional(d.Head/d.Base)),
			"). A function's figure includes the library, runtime and kernel code that it calls."),
	}
	if table := functionChanges(d, scale, rows); len(table.Rows) > 0 {
		blocks = append(blocks, table)
	}
	return blocks
}

func functionChanges(d *profile.Difference, scale bench.Scale, rows int) document.Table {
	const negligible = 0.005
	// The largest moves are shown whichever way they went, in the order of their rank.
	sizes := make([]float64, len(d.Functions))
	for i, f := range d.Functions {
		sizes[i] = math.Abs(f.Change)
	}
	slices.Sort(sizes)
	least := negligible * max(d.Base, d.Head)
	if len(sizes) > rows {
		least = max(least, sizes[len(sizes)-rows])
	}
	table := document.NewTable("Function", ">Base", ">Head", ">Change", ">Of the change", "Evidence")
	for _, f := range d.Functions {
		if math.Abs(f.Change) < least || len(table.Rows) == rows {
			continue
		}
		change, style, evidence := scale.Format(f.Change), document.StyleGood, quotedNames(f.Reason)
		if f.Change > 0 {
			change, style = "+"+change, document.StyleBad
		}
		if !f.Certain {
			style, evidence = document.StyleMuted, document.Plain("within sampling noise").With(document.StyleMuted)
		}
		name := functionCell(f.Name)
		if f.InlinedIn != "" {
			name = document.Join(name, " in ", functionCell(f.InlinedIn))
		}
		table.Add(name, document.Plain(scale.Format(f.Base)), document.Plain(scale.Format(f.Head)), document.Plain(change).With(style), document.Plain(Percent(float64(f.Part))), evidence)
	}
	return table
}

func codeHeading(code profile.CodeChange) []document.Block {
	blocks := []document.Block{document.Heading{Level: 1, Text: document.Join("Hot code of ", document.Code(code.Function))}}
	for side, method := range []string{code.BaseMethod, code.HeadMethod} {
		if name := []string{"base", "head"}[side]; method == "" {
			blocks = append(blocks, document.Say("In the ", name, " it has too few samples for a listing."))
		} else if !strings.HasPrefix(method, code.Function) {
			blocks = append(blocks, document.Say("In the ", name, " it is part of ", document.Code(method), "."))
		}
	}
	return append(blocks, document.Paragraph{Text: document.Plain(codeLegend).With(document.StyleMuted)})
}

// codeCell is one side of a row: share, label and instruction.
func codeCell(line *profile.CodeLine) string {
	if line == nil {
		return ""
	}
	share, label := "", line.Label
	if line.Share > 0 {
		share = profileShare(line.Share)
	}
	if label != "" {
		label += ":"
	}
	return fmt.Sprintf("%7s  %-4s %s", share, label, text.Line(line.Text))
}

var rowMarks = map[profile.RowStatus]string{profile.RowChanged: "!", profile.RowRenamed: "~", profile.RowSkipped: "⋮"}

func sideBySide(rows []profile.CodeRow) string {
	width := 0
	for _, row := range rows {
		width = min(max(width, len(codeCell(row.Base)), len("Base")), codeColumnWidth)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%-*s   %s\n", width, "Base", "Head")
	for _, row := range rows {
		fmt.Fprintf(&out, "%-*s %1s %s\n", width, codeCell(row.Base), rowMarks[row.Status], codeCell(row.Head))
	}
	return out.String()
}

// unifiedCode is narrow enough for an issue, and forges colour it.
func unifiedCode(rows []profile.CodeRow) string {
	var out, added strings.Builder
	for _, row := range hottestWindow(rows) {
		if row.Status != profile.RowChanged {
			out.WriteString(added.String() + " " + cmp.Or(codeCell(row.Head), codeCell(row.Base), rowMarks[row.Status]) + "\n")
			added.Reset()
			continue
		}
		if row.Base != nil {
			out.WriteString("-" + codeCell(row.Base) + "\n")
		}
		if row.Head != nil {
			added.WriteString("+" + codeCell(row.Head) + "\n")
		}
	}
	return out.String() + added.String()
}

func hottestWindow(rows []profile.CodeRow) []profile.CodeRow {
	if len(rows) <= summaryCodeRows {
		return rows
	}
	best, most := 0, 0.0
	for start := range len(rows) - summaryCodeRows + 1 {
		var share float64
		for _, row := range rows[start : start+summaryCodeRows] {
			share += cmp.Or(row.Base, &profile.CodeLine{}).Share + cmp.Or(row.Head, &profile.CodeLine{}).Share
		}
		if share > most {
			best, most = start, share
		}
	}
	return rows[best : best+summaryCodeRows]
}
