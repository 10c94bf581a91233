// Package logs turns a console's or a CI service's log into the lines that a program printed.
package logs

import (
	"iter"
	"regexp"
	"strings"
	"sync"
)

// Pattern compiles on first use, which keeps start-up quick.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Lines yields each line with its number, without the space at its end. It skips those beyond the limit.
func Lines(content string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for number := 1; content != ""; number++ {
			var line string
			line, content, _ = strings.Cut(content, "\n")
			for line != "" && (line[len(line)-1] == ' ' || line[len(line)-1] == '\t') {
				line = line[:len(line)-1]
			}
			if len(line) <= MaxLineBytes && !yield(number, line) {
				return
			}
		}
	}
}

// StartsWithDigit reports whether s may be a number.
func StartsWithDigit(s string) bool { return s != "" && s[0] >= '0' && s[0] <= '9' }

// CutField takes the first run of characters other than spaces and tabs.
func CutField(s string) (field, rest string) {
	start := 0
	for start < len(s) && (s[start] == ' ' || s[start] == '\t') {
		start++
	}
	end := start
	for end < len(s) && s[end] != ' ' && s[end] != '\t' {
		end++
	}
	return s[start:end], s[end:]
}

// AllDigits reports whether s is a whole number with no sign.
func AllDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// LongLine is the number of the first line beyond the limit, or 0.
func LongLine(content string) int {
	for at := 0; len(content)-at > MaxLineBytes; {
		last := strings.LastIndexByte(content[at:at+MaxLineBytes+1], '\n')
		if last < 0 {
			return 1 + strings.Count(content[:at], "\n")
		}
		at += last + 1
	}
	return 0
}

// LineAfter is where the next line starts, or the end of the content.
func LineAfter(content string, from int) int {
	end := strings.IndexByte(content[from:], '\n')
	if end >= 0 {
		return from + end + 1
	}
	return len(content)
}

// FirstLine is s up to its first line end.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}
