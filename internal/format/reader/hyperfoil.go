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
	"stepwatch/internal/format/table"
)

func init() {
	registerText("hyperfoil-text", "hyperfoil", readHyperfoilText, "PHASE  ")
	registerJSON("hyperfoil-json", "hyperfoil", isHyperfoilJSON, readHyperfoilJSON)
}

func hyperfoilCase(phase, metric string) sheet.Case {
	return sheet.Case{Class: phase, Name: sheet.JoinNames("/", phase, metric)}
}

var (
	wideGap             = logs.Pattern(` {2,}`)
	hyperfoilPercentile = logs.Pattern(`^p[\d.]+$`)
)

// readHyperfoilText reads the table of the stats command, whose header and rows wrap onto indented lines.
func readHyperfoilText(s *sheet.Sheet, content string) {
	var titles, row []string
	phase, recent, inHeader := "", false, false
	for _, line := range logs.Lines(content) {
		cells, indented := wideGap().Split(strings.TrimSpace(line), table.MaxColumns), strings.HasPrefix(line, " ")
		if indented && inHeader && len(titles) < table.MaxColumns && !slices.ContainsFunc(cells, logs.AllDigits) {
			titles = append(titles, cells...)
			continue
		}
		if indented && row != nil && len(row) < len(titles) && logs.StartsWithDigit(cells[0]) {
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
		if indented && len(cells) > 1 && logs.StartsWithDigit(cells[1]) { // a blank phase is the one above
			cells = append([]string{phase}, cells...)
		}
		mean := slices.Index(titles, "MEAN")
		if !recent && mean > 2 && mean < len(cells) && !logs.AllDigits(cells[mean]) &&
			quantity.Finite(goDuration(cells[mean])) {
			phase, row = cells[0], cells
		}
	}
	addHyperfoilRow(s, titles, row)
}

func addHyperfoilRow(s *sheet.Sheet, titles, cells []string) {
	if cells == nil {
		return
	}
	id, counts := hyperfoilCase(cells[0], cells[1]), map[string]float64{}
	for i, title := range titles[:min(len(titles), len(cells))] {
		switch {
		case title == "THROUGHPUT":
			s.AddText(id, bench.MetricThroughput, cells[i])
		case title == "MEAN" || title == "MAX" || hyperfoilPercentile().MatchString(title):
			s.AddText(id, latencyMetric(title), cells[i])
		case logs.AllDigits(cells[i]):
			counts[title] = quantity.Ungrouped(cells[i])
		}
	}
	_, ok := counts["ERRORS"]
	if ok {
		addHyperfoilErrors(s, id, counts["ERRORS"]+counts["TIMEOUTS"], counts["4xx"]+counts["5xx"], counts["INVALID"])
	}
}

// addHyperfoilErrors counts each failed request once: a bad status usually makes a response invalid too.
func addHyperfoilErrors(s *sheet.Sheet, id sheet.Case, unanswered, badStatus, invalid float64) {
	s.Add(id, metricErrors, quantity.InCounts, unanswered+max(badStatus, invalid))
}

func isHyperfoilJSON(n jsondoc.Node) bool {
	return n.Get("stats").Item(0).Has("total", "summary") ||
		n.Either("statistics", "total").Item(0).Has("summary", "meanResponseTime")
}

// readHyperfoilJSON reads a run's all.json, and the controller's total statistics.
func readHyperfoilJSON(s *sheet.Sheet, n jsondoc.Node) {
	for entry := range n.Either("stats", "statistics", "total").Items() {
		summary := entry.Get("summary").Indexed()
		if entry.Has("total") {
			summary = entry.Get("total", "summary").Indexed()
		}
		id := hyperfoilCase(cmp.Or(entry.Text("name"), entry.Text("phase")), entry.Text("metric"))
		if entry.Get("isWarmup").Bool() {
			continue
		}
		if summary.Number("responseCount") == 0 {
			s.Fail(0, id, noSuccess)
			continue
		}
		s.Add(
			id,
			bench.MetricThroughput,
			quantity.PerSecond,
			1000*summary.Number("responseCount")/(summary.Number("endTime")-summary.Number("startTime")),
		)
		s.Add(id, latencyMetric("mean"), quantity.InNanoseconds, summary.Number("meanResponseTime"))
		s.Add(id, latencyMetric("max"), quantity.InNanoseconds, summary.Number("maxResponseTime"))
		for percentile, value := range summary.Get("percentileResponseTime").Fields() {
			s.Add(id, latencyMetric(percentile), quantity.InNanoseconds, value.Number())
		}
		sum := func(n jsondoc.Node, keys ...string) (total float64) {
			for _, key := range keys {
				total += n.Get(key).Num
			}
			return total
		}
		statuses := []string{"status_4xx", "status_5xx"} // in the summary itself in early versions
		addHyperfoilErrors(
			s,
			id,
			sum(
				summary,
				"connectionErrors",
				"internalErrors",
				"requestTimeouts",
				"timeouts",
				"resetCount",
				"connectFailureCount",
			),
			sum(summary, statuses...)+sum(summary.Get("extensions", "http"), statuses...),
			sum(summary, "invalid"),
		)
	}
}
