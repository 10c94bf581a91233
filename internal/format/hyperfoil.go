package format

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

func hyperfoilCase(phase, metric string) caseID {
	return caseID{class: phase, name: joinNames("/", phase, metric)}
}

var (
	wideGap             = pattern(` {2,}`)
	hyperfoilPercentile = pattern(`^p[\d.]+$`)
)

// readHyperfoilText reads the table of the stats command. Where it wraps, the figures read here are on a row's first line.
func readHyperfoilText(s *sheet, content string) {
	var titles []string
	phase, recent := "", false
	for _, line := range lines(content) {
		if strings.Contains(line, "stats from run") {
			recent = strings.Contains(line, "Recent") // the last second of a running test
		}
		if words := strings.Fields(line); len(words) > 3 && words[0] == "PHASE" && words[1] == "METRIC" {
			titles = words
		}
		if titles == nil || recent {
			continue
		}
		// A row starts with its phase, which is blank if it is the one above, and its metric.
		cells := wideGap().Split(strings.TrimSpace(line), len(titles)+1)
		if strings.HasPrefix(line, " ") && len(cells) > 1 && !startsWithDigit(cells[0]) && startsWithDigit(cells[1]) {
			cells = append([]string{phase}, cells...)
		}
		if mean := slices.Index(titles, "MEAN"); mean > 2 && mean < len(cells) && finite(goDuration(cells[mean])) && startsWithDigit(cells[2]) && !allDigits(cells[0]) {
			phase = cells[0]
			readHyperfoilRow(s, titles, cells)
		}
	}
}

func readHyperfoilRow(s *sheet, titles, cells []string) {
	id := hyperfoilCase(cells[0], cells[1])
	for i, title := range titles[:min(len(titles), len(cells))] {
		switch {
		case title == "THROUGHPUT":
			s.addText(id, bench.MetricThroughput, cells[i])
		case title == "MEAN" || title == "MAX" || hyperfoilPercentile().MatchString(title):
			s.addText(id, latencyMetric(title), cells[i])
		case title == "ERRORS" || title == "TIMEOUTS":
			s.add(id, strings.ToLower(title), inCounts, ungrouped(cells[i]))
		}
	}
}

func isHyperfoilJSON(n node) bool {
	return n.get("stats").item(0).has("total", "summary") || n.get("statistics").item(0).has("summary", "meanResponseTime")
}

// readHyperfoilJSON reads a run's all.json, and the controller's total statistics.
func readHyperfoilJSON(s *sheet, n node) {
	for entry := range n.either("stats", "statistics").items() {
		summary := entry.get("summary").indexed()
		if entry.has("total") {
			summary = entry.get("total", "summary").indexed()
		}
		id := hyperfoilCase(cmp.Or(entry.text("name"), entry.text("phase")), entry.text("metric"))
		if entry.get("isWarmup").Bool() {
			continue
		}
		if summary.number("responseCount") == 0 {
			s.failed(0, id.name, "no request was answered")
			continue
		}
		s.add(id, bench.MetricThroughput, perSecond, 1000*summary.number("responseCount")/(summary.number("endTime")-summary.number("startTime")))
		s.add(id, latencyMetric("mean"), inNanoseconds, summary.number("meanResponseTime"))
		s.add(id, latencyMetric("max"), inNanoseconds, summary.number("maxResponseTime"))
		for percentile, value := range summary.get("percentileResponseTime").fields() {
			s.add(id, latencyMetric(percentile), inNanoseconds, value.number())
		}
		s.add(id, "timeouts", inCounts, summary.either("requestTimeouts", "timeouts").number())
		s.add(id, metricErrors, inCounts, summary.number("connectionErrors")+summary.number("internalErrors"))
	}
}
