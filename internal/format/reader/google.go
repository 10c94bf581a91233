package reader

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
	"stepwatch/internal/stats"
)

func init() {
	registerCSV("google-benchmark-csv", bench.HarnessGoogle, readGoogleCSV, "real_time", "name", "cpu_time")
	registerJSON("google-benchmark-json", bench.HarnessGoogle, isGoogleJSON, readGoogleJSON)
}

// googleRow is one repetition or aggregate of Google Benchmark, from any of its three reporters.
type googleRow struct {
	name string
	// aggregate is the statistic's name, and labelled is set if the file says which rows are aggregates.
	aggregate  string
	labelled   bool
	iterations string
	figures    []figure
	// failure is the error that a case reported, at that line.
	failure string
	line    int
}

// figure is one metric's value, not yet scaled.
type figure struct {
	metric string
	unit   quantity.Unit
	value  float64
}

func googleTimes(real, cpu float64, unit string) []figure {
	parsed := quantity.ParseUnit(cmp.Or(unit, "ns"))
	return []figure{{bench.MetricTime, parsed, real}, {bench.MetricCPUTime, parsed, cpu}}
}

// googleCounter understands a counter by its name, since only the console says which ones are rates.
func googleCounter(name string, value float64) figure {
	switch name {
	case "bytes_per_second":
		return figure{quantity.MetricBandwidth, quantity.BytesPerSecond, value}
	case "items_per_second":
		return figure{bench.MetricThroughput, quantity.PerSecond, value}
	case "allocs_per_iter":
		return figure{bench.MetricAllocs, quantity.InCounts, value}
	case "max_bytes_used", "total_allocated_bytes", "net_heap_growth":
		return figure{name, quantity.InBytes, value}
	}
	unit := quantity.InCounts
	lower := strings.ToLower(name)
	if strings.HasSuffix(lower, "rate") || strings.Contains(lower, "/s") ||
		strings.Contains(strings.ReplaceAll(lower, "_", ""), "persec") {
		unit.Better = bench.Higher
	}
	unit.Better = quantity.DirectionOf(name, unit.Better)
	return figure{name, unit, value}
}

// googleFigures gathers one metric of one case, in its base unit.
type googleFigures struct {
	id                        sheet.Case
	metric                    string
	unit                      quantity.Unit
	repetitions, mean, median []float64
}

// addGoogleRows adds the rows of one process: each case's repetitions, headed by their mean.
func addGoogleRows(s *sheet.Sheet, rows []googleRow, job string) {
	labelAggregates(rows)
	var order []*googleFigures
	all := map[[2]string]*googleFigures{}
	for _, row := range rows {
		family, _, _ := strings.Cut(row.name, "/")
		id := sheet.Case{Class: family, Name: row.name, Job: job}
		if row.failure != "" {
			s.Fail(row.line, id, row.failure)
		}
		if row.aggregate != "" && row.aggregate != "mean" && row.aggregate != "median" {
			continue
		}
		for _, f := range row.figures {
			value := f.unit.Scale(f.value)
			if f.metric == bench.MetricTime && !s.Check(id, f.metric, f.unit, value) || !quantity.Finite(value) {
				continue
			}
			key := [2]string{row.name, f.metric}
			if all[key] == nil {
				f.unit.Factor = 1
				all[key] = &googleFigures{id: id, metric: f.metric, unit: f.unit}
				order = append(order, all[key])
			}
			all[key].add(row.aggregate, value)
		}
	}
	for _, g := range order {
		s.Add(g.id, g.metric, g.unit, g.headline(), g.repetitions)
	}
}

func (g *googleFigures) add(aggregate string, value float64) {
	switch aggregate {
	case "":
		g.repetitions = append(g.repetitions, value)
	case "mean":
		g.mean = append(g.mean, value)
	default:
		g.median = append(g.median, value)
	}
}

func (g *googleFigures) headline() float64 {
	switch {
	case g.mean != nil:
		return stats.Mean(g.mean)
	case g.repetitions != nil:
		return stats.Mean(g.repetitions)
	}
	return stats.Mean(g.median)
}

// programJob tells apart namesakes in several programs, by the parts of their paths.
func programJob(path string) string {
	return sheet.JobOf(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })...)
}

