package format

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// k6Case makes each set of tags, as in "http_req_duration{name:login}", a case of its own.
func k6Case(name string) (caseID, string) {
	metric, tags, tagged := strings.Cut(name, "{")
	if tagged {
		return caseID{name: "k6{" + tags}, metric
	}
	return caseID{name: "k6"}, metric
}

// k6Statistic names a trend's average after the trend, and its other statistics like "http_req_duration_p95".
func k6Statistic(metric, statistic string) string {
	if statistic == "avg" {
		return metric
	}
	return metric + "_" + strings.NewReplacer("(", "", ")", "").Replace(statistic)
}

func k6Share(metric string) quantity.Unit {
	if metric == "checks" || strings.Contains(metric, "pass_rate") {
		return percentUnit(bench.Higher)
	}
	return percentUnit(quantity.DirectionOf(metric, bench.Lower))
}

// k6Rate is the unit of a counter's rate: more requests are better, more errors are not.
func k6Rate(metric string) quantity.Unit {
	if strings.HasPrefix(metric, "data_") {
		return bytesPerSecond
	}
	unit := perSecond
	unit.Better = quantity.DirectionOf(metric, bench.Higher)
	return unit
}

func isK6JSON(n node) bool {
	metrics := n.get("metrics").indexed()
	return metrics.has("iterations") || metrics.has("http_req_duration") || metrics.has("data_sent") || n.get("results", "metrics").item(0).has("contains")
}

// readK6JSON reads the data of handleSummary, the flatter file of --summary-export, and the machine-readable summary.
func readK6JSON(s *sheet, n node) {
	for name, metric := range n.get("metrics").fields() {
		readK6Metric(s, name, metric, math.NaN())
	}
	seconds := n.number("config", "duration")
	for _, list := range []node{n.get("results", "metrics"), n.get("results", "checks", "metrics")} {
		list.ForEach(func(_, value gjson.Result) bool {
			metric := node{Result: value}.indexed()
			readK6Metric(s, metric.text("name"), metric, seconds)
			return true
		})
	}
}

var k6Timed = pattern(`^http_req_|duration|time|latency|connecting|^ws_ping$|^browser_web_vital_(?:fcp|fid|inp|lcp|ttfb)$`)

func readK6Metric(s *sheet, name string, about node, seconds float64) {
	id, metric := k6Case(name)
	values := about
	if about.has("values") {
		values = about.get("values").indexed()
	}
	unit := namedUnit(metric, "")
	if contains := about.text("contains"); contains == "time" || contains == "" && k6Timed().MatchString(metric) {
		unit = inMilliseconds
	} else if contains == "data" {
		unit = inBytes
	}
	switch {
	case metric == "vus" || metric == "vus_max": // settings, not results
	case values.has("passes") || about.text("type") == "rate":
		s.add(id, metric, k6Share(metric), 100*values.either("rate", "value").number())
	case values.has("rate"):
		s.add(id, metric, k6Rate(metric), values.number("rate"))
	case about.text("type") == "counter":
		s.add(id, metric, k6Rate(metric), values.number("count")/seconds)
	case values.has("value"):
		s.add(id, metric, unit, values.number("value"))
	default:
		s.add(id, metric, unit, values.number("avg"))
		for statistic, value := range values.fields() {
			if statistic != "avg" && statistic != "count" {
				s.add(id, k6Statistic(metric, statistic), unit, value.number())
			}
		}
	}
}

// The marks of thresholds, which start a line, turn into other letters in a Windows console.
var (
	k6Line    = pattern(`^[^\w{]*(?:(\w+)|\{ (.*) \})\.*: (.+)$`)
	k6Counter = pattern(`^[\d.]+(?: \w?B)? +([\d.]+)( \w?B)?/s$`)
)

// readK6Text reads the summary at the end of a test. In k6 1.0 and later, the sections after the totals repeat them for each scenario.
func readK6Text(s *sheet, content string) {
	parent, scope := "", ""
	for _, line := range lines(content) {
		if _, section, ok := strings.Cut(line, "█ "); ok {
			if scope = ""; strings.HasPrefix(section, "SCENARIO: ") || strings.HasPrefix(section, "GROUP: ") {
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
		id.name += scope
		readK6Values(s, id, metric, strings.TrimSpace(match[3]))
	}
}

func readK6Values(s *sheet, id caseID, metric, values string) {
	first, _ := cutField(values)
	if counter := k6Counter().FindStringSubmatch(values); counter != nil && counter[2] != "" {
		s.addText(id, metric, counter[1]+counter[2]+"/s")
	} else if counter != nil {
		s.add(id, metric, k6Rate(metric), ungrouped(counter[1]))
	} else if share, ok := strings.CutSuffix(first, "%"); ok {
		s.add(id, metric, k6Share(metric), ungrouped(share))
	} else if strings.Contains(first, "=") {
		for word := range strings.FieldsSeq(values) {
			statistic, value, _ := strings.Cut(word, "=")
			if plain, ok := quantity.Plain(value); !ok {
				s.add(id, k6Statistic(metric, statistic), inNanoseconds, goDuration(value))
			} else if statistic != "count" {
				s.add(id, k6Statistic(metric, statistic), namedUnit(metric, ""), plain)
			}
		}
	}
}
