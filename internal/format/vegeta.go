package format

import (
	"iter"
	"math"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// vegetaCase stands for the attack, which a report does not name.
var vegetaCase = caseID{name: "vegeta"}

// percentUnit is a share in percent.
func percentUnit(better bench.Direction) quantity.Unit {
	return quantity.Unit{Base: "%", Factor: 1, Better: better}
}

// goDuration reads a time such as "1m2.5s" in nanoseconds, and is NaN if s is none.
func goDuration(s string) float64 {
	if duration, err := time.ParseDuration(s); err == nil {
		return float64(duration)
	}
	if value, unit, ok := parseBinaryFigure(s); ok && unit.Base == bench.Nanoseconds {
		return unit.Scale(value)
	}
	return math.NaN()
}

var vegetaLine = pattern(`^\s*(Requests|Latencies|Bytes In|Bytes Out|Success)\s+\[([^\]]+)\]\s+(.+)$`)

// readVegetaText goes by the labels in brackets, which differ between versions.
func readVegetaText(s *sheet, content string) {
	for number, line := range lines(content) {
		match := vegetaLine().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		labels, values := strings.Split(match[2], ", "), strings.Split(match[3], ", ")
		for i, label := range labels[:min(len(labels), len(values))] {
			switch value := strings.TrimSpace(values[i]); {
			case match[1] == "Latencies":
				s.add(vegetaCase, latencyMetric(label), inNanoseconds, goDuration(value))
			case label == "throughput":
				s.add(vegetaCase, bench.MetricThroughput, perSecond, ungrouped(value))
			case label == "rate":
				s.add(vegetaCase, "request_rate", perSecond, ungrouped(value))
			case label == "mean":
				s.add(vegetaCase, labelName(match[1]), inBytes, ungrouped(value))
			case label == "ratio":
				s.addVegetaSuccess(number, ungrouped(strings.TrimSuffix(value, "%")))
			}
		}
	}
}

func isVegetaJSON(n node) bool { return n.has("latencies", "mean") && n.has("requests") }

// readVegetaJSON takes the last report on each attack: with -every, those before it are the totals so far.
func readVegetaJSON(s *sheet, reports iter.Seq[node]) {
	var last node
	for report := range reports {
		if start := last.text("earliest"); last.Exists() && (start == "" || start != report.text("earliest")) {
			readVegetaReport(s, last)
		}
		last = report
	}
	readVegetaReport(s, last)
}

func readVegetaReport(s *sheet, n node) {
	s.add(vegetaCase, "request_rate", perSecond, n.number("rate"))
	s.add(vegetaCase, bench.MetricThroughput, perSecond, n.number("throughput"))
	for statistic, value := range n.get("latencies").fields() {
		if statistic != "total" {
			s.add(vegetaCase, latencyMetric(statistic), inNanoseconds, value.number())
		}
	}
	for _, metric := range []string{"bytes_in", "bytes_out"} {
		s.add(vegetaCase, metric, inBytes, n.number(metric, "mean"))
	}
	s.addVegetaSuccess(n.line, 100*n.number("success"))
}

func (s *sheet) addVegetaSuccess(line int, percent float64) {
	s.add(vegetaCase, metricSuccess, percentUnit(bench.Higher), percent)
	if percent < 100 {
		s.warn(line, "only %.4g%% of vegeta's requests succeeded, and the latencies include the others", percent)
	}
}
