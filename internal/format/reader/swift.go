package reader

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() { registerText("swift-benchmark", "swift-benchmark", readSwift, " p100 ") }

// swiftMetrics gives package-benchmark's metrics the names that other harnesses' have.
var swiftMetrics = map[string]string{
	"Time (wall clock)": bench.MetricTime, "Time (total CPU)": bench.MetricCPUTime,
	"Time (user CPU)": metricUserTime, "Time (system CPU)": metricSystemTime,
	"Throughput (# / s)": bench.MetricThroughput, "Throughput (scaled / s)": bench.MetricThroughput,
	"Memory (resident peak)": bench.MetricMaxRSS, "Malloc (total)": bench.MetricAllocs,
}

// swiftTitle is a metric's or a case's name, its unit or prefix, and the star of a figure for each iteration.
var swiftTitle = logs.Pattern(`^(.*?)(?: \((ns|μs|µs|ms|s|[#KMGTP])\))?(?: ?\*)?$`)

// swiftTables reads package-benchmark's tables, as text or Markdown, grouped by benchmark or by metric.
type swiftTables struct {
	*sheet.Sheet
	baseline, target string
	heading          string // the text above the table
	table            table.Table
}

func readSwift(s *sheet.Sheet, content string) {
	r := &swiftTables{Sheet: s}
	above := ""
	for _, line := range logs.Lines(content) {
		row := table.Row{Cells: table.Cells(strings.Trim(strings.ReplaceAll(line, "│", "|"), "|"), '|')}
		title, isMarkdown := strings.CutPrefix(line, "## ")
		switch {
		case len(row.Cells) > 1 && slices.Contains(row.Cells, "p50"):
			r.table.Titles = row.Cells
		case len(row.Cells) > 1:
			r.readRow(row)
		case line == "" || strings.ContainsAny(line, "═─") || strings.HasPrefix(line, "=="):
		case isMarkdown || strings.HasPrefix(above, "=="):
			r.readTitle(title)
		default:
			r.heading, r.table.Titles = strings.TrimPrefix(line, "### "), nil
		}
		above = line
	}
}

func (r *swiftTables) readTitle(title string) {
	if strings.HasPrefix(title, "Baseline '") {
		r.baseline = title
	} else {
		r.target = title
	}
}

func (r *swiftTables) readRow(row table.Row) {
	t := &r.table
	if len(row.Cells) != len(t.Titles) || !logs.StartsWithDigit(strings.TrimPrefix(t.Cell(row, "p50"), "-")) {
		return
	}
	title := swiftTitle().FindStringSubmatch(row.Cells[0])
	id := sheet.Case{Class: r.target, Name: sheet.JoinNames(":", r.target, r.heading), Job: r.baseline}
	metric := title[1]
	if t.Titles[0] == "Test" {
		id.Class, _, _ = strings.Cut(title[1], ":")
		id.Name, metric = title[1], r.heading
	} else if t.Titles[0] != "Metric" { // a comparison with a saved baseline
		return
	}
	unit := swiftUnit(metric, title[2])
	if quantity.Ungrouped(t.Cell(row, "p0")) > quantity.Ungrouped(t.Cell(row, "p100")) { // the best comes first
		unit = unit.Toward(bench.Higher)
	}
	name := cmp.Or(swiftMetrics[metric], strings.Join(strings.FieldsFunc(strings.ToLower(metric), isSwiftBreak), "_"))
	r.Add(id, name, unit, quantity.Ungrouped(t.Cell(row, "p50")))
}

func isSwiftBreak(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func swiftUnit(metric, stated string) quantity.Unit {
	if strings.HasSuffix(stated, "s") {
		return quantity.ParseUnit(stated)
	}
	unit := quantity.InCounts
	if strings.HasPrefix(metric, "Throughput") {
		unit = quantity.PerSecond
	} else if strings.HasPrefix(metric, "Memory") || strings.Contains(strings.ToLower(metric), "bytes") {
		unit = quantity.InBytes
	}
	unit.Factor = cmp.Or(quantity.Prefix(stated), 1)
	return unit
}
