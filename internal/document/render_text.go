package document

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"stepwatch/internal/text"
)

// proseWidth is where paragraphs wrap in a terminal.
const proseWidth = 100

// Text renders the document for a terminal.
func (d *Document) Text(colour bool) string {
	page := textPage{colour: colour}
	if d.Title != "" {
		page.write(Heading{Text: Plain(d.Title)})
	}
	page.write(d.Blocks...)
	return strings.TrimRight(page.out.String(), "\n") + "\n"
}

type textPage struct {
	out    strings.Builder
	indent string
	colour bool
}

func (p *textPage) line(s string) {
	p.out.WriteString(strings.TrimRight(p.indent+s, " "))
	p.out.WriteByte('\n')
}

func (p *textPage) write(blocks ...Block) {
	for _, block := range blocks {
		switch b := block.(type) {
		case Heading:
			p.line(p.styled(b.Text.With(StyleStrong)))
			if underlines := []string{"=", "-"}; b.Level < len(underlines) {
				p.line(strings.Repeat(underlines[b.Level], min(proseWidth, cellWidth(b.Text))))
			}
		case Paragraph:
			p.wrap("", "", b.Text)
		case Caution:
			p.wrap("! ", "! ", b.Text)
		case List:
			for _, item := range b.Items {
				p.wrap("- ", "  ", item)
			}
		case Facts:
			rows := make([][]Text, len(b))
			for i, fact := range b {
				rows[i] = []Text{Plain(fact.Name).With(StyleMuted), withAddresses(fact.Value)}
			}
			p.table(make([]Column, 2), rows)
		case Table:
			header := make([]Text, len(b.Columns))
			for i, column := range b.Columns {
				header[i] = Plain(column.Title).With(StyleMuted)
			}
			p.table(b.Columns, append([][]Text{header}, b.Rows...))
		case Listing:
			p.preformatted(b.Content)
		case Details:
			if b.Aside {
				p.write(Paragraph{b.Summary})
				continue
			}
			p.line(p.styled(b.Summary.With(StyleStrong)))
			p.indent += "  "
			p.write(b.Blocks...)
			p.indent = p.indent[2:]
			continue
		case Figure:
			if b.Sketch == "" {
				continue
			}
			if b.Caption != "" {
				p.line(p.styled(Plain(b.Caption)))
			}
			p.preformatted(b.Sketch)
		case Rule:
		}
		p.out.WriteByte('\n')
	}
}

func (p *textPage) preformatted(content string) {
	for line := range strings.SplitSeq(strings.TrimRight(text.Block(content), "\n"), "\n") {
		p.line("  " + line)
	}
}

// wrap breaks lines between words, but never inside code, which a reader may want to copy.
func (p *textPage) wrap(first, later string, t Text) {
	prefix, used := first, 0
	var line Text
	for _, span := range withAddresses(t) {
		words := []string{span.Words}
		if span.Style&StyleCode == 0 {
			words = strings.SplitAfter(span.Words, " ")
		}
		for _, word := range words {
			size := displayWidth(word)
			if used+size > proseWidth && len(line) > 0 && strings.HasSuffix(line[len(line)-1].Words, " ") {
				p.line(prefix + p.styled(line))
				prefix, used, line = later, 0, nil
			}
			if word != "" {
				line, used = append(line, Span{Words: word, Style: span.Style}), used+size
			}
		}
	}
	p.line(prefix + p.styled(line))
}

// withAddresses spells out links, except on code, where the words already say what is meant.
func withAddresses(t Text) Text {
	var spelt Text
	for _, span := range t {
		spelt = append(spelt, span)
		if address := safeAddress(span.URL); address != "" && span.Style&StyleCode == 0 && address != span.Words {
			spelt = append(spelt, Span{Words: " "}, Span{Words: "<" + address + ">", Style: StyleMuted})
		}
	}
	return spelt
}

func (p *textPage) table(columns []Column, rows [][]Text) {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cellWidth(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-cellWidth(cell))
			if columns[i].Numeric {
				line.WriteString(padding + p.styled(cell) + "  ")
			} else {
				line.WriteString(p.styled(cell) + padding + "  ")
			}
		}
		p.line(line.String())
	}
}

var terminalStyles = []struct {
	style     Style
	attribute ansi.Attr
}{
	{StyleStrong, ansi.AttrBold},
	{StyleMuted, ansi.AttrFaint},
	{StyleGood, ansi.AttrCyanForegroundColor},
	{StyleBad, ansi.AttrRedForegroundColor},
}

func (p *textPage) styled(t Text) string {
	var out strings.Builder
	for _, span := range t {
		var attributes []ansi.Attr
		for _, known := range terminalStyles {
			if p.colour && span.Style&known.style != 0 {
				attributes = append(attributes, known.attribute)
			}
		}
		out.WriteString(ansi.NewStyle(attributes...).Styled(text.Line(span.Words)))
	}
	return out.String()
}

func cellWidth(t Text) int {
	total := 0
	for _, span := range t {
		total += displayWidth(span.Words)
	}
	return total
}

// displayWidth counts the terminal columns of words as they are printed.
func displayWidth(words string) int { return ansi.StringWidth(text.Line(words)) }
