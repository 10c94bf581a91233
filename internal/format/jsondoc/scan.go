package jsondoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/format/logs"
)

// Fault says why text that starts like JSON is not.
type Fault struct {
	Line  int
	Cause string
	// Certain is set if the rest of the input cannot be trusted either.
	Certain bool
}

// MaxNesting is how deep a document may be.
const MaxNesting = 200

// Document is valid JSON, and the line of the input at which it begins.
type Document struct {
	Text string
	Line int
}

// jsonScanner finds the end of a document, and mends what harnesses and people
// write that JSON forbids: NaN and Infinity, comments, commas before a bracket, and bare backslashes and tabs.
type jsonScanner struct {
	content    string
	at, copied int
	mended     []byte
}

// Scan returns the valid form of the document that content starts with, and how far it read.
func Scan(content string) (text string, length int, fault *Fault) {
	j := &jsonScanner{content: content}
	cause, certain := j.scan()
	if cause != "" {
		return "", j.at, &Fault{strings.Count(strings.TrimRight(content[:j.at], "\n"), "\n"), cause, certain}
	}
	text = content[:j.at]
	if j.mended != nil {
		text = string(append(j.mended, content[j.copied:j.at]...))
	}
	if gjson.Valid(text) {
		return text, j.at, nil
	}
	fault = &Fault{Cause: "malformed JSON"}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), &struct{}{}), &syntax) {
		fault.Line, fault.Cause = strings.Count(text[:syntax.Offset], "\n"), "malformed JSON: "+syntax.Error()
	}
	return "", j.at, fault
}

func (j *jsonScanner) scan() (cause string, certain bool) {
	for depth := 0; j.at < len(j.content); {
		switch c := j.content[j.at]; c {
		case ' ', '\n', '\t', ':':
			j.at++
		case '{', '[':
			j.at++
			depth++
			if depth > MaxNesting {
				return fmt.Sprintf("JSON nested deeper than the limit of %d", MaxNesting), true
			}
		case '}', ']':
			j.at++
			depth--
			if depth == 0 {
				return "", false
			}
		case ',':
			j.comma()
		case '"':
			if !j.skipString() {
				return "malformed JSON: a string is never closed", false
			}
		default:
			length := commentLength(j.content[j.at:])
			if length > 0 {
				j.replace(length, strings.Repeat("\n", strings.Count(j.content[j.at:j.at+length], "\n")))
			} else if !j.word() {
				found, _, _ := strings.Cut(j.content[j.at:min(len(j.content), j.at+30)], "\n")
				return fmt.Sprintf("malformed JSON: unexpected %q", found), false
			}
		}
	}
	return "malformed JSON: it ends before its last bracket, so the file may be cut short", false
}

func (j *jsonScanner) replace(length int, with string) {
	j.mended = append(append(j.mended, j.content[j.copied:j.at]...), with...)
	j.at += length
	j.copied = j.at
}

func (j *jsonScanner) comma() {
	for next := j.at + 1; next < len(j.content); next++ {
		c := j.content[next]
		if c == '}' || c == ']' {
			j.replace(1, "")
			return
		}
		length := commentLength(j.content[next:])
		if length > 0 {
			next += length - 1
		} else if c > ' ' {
			break
		}
	}
	j.at++
}

func commentLength(s string) int {
	switch {
	case len(s) < 2 || s[0] != '/':
	case s[1] == '/':
		return logs.LineAfter(s, 0)
	case s[1] == '*':
		_, after, _ := strings.Cut(s[2:], "*/")
		return len(s) - len(after)
	}
	return 0
}

func (j *jsonScanner) skipString() bool {
	for j.at++; j.at < len(j.content); j.at++ {
		switch j.content[j.at] {
		case '"':
			j.at++
			return true
		case '\n':
			return false
		case '\t':
			j.replace(1, `\t`)
			j.at--
		case '\\':
			if isEscape(j.content[j.at+1:]) {
				j.at++
			} else {
				j.replace(1, `\\`)
				j.at--
			}
		}
	}
	j.at = len(j.content)
	return false
}

// isEscape reports whether JSON allows s after a backslash. Google Benchmark used to write Windows paths as they are.
func isEscape(s string) bool {
	if len(s) > 4 && s[0] == 'u' {
		return strings.Trim(s[1:5], "0123456789abcdefABCDEF") == ""
	}
	return s != "" && strings.IndexByte(`"\/bfnrt`, s[0]) >= 0
}

// word passes a number or a literal.
func (j *jsonScanner) word() bool {
	end := j.at
	for ; end < len(j.content); end++ {
		c := j.content[end]
		if c-'0' > 9 && (c|0x20)-'a' > 25 && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	word := j.content[j.at:end]
	unsigned := strings.TrimPrefix(word, "-")
	if logs.StartsWithDigit(unsigned) || word == "true" || word == "false" || word == "null" {
		j.at = end
		return true
	}
	switch strings.ToLower(strings.TrimLeft(word, "+-")) {
	case "nan", "inf", "infinity":
		j.replace(len(word), `"`+word+`"`)
		return true
	}
	return false
}
