package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSON("oha", "oha", isOhaJSON, readOhaJSON)
	registerText("oha-text", "oha", readOhaText, "Success rate:")
}

// ohaCase stands for the load, which a report does not name.
var ohaCase = sheet.Case{Name: "oha"}

// ohaOutcomes counts for itself, since oha's own success rate takes any status for a success.
type ohaOutcomes struct{ requests, failed float64 }

// add counts a status or an error. A request that was under way when the time ran out is neither good nor bad.
func (o *ohaOutcomes) add(outcome string, count float64) {
	if outcome == "aborted due to deadline" {
		return
	}
	o.requests += count
	if !logs.AllDigits(outcome) || outcome >= "400" {
		o.failed += count
	}
}

func isOhaJSON(n jsondoc.Node) bool { return n.Has("summary", "requestsPerSec") }

func readOhaJSON(s *sheet.Sheet, n jsondoc.Node) {
	summary := n.Get("summary").Indexed()
	s.Add(ohaCase, latencyMetric("max"), quantity.InSeconds, summary.Number("slowest"))
	s.Add(ohaCase, latencyMetric("min"), quantity.InSeconds, summary.Number("fastest"))
	s.Add(ohaCase, latencyMetric("mean"), quantity.InSeconds, summary.Number("average"))
	s.Add(ohaCase, bench.MetricThroughput, quantity.PerSecond, summary.Number("requestsPerSec"))
	s.Add(ohaCase, "bytes_in", quantity.InBytes, summary.Number("sizePerRequest"))
	s.Add(ohaCase, "", quantity.BytesPerSecond, summary.Number("sizePerSec"))
	for percentile, seconds := range n.Get("latencyPercentiles").Fields() {
		s.Add(ohaCase, latencyMetric(percentile), quantity.InSeconds, seconds.Number())
	}
	var outcomes ohaOutcomes
	for _, key := range []string{"statusCodeDistribution", "errorDistribution"} {
		for outcome, count := range n.Get(key).Fields() {
			outcomes.add(outcome, count.Number())
		}
	}
	addOutcomes(s, n.Line, ohaCase, outcomes.requests, outcomes.failed)
}

var (
	ohaPercentile = logs.Pattern(`^([\d.]+%) in (.+)$`)
	ohaCount      = logs.Pattern(`^\[(\d+)\] (.+)$`)
)

func readOhaText(s *sheet.Sheet, content string) {
	for _, report := range strings.Split(content, "Success rate:")[1:] {
		if strings.Contains(report, "Requests/sec:") {
			readOhaReport(s, report)
		}
	}
}

func readOhaReport(s *sheet.Sheet, report string) {
	var outcomes ohaOutcomes
	section := "Summary:"
	for _, line := range logs.Lines(report) {
		line = strings.TrimSpace(line)
		percentile, count := ohaPercentile().FindStringSubmatch(line), ohaCount().FindStringSubmatch(line)
		switch {
		case strings.HasSuffix(line, ":"):
			section = line
		case section == "Summary:":
			label, figure, _ := strings.Cut(line, ":")
			addOhaSummary(s, label, strings.TrimSpace(figure))
		case percentile != nil && (section == "Response time distribution:" || section == "Latency distribution:"):
			addOhaLatency(s, percentile[1], percentile[2])
		case count != nil && section == "Status code distribution:":
			outcomes.add(count[1], quantity.Ungrouped(strings.TrimSuffix(count[2], " responses")))
		case count != nil && section == "Error distribution:":
			outcomes.add(count[2], quantity.Ungrouped(count[1]))
		}
	}
	if outcomes.requests > 0 {
		addOutcomes(s, 0, ohaCase, outcomes.requests, outcomes.failed)
	}
}

func addOhaSummary(s *sheet.Sheet, label, figure string) {
	switch label {
	case "Slowest", "Fastest", "Average":
		addOhaLatency(s, map[string]string{"Slowest": "max", "Fastest": "min", "Average": "mean"}[label], figure)
	case "Requests/sec":
		s.Add(ohaCase, bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(figure))
	case "Size/request":
		if logs.StartsWithDigit(figure) {
			s.AddText(ohaCase, "bytes_in", figure)
		}
	case "Size/sec":
		s.AddText(ohaCase, "", figure+"/s")
	}
}

// addOhaLatency also knows oha's units "10 sec" and "10 min".
func addOhaLatency(s *sheet.Sheet, statistic, figure string) {
	number, given, _ := strings.Cut(figure, " ")
	given, tenfold := strings.CutPrefix(given, "10 ")
	unit := quantity.ParseUnit(given)
	if tenfold {
		unit.Factor *= 10
	}
	s.Add(ohaCase, latencyMetric(statistic), unit, quantity.Ungrouped(number))
}
