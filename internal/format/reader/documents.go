package reader

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
)

const dataJSPrefix = "window.BENCHMARK_DATA"

// readDocuments reads each JSON document that starts a line, whatever stands
// around it. It returns the content with those blanked, and the first fault.
func readDocuments(s *sheet.Sheet, content string) (string, *jsondoc.Fault) {
	formats := slices.DeleteFunc(
		slices.Concat(jsonFormats, looseFormats),
		func(f jsonFormat) bool { return !s.Allows(f.name) },
	)
	found := make([][]jsondoc.Document, len(formats))
	var rest strings.Builder
	var first *jsondoc.Fault
	copied, line, counted := 0, 1, 0
	indent := len(content) - len(strings.TrimLeft(strings.TrimPrefix(content, dataJSPrefix), " =\t\n"))
	for start := nextDocument(content, 0); start >= 0; {
		line, counted = line+strings.Count(content[counted:start], "\n"), start
		text, length, fault := jsondoc.Scan(content[start:])
		if fault == nil {
			parsed := jsondoc.Parse(jsondoc.Document{Text: text, Line: line})
			i := slices.IndexFunc(formats, func(f jsonFormat) bool { return f.recognise(parsed) })
			if i >= 0 {
				found[i] = append(found[i], jsondoc.Document{Text: text, Line: line})
			}
			if i >= 0 || strings.Contains(text, `":`) ||
				strings.Contains(text, "\n") { // not the start of a name, as in "[1]*1000"
				rest.WriteString(content[copied:start])
				rest.WriteString(strings.Repeat("\n", strings.Count(content[start:start+length], "\n")))
				copied = start + length
			}
		} else {
			first = cmp.Or(first, weigh(s, fault, line, content[start:start+length], start <= indent))
		}
		start = nextDocument(content, start+max(length, 1))
	}
	for i, format := range formats {
		if len(found[i]) > 0 {
			s.Begin(format.name, format.harness)
			format.read(s, parseNodes(found[i]))
		}
	}
	if copied == 0 {
		return content, first
	}
	return rest.String() + content[copied:], first
}

// weigh decides what a fault means, since a log has lines such as "[1/2] Building" that are no JSON at all.
func weigh(s *sheet.Sheet, fault *jsondoc.Fault, line int, scanned string, opensInput bool) *jsondoc.Fault {
	fault.Line += line
	opening := strings.TrimLeft(scanned, "[ \t\n")
	object := strings.HasPrefix(opening, "{")
	switch keyed := object && strings.HasPrefix(strings.TrimSpace(opening[1:]), `"`); {
	case fault.Certain:
	case keyed && opensInput && fault.Line > line:
		fault.Certain = true
	case keyed && !opensInput:
		s.Warn(fault.Line, "left out %s", fault.Cause)
		return nil
	case !object || !opensInput:
		return nil
	}
	return fault
}

// nextDocument finds a bracket at the start of a line, or right after the last document.
func nextDocument(content string, from int) int {
	if from > 0 && content[from-1] != '}' && content[from-1] != ']' && content[from-1] != '\n' {
		from = logs.LineAfter(content, from)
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
		from = logs.LineAfter(content, from)
	}
	return -1
}

func parseNodes(documents []jsondoc.Document) iter.Seq[jsondoc.Node] {
	return func(yield func(jsondoc.Node) bool) {
		for _, d := range documents {
			if !yield(jsondoc.Parse(d)) {
				return
			}
		}
	}
}
