package reader

import (
	"encoding/xml"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("phpbench-xml", "phpbench", readPHPBenchXML, "<phpbench")
	registerText("phpbench-text", "phpbench", readPHPBenchText, " Mo", "[Mo", "rstdev")
}

func phpBenchCase(class, subject, set string) sheet.Case {
	class = strings.TrimPrefix(class, `\`)
	if set == "0" { // the one set of a subject with no parameters, in older versions
		set = ""
	}
	return sheet.Case{Class: class, Name: sheet.JoinNames(" # ", sheet.JoinNames("::", class, subject), set)}
}

// phpBenchVariant is one subject with one set of parameters. Each iteration is a process.
type phpBenchVariant struct {
	class, subject, set, tag string
	revolutions              float64
	times, peaks             [][]float64
}

func (v *phpBenchVariant) id() sheet.Case {
	id := phpBenchCase(v.class, v.subject, v.set)
	id.Job = v.tag
	return id
}

// readPHPBenchXML takes the mode, as the console does. A baseline's figures have an element of their own.
func readPHPBenchXML(s *sheet.Sheet, content string) {
	var v phpBenchVariant
	walkXML(s, content, "phpbench", func(_ []xml.StartElement, element xml.StartElement) {
		number := func(name string) float64 { return quantity.Ungrouped(attribute(element, name)) }
		switch element.Name.Local {
		case "suite":
			v.tag = attribute(element, "tag")
		case "benchmark":
			v.class = attribute(element, "class")
		case "subject":
			v.subject = attribute(element, "name")
		case "variant":
			v.set, v.revolutions, v.times, v.peaks = "", number("revs"), nil, nil
		case "parameter-set":
			v.set = attribute(element, "name")
		case "error":
			s.Fail(0, v.id(), attribute(element, "exception-class"))
		case "iteration":
			v.times = append(v.times, []float64{number("time-net") / v.revolutions})
			v.peaks = append(v.peaks, []float64{number("mem-peak")})
		case "stats":
			s.Add(v.id(), bench.MetricTime, quantity.InMicroseconds, number("mode"), v.times...)
			s.Add(v.id(), "peak_memory", quantity.InBytes, sheet.Median(slices.Concat(v.peaks...)), v.peaks...)
		}
	})
}

var (
	// phpBenchRow takes the first mode: one after "vs." is a baseline's.
	phpBenchRow     = logs.Pattern(`^ +(\S.*?)\.+(?:R\d+ )?I-?\d+ .*?\bMo(\d[\d.,]*[^\s\]]+)`)
	phpBenchFailure = logs.Pattern(` (\w+) +ERROR$`)
	phpBenchClass   = logs.Pattern(`^\\?\w+(?:\\\w+)*$`)
)

// readPHPBenchText reads the progress lines or, without them, the aggregate report, which has shorter names.
func readPHPBenchText(s *sheet.Sheet, content string) {
	class, seen := "", sheet.Namesakes{}
	isPHPBench := strings.Contains(content, "PHPBench")
	for number, line := range logs.Lines(content) {
		switch {
		case strings.Contains(line, "Mo") && phpBenchRow().MatchString(line):
			row := phpBenchRow().FindStringSubmatch(line)
			s.AddText(seen.Distinct(phpBenchCase(class, row[1], "")), "", row[2])
		case isPHPBench && phpBenchFailure().MatchString(line):
			s.Fail(number, phpBenchCase(class, phpBenchFailure().FindStringSubmatch(line)[1], ""), "")
		case (isPHPBench || strings.HasPrefix(line, `\`)) && phpBenchClass().MatchString(line):
			class = line
		}
	}
	if len(seen) > 0 {
		return
	}
	for _, t := range table.Find(content, table.Markdown, "rstdev", table.HasTitles("subject", "mode")) {
		for _, row := range t.Rows {
			id := seen.Distinct(phpBenchCase(t.Cell(row, "benchmark"), t.Cell(row, "subject"), t.Cell(row, "set")))
			mode, _ := logs.CutField(t.Cell(row, "mode"))
			peak, _ := logs.CutField(t.Cell(row, "mem_peak"))
			s.AddText(id, "", mode)
			s.AddText(id, "peak_memory", peak)
		}
	}
}
