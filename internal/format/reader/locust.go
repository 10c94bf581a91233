package reader

import (
	"fmt"
	"maps"
	"math"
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
	registerCSV("locust-csv", "locust", readLocustCSV, "Average Response Time", "Name", "Requests/s")
	registerJSON("locust-json", "locust", isLocustJSON, readLocustJSON)
	registerText("locust-text", "locust", readLocustText, "# reqs")
}

func locustCase(method, name string) sheet.Case {
	return sheet.Case{Name: sheet.JoinNames(" ", strings.TrimPrefix(method, "None"), name)}
}

// addLocustPercentile leaves out the 100th, which is the maximum rounded.
func addLocustPercentile(s *sheet.Sheet, id sheet.Case, title string, milliseconds float64) {
	if logs.StartsWithDigit(title) && strings.HasSuffix(title, "%") && title != "100%" {
		s.Add(id, latencyMetric(title), quantity.InMilliseconds, milliseconds)
	}
}

func readLocustCSV(s *sheet.Sheet, t *table.Table) {
	t.Respell("Type", "Request Count", "Failure Count", "Min Response Time", "Max Response Time", "Average Content Size")
	t.Settle(func(column int) bool { return column > 1 })
	for _, row := range t.Rows {
		number := func(title string) float64 { return t.Number(t.Cell(row, title)) }
		if math.IsNaN(number("Requests/s")) || t.Cell(row, "Name") == "" {
			continue
		}
		id := locustCase(t.Cell(row, "Type"), t.Cell(row, "Name"))
		s.Add(id, latencyMetric("mean"), quantity.InMilliseconds, number("Average Response Time"))
		s.Add(id, latencyMetric("min"), quantity.InMilliseconds, number("Min Response Time"))
		s.Add(id, latencyMetric("max"), quantity.InMilliseconds, number("Max Response Time"))
		for i, title := range t.Titles {
			addLocustPercentile(s, id, title, t.Number(row.Cell(i)))
		}
		s.Add(id, bench.MetricThroughput, quantity.PerSecond, number("Requests/s"))
		s.Add(id, "bytes_in", quantity.InBytes, number("Average Content Size"))
		addOutcomes(s, row.Line, id, number("Request Count"), number("Failure Count"))
	}
}

func isLocustJSON(n jsondoc.Node) bool { return n.Item(0).Has("total_response_time") }

func readLocustJSON(s *sheet.Sheet, n jsondoc.Node) {
	for entry := range n.Items() {
		id, requests := locustCase(entry.Text("method"), entry.Text("name")), entry.Number("num_requests")
		timed := requests - entry.Get("num_none_requests").Float()
		s.Add(id, latencyMetric("mean"), quantity.InMilliseconds, entry.Number("total_response_time")/timed)
		s.Add(id, latencyMetric("min"), quantity.InMilliseconds, entry.Number("min_response_time"))
		s.Add(id, latencyMetric("max"), quantity.InMilliseconds, entry.Number("max_response_time"))
		counts := map[float64]float64{}
		for milliseconds, count := range entry.Get("response_times").Fields() {
			counts[quantity.Ungrouped(milliseconds)] += count.Number()
		}
		for _, percentile := range []float64{50, 90, 95, 99} {
			addLocustPercentile(s, id, fmt.Sprint(percentile, "%"), firstBeyond(counts, timed*percentile/100))
		}
		seconds := entry.Number("last_request_timestamp") - entry.Number("start_time")
		if seconds > 0 {
			s.Add(id, bench.MetricThroughput, quantity.PerSecond, requests/seconds)
		}
		s.Add(id, "bytes_in", quantity.InBytes, entry.Number("total_content_length")/requests)
		addOutcomes(s, 0, id, requests, entry.Number("num_failures"))
	}
}

// firstBeyond is the value at which a histogram's running count passes a rank.
func firstBeyond(counts map[float64]float64, rank float64) float64 {
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		rank -= counts[value]
		if rank < 0 {
			return value
		}
	}
	return math.NaN()
}

var locustRow = logs.Pattern(`^(.*?) +(\d+) +(\d+)\([\d.]+%\) +\| +(\d+) +(\d+) +(\d+) +\d+ +\| +([\d.]+) +[\d.]+$`)

// readLocustText reads from the last table of totals on; those before it are the totals so far.
func readLocustText(s *sheet.Sheet, content string) {
	var percentiles []string
	for _, line := range logs.Lines(content[max(0, strings.LastIndex(content, "# fails")):]) {
		row, words := locustRow().FindStringSubmatch(line), strings.Fields(line)
		first := len(words) - len(percentiles) - 1
		switch {
		case row != nil:
			id := locustCase("", strings.Join(strings.Fields(row[1]), " "))
			for i, statistic := range []string{"mean", "min", "max"} {
				s.Add(id, latencyMetric(statistic), quantity.InMilliseconds, quantity.Ungrouped(row[4+i]))
			}
			s.Add(id, bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(row[7]))
			addOutcomes(s, 0, id, quantity.Ungrouped(row[2]), quantity.Ungrouped(row[3]))
		case strings.HasSuffix(line, "# reqs"):
			percentiles = slices.DeleteFunc(words, func(word string) bool { return !strings.HasSuffix(word, "%") })
		case line == "":
			percentiles = nil
		case first > 0:
			for i, title := range percentiles {
				id := locustCase("", strings.Join(words[:first], " "))
				addLocustPercentile(s, id, title, quantity.Ungrouped(words[first+i]))
			}
		}
	}
}
