package reader

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/stats"
)

func init() {
	registerText("pyperf-text", "pyperf", readPyperfText, "Mean +- std dev: ")
	registerJSON("pyperf", "pyperf", isPyperfJSON, readPyperfJSON)
}

func isPyperfJSON(n jsondoc.Node) bool { return n.Get("benchmarks").Item(0).Has("runs") }

// readPyperfJSON takes each worker's values; its warm-ups and the calibration run are no results.
func readPyperfJSON(s *sheet.Sheet, n jsondoc.Node) {
	common := map[string]string{}
	for key, value := range n.Get("metadata").Fields() {
		common[key] = value.String()
	}
	for b := range n.Get("benchmarks").Items() {
		own := b.Either("metadata", "common_metadata").Indexed()
		metadata := func(key string) string { return cmp.Or(own.Text(key), common[key]) }
		s.Note(bench.ContextCPU, metadata("cpu_model_name"))
		s.Note(bench.ContextHost, metadata("hostname"))
		s.Note(bench.ContextToolchain, sheet.JoinNames(" ", metadata("python_implementation"), metadata("python_version")))
		var workers, peaks [][]float64
		for run := range b.Get("runs").Items() {
			values := run.Either("values", "samples").Numbers()
			if len(values) > 0 {
				workers = append(workers, values)
				peak := run.Get("metadata").Either("command_max_rss", "mem_max_rss").Number()
				if quantity.Finite(peak) {
					peaks = append(peaks, []float64{peak})
				}
			}
		}
		id := sheet.Case{Name: cmp.Or(metadata("name"), b.Text("name"), "pyperf")}
		unit := quantity.NamedUnit("", cmp.Or(strings.Replace(metadata("unit"), "integer", "count", 1), "second"))
		if workers == nil {
			s.Fail(0, id, "")
		}
		s.Add(id, "", unit, stats.Mean(slices.Concat(workers...)), workers...)
		if unit.Base == bench.Nanoseconds {
			s.Add(id, bench.MetricMaxRSS, quantity.InBytes, stats.Mean(slices.Concat(peaks...)), peaks...)
		}
	}
}

// readPyperfText reads what pyperf and pyperformance print. The latter prints each result again under "### name ###".
func readPyperfText(s *sheet.Sheet, content string) {
	heading, printed := "", map[string]bool{}
	for _, line := range logs.Lines(content) {
		if strings.HasPrefix(line, "### ") {
			heading = strings.TrimSuffix(line[len("### "):], " ###")
		}
		name, figures, ok := strings.Cut(line, "Mean +- std dev: ")
		name = strings.TrimSuffix(strings.TrimSpace(name), ":")
		if !ok || name == "" && printed[heading] || strings.Contains(figures, "->") {
			continue
		}
		mean, _, _ := strings.Cut(figures, " +- ")
		value, unit, ok := quantity.ParseBinaryFigure(mean)
		if ok {
			s.Add(sheet.Case{Name: cmp.Or(name, heading, "timeit")}, "", unit, value)
			printed[name] = name != ""
		}
	}
}
