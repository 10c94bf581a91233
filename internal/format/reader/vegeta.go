package reader

import (
	"iter"
	"math"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("vegeta-text", "vegeta", readVegetaText, "[total, rate")
	registerJSONStream("vegeta-json", "vegeta", isVegetaJSON, readVegetaJSON)
}

// vegetaCase stands for the attack, which a report does not name.
var vegetaCase = sheet.Case{Name: "vegeta"}

// goDuration reads a time such as "1m2.5s" in nanoseconds, and is NaN if s is none.
func goDuration(s string) float64 {
	if duration, err := time.ParseDuration(s); err == nil {
		return float64(duration)
	}
	value, unit, ok := quantity.ParseBinaryFigure(s)
	if ok && unit.Base == bench.Nanoseconds {
		return unit.Scale(value)
	}
	return math.NaN()
}

var vegetaLine = logs.Pattern(`^\s*(Requests|Latencies|Bytes In|Bytes Out|Success)\s+\[([^\]]+)\]\s+(.+)$`)

// readVegetaText goes by the labels in brackets, which differ between versions.
func readVegetaText(s *sheet.Sheet, content string) {
	for number, line := range logs.Lines(content) {
		match := vegetaLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		labels, values := strings.Split(match[2], ", "), strings.Split(match[3], ", ")
		for i, label := range labels[:min(len(labels), len(values))] {
			switch value := strings.TrimSpace(values[i]); {
			case match[1] == "Latencies":
				s.Add(vegetaCase, latencyMetric(label), quantity.InNanoseconds, goDuration(value))
			case label == "throughput":
				s.Add(vegetaCase, bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(value))
			case label == "rate":
				s.Add(vegetaCase, "request_rate", quantity.PerSecond, quantity.Ungrouped(value))
			case label == "mean":
				s.Add(vegetaCase, table.LabelName(match[1]), quantity.InBytes, quantity.Ungrouped(value))
			case label == "ratio":
				addSuccess(s, number, vegetaCase, quantity.Ungrouped(strings.TrimSuffix(value, "%")))
			}
		}
	}
}

func isVegetaJSON(n jsondoc.Node) bool { return n.Has("latencies", "mean") && n.Has("requests") }

// readVegetaJSON takes the last report on each attack: with -every, those before it are the totals so far.
func readVegetaJSON(s *sheet.Sheet, reports iter.Seq[jsondoc.Node]) {
	var last jsondoc.Node
	for report := range reports {
		start := last.Text("earliest")
		if last.Exists() && (start == "" || start != report.Text("earliest")) {
			readVegetaReport(s, last)
		}
		last = report
	}
	readVegetaReport(s, last)
}

func readVegetaReport(s *sheet.Sheet, n jsondoc.Node) {
	s.Add(vegetaCase, "request_rate", quantity.PerSecond, n.Number("rate"))
	s.Add(vegetaCase, bench.MetricThroughput, quantity.PerSecond, n.Number("throughput"))
	for statistic, value := range n.Get("latencies").Fields() {
		if statistic != "total" {
			s.Add(vegetaCase, latencyMetric(statistic), quantity.InNanoseconds, value.Number())
		}
	}
	for _, metric := range []string{"bytes_in", "bytes_out"} {
		s.Add(vegetaCase, metric, quantity.InBytes, n.Number(metric, "mean"))
	}
	addSuccess(s, n.Line, vegetaCase, 100*n.Number("success"))
}
