package format

import (
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// The two parts of a process's CPU time.
const (
	metricUserTime   = "user_time"
	metricSystemTime = "system_time"
)

func isHyperfineJSON(n node) bool {
	first := n.get("results").item(0)
	return first.has("command") || first.has("times") && first.has("user")
}

func readHyperfineJSON(s *sheet, n node) {
	seen := namesakes{}
	for result := range n.get("results").items() {
		// A parameter is part of the command's text, unless the command was given a name.
		var parameters []string
		for name, value := range result.get("parameters").fields() {
			parameters = append(parameters, name+"="+value.String())
		}
		id := seen.distinct(caseID{name: result.text("command"), job: jobOf(parameters...)})
		if slices.ContainsFunc(result.get("exit_codes").numbers(), func(code float64) bool { return code != 0 }) {
			s.warn(0, "%.300s exited with an error in some runs, whose times are included", id.name)
		}
		if !finite(result.number("mean")) {
			s.failed(0, id.name, "")
			continue
		}
		s.add(id, bench.MetricTime, inSeconds, result.number("mean"), result.get("times").numbers())
		s.add(id, metricUserTime, inSeconds, result.number("user"))
		s.add(id, metricSystemTime, inSeconds, result.number("system"))
		peaks := result.get("memory_usage_byte").numbers()
		s.add(id, bench.MetricMaxRSS, inBytes, median(peaks), peaks)
	}
}

var (
	hyperfineCommand = pattern(`^\s*Benchmark #?(\d+): (.+)$`)
	hyperfineTimes   = pattern(`Time \((?:mean|abs) [^)]*\): +(\S+ \S+)(?:.*\[User: (\S+ \S+), System: (\S+ \S+)\])?`)
)

func readHyperfineText(s *sheet, content string) {
	var id caseID
	seen := namesakes{}
	for number, line := range lines(content) {
		if command := hyperfineCommand().FindStringSubmatch(line); command != nil {
			if command[1] == "1" {
				seen = namesakes{}
			}
			id = seen.distinct(caseID{name: command[2]})
		} else if times := hyperfineTimes().FindStringSubmatch(line); times != nil {
			for i, metric := range []string{bench.MetricTime, metricUserTime, metricSystemTime} {
				s.addText(id, metric, times[i+1])
			}
		} else if strings.HasPrefix(line, "Error: Command terminated") {
			s.failed(number, id.name, "")
		}
	}
}

// readHyperfineTable reads the CSV and the Markdown export.
func readHyperfineTable(s *sheet, content string) {
	accept := func(titles []string) bool {
		return len(titles) > 2 && (titles[0] == "command" && titles[2] == "stddev" || titles[0] == "Command" && strings.HasPrefix(titles[1], "Mean ["))
	}
	for _, t := range findTables(content, csvSeparators+markdownSeparators, "ommand", accept) {
		unit, seen := inSeconds, namesakes{}
		if _, stated := quantity.CutUnit(t.titles[1]); stated != "" {
			unit = quantity.ParseUnit(stated)
		}
		for _, row := range t.rows {
			id := seen.distinct(caseID{name: strings.Trim(row.cell(0), "`")})
			mean, _ := cutField(row.cell(1))
			s.add(id, bench.MetricTime, unit, ungrouped(mean))
			s.add(id, metricUserTime, unit, ungrouped(t.cell(row, "user")))
			s.add(id, metricSystemTime, unit, ungrouped(t.cell(row, "system")))
		}
	}
}
