package document

import (
	_ "embed"
	"fmt"
	"html"
	"net/url"
	"strings"

	"stepwatch/internal/text"
)

var (
	// ThemeCSS defines the colours, light and dark, as custom properties.
	//go:embed theme.css
	ThemeCSS string
	// DocumentCSS styles what Fragment writes.
	//go:embed document.css
	DocumentCSS string
	// ChartCSS styles the charts.
	//go:embed chart.css
	ChartCSS string
)

// HTML renders the document as one self-contained page that runs no script and loads nothing.
func (d *Document) HTML() string {
	title := EscapeHTML(d.Title)
	return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>` + title + "</title>\n<style>\n" + ThemeCSS + DocumentCSS + ChartCSS + "</style>\n" +
		`<body class="report-page">` + "\n<main>\n<h1>" + title + "</h1>\n" +
		d.Fragment() + "</main>\n</body>\n</html>\n"
}

// Fragment renders the blocks, without the title, for a page that has the three style sheets.
func (d *Document) Fragment() string {
	var out strings.Builder
	out.WriteString(`<div class="report">` + "\n")
	WriteHTML(&out, d.Blocks)
	out.WriteString("</div>\n")
	return out.String()
}

// WriteHTML renders blocks into a page that the caller frames.
func WriteHTML(out *strings.Builder, blocks []Block) {
	for _, block := range blocks {
		switch b := block.(type) {
		case Heading:
			fmt.Fprintf(out, "<h%d%s>%s</h%[1]d>", b.Level+1, attribute("id", b.Anchor), b.Text.HTML())
		case Paragraph:
			out.WriteString("<p>" + b.Text.HTML() + "</p>")
		case Caution:
			out.WriteString(`<p class="caution">` + b.Text.HTML() + "</p>")
		case List:
			out.WriteString("<ul>")
			for _, item := range b.Items {
				out.WriteString("<li>" + item.HTML() + "</li>")
			}
			out.WriteString("</ul>")
		case Facts:
			out.WriteString(`<dl class="facts">`)
			for _, fact := range b {
				out.WriteString("<dt>" + EscapeHTML(fact.Name) + "</dt><dd>" + fact.Value.HTML() + "</dd>")
			}
			out.WriteString("</dl>")
		case Table:
			writeHTMLTable(out, b)
		case Listing:
			out.WriteString(`<pre tabindex="0"><code>` + html.EscapeString(text.Block(b.Content)) + "</code></pre>")
		case Details:
			out.WriteString("<details><summary>" + b.Summary.HTML() + "</summary>\n")
			WriteHTML(out, b.Blocks)
			out.WriteString("</details>")
		case Figure:
			out.WriteString("<figure><figcaption>" + EscapeHTML(b.Caption) + "</figcaption>" + b.SVG + "</figure>")
		case Rule:
			out.WriteString("<hr>")
		}
		out.WriteByte('\n')
	}
}

// attribute is nothing where there is no value.
func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + EscapeHTML(value) + `"`
}

// longWord is the most characters that a cell may keep on one line, which spares hashes, dates and sparklines.
const longWord = 24

// cellClass tells the style sheet whether a cell's words may be broken.
func cellClass(column Column, cell Text) string {
	switch {
	case column.Numeric:
		return "number"
	case column.Source:
		return "source"
	case cellWidth(cell) > longWord:
		return "long"
	}
	return ""
}

// writeHTMLTable gives each cell its column's title, which shows where the page is too narrow for columns.
func writeHTMLTable(out *strings.Builder, table Table) {
	out.WriteString(`<div class="scroll" tabindex="0"><table class="cells"><thead><tr>`)
	for _, column := range table.Columns {
		class := attribute("class", cellClass(column, nil))
		out.WriteString(`<th scope="col"` + class + ">" + EscapeHTML(column.Title) + "</th>")
	}
	out.WriteString("</tr></thead><tbody>\n")
	for _, row := range table.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			column := table.Columns[i]
			attributes := attribute("class", cellClass(column, cell)) + attribute("data-title", column.Title)
			out.WriteString("<td" + attributes + ">" + cell.HTML() + "</td>")
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</tbody></table></div>")
}

var htmlStyles = []struct {
	style       Style
	open, close string
}{
	{StyleCode, "<code>", "</code>"},
	{StyleStrong, "<strong>", "</strong>"},
	{StyleMuted, `<span class="muted">`, "</span>"},
	{StyleGood, `<span class="good">`, "</span>"},
	{StyleBad, `<span class="bad">`, "</span>"},
}

// HTML is the text as markup that is safe to put in a page.
func (t Text) HTML() string {
	var out strings.Builder
	for _, span := range t {
		words := EscapeHTML(span.Words)
		for _, known := range htmlStyles {
			if span.Style&known.style != 0 {
				words = known.open + words + known.close
			}
		}
		address := safeAddress(span.URL)
		if span.Anchor != "" {
			address = "#" + url.PathEscape(span.Anchor)
		}
		if address != "" {
			words = `<a href="` + html.EscapeString(address) + `">` + words + "</a>"
		}
		out.WriteString(words)
	}
	return out.String()
}

// EscapeHTML makes one line of words safe in an element or an attribute.
func EscapeHTML(words string) string { return html.EscapeString(text.Line(words)) }
