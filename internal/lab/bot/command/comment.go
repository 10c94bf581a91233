package command

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// block is a fenced piece of code.
type block struct{ language, code string }

// comment is what matters in a comment's Markdown.
type comment struct {
	// line follows the mention, and found says that there was one.
	line          string
	found         bool
	before, after []block
}

// scan finds the first line that starts with a mention, outside code, quotations and hidden comments.
func scan(body string, names []string) comment {
	body = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "").Replace(body)
	lines := strings.Split(body, "\n")
	var c comment
	var words []string
	hidden, continued := false, false
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if hidden || strings.HasPrefix(line, "<!--") {
			hidden = !strings.Contains(line, "-->")
			continue
		}
		if rest, mentions := afterMention(line, names); mentions && !c.found {
			c.found, continued, line = true, true, rest
		} else if !startsWithOption(line) {
			continued = false
		}
		if continued {
			// A snippet may open on the command's own line.
			options, _, _ := strings.Cut(line, "```")
			words, line = append(words, strings.TrimSuffix(strings.TrimSpace(options), ` \`)), line[len(options):]
		}
		if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
			continue
		}
		code, used := readBlock(line, len(lines[i])-len(strings.TrimLeft(lines[i], " ")), lines[i+1:])
		if i, continued = i+used, false; c.found {
			c.after = append(c.after, code)
		} else {
			c.before = append(c.before, code)
		}
	}
	c.line = strings.Join(words, " ")
	return c
}

func afterMention(line string, names []string) (string, bool) {
	for _, name := range slices.Concat(names, []string{Name}) {
		mention := "@" + strings.TrimSuffix(name, "[bot]")
		if len(line) < len(mention) || !strings.EqualFold(line[:len(mention)], mention) {
			continue
		}
		rest := strings.TrimLeft(strings.TrimPrefix(line[len(mention):], "[bot]"), ",:")
		if next, _ := utf8.DecodeRuneInString(rest); rest == "" || unicode.IsSpace(next) || next == '`' {
			return rest, true
		}
	}
	return "", false
}

// startsWithOption tells a further line of options from a list's item or a rule.
func startsWithOption(line string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(line, "-"))
	return strings.HasPrefix(line, "-") && unicode.IsLetter(first)
}

// readBlock reads from an opening fence to its end, and returns how many further lines that took.
func readBlock(opening string, indent int, lines []string) (block, int) {
	info := strings.TrimLeft(opening, opening[:1])
	fence := opening[:len(opening)-len(info)]
	if code, _, closed := strings.Cut(info, fence); closed {
		return block{code: strings.TrimSpace(code)}, 0
	}
	var found block
	if words := strings.Fields(info); len(words) > 0 {
		found.language = strings.ToLower(words[0])
	}
	code, used := lines, len(lines)
	if end := slices.IndexFunc(lines, func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == ""
	}); end >= 0 {
		code, used = lines[:end], end+1
	}
	var text strings.Builder
	for _, line := range code {
		text.WriteString(line[min(indent, len(line)-len(strings.TrimLeft(line, " "))):] + "\n")
	}
	// People also close a block at the end of its last line.
	found.code = strings.TrimSuffix(strings.TrimRight(text.String(), "\n"), fence)
	return found, used
}
