package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/stats"
)

// googleRow is one repetition or aggregate of Google Benchmark, from any of its three reporters.
type googleRow struct {
	name string
	// aggregate is the statistic's name, and labelled is set if the file says which rows are aggregates.
	aggregate  string
	labelled   bool
	iterations string
	figures    []figure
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
		return figure{quantity.MetricBandwidth, bytesPerSecond, value}
	case "items_per_second":
		return figure{bench.MetricThroughput, perSecond, value}
	case "allocs_per_iter":
		return figure{bench.MetricAllocs, inCounts, value}
	case "max_bytes_used", "total_allocated_bytes", "net_heap_growth":
		return figure{name, inBytes, value}
	}
	unit := inCounts
	if lower := strings.ToLower(name); strings.HasSuffix(lower, "rate") || strings.Contains(lower, "/s") || strings.Contains(strings.ReplaceAll(lower, "_", ""), "persec") {
		unit.Better = bench.Higher
	}
	unit.Better = quantity.DirectionOf(name, unit.Better)
	return figure{name, unit, value}
}

// addGoogleRows adds the rows of one process: each case's repetitions, headed by their mean.
func (s *sheet) addGoogleRows(rows []googleRow, job string) {
	labelAggregates(rows)
	type key struct{ name, metric string }
	type gathered struct {
		unit            quantity.Unit
		repetitions     []float64
		mean, otherwise []float64
	}
	var order []key
	all := map[key]*gathered{}
	for _, row := range rows {
		if row.aggregate != "" && row.aggregate != "mean" && row.aggregate != "median" {
			continue
		}
		for _, f := range row.figures {
			k, value := key{row.name, f.metric}, f.unit.Scale(f.value)
			if !finite(value) {
				continue
			}
			if all[k] == nil {
				f.unit.Factor = 1
				all[k], order = &gathered{unit: f.unit}, append(order, k)
			}
			switch g := all[k]; row.aggregate {
			case "":
				g.repetitions = append(g.repetitions, value)
			case "mean":
				g.mean = append(g.mean, value)
			default:
				g.otherwise = append(g.otherwise, value)
			}
		}
	}
	for _, k := range order {
		g := all[k]
		headline := g.mean
		if headline == nil {
			headline = g.repetitions
		}
		if headline == nil {
			headline = g.otherwise
		}
		family, _, _ := strings.Cut(k.name, "/")
		s.add(caseID{family, k.name, job}, k.metric, g.unit, stats.Mean(headline), g.repetitions)
	}
}

// labelAggregates finds aggregates by name where the file does not say. A case may itself
// be called X_mean, so it takes an X_median or X_stddev close behind with the same iteration count.
func labelAggregates(rows []googleRow) {
	for i := 0; i < len(rows); i++ {
		base, ok := strings.CutSuffix(rows[i].name, "_mean")
		iterations := rows[i].iterations
		if !ok || rows[i].labelled || !slices.ContainsFunc(rows[i:min(i+3, len(rows))], func(r googleRow) bool {
			return r.name == base+"_stddev" && (r.iterations == iterations || r.iterations == "0") || r.name == base+"_median" && r.iterations == iterations
		}) {
			continue
		}
		for first := i; i < len(rows); i++ {
			statistic, ok := strings.CutPrefix(rows[i].name, base+"_")
			if !ok || i > first && statistic == "mean" || rows[i].iterations != iterations && statistic != "stddev" && statistic != "cv" {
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

func isGoogleJSON(n node) bool {
	first := n.get("benchmarks").item(0)
	return first.has("real_time") || first.has("run_type") || n.has("context", "num_cpus")
}

func readGoogleJSON(s *sheet, n node) {
	s.note(bench.ContextHost, n.text("context", "host_name"))
	var rows []googleRow
	for b := range n.get("benchmarks").items() {
		row := googleRow{name: b.text("name"), labelled: b.has("run_type"), iterations: b.text("iterations")}
		if b.text("run_type") == "aggregate" {
			row.aggregate = cmp.Or(b.text("aggregate_name"), row.name[strings.LastIndexByte(row.name, '_')+1:])
			row.name = strings.TrimSuffix(row.name, "_"+row.aggregate)
		}
		switch {
		case b.get("error_occurred").Bool():
			s.failed(0, row.name, b.text("error_message"))
		case !b.get("skipped").Bool() && !isGoogleFit(row.name):
			row.figures = googleTimes(b.number("real_time"), b.number("cpu_time"), b.text("time_unit"))
			for key, value := range b.fields() {
				if value.Type == gjson.Number && !isGoogleField(key) {
					row.figures = append(row.figures, googleCounter(key, value.Num))
				}
			}
			rows = append(rows, row)
		}
	}
	s.addGoogleRows(rows, "")
}

func isGoogleField(key string) bool {
	switch key {
	case "name", "family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations",
		"real_time", "cpu_time", "time_unit", "label", "error_occurred", "error_message":
		return true
	}
	return false
}

func readGoogleCSV(s *sheet, content string) {
	known := []string{"name", "iterations", "real_time", "cpu_time", "time_unit", "bytes_per_second", "items_per_second", "label", "error_occurred", "error_message"}
	accept := func(titles []string) bool {
		if len(titles) < 5 {
			return false
		}
		titles = respell(titles, "name", "real_time")
		return slices.Contains(titles, "name") && slices.Contains(titles, "real_time")
	}
	for _, t := range findTables(content, csvSeparators, "", accept) {
		t.titles = respell(t.titles, known...)
		t.settle(func(column int) bool { return strings.HasSuffix(t.titles[column], "_time") })
		var rows []googleRow
		for _, r := range t.rows {
			row := googleRow{name: t.cell(r, "name"), iterations: t.cell(r, "iterations")}
			if strings.EqualFold(t.cell(r, "error_occurred"), "true") {
				s.failed(r.line, row.name, t.cell(r, "error_message"))
				continue
			}
			if isGoogleFit(row.name) || !finite(t.number(t.cell(r, "real_time"))) {
				continue
			}
			row.figures = googleTimes(t.number(t.cell(r, "real_time")), t.number(t.cell(r, "cpu_time")), t.cell(r, "time_unit"))
			for i, title := range t.titles {
				if !isGoogleField(title) && title != "" {
					row.figures = append(row.figures, googleCounter(title, t.number(r.cell(i))))
				}
			}
			rows = append(rows, row)
		}
		s.addGoogleRows(rows, "")
	}
}
