package reader

import (
	"strings"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() { registerText("divan", "divan", readDivan, "│ slowest") }

var (
	// divanRow captures a row's branches, and its name with the fastest time.
	divanRow     = logs.Pattern(`^((?:│  |   )*)[├╰]─ (.*?)(?:  +(\S+ \S+|\(ignored\)))? *(│.*)?$`)
	divanHeader  = logs.Pattern(`^(\S+) +fastest +│ slowest +│ median `)
	divanSection = logs.Pattern(`^[│ ]*([a-z ]+): *│`)
)

// divanTree reads Divan's table, whose rows form a tree. A case's value is its median.
type divanTree struct {
	*sheet.Sheet
	path    []string
	id      sheet.Case
	section string // of the allocations that are being listed
	open    bool   // a case has been started, and has no figures yet
}

func readDivan(s *sheet.Sheet, content string) {
	r := &divanTree{Sheet: s}
	for number, line := range logs.Lines(content) {
		header := divanHeader().FindStringSubmatch(line)
		switch {
		case header != nil:
			r.path, r.id, r.open = header[1:2], sheet.Case{}, false
		case r.path == nil:
		case r.open && strings.Contains(line, "panicked at"):
			r.Fail(number, r.id, line)
		default:
			r.readLine(line)
		}
	}
}

func (r *divanTree) readLine(line string) {
	row := divanRow().FindStringSubmatch(line)
	if row != nil {
		depth := min(1+utf8.RuneCountInString(row[1])/3, len(r.path))
		class := strings.Join(r.path[:depth], "::")
		r.path = append(r.path[:depth], row[2])
		r.id, r.section, r.open = sheet.Case{Class: class, Name: class + "::" + row[2]}, "", row[4] == ""
		r.AddText(r.id, bench.MetricTime, divanMedian(row[4]))
		return
	}
	median := divanMedian(line)
	section := divanSection().FindStringSubmatch(line)
	switch {
	case section != nil:
		r.section = strings.ReplaceAll(section[1], " ", "_")
	case median == "" || r.id.Name == "":
	case r.open: // the benchmark printed something after its name
		r.open = !r.AddText(r.id, bench.MetricTime, median)
	case r.section == "":
		r.AddText(r.id, divanCounter(median), median)
	case strings.HasSuffix(median, "B"):
		r.AddText(r.id, r.section+"_bytes", median)
	default:
		r.Add(r.id, r.section+"s", quantity.InCounts, quantity.Ungrouped(median))
	}
}

// divanMedian counts from the right, since the tree's branches look like the columns' borders.
func divanMedian(line string) string {
	const cellsFromMedian = 4
	cells := strings.Split(line, "│")
	if len(cells) <= cellsFromMedian {
		return ""
	}
	return strings.TrimSpace(cells[len(cells)-cellsFromMedian])
}

func divanCounter(figure string) string {
	switch {
	case strings.HasSuffix(figure, "char/s"):
		return "chars"
	case strings.HasSuffix(figure, "Hz"):
		return "cycle_rate"
	}
	return ""
}
