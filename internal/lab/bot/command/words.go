package command

import (
	"errors"
	"strings"
	"unicode"
)

// word is one argument. One that starts in quotes is never an option.
type word struct {
	text   string
	quoted bool
}

// straighten undoes what phones and word processors do to quotes.
var straighten = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'")

// split breaks a line at spaces outside quotes. Nothing is expanded, and a backslash
// stays, since filters are regular expressions. Backticks quote too: people use them to keep Markdown off a "*".
func split(line string) ([]word, error) {
	line = strings.TrimSpace(straighten.Replace(line))
	if inner := strings.Trim(line, "`"); len(inner) == len(line)-2 && strings.HasPrefix(line, "`-") && !strings.Contains(inner, "`") {
		line = inner
	}
	var words []word
	var text strings.Builder
	var quote rune
	started, quoted := false, false
	for _, r := range line + " " {
		switch {
		case r == quote && quote != 0:
			quote = 0
		case quote != 0:
			text.WriteRune(r)
		case r == '"' || r == '\'' || r == '`':
			quote, quoted, started = r, quoted || !started, true
		case !unicode.IsSpace(r):
			text.WriteString(dashed(r, started))
			started = true
		case started:
			words = append(words, word{text.String(), quoted})
			text.Reset()
			started, quoted = false, false
		}
	}
	if quote != 0 {
		return nil, errors.New("a " + string(quote) + " quote is not closed")
	}
	return words, nil
}

// dashed turns a typographic dash at a word's start back into the hyphens that were typed.
func dashed(r rune, inWord bool) string {
	switch {
	case !inWord && r == '—':
		return "--"
	case !inWord && (r == '–' || r == '−' || r == '‑'):
		return "-"
	}
	return string(r)
}
