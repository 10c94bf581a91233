// Package document holds blocks and charts, and renders them as text, Markdown
// and HTML. Escaping happens only in the three renderers, so whatever is put
// into a Document stays text.
package document

import (
	"fmt"
	"io"
)

// Document is a report before it is rendered.
type Document struct {
	Title  string
	Blocks []Block
}

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }

// The renderings of a Document.
const (
	FormatText     = "text"
	FormatMarkdown = "markdown"
	FormatHTML     = "html"
)

// Write renders the document in one of the three formats; colour applies to text alone.
func (d *Document) Write(w io.Writer, format string, colour bool) error {
	var rendered string
	switch format {
	case FormatText:
		rendered = d.Text(colour)
	case FormatMarkdown:
		rendered = d.Markdown()
	case FormatHTML:
		rendered = d.HTML()
	default:
		return fmt.Errorf("a report cannot be written as %q", format)
	}
	_, err := io.WriteString(w, rendered)
	return err
}

// Block is one of the types below, or a Table.
type Block interface{ block() }

// Heading starts a section. Level 1 is the first below the document's title.
type Heading struct {
	Level int
	Text  Text
	// Anchor, if set, is what Text.JumpTo can lead to.
	Anchor string
}

// Paragraph is running text.
type Paragraph struct{ Text Text }

// Caution is a paragraph that must not be missed.
type Caution struct{ Text Text }

// List is a bulleted list.
type List struct{ Items []Text }

// Facts is a list of names and values.
type Facts []Fact

// Fact is one row of Facts.
type Fact struct {
	Name  string
	Value Text
}

// Listing is preformatted text: commands, logs, assembly.
type Listing struct{ Language, Content string }

// Details is folded away in Markdown and HTML, and indented in text.
type Details struct {
	Summary Text
	Blocks  []Block
	// Aside leaves only the summary in text, where nothing can be folded away.
	Aside bool
}

// ShowAsides has text show them too.
func (d *Document) ShowAsides() {
	for i, block := range d.Blocks {
		if details, folded := block.(Details); folded {
			details.Aside = false
			d.Blocks[i] = details
		}
	}
}

// Figure is a chart. HTML shows the SVG; Markdown shows the image at URL if it
// was uploaded; otherwise Sketch, a line or a few of plain text, stands in.
type Figure struct {
	Caption string
	// SVG must come from this package's charts, which escape their text.
	SVG    string
	URL    string
	Sketch string
}

// Rule separates the parts of a long report.
type Rule struct{}

func (Heading) block()   {}
func (Paragraph) block() {}
func (Caution) block()   {}
func (List) block()      {}
func (Facts) block()     {}
func (Table) block()     {}
func (Listing) block()   {}
func (Details) block()   {}
func (Figure) block()    {}
func (Rule) block()      {}
