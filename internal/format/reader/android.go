package reader

import (
	"slices"
	"strings"
	"unicode"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() { registerJSON("android", "android", isAndroidJSON, readAndroidJSON) }

func isAndroidJSON(n jsondoc.Node) bool {
	first := n.Get("benchmarks").Item(0)
	return first.Has("className") && (first.Has("metrics") || first.Has("sampledMetrics"))
}

// readAndroidJSON reads the benchmarkData.json of Macrobenchmark and Microbenchmark.
func readAndroidJSON(s *sheet.Sheet, n jsondoc.Node) {
	build := n.Get("context", "build").Indexed()
	s.Note(bench.ContextCPU, build.Text("model"))
	for b := range n.Get("benchmarks").Items() {
		class := b.Text("className")
		job := sheet.JobOf(build.Text("model"), sheet.JoinNames("=", "sdk", build.Text("version", "sdk")))
		id := sheet.Case{Class: class, Name: sheet.JoinNames(".", class, b.Text("name")), Job: job}
		for name, metric := range b.Get("metrics").Fields() {
			if name == "frameCount" { // how many frames were sampled
				continue
			}
			title, unit := androidMetric(name)
			var runs [][]float64
			for _, run := range metric.Get("runs").Numbers() {
				runs = append(runs, []float64{run})
			}
			if b.Has("metrics", "timeNs") { // a microbenchmark runs in one process
				runs = [][]float64{slices.Concat(runs...)}
			}
			s.Add(id, title, unit, metric.Number("median"), runs...)
		}
		for name, metric := range b.Get("sampledMetrics").Fields() {
			title, unit := androidMetric(name)
			for _, percentile := range []string{"p50", "p90", "p95", "p99"} {
				s.Add(id, title+"_"+percentile, unit, metric.Number(percentile))
			}
		}
	}
}

// androidMetric takes the unit from the end of a name, as in "timeToInitialDisplayMs".
func androidMetric(name string) (string, quantity.Unit) {
	switch name {
	case "timeNs":
		return bench.MetricTime, quantity.InNanoseconds
	case "allocationCount":
		return bench.MetricAllocs, quantity.InCounts
	}
	units := map[string]string{
		"Ns":      "ns",
		"Us":      "us",
		"Ms":      "ms",
		"Kb":      "KiB",
		"Uw":      "µW",
		"Uws":     "µJ",
		"Mah":     "mAh",
		"Percent": "%",
	}
	at := max(0, strings.LastIndexFunc(name, unicode.IsUpper))
	unit, known := units[name[at:]]
	switch {
	case known && at > 0:
		return name[:at], quantity.NamedUnit(name, unit)
	case name[at:] == "Count":
		return name, quantity.InCounts
	}
	return name, quantity.NamedUnit(name, "")
}
