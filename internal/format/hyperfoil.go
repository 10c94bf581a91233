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

// readHyperfoilText reads the table of the stats command, whose header and rows wrap onto indented lines.
func readHyperfoilText(s *sheet, content string) {
	var titles, row []string
	phase, recent, inHeader := "", false, false
	for _, line := range lines(content) {
		cells, indented := wideGap().Split(strings.TrimSpace(line), maxColumns), strings.HasPrefix(line, " ")
		if indented && inHeader && len(titles) < maxColumns && !slices.ContainsFunc(cells, allDigits) {
			titles = append(titles, cells...)
			continue
		}
		if indented && row != nil && len(row) < len(titles) && startsWithDigit(cells[0]) {
			row = append(row, cells...)
			continue
		}
		addHyperfoilRow(s, titles, row)
		row, inHeader = nil, len(cells) > 3 && cells[0] == "PHASE" && cells[1] == "METRIC"
		if inHeader {
			titles = cells
		} else if strings.Contains(line, "stats from run") {
			recent = strings.Contains(line, "Recent") // the last second of a running test
		}
		if indented && len(cells) > 1 && startsWithDigit(cells[1]) { // a blank phase is the one above
			cells = append([]string{phase}, cells...)
		}
		if mean := slices.Index(titles, "MEAN"); !recent && mean > 2 && mean < len(cells) && !allDigits(cells[mean]) && finite(goDuration(cells[mean])) {
			phase, row = cells[0], cells
		}
	}
	addHyperfoilRow(s, titles, row)
}

func addHyperfoilRow(s *sheet, titles, cells []string) {
	if cells == nil {
		return
	}
	id, counts := hyperfoilCase(cells[0], cells[1]), map[string]float64{}
	for i, title := range titles[:min(len(titles), len(cells))] {
		switch {
		case title == "THROUGHPUT":
			s.addText(id, bench.MetricThroughput, cells[i])
		case title == "MEAN" || title == "MAX" || hyperfoilPercentile().MatchString(title):
			s.addText(id, latencyMetric(title), cells[i])
		case allDigits(cells[i]):
			counts[title] = ungrouped(cells[i])
		}
	}
	if _, ok := counts["ERRORS"]; ok {
		s.addHyperfoilErrors(id, counts["ERRORS"]+counts["TIMEOUTS"], counts["4xx"]+counts["5xx"], counts["INVALID"])
	}
}

// addHyperfoilErrors counts each failed request once: a bad status usually makes a response invalid too.
func (s *sheet) addHyperfoilErrors(id caseID, unanswered, badStatus, invalid float64) {
	s.add(id, metricErrors, inCounts, unanswered+max(badStatus, invalid))
}

func isHyperfoilJSON(n node) bool {
	return n.get("stats").item(0).has("total", "summary") || n.either("statistics", "total").item(0).has("summary", "meanResponseTime")
}

// readHyperfoilJSON reads a run's all.json, and the controller's total statistics.
func readHyperfoilJSON(s *sheet, n node) {
	for entry := range n.either("stats", "statistics", "total").items() {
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
		sum := func(n node, keys ...string) (total float64) {
			for _, key := range keys {
				total += n.get(key).Num
			}
			return total
		}
		statuses := []string{"status_4xx", "status_5xx"} // in the summary itself in early versions
		s.addHyperfoilErrors(id, sum(summary, "connectionErrors", "internalErrors", "requestTimeouts", "timeouts", "resetCount", "connectFailureCount"),
			sum(summary, statuses...)+sum(summary.get("extensions", "http"), statuses...), sum(summary, "invalid"))
	}
}
