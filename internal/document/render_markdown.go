package document

import (
	"html"
	"strings"
	"unicode"

	"stepwatch/internal/text"
)

var addressEscapes = strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E",
	"|", "%7C", `"`, "%22", "`", "%60", `\`, "%5C")

// Markdown renders the document for a forge.
func (d *Document) Markdown() string {
	var out strings.Builder
	if d.Title != "" {
		out.WriteString("# " + markdownLine(Plain(d.Title)) + "\n\n")
	}
	writeMarkdown(&out, d.Blocks...)
	return strings.TrimRight(out.String(), "\n") + "\n"
}

func writeMarkdown(out *strings.Builder, blocks ...Block) {
	for _, block := range blocks {
		switch b := block.(type) {
		case Heading:
			out.WriteString(strings.Repeat("#", b.Level+1) + " " + markdownLine(b.Text) + "\n")
		case Paragraph:
			out.WriteString(markdownLine(b.Text) + "\n")
		case Caution:
			out.WriteString("> " + markdownLine(b.Text) + "\n")
		case List:
			for _, item := range b.Items {
				out.WriteString("- " + markdownLine(item) + "\n")
			}
		case Facts:
			table := NewTable("Name", "Value")
			for _, fact := range b {
				table.Add(Plain(fact.Name), fact.Value)
			}
			writeMarkdownTable(out, table)
		case Table:
			writeMarkdownTable(out, b)
		case Listing:
			content := strings.TrimRight(text.Block(b.Content), "\n")
			fence := fenceFor(content, 3)
			language := strings.Map(keepLetters, b.Language)
			out.WriteString(fence + language + "\n" + content + "\n" + fence + "\n")
		case Details:
			out.WriteString("<details><summary>" + markdownSummary(b.Summary) + "</summary>\n\n")
			writeMarkdown(out, b.Blocks...)
			out.WriteString("</details>\n")
		case Figure:
			if address := safeAddress(b.URL); address != "" {
				out.WriteString("![" + escapeMarkdown(b.Caption, true) + "](" + address + ")\n")
				break
			}
			if b.Sketch != "" {
				writeMarkdown(out, Listing{Content: strings.TrimLeft(text.Line(b.Caption)+"\n"+b.Sketch, "\n")})
			}
			continue
		case Rule:
			out.WriteString("---\n")
		}
		out.WriteString("\n")
	}
}

func keepLetters(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return -1
}

func writeMarkdownTable(out *strings.Builder, table Table) {
	rule := "|"
	out.WriteString("|")
	for _, column := range table.Columns {
		out.WriteString(" " + markdownCell(Plain(column.Title)) + " |")
		if column.Numeric {
			rule += " --: |"
		} else {
			rule += " --- |"
		}
	}
	out.WriteString("\n" + rule + "\n")
	for _, row := range table.Rows {
		out.WriteString("|")
		for _, cell := range row {
			out.WriteString(" " + markdownCell(cell) + " |")
		}
		out.WriteString("\n")
	}
}

func markdownCell(t Text) string { return strings.ReplaceAll(markdownSpans(t), "|", `\|`) }

// markdownLine also keeps the first characters from starting a list, a rule or a GitLab quick action.
func markdownLine(t Text) string {
	line := strings.TrimLeft(markdownSpans(t), " ")
	if line != "" && strings.ContainsRune("/-+=#", rune(line[0])) {
		return `\` + line
	}
	rest := strings.TrimLeft(line, "0123456789")
	if rest != line && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") ")) {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

// markdownSpans puts one pair of marks around each stretch of strong spans, since two pairs side by side
// would not be read.
func markdownSpans(t Text) string {
	var out strings.Builder
	for len(t) > 0 {
		strong, end := t[0].Style&StyleStrong, 1
		for end < len(t) && t[end].Style&StyleStrong == strong {
			end++
		}
		words := markdownStretch(t[:end])
		if trimmed := strings.TrimSpace(words); strong != 0 && trimmed != "" {
			words = strings.Replace(words, trimmed, "**"+trimmed+"**", 1)
		}
		out.WriteString(words)
		t = t[end:]
	}
	return out.String()
}

func markdownStretch(t Text) string {
	var out strings.Builder
	for i, span := range t {
		words, address := text.Line(span.Words), safeAddress(span.URL)
		switch {
		case words == "":
			continue
		case span.Style&StyleCode != 0:
			if i > 0 && strings.HasSuffix(out.String(), "`") {
				out.WriteString(zeroWidthSpace) // two fences side by side would read as one
			}
			words = codeSpan(words)
		case span.Style&styleMention != 0 && strings.TrimFunc(words[1:], isLoginCharacter) == "":
		default:
			words = escapeMarkdown(words, address != "")
		}
		if address != "" {
			if strings.HasSuffix(out.String(), "!") {
				out.WriteString(zeroWidthSpace) // or the link would be an image
			}
			words = "[" + words + "](" + address + ")"
		}
		out.WriteString(words)
	}
	return out.String()
}

func isLoginCharacter(r rune) bool { return keepLetters(r) == r || strings.ContainsRune("-_.", r) }

// markdownSummary is HTML, since forges do not read Markdown inside a summary element.
func markdownSummary(t Text) string {
	var out strings.Builder
	for _, span := range t {
		words := html.EscapeString(text.Line(span.Words))
		if span.Style&StyleCode != 0 {
			out.WriteString("<code>" + words + "</code>")
		} else {
			out.WriteString(strings.ReplaceAll(words, "@", "@"+zeroWidthSpace))
		}
	}
	return out.String()
}

func codeSpan(words string) string {
	fence := fenceFor(words, 1)
	if strings.Trim(words, "` ") != words {
		words = " " + words + " "
	}
	return fence + words + fence
}

// fenceFor is a run of backticks longer than any in the content.
func fenceFor(content string, shortest int) string {
	run := 0
	for i := range len(content) {
		run++
		if content[i] != '`' {
			run = 0
		}
		shortest = max(shortest, run+1)
	}
	return strings.Repeat("`", shortest)
}

// A backslash does not stop a forge from seeing a mention or a reference, but this does.
const zeroWidthSpace = "\u200b"

// escapeMarkdown escapes only what could have an effect, since reports are also read as source.
func escapeMarkdown(words string, inLink bool) string {
	var out strings.Builder
	runes := []rune(" " + text.Line(words) + " ")
	for i := 1; i < len(runes)-1; i++ {
		r, next := runes[i], runes[i+1]
		last := i == len(runes)-2
		inWord := keepLetters(runes[i-1]) >= 0 && keepLetters(next) >= 0
		switch {
		case strings.ContainsRune("\\`*<>&~$", r), r == '_' && !inWord,
			r == '[' && inLink, r == ']' && (inLink || last || strings.ContainsRune("([:", next)):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		if r == '@' && (last || next != ' ') || (r == '#' || r == '!') && !inLink && unicode.IsDigit(next) {
			out.WriteString(zeroWidthSpace)
		}
	}
	return out.String()
}
