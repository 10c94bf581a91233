package reader

import (
	"cmp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("hyperfine-text", "hyperfine", readHyperfineText, "Time (mean ", "Time (abs ")
	registerText("hyperfine-table", "hyperfine", readHyperfineTable, "stddev", "Mean [")
	registerJSON("hyperfine", "hyperfine", isHyperfineJSON, readHyperfineJSON)
}

// The two parts of a process's CPU time.
const (
	metricUserTime   = "user_time"
	metricSystemTime = "system_time"
)

func isHyperfineJSON(n jsondoc.Node) bool {
	first := n.Get("results").Item(0)
	return first.Has("command") || first.Has("times") && first.Has("user")
}

func readHyperfineJSON(s *sheet.Sheet, n jsondoc.Node) {
	seen := sheet.Namesakes{}
	for result := range n.Get("results").Items() {
		// A parameter is part of the command's text, unless the command was given a name.
		var parameters []string
		for name, value := range result.Get("parameters").Fields() {
			parameters = append(parameters, name+"="+value.String())
		}
		id := seen.Distinct(sheet.Case{Name: result.Text("command"), Job: sheet.JobOf(parameters...)})
		for code := range result.Get("exit_codes").Items() {
			if code.Number() != 0 {
				s.Fail(0, id, "exit status "+cmp.Or(code.String(), "unknown"))
			}
		}
		s.Add(id, bench.MetricTime, quantity.InSeconds, result.Number("mean"), result.Get("times").Numbers())
		s.Add(id, metricUserTime, quantity.InSeconds, result.Number("user"))
		s.Add(id, metricSystemTime, quantity.InSeconds, result.Number("system"))
		peaks := result.Get("memory_usage_byte").Numbers()
		s.Add(id, bench.MetricMaxRSS, quantity.InBytes, sheet.Median(peaks), peaks)
	}
}

var (
	hyperfineCommand = logs.Pattern(`^\s*Benchmark #?(\d+): (.+)$`)
	hyperfineTimes   = logs.Pattern(`Time \((?:mean|abs) [^)]*\): +(\S+ \S+)(?:.*\[User: (\S+ \S+), System: (\S+ \S+)\])?`)
)

func readHyperfineText(s *sheet.Sheet, content string) {
	var id sheet.Case
	seen := sheet.Namesakes{}
	for number, line := range logs.Lines(content) {
		command := hyperfineCommand().FindStringSubmatch(line)
		times := hyperfineTimes().FindStringSubmatch(line)
		if command != nil {
			if command[1] == "1" {
				seen = sheet.Namesakes{}
			}
			id = seen.Distinct(sheet.Case{Name: command[2]})
		} else if times != nil {
			for i, metric := range []string{bench.MetricTime, metricUserTime, metricSystemTime} {
				s.AddText(id, metric, times[i+1])
			}
		} else if strings.HasPrefix(line, "Error: Command terminated") ||
			strings.Contains(line, "Ignoring non-zero exit code") {
			s.Fail(number, id, "its exit status was not 0")
		}
	}
}

// readHyperfineTable reads the CSV and the Markdown export.
func readHyperfineTable(s *sheet.Sheet, content string) {
	accept := func(titles []string) bool {
		return len(titles) > 2 &&
			(titles[0] == "command" && titles[2] == "stddev" || titles[0] == "Command" && strings.HasPrefix(titles[1], "Mean ["))
	}
	for _, t := range table.Find(content, table.CSV+table.Markdown, "ommand", accept) {
		unit, seen := quantity.InSeconds, sheet.Namesakes{}
		_, stated := quantity.CutUnit(t.Titles[1])
		if stated != "" {
			unit = quantity.ParseUnit(stated)
		}
		for _, row := range t.Rows {
			id := seen.Distinct(sheet.Case{Name: strings.Trim(row.Cell(0), "`")})
			mean, _ := logs.CutField(row.Cell(1))
			s.Add(id, bench.MetricTime, unit, quantity.Ungrouped(mean))
			s.Add(id, metricUserTime, unit, quantity.Ungrouped(t.Cell(row, "user")))
			s.Add(id, metricSystemTime, unit, quantity.Ungrouped(t.Cell(row, "system")))
		}
	}
}
