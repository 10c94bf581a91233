package report

import (
	"fmt"
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/profile"
	"stepwatch/internal/text"
)

// finding is a difference's headline, and the hunk that it names.
func finding(d *profile.Difference) []document.Block {
	names := []string{d.Culprit}
	if len(d.Functions) > 0 {
		names = append(names, d.Functions[0].Name, d.Functions[0].InlinedIn)
	}
	if d.Cause == nil {
		return []document.Block{document.Paragraph{Text: quotedNames(d.Headline, names...).With(document.StyleStrong)}}
	}
	place := d.Cause.Place()
	before, after, _ := strings.Cut(d.Headline, place)
	linked := document.Plain(place).Link(lineAddress(d, d.Cause.File, d.Cause.Line))
	headline := document.Join(quotedNames(before, names...), linked, quotedNames(after, names...))
	return []document.Block{
		document.Paragraph{Text: headline.With(document.StyleStrong)},
		document.Listing{Language: "diff", Content: hunkText(d)},
	}
}

// lineAddress is the page of a line of the head, at the path that GitHub, GitLab and Gitea all serve, or "".
func lineAddress(d *profile.Difference, file string, line int) string {
	if d.Address == "" || d.HeadCommit.Uncommitted {
		return ""
	}
	return d.Address + fill("/blob/{commit}/{file}", "commit", d.HeadCommit.Hash, "file", file) + fmt.Sprintf("#L%d", line)
}

// hunkText is a hunk as forges colour it, with the cost of each line and all that it calls.
func hunkText(d *profile.Difference) string {
	scale := costScale(d)
	cost := func(value float64) string {
		if value == 0 {
			return ""
		}
		return scale.Format(value)
	}
	width, margin := len("Base"), math.MaxInt
	for _, line := range d.Cause.Hunk {
		width = max(width, len([]rune(cost(line.Base))), len([]rune(cost(line.Head))))
		if code := strings.TrimLeft(line.Code, " \t"); code != "" {
			margin = min(margin, len(line.Code)-len(code))
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "  %*s  %*s  %s\n", width, "Base", width, "Head", text.Line(d.Cause.File))
	for _, line := range d.Cause.Hunk {
		code := text.Line(strings.ReplaceAll(line.Code[min(margin, len(line.Code)):], "\t", "    "))
		row := fmt.Sprintf("%s %*s  %*s  %4d  %s", line.Mark, width, cost(line.Base), width, cost(line.Head), line.Line, code)
		out.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	return out.String()
}

// lineChanges lists the lines that moved most.
func lineChanges(d *profile.Difference, rows int) []document.Block {
	const negligible = 0.03
	var lines []profile.LineChange
	for _, line := range d.Lines {
		if (line.Head-line.Base)/(d.Head-d.Base) >= negligible && len(lines) < rows {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []document.Block{
		document.Heading{Level: 1, Text: document.Plain("Lines that moved most")},
		lineChangeTable(d, lines),
	}
}

func lineChangeTable(d *profile.Difference, lines []profile.LineChange) document.Table {
	scale, table := costScale(d), document.NewTable("Line", ">Base", ">Head", ">Change", "|Code")
	for _, line := range lines {
		place := document.Code(line.Place()).Link(lineAddress(d, line.File, line.Line))
		if line.Changed {
			place = document.Join(place, " changed")
		}
		base, head := document.Plain(scale.Format(line.Base)), document.Plain(scale.Format(line.Head))
		table.Add(place, base, head, costChange(scale, line.Head-line.Base), codeIfAny(line.Code))
	}
	return table
}

// commitFacts names the two sides, if they are commits.
func commitFacts(d *profile.Difference) []document.Block {
	if d.BaseCommit.Hash == "" || d.HeadCommit.Hash == "" {
		return nil
	}
	name := func(side profile.Revision) document.Text {
		hash := document.Code(bench.ShortHash(side.Hash))
		if d.Address != "" {
			hash = hash.Link(d.Address + fill("/commit/{commit}", "commit", side.Hash))
		}
		if side.Uncommitted {
			return document.Join(hash, " with uncommitted changes")
		}
		return document.Separated(" ", hash, codeIfAny(side.Subject))
	}
	return []document.Block{
		document.Facts{{Name: "Base", Value: name(d.BaseCommit)}, {Name: "Head", Value: name(d.HeadCommit)}},
	}
}

func hottestLines(lines []profile.Line, anchors *pageAnchors) []document.Block {
	return shareTable("Hottest lines, with the libraries that they call", []string{"Line", "Function", "Code"}, lines,
		func(l profile.Line) (float64, []document.Text) {
			return l.Share, []document.Text{document.Code(l.Place()), anchors.cell(l.Function), codeIfAny(l.Code)}
		})
}
