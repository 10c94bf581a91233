package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// jsonFault says why text that starts like JSON is not.
type jsonFault struct {
	line  int
	cause string
	// certain is set if the rest of the input cannot be trusted either.
	certain bool
}

type document struct {
	text string
	line int
}

const dataJSPrefix = "window.BENCHMARK_DATA"

// readDocuments reads each JSON document that starts a line, whatever stands
// around it. It returns the content with those blanked, and the first fault.
func (s *sheet) readDocuments(content string) (string, *jsonFault) {
	formats := slices.DeleteFunc(jsonFormats(), func(f jsonFormat) bool { return !s.allows(f.name) })
	found := make([][]document, len(formats))
	var rest strings.Builder
	var first *jsonFault
	copied, line, counted := 0, 1, 0
	indent := len(content) - len(strings.TrimLeft(strings.TrimPrefix(content, dataJSPrefix), " =\t\n"))
	for start := nextDocument(content, 0); start >= 0; {
		line, counted = line+strings.Count(content[counted:start], "\n"), start
		text, length, fault := scanJSON(content[start:])
		if fault == nil {
			parsed := parseNode(document{text, line})
			i := slices.IndexFunc(formats, func(f jsonFormat) bool { return f.recognise(parsed) })
			if i >= 0 {
				found[i] = append(found[i], document{text, line})
			}
			if i >= 0 || strings.Contains(text, `":`) || strings.Contains(text, "\n") { // not the start of a name, as in "[1]*1000"
				rest.WriteString(content[copied:start])
				rest.WriteString(strings.Repeat("\n", strings.Count(content[start:start+length], "\n")))
				copied = start + length
			}
		} else if fault = s.weigh(fault, line, content[start:start+length], start <= indent); fault != nil && first == nil {
			first = fault
		}
		start = nextDocument(content, start+max(length, 1))
	}
	for i, format := range formats {
		if len(found[i]) > 0 {
			s.begin(format.name, format.harness)
			format.read(s, parseNodes(found[i]))
		}
	}
	if copied == 0 {
		return content, first
	}
	return rest.String() + content[copied:], first
}

// weigh decides what a fault means, since a log has lines such as "[1/2] Building" that are no JSON at all.
func (s *sheet) weigh(fault *jsonFault, line int, scanned string, opensInput bool) *jsonFault {
	fault.line += line
	opening := strings.TrimLeft(scanned, "[ \t\n")
	object := strings.HasPrefix(opening, "{")
	switch keyed := object && strings.HasPrefix(strings.TrimSpace(opening[1:]), `"`); {
	case fault.certain:
	case keyed && opensInput && fault.line > line:
		fault.certain = true
	case keyed && !opensInput:
		s.warn(fault.line, "left out %s", fault.cause)
		return nil
	case !object || !opensInput:
		return nil
	}
	return fault
}

// nextDocument finds a bracket at the start of a line, or right after the last document.
func nextDocument(content string, from int) int {
	if from > 0 && content[from-1] != '}' && content[from-1] != ']' && content[from-1] != '\n' {
		from = lineAfter(content, from)
	}
	for from < len(content) {
		for from < len(content) && (content[from] == ' ' || content[from] == '\t') {
			from++
		}
		if strings.HasPrefix(content[from:], dataJSPrefix) {
			from = len(content) - len(strings.TrimLeft(content[from+len(dataJSPrefix):], " =\n"))
		}
		if from < len(content) && (content[from] == '{' || content[from] == '[') {
			return from
		}
		from = lineAfter(content, from)
	}
	return -1
}

func lineAfter(content string, from int) int {
	if end := strings.IndexByte(content[from:], '\n'); end >= 0 {
		return from + end + 1
	}
	return len(content)
}

// jsonScanner finds the end of a document, and mends what harnesses and people
// write that JSON forbids: NaN and Infinity, comments, commas before a bracket, and bare backslashes and tabs.
type jsonScanner struct {
	content    string
	at, copied int
	mended     []byte
}

// scanJSON returns the valid form of the document that content starts with, and how far it read.
func scanJSON(content string) (text string, length int, fault *jsonFault) {
	j := &jsonScanner{content: content}
	if cause, certain := j.scan(); cause != "" {
		return "", j.at, &jsonFault{strings.Count(strings.TrimRight(content[:j.at], "\n"), "\n"), cause, certain}
	}
	if text = content[:j.at]; j.mended != nil {
		text = string(append(j.mended, content[j.copied:j.at]...))
	}
	if gjson.Valid(text) {
		return text, j.at, nil
	}
	fault = &jsonFault{cause: "malformed JSON"}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal([]byte(text), &struct{}{}), &syntax) {
		fault.line, fault.cause = strings.Count(text[:syntax.Offset], "\n"), "malformed JSON: "+syntax.Error()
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
			if depth++; depth > MaxNesting {
				return fmt.Sprintf("JSON nested deeper than the limit of %d", MaxNesting), true
			}
		case '}', ']':
			j.at++
			if depth--; depth == 0 {
				return "", false
			}
		case ',':
			j.comma()
		case '"':
			if !j.skipString() {
				return "malformed JSON: a string is never closed", false
			}
		default:
			if length := commentLength(j.content[j.at:]); length > 0 {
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
		if length := commentLength(j.content[next:]); length > 0 {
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
		return lineAfter(s, 0)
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
		if c := j.content[end]; c-'0' > 9 && (c|0x20)-'a' > 25 && c != '.' && c != '-' && c != '+' {
			break
		}
	}
	word := j.content[j.at:end]
	if unsigned := strings.TrimPrefix(word, "-"); startsWithDigit(unsigned) || word == "true" || word == "false" || word == "null" {
		j.at = end
		return true
	}
	switch strings.ToLower(strings.TrimLeft(word, "+-")) {
	case "nan", "inf", "infinity":
		j.replace(len(word), `"NaN"`)
		return true
	}
	return false
}

func parseNodes(documents []document) iter.Seq[node] {
	return func(yield func(node) bool) {
		for _, d := range documents {
			if !yield(parseNode(d)) {
				return
			}
		}
	}
}
