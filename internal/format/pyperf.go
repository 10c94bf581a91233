package format

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

func isPyperfJSON(n node) bool { return n.get("benchmarks").item(0).has("runs") }

// readPyperfJSON takes each worker's values; its warm-ups and the calibration run are no results.
func readPyperfJSON(s *sheet, n node) {
	common := map[string]string{}
	for key, value := range n.get("metadata").fields() {
		common[key] = value.String()
	}
	for b := range n.get("benchmarks").items() {
		own := b.either("metadata", "common_metadata").indexed()
		metadata := func(key string) string { return cmp.Or(own.text(key), common[key]) }
		s.note(bench.ContextCPU, metadata("cpu_model_name"))
		s.note(bench.ContextHost, metadata("hostname"))
		s.note(bench.ContextToolchain, joinNames(" ", metadata("python_implementation"), metadata("python_version")))
		var workers, peaks [][]float64
		for run := range b.get("runs").items() {
			if values := run.either("values", "samples").numbers(); len(values) > 0 {
				workers = append(workers, values)
				if peak := run.get("metadata").either("command_max_rss", "mem_max_rss").number(); finite(peak) {
					peaks = append(peaks, []float64{peak})
				}
			}
		}
		id := caseID{name: cmp.Or(metadata("name"), b.text("name"), "pyperf")}
		unit := namedUnit("", cmp.Or(strings.Replace(metadata("unit"), "integer", "count", 1), "second"))
		if workers == nil {
			s.failed(0, id.name, "")
		}
		s.add(id, "", unit, stats.Mean(slices.Concat(workers...)), workers...)
		if unit.Base == bench.Nanoseconds {
			s.add(id, bench.MetricMaxRSS, inBytes, stats.Mean(slices.Concat(peaks...)), peaks...)
		}
	}
}

// readPyperfText reads what pyperf and pyperformance print. The latter prints each result again under "### name ###".
func readPyperfText(s *sheet, content string) {
	heading, printed := "", map[string]bool{}
	for _, line := range lines(content) {
		if name, ok := strings.CutPrefix(line, "### "); ok {
			heading = strings.TrimSuffix(name, " ###")
		}
		name, figures, ok := strings.Cut(line, "Mean +- std dev: ")
		if name = strings.TrimSuffix(strings.TrimSpace(name), ":"); !ok || name == "" && printed[heading] || strings.Contains(figures, "->") {
			continue
		}
		mean, _, _ := strings.Cut(figures, " +- ")
		if value, unit, ok := parseBinaryFigure(mean); ok {
			s.add(caseID{name: cmp.Or(name, heading, "timeit")}, "", unit, value)
			printed[name] = name != ""
		}
	}
}
