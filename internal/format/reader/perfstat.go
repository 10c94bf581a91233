package reader

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("perf-stat-text", "perf-stat", readPerfText, "Performance counter stats for")
	registerText("perf-stat-csv", "perf-stat", readPerfCSV, ",,", ";;", "\t\t", "msec")
	registerJSON("perf-stat-json", "perf-stat", isPerfJSON, readPerfJSON)
}

var (
	perfHeading = logs.Pattern(`Performance counter stats for (?:'(.*)'|(.*?))(?: \(\d+ runs\))?:$`)
	perfCounter = logs.Pattern(
		`^\s*(\d(?:[\d.,'’\x{a0}\x{202f}]| \d{3})*)\s+(?:(msec|ns|us|Joules|MiB|[kMG]?B|Bytes)` +
			`\s+)?([A-Za-z][^\s#]*)( \(msec\))?\s*(?:$|[#(\[])`,
	)
	perfProcessID = logs.Pattern(` id '[\d,]+'$`) // differs in every run
	perfUncounted = logs.Pattern(`<(not counted|not supported)>\s+(?:msec )?(\S+)`)
	perfTime      = logs.Pattern(`^\s*(\d[\d.,]*)(?: +\+- +[\d.,]+)? +seconds (time elapsed|user|sys)`)
	perfRecord    = logs.Pattern(
		`^(\d+(?:[.,]\d+)?|<not \w+>)[,;\t|](\w*)[,;\t|]([A-Za-z][^,;\t|/]*(?:/[^/]*/\w*)?)[,;\t|]` +
			`(?:[\d.,]+%[,;\t|])?\d+[,;\t|]\d+[.,]\d\d(?:$|[,;\t|])`,
	)
)

var perfTimes = map[string]string{"time elapsed": bench.MetricTime, "user": metricUserTime, "sys": metricSystemTime}

// perfUnnamed stands for the command in the formats that do not name it.
var perfUnnamed = sheet.Case{Name: "perf stat"}

type perfCount struct{ number, unit, event string }

func readPerfText(s *sheet.Sheet, content string) {
	var id sheet.Case
	var counts []perfCount
	counting := false
	for number, line := range logs.Lines(content) {
		heading := perfHeading().FindStringSubmatch(line)
		time := perfTime().FindStringSubmatch(line)
		counter := perfCounter().FindStringSubmatch(line)
		uncounted := perfUncounted().FindStringSubmatch(line)
		if heading != nil {
			addPerfCounts(s, id, counts, quantity.Point)
			id, counts, counting = sheet.Case{
				Name: cmp.Or(heading[1]+perfProcessID().ReplaceAllString(heading[2], ""), perfUnnamed.Name),
			}, nil, true
		} else if time != nil && id.Name != "" {
			// The time comes last and always has a fraction, so it shows how the locale writes numbers.
			addPerfCounts(s, id, counts, quantity.Notation(time[1][max(0, strings.LastIndexAny(time[1], ".,"))]))
			s.Add(id, perfTimes[time[2]], quantity.InSeconds, quantity.Ungrouped(time[1]))
			counts, counting = nil, false
		} else if counter != nil && counting {
			counts = append(counts, perfCount{counter[1], counter[2] + strings.Trim(counter[4], " ()"), counter[3]})
		} else if uncounted != nil && counting {
			s.Warn(number, "%.100s was %s", uncounted[2], uncounted[1])
		}
	}
	addPerfCounts(s, id, counts, quantity.Point)
}

func addPerfCounts(s *sheet.Sheet, id sheet.Case, counts []perfCount, notation quantity.Notation) {
	if notation != quantity.Comma {
		notation = quantity.Point
	}
	for _, count := range counts {
		if value, err := quantity.Parse(count.number, notation); err == nil {
			addPerfEvent(s, id, count.event, count.unit, value, strings.Contains(count.number, string(rune(notation))))
		}
	}
}

// addPerfEvent keeps an event's modifiers, since instructions:u counts less than instructions.
func addPerfEvent(s *sheet.Sheet, id sheet.Case, event, unit string, value float64, hasFraction bool) {
	base, _, _ := strings.Cut(event, ":")
	if unit == "" && (strings.HasPrefix(base, "task-clock") || strings.HasPrefix(base, "cpu-clock")) {
		// Old versions print milliseconds with no unit, and some new ones whole nanoseconds.
		unit = "ns"
		if hasFraction {
			unit = "ms"
		}
	}
	switch base {
	case "task-clock", "task-clock-msecs":
		event = bench.MetricCPUTime
	case "duration_time":
		if id != perfUnnamed {
			return // the elapsed time follows
		}
		event = bench.MetricTime
	case metricUserTime, metricSystemTime:
		if id != perfUnnamed {
			return
		}
	}
	s.Add(id, event, quantity.ParseUnit(cmp.Or(unit, "count")), value)
}

func readPerfCSV(s *sheet.Sheet, content string) {
	for number, line := range logs.Lines(content) {
		if !logs.StartsWithDigit(line) && !strings.HasPrefix(line, "<not ") {
			continue
		}
		match := perfRecord().FindStringSubmatch(line)
		if match != nil {
			addPerfRecord(s, number, match[1], match[2], match[3])
		}
	}
}

func addPerfRecord(s *sheet.Sheet, line int, value, unit, event string) {
	if strings.HasPrefix(value, "<") {
		s.Warn(line, "%.100s was %.20s", event, strings.Trim(value, "<>"))
		return
	}
	addPerfEvent(
		s,
		perfUnnamed,
		event,
		unit,
		quantity.Ungrouped(value),
		strings.ContainsAny(strings.TrimSuffix(value, ".000000"), ".,"),
	)
}

func isPerfJSON(n jsondoc.Node) bool {
	return n.Has("counter-value") && n.Has("event") && !n.Has("cpu")
}

func readPerfJSON(s *sheet.Sheet, n jsondoc.Node) {
	addPerfRecord(s, n.Line, n.Text("counter-value"), n.Text("unit"), n.Text("event"))
}
