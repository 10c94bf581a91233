package format

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

var (
	perfHeading   = pattern(`Performance counter stats for (?:'(.*)'|(.*?))(?: \(\d+ runs\))?:$`)
	perfCounter   = pattern(`^\s*(\d(?:[\d.,'’\x{a0}\x{202f}]| \d{3})*)\s+(?:(msec|ns|us|Joules|MiB|[kMG]?B|Bytes)\s+)?([A-Za-z][^\s#]*)( \(msec\))?\s*(?:$|[#(\[])`)
	perfProcessID = pattern(` id '[\d,]+'$`) // differs in every run
	perfUncounted = pattern(`<(not counted|not supported)>\s+(?:msec )?(\S+)`)
	perfTime      = pattern(`^\s*(\d[\d.,]*)(?: +\+- +[\d.,]+)? +seconds (time elapsed|user|sys)`)
	perfRecord    = pattern(`^(\d+(?:[.,]\d+)?|<not \w+>)[,;\t|](\w*)[,;\t|]([A-Za-z][^,;\t|/]*(?:/[^/]*/\w*)?)[,;\t|](?:[\d.,]+%[,;\t|])?\d+[,;\t|]\d+[.,]\d\d(?:$|[,;\t|])`)
)

// perfUnnamed stands for the command in the formats that do not name it.
var perfUnnamed = caseID{name: "perf stat"}

type perfCount struct{ number, unit, event string }

func readPerfText(s *sheet, content string) {
	var id caseID
	var counts []perfCount
	counting := false
	for number, line := range lines(content) {
		if heading := perfHeading().FindStringSubmatch(line); heading != nil {
			s.addPerfCounts(id, counts, quantity.Point)
			id, counts, counting = caseID{name: cmp.Or(heading[1]+perfProcessID().ReplaceAllString(heading[2], ""), perfUnnamed.name)}, nil, true
		} else if time := perfTime().FindStringSubmatch(line); time != nil && id.name != "" {
			// The time comes last and always has a fraction, so it shows how the locale writes numbers.
			s.addPerfCounts(id, counts, quantity.Notation(time[1][max(0, strings.LastIndexAny(time[1], ".,"))]))
			metric := map[string]string{"time elapsed": bench.MetricTime, "user": metricUserTime, "sys": metricSystemTime}[time[2]]
			s.add(id, metric, inSeconds, ungrouped(time[1]))
			counts, counting = nil, false
		} else if counter := perfCounter().FindStringSubmatch(line); counter != nil && counting {
			counts = append(counts, perfCount{counter[1], counter[2] + strings.Trim(counter[4], " ()"), counter[3]})
		} else if uncounted := perfUncounted().FindStringSubmatch(line); uncounted != nil && counting {
			s.warn(number, "%.100s was %s", uncounted[2], uncounted[1])
		}
	}
	s.addPerfCounts(id, counts, quantity.Point)
}

func (s *sheet) addPerfCounts(id caseID, counts []perfCount, notation quantity.Notation) {
	if notation != quantity.Comma {
		notation = quantity.Point
	}
	for _, count := range counts {
		if value, err := quantity.Parse(count.number, notation); err == nil {
			s.addPerfEvent(id, count.event, count.unit, value, strings.Contains(count.number, string(rune(notation))))
		}
	}
}

// addPerfEvent keeps an event's modifiers, since instructions:u counts less than instructions.
func (s *sheet) addPerfEvent(id caseID, event, unit string, value float64, hasFraction bool) {
	base, _, _ := strings.Cut(event, ":")
	if unit == "" && (strings.HasPrefix(base, "task-clock") || strings.HasPrefix(base, "cpu-clock")) {
		// Old versions print milliseconds with no unit, and some new ones whole nanoseconds.
		if unit = "ns"; hasFraction {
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
	s.add(id, event, quantity.ParseUnit(cmp.Or(unit, "count")), value)
}

func readPerfCSV(s *sheet, content string) {
	for number, line := range lines(content) {
		if !startsWithDigit(line) && !strings.HasPrefix(line, "<not ") {
			continue
		}
		if match := perfRecord().FindStringSubmatch(line); match != nil {
			s.addPerfRecord(number, match[1], match[2], match[3])
		}
	}
}

func (s *sheet) addPerfRecord(line int, value, unit, event string) {
	if strings.HasPrefix(value, "<") {
		s.warn(line, "%.100s was %.20s", event, strings.Trim(value, "<>"))
	}
	s.addPerfEvent(perfUnnamed, event, unit, ungrouped(value), strings.ContainsAny(strings.TrimSuffix(value, ".000000"), ".,"))
}

func isPerfJSON(n node) bool { return n.has("counter-value") && n.has("event") && !n.has("cpu") }

func readPerfJSON(s *sheet, n node) {
	s.addPerfRecord(n.line, n.text("counter-value"), n.text("unit"), n.text("event"))
}