// labelAggregates finds aggregates by name where the file does not say. A case may itself
// be called X_mean, so it takes an X_median or X_stddev close behind with the same iteration count.
func labelAggregates(rows []googleRow) {
	for i := 0; i < len(rows); i++ {
		base, ok := strings.CutSuffix(rows[i].name, "_mean")
		iterations := rows[i].iterations
		if !ok || rows[i].labelled || !slices.ContainsFunc(rows[i:min(i+3, len(rows))], func(r googleRow) bool {
			return r.name == base+"_stddev" && (r.iterations == iterations || r.iterations == "0") ||
				r.name == base+"_median" && r.iterations == iterations
		}) {
			continue
		}
		for first := i; i < len(rows); i++ {
			statistic, ok := strings.CutPrefix(rows[i].name, base+"_")
			if !ok || i > first && statistic == "mean" ||
				rows[i].iterations != iterations && statistic != "stddev" && statistic != "cv" {
				break
			}
			rows[i].name, rows[i].aggregate = base, statistic
		}
		i--
	}
}

func isGoogleFit(name string) bool {
	return strings.HasSuffix(name, "_BigO") || strings.HasSuffix(name, "_RMS")
}

func isGoogleJSON(n jsondoc.Node) bool {
	first := n.Get("benchmarks").Item(0)
	return first.Has("real_time") || first.Has("run_type") || n.Has("context", "num_cpus")
}

func readGoogleJSON(s *sheet.Sheet, n jsondoc.Node) {
	s.Note(bench.ContextHost, n.Text("context", "host_name"))
	var rows []googleRow
	for b := range n.Get("benchmarks").Items() {
		row := googleRow{name: b.Text("name"), labelled: b.Has("run_type"), iterations: b.Text("iterations")}
		if b.Text("run_type") == "aggregate" {
			row.aggregate = cmp.Or(b.Text("aggregate_name"), row.name[strings.LastIndexByte(row.name, '_')+1:])
			row.name = strings.TrimSuffix(row.name, "_"+row.aggregate)
		}
		switch {
		case b.Get("error_occurred").Bool():
			rows = append(rows, googleRow{name: row.name, failure: cmp.Or(b.Text("error_message"), "an error")})
		case !b.Get("skipped").Bool() && !isGoogleFit(row.name):
			row.figures = googleTimes(b.Number("real_time"), b.Number("cpu_time"), b.Text("time_unit"))
			for key, value := range b.Fields() {
				if value.Type == gjson.Number && !isGoogleField(key) {
					row.figures = append(row.figures, googleCounter(key, value.Num))
				}
			}
			rows = append(rows, row)
		}
	}
	addGoogleRows(s, rows, programJob(n.Text("context", "executable")))
}

func isGoogleField(key string) bool {
	switch key {
	case "name", "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations",
		"real_time", "cpu_time", "time_unit", "label", "error_occurred", "error_message":
		return true
	}
	return false
}

func readGoogleCSV(s *sheet.Sheet, t *table.Table) {
	t.Respell(
		"iterations",
		"cpu_time",
		"time_unit",
		"bytes_per_second",
		"items_per_second",
		"label",
		"error_occurred",
		"error_message",
	)
	t.Settle(func(column int) bool { return strings.HasSuffix(t.Titles[column], "_time") })
	var rows []googleRow
	for _, r := range t.Rows {
		row := googleRow{name: t.Cell(r, "name"), iterations: t.Cell(r, "iterations"), line: r.Line}
		real := t.Cell(r, "real_time")
		_, notFinite := quantity.NotFinite(real)
		switch {
		case strings.EqualFold(t.Cell(r, "error_occurred"), "true"):
			row.failure = cmp.Or(t.Cell(r, "error_message"), "an error")
		case isGoogleFit(row.name) || math.IsNaN(t.Number(real)) && !notFinite:
			continue
		default:
			row.figures = googleTimes(t.Number(real), t.Number(t.Cell(r, "cpu_time")), t.Cell(r, "time_unit"))
		}
		for i, title := range t.Titles {
			if !isGoogleField(title) && title != "" {
				row.figures = append(row.figures, googleCounter(title, t.Number(r.Cell(i))))
			}
		}
		rows = append(rows, row)
	}
	addGoogleRows(s, rows, "")
}
