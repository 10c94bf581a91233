package document

import (
	"cmp"
	"strings"
)

// HeatStrip is one row of a heat map, which stretches to the room that it is given.
type HeatStrip struct {
	Title string
	Cells []HeatCell
}

// HeatCell has a shade from -3 to 3, and a word for the pointer. One without a word is left blank.
type HeatCell struct {
	Shade int
	Word  string
}

// SVG draws neighbours of one shade as one rectangle, of the class "heat" plus the shade.
func (h HeatStrip) SVG() string {
	words := make([]string, len(h.Cells))
	for i, cell := range h.Cells {
		words[i] = strings.ReplaceAll(cell.Word, " ", "\u00a0")
	}
	c := &canvas{}
	c.printf(`<svg role="img" aria-label="%s" viewBox="0 0 %d 1" preserveAspectRatio="none" data-changes="%s">`,
		EscapeHTML(h.Title), cmp.Or(len(h.Cells), 1), EscapeHTML(strings.Join(words, " ")))
	for start, end := 0, 0; start < len(h.Cells); start = end {
		first := h.Cells[start]
		for end < len(h.Cells) && h.Cells[end].Shade == first.Shade && (h.Cells[end].Word == "") == (first.Word == "") {
			end++
		}
		if first.Word != "" {
			c.printf(`<rect class="heat%d" x="%d" width="%d" height="1"/>`, first.Shade, start, end-start)
		}
	}
	return c.finish()
}
