// Package reader reads what harnesses write. Each harness has a file, which registers its formats.
package reader

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// textFormat reads console output or a table. A log may hold several, so each
// format whose marker is in the content gets to read it.
type textFormat struct {
	name, harness string
	markers       []string
	read          func(*sheet.Sheet, string)
}

// jsonFormat reads all the JSON documents of an input that it recognises.
type jsonFormat struct {
	name, harness string
	recognise     func(jsondoc.Node) bool
	read          func(*sheet.Sheet, iter.Seq[jsondoc.Node])
}

var (
	textFormats []textFormat
	// looseFormats have a shape that other JSON may have too, so they are tried last.
	jsonFormats, looseFormats []jsonFormat
	tableHeaders              []func(titles []string) bool
)

func registerText(name, harness string, read func(*sheet.Sheet, string), markers ...string) {
	textFormats = append(textFormats, textFormat{name, harness, markers, read})
}

// registerCSV adds a CSV that is known by its titles, which read gets in this spelling.
// The first title, as written or in either letter case, is the marker.
func registerCSV(name, harness string, read func(*sheet.Sheet, *table.Table), titles ...string) {
	accept := table.HasTitles(titles...)
	claimTable(accept)
	readAll := func(s *sheet.Sheet, content string) {
		for _, t := range table.Find(content, table.CSV, "", accept) {
			t.Respell(titles...)
			read(s, t)
			if t.Ambiguous != nil {
				s.Refuse(t.Line, "in this table, %v", t.Ambiguous)
			}
			if t.Unread != nil {
				s.Warn(t.Line, "in this table, %v, so it is left out", t.Unread)
			}
		}
	}
	registerText(name, harness, readAll, anyCase(titles[0])...)
}

// anyCase lists the ways in which a spreadsheet's user may have respelt a title.
func anyCase(title string) []string {
	spaced := strings.ReplaceAll(strings.ToLower(title), "_", " ")
	capitalised := cases.Title(language.Und).String(spaced)
	return []string{
		title,
		strings.ToLower(title),
		strings.ToUpper(title),
		capitalised,
		strings.ReplaceAll(spaced, " ", "_"),
	}
}

// claimTable keeps a harness's table from being read as stepwatch's own CSV.
func claimTable(accept func(titles []string) bool) { tableHeaders = append(tableHeaders, accept) }

func registerJSON(name, harness string, recognise func(jsondoc.Node) bool, read func(*sheet.Sheet, jsondoc.Node)) {
	registerJSONStream(name, harness, recognise, each(read))
}

// registerJSONStream is for a format whose documents must be read together.
func registerJSONStream(
	name, harness string, recognise func(jsondoc.Node) bool, read func(*sheet.Sheet, iter.Seq[jsondoc.Node]),
) {
	jsonFormats = append(jsonFormats, jsonFormat{name, harness, recognise, read})
}

func registerLooseJSON(name string, recognise func(jsondoc.Node) bool, read func(*sheet.Sheet, jsondoc.Node)) {
	looseFormats = append(looseFormats, jsonFormat{name, "", recognise, each(read)})
}

func each(read func(*sheet.Sheet, jsondoc.Node)) func(*sheet.Sheet, iter.Seq[jsondoc.Node]) {
	return func(s *sheet.Sheet, documents iter.Seq[jsondoc.Node]) {
		for document := range documents {
			read(s, document)
		}
	}
}

// Names lists the harnesses' formats.
func Names() []string {
	names := []string{formatGoText, formatCriterion}
	for _, format := range textFormats {
		names = append(names, format.name)
	}
	for _, format := range slices.Concat(jsonFormats, looseFormats) {
		names = append(names, format.name)
	}
	return names
}

// KnowsTable reports whether a header is that of a harness's table.
func KnowsTable(titles []string) bool {
	return slices.ContainsFunc(tableHeaders, func(accept func([]string) bool) bool { return accept(titles) })
}

// Read reads what any harness wrote in a file or a log. If it finds
// nothing, it returns the fault of any JSON that the content starts with.
func Read(s *sheet.Sheet, content string) (malformed error) {
	content = logs.WithoutPrefixes(logs.Plain(content))
	malformed = readPlain(s, content)
	if !s.Blank() {
		return nil
	}
	bare := logs.WithoutAnyPrefix(content)
	if len(bare) < len(content) {
		return readPlain(s, bare)
	}
	return malformed
}

func readPlain(s *sheet.Sheet, content string) (malformed error) {
	rest, fault := readDocuments(s, content)
	if fault != nil && fault.Certain {
		s.Refuse(fault.Line, "%s", fault.Cause)
		return nil
	}
	readText(s, strings.ReplaceAll(rest, "\u00a0", " ")) // as text copied from a web page has
	if fault != nil {
		return s.ErrorAt(fault.Line, "%s", fault.Cause)
	}
	line := logs.LongLine(rest)
	if line > 0 && !strings.HasSuffix(s.Formats(), "ml") { // XML and HTML are not read by line
		s.Warn(line, "left out lines longer than the limit of %d MiB", logs.MaxLineBytes>>20)
	}
	return nil
}

func readText(s *sheet.Sheet, content string) {
	// Go's reader takes its lines away, since other harnesses' rows can look like them.
	isIn := func(marker string) bool { return strings.Contains(content, marker) }
	if s.Allows(formatGoText) && (isIn("Benchmark") || isIn(" failed]")) {
		s.Begin(formatGoText, bench.HarnessGo)
		content = readGoText(s, content)
	}
	for _, format := range textFormats {
		if s.Allows(format.name) && slices.ContainsFunc(format.markers, isIn) {
			s.Begin(format.name, format.harness)
			format.read(s, content)
		}
	}
}
