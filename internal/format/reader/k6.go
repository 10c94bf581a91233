package reader

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("k6-text", "k6", readK6Text, ": avg=")
	registerJSON("k6", "k6", isK6JSON, readK6JSON)
}

// k6Case makes each set of tags, as in "http_req_duration{name:login}", a case of its own.
func k6Case(name string) (sheet.Case, string) {
	metric, tags, tagged := strings.Cut(name, "{")
	if tagged {
		return sheet.Case{Name: "k6{" + tags}, metric
	}
	return sheet.Case{Name: "k6"}, metric
}

// k6Statistic names a trend's average after the trend, and its other statistics like "http_req_duration_p95".
func k6Statistic(metric, statistic string) string {
	if statistic == "avg" {
		return metric
	}
	return metric + "_" + strings.NewReplacer("(", "", ")", "").Replace(statistic)
}

func addK6Share(s *sheet.Sheet, id sheet.Case, metric string, percent float64) {
	better := quantity.DirectionOf(metric, bench.Lower)
	if metric == "checks" || strings.Contains(metric, "pass_rate") {
		better = bench.Higher
	}
	s.Add(id, metric, percentUnit(better), percent)
	if metric == "http_req_failed" && percent == 100 {
		s.Fail(0, id, noSuccess)
	}
}

// k6Rate is the unit of a counter's rate: more requests are better, more errors are not.
func k6Rate(metric string) quantity.Unit {
	if strings.HasPrefix(metric, "data_") {
		return quantity.BytesPerSecond
	}
	unit := quantity.PerSecond
	unit.Better = quantity.DirectionOf(metric, bench.Higher)
	return unit
}

func isK6JSON(n jsondoc.Node) bool {
	metrics := n.Get("metrics").Indexed()
	return metrics.Has("iterations") || metrics.Has("http_req_duration") || metrics.Has("data_sent") ||
		n.Get("results", "metrics").Item(0).Has("contains")
}

// readK6JSON reads the data of handleSummary, the flatter file of --summary-export, and the machine-readable summary.
func readK6JSON(s *sheet.Sheet, n jsondoc.Node) {
	for name, metric := range n.Get("metrics").Fields() {
		readK6Metric(s, name, metric, math.NaN())
	}
	seconds := n.Number("config", "duration")
	for _, list := range []jsondoc.Node{n.Get("results", "metrics"), n.Get("results", "checks", "metrics")} {
		list.ForEach(func(_, value gjson.Result) bool {
			metric := jsondoc.Node{Result: value}.Indexed()
			readK6Metric(s, metric.Text("name"), metric, seconds)
			return true
		})
	}
}

var k6Timed = logs.Pattern(
	`^http_req_|duration|time|latency|connecting|^ws_ping$|^browser_web_vital_(?:fcp|fid|inp|lcp|ttfb)$`,
)

func readK6Metric(s *sheet.Sheet, name string, about jsondoc.Node, seconds float64) {
	id, metric := k6Case(name)
	values := about
	if about.Has("values") {
		values = about.Get("values").Indexed()
	}
	unit := quantity.NamedUnit(metric, "")
	contains := about.Text("contains")
	if contains == "time" || contains == "" && k6Timed().MatchString(metric) {
		unit = quantity.InMilliseconds
	} else if contains == "data" {
		unit = quantity.InBytes
	}
	switch {
	case metric == "vus": // a setting, not a result
	case metric == "vus_max":
		s.Note("vus", values.Text("max"))
	case values.Has("passes") || about.Text("type") == "rate":
		addK6Share(s, id, metric, 100*values.Either("rate", "value").Number())
	case values.Has("rate"):
		s.Add(id, metric, k6Rate(metric), values.Number("rate"))
	case about.Text("type") == "counter":
		s.Add(id, metric, k6Rate(metric), values.Number("count")/seconds)
	case values.Has("value"):
		s.Add(id, metric, unit, values.Number("value"))
	default:
		s.Add(id, metric, unit, values.Number("avg"))
		for statistic, value := range values.Fields() {
			if statistic != "avg" && statistic != "count" {
				s.Add(id, k6Statistic(metric, statistic), unit, value.Number())
			}
		}
	}
}

// The marks of thresholds, which start a line, turn into other letters in a Windows console.
var (
	k6Line    = logs.Pattern(`^[^\w{]*(?:(\w+)|\{ (.*) \})\.*: (.+)$`)
	k6Counter = logs.Pattern(`^[\d.]+(?: \w?B)? +([\d.]+)( \w?B)?/s$`)
)

// readK6Text reads the summary at the end of a test. In k6 1.0 and later, the sections after the
// totals repeat them for each scenario.
func readK6Text(s *sheet.Sheet, content string) {
	parent, scope := "", ""
	for _, line := range logs.Lines(content) {
		_, section, ok := strings.Cut(line, "█ ")
		if ok {
			scope = ""
			if strings.HasPrefix(section, "SCENARIO: ") || strings.HasPrefix(section, "GROUP: ") {
				scope = " " + section
			}
		}
		match := k6Line().FindStringSubmatch(line)
		if match == nil || !strings.Contains(line, "..") && !strings.Contains(line, ": avg=") {
			continue
		}
		name := parent + "{" + match[2] + "}"
		if match[1] != "" {
			name, parent = match[1], match[1]
		}
		id, metric := k6Case(name)
		id.Name += scope
		readK6Values(s, id, metric, strings.TrimSpace(match[3]))
	}
}

func readK6Values(s *sheet.Sheet, id sheet.Case, metric, values string) {
	first, _ := logs.CutField(values)
	counter := k6Counter().FindStringSubmatch(values)
	share, isShare := strings.CutSuffix(first, "%")
	if counter != nil && counter[2] != "" {
		s.AddText(id, metric, counter[1]+counter[2]+"/s")
	} else if counter != nil {
		s.Add(id, metric, k6Rate(metric), quantity.Ungrouped(counter[1]))
	} else if isShare {
		addK6Share(s, id, metric, quantity.Ungrouped(share))
	} else if strings.Contains(first, "=") {
		for word := range strings.FieldsSeq(values) {
			statistic, value, _ := strings.Cut(word, "=")
			plain, ok := quantity.Plain(value)
			if !ok {
				s.Add(id, k6Statistic(metric, statistic), quantity.InNanoseconds, goDuration(value))
			} else if statistic != "count" {
				s.Add(id, k6Statistic(metric, statistic), quantity.NamedUnit(metric, ""), plain)
			}
		}
	}
}
