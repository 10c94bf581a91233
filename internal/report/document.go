// Package report turns values into documents, and documents into text,
// Markdown and HTML. Escaping happens only in the three renderers, so whatever
// is put into a Document stays text.
package report

import (
	"fmt"
	"io"
	"net/url"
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

// Block is one of the types below.
type Block interface{ block() }

// Heading starts a section. Level 1 is the first below the document's title.
type Heading struct {
	Level int
	Text  Text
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

// Table has a cell for each column in each row.
type Table struct {
	Columns []Column
	Rows    [][]Text
}

// Column is a table's column; numbers align to the right.
type Column struct {
	Title   string
	Numeric bool
}

// Listing is preformatted text: commands, logs, assembly.
type Listing struct{ Language, Content string }

// Details is folded away in Markdown and HTML, and indented in text.
type Details struct {
	Summary Text
	Blocks  []Block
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

// Text is a line of styled words.
type Text []Span

// Span is words of one style.
type Span struct {
	Words string
	Style Style
	URL   string
}

// Style is a set of the flags below.
type Style uint8

// Styles. Good and Bad only add colour, so the words must say it too.
const (
	StyleCode Style = 1 << iota
	StyleStrong
	StyleMuted
	StyleGood
	StyleBad
	styleMention
)

// Plain is ordinary words.
func Plain(words string) Text { return Text{{Words: words}} }

// Plainf is Plain with fmt.Sprintf.
func Plainf(format string, args ...any) Text { return Plain(fmt.Sprintf(format, args...)) }

// Code is for names, commit subjects and anything else that other people wrote.
func Code(words string) Text { return Text{{Words: words, Style: StyleCode}} }

// Mention notifies a user of a forge, which no other text can do.
func Mention(user string) Text { return Text{{Words: "@" + user, Style: styleMention}} }

// Join runs texts together. A string stands for Plain, and anything else is printed as by fmt.
func Join(parts ...any) Text {
	var joined Text
	for _, part := range parts {
		if styled, ok := part.(Text); ok {
			joined = append(joined, styled...)
		} else {
			joined = append(joined, Span{Words: fmt.Sprint(part)})
		}
	}
	return joined
}

// Separated joins the texts that are not empty, with a separator between them.
func Separated(separator string, parts ...Text) Text {
	var joined Text
	for _, part := range parts {
		if len(joined) > 0 && len(part) > 0 {
			joined = append(joined, Span{Words: separator})
		}
		joined = append(joined, part...)
	}
	return joined
}

// Say makes a paragraph as Join does.
func Say(parts ...any) Paragraph { return Paragraph{Join(parts...)} }

// With adds a style.
func (t Text) With(style Style) Text {
	styled := append(Text(nil), t...)
	for i := range styled {
		styled[i].Style |= style
	}
	return styled
}

// Link points the text at an http, https or relative address; any other leaves it unlinked.
func (t Text) Link(address string) Text {
	linked := append(Text(nil), t...)
	for i := range linked {
		linked[i].URL = address
	}
	return linked
}

// String is the words alone.
func (t Text) String() string {
	words := ""
	for _, span := range t {
		words += span.Words
	}
	return words
}

// safeAddress returns an address fit for any rendering, or "" for one that could run a script.
func safeAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "" && parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return addressEscapes.Replace(parsed.String())
}
