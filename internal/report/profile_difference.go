package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/text"
)

const (
	summaryFunctions = 5
	summaryLines     = 8
	summaryCodeRows  = 60
	codeColumnWidth  = 60
	codeLegend       = "Addresses are left out and jumps go to labels. ! marks a real difference; ~ marks other " +
		"registers, stack slots or labels."
)

// ProfileDifference reports what changed between two profiles, down to the instructions.
func ProfileDifference(d *profile.Difference) *document.Document {
	doc := &document.Document{Title: differenceTopic(d) + d.Title, Blocks: differenceOverview(d, profileRows, nil)}
	doc.Add(lineChanges(d, summaryLines)...)
	for _, code := range d.Code {
		doc.Add(codeHeading(code)...)
		doc.Add(document.Listing{Content: sideBySide(code.Rows)})
	}
	doc.Add(profileNotes(d.Notes)...)
	return doc
}

func differenceTopic(d *profile.Difference) string {
	return map[profile.Resource]string{
		profile.Time: "Where the time went: ", profile.Memory: "Where the memory went: ", profile.Waiting: "Where it waits: ",
	}[d.Resource]
}

// Explained is a comparison followed by the profiles of its benchmarks.
func Explained(outcome *measure.Outcome, explanations []measure.Explanation) *document.Document {
	doc := Comparison(outcome)
	for _, explanation := range explanations {
		doc.Add(explanationHeading(explanation.Difference))
		doc.Add(ProfileDifference(explanation.Difference).Blocks...)
	}
	return doc
}

func explanationHeading(d *profile.Difference) document.Heading {
	return document.Heading{Level: 1, Text: document.Join(differenceTopic(d), document.Code(d.Title))}
}

// Causes is the shortest form of some differences: each finding with its hunk, and the functions folded away.
// They may come from a file that measured code wrote, so their links are made from the settings and the head alone.
func Causes(settings *config.Config, head string, differences []profile.Difference) (blocks []document.Block) {
	for _, given := range differences {
		d := &given
		d.Address, d.HeadCommit.Hash = forgePage(settings, ""), head
		blocks = append(blocks, explanationHeading(d))
		blocks = append(blocks, finding(d)...)
		blocks = append(
			blocks,
			document.Details{Summary: document.Plain("By function"), Blocks: byFunction(d, summaryFunctions, nil)},
		)
	}
	return blocks
}

// ProfileSummary is the short form of ProfileDifference, without a title, for an issue or a comment.
func ProfileSummary(d *profile.Difference) *document.Document {
	doc := &document.Document{Blocks: differenceOverview(d, summaryFunctions, nil)}
	if d.Culprit != "" && len(d.Code) > 0 && d.Code[0].Function == d.Culprit {
		doc.Add(
			document.Details{
				Summary: document.Join("Hot code of ", document.Code(d.Culprit)),
				Blocks:  []document.Block{document.Listing{Language: "diff", Content: unifiedCode(d.Code[0].Rows)}},
			},
		)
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

func differenceOverview(d *profile.Difference, rows int, anchors *pageAnchors) []document.Block {
	return append(finding(d), byFunction(d, rows, anchors)...)
}

// costScale suits the functions and lines, which take parts of the whole.
func costScale(d *profile.Difference) bench.Scale {
	return d.Unit.ScaleFor(cmp.Or(d.Base, d.Head)/10, cmp.Or(d.Head, d.Base)/10)
}

func byFunction(d *profile.Difference, rows int, anchors *pageAnchors) []document.Block {
	scale := costScale(d)
	cost := map[string]string{
		profile.EventAllocations: "Allocations", profile.EventBytes: "Allocated memory", profile.EventPeak: "The heap's peak",
		profile.EventBlocked: "Waiting, summed over goroutines,", profile.EventContention: "Waiting for locks, by their " +
			"holders,",
	}[d.Event]
	if d.Resource == profile.Time && d.Unit == bench.Nanoseconds {
		cost = "Time"
	}
	words := document.Join(
		cmp.Or(cost, "Cost in "+d.Event),
		" per ",
		d.Per,
		" went from ",
		scale.Format(d.Base),
		" to ",
		scale.Format(d.Head),
	)
	if d.Base > 0 {
		words = document.Join(words, " (", PercentChange(bench.Optional(d.Head/d.Base)), ")")
	}
	table := functionChanges(d, scale, rows, anchors)
	if len(table.Rows) == 0 {
		return []document.Block{document.Say(words, ".")}
	}
	includes := ". A function's figure includes the library, runtime and kernel code that it calls"
	if d.Functions[0].WithCallees {
		includes += ", and the first one's all that it calls"
	}
	return []document.Block{document.Say(words, includes, "."), table}
}

func costChange(scale bench.Scale, change float64) document.Text {
	if change > 0 {
		return document.Plain("+" + scale.Format(change)).With(document.StyleBad)
	}
	return document.Plain(scale.Format(change)).With(document.StyleGood)
}

// partOfChange is left out where it would mislead: within the noise, and against the direction of the whole.
func partOfChange(f profile.FunctionChange) document.Text {
	switch {
	case !f.Certain || !f.Part.Known() || f.Part < 0:
		return nil
	case f.Part >= 0.995:
		return document.Plain("all")
	}
	return document.Plainf("%.0f%%", 100*f.Part)
}

func functionChanges(d *profile.Difference, scale bench.Scale, rows int, anchors *pageAnchors) document.Table {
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
		if math.Abs(f.Change) < least && f.Name != d.Culprit || len(table.Rows) == rows {
			continue
		}
		change, evidence := costChange(scale, f.Change), quotedNames(f.Reason)
		if !f.Certain {
			change = document.Plain(change.String()).With(document.StyleMuted)
			evidence = document.Plain("within sampling noise").With(document.StyleMuted)
		}
		name := anchors.cell(f.Name)
		if f.InlinedIn != "" {
			name = document.Join(name, " in ", anchors.cell(f.InlinedIn))
		}
		table.Add(
			name,
			document.Plain(scale.Format(f.Base)),
			document.Plain(scale.Format(f.Head)),
			change,
			partOfChange(f),
			evidence,
		)
	}
	return table
}

func codeHeading(code profile.CodeChange) []document.Block {
	blocks := []document.Block{
		document.Heading{Level: 1, Text: document.Join("Hot code of ", document.Code(code.Function))},
	}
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
