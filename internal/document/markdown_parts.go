package document

import (
	"slices"
	"strings"
)

// MarkdownParts renders the blocks as bodies of at most limit bytes, for a forge
// that takes no longer ones. It cuts between blocks, or between a table's rows.
func (d *Document) MarkdownParts(limit int) []string {
	parts := []string{""}
	headings := "" // held back, so that a heading stays with what follows it
	for _, whole := range d.Blocks {
		for _, rendered := range piecesOf(whole, limit*3/4) {
			if _, isHeading := whole.(Heading); isHeading && len(headings)+len(rendered) < limit/4 {
				headings += rendered
				continue
			}
			if len(parts[len(parts)-1])+len(headings)+len(rendered) > limit {
				parts = append(parts, "")
			}
			parts[len(parts)-1] += headings + rendered
			headings = ""
		}
	}
	return parts
}

// piecesOf halves a block until each piece fits.
func piecesOf(block Block, limit int) []string {
	var out strings.Builder
	writeMarkdown(&out, block)
	if out.Len() <= limit {
		return []string{out.String()}
	}
	var first, second Block
	switch b := block.(type) {
	case Table:
		if half := len(b.Rows) / 2; half > 0 {
			first, second = Table{b.Columns, b.Rows[:half]}, Table{b.Columns, b.Rows[half:]}
		}
	case List:
		if half := len(b.Items) / 2; half > 0 {
			first, second = List{b.Items[:half]}, List{b.Items[half:]}
		}
	case Listing:
		if lines := strings.Split(b.Content, "\n"); len(lines) > 1 {
			half := len(lines) / 2
			first = Listing{b.Language, strings.Join(lines[:half], "\n")}
			second = Listing{b.Language, strings.Join(lines[half:], "\n")}
		}
	case Details:
		var pieces []string
		for _, inner := range b.Blocks {
			pieces = append(pieces, piecesOf(inner, limit)...)
		}
		return pieces
	}
	if first == nil {
		return []string{"(A part that is too long to show is left out.)\n\n"}
	}
	return slices.Concat(piecesOf(first, limit), piecesOf(second, limit))
}
