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
	registerJSON("benchee", "benchee", isBencheeJSON, readBencheeJSON)
	registerText("benchee-text", "benchee", readBencheeText, " ips ")
}

func bencheeCase(job, input string) sheet.Case {
	if input == "" || input == "__no_input" {
		return sheet.Case{Name: job}
	}
	return sheet.Case{Class: job, Name: sheet.WithParameters(job, []string{"input=" + input})}
}

func isBencheeJSON(n jsondoc.Node) bool { return n.Item(0).Has("run_time_data") }

func readBencheeJSON(s *sheet.Sheet, n jsondoc.Node) {
	for scenario := range n.Items() {
		if scenario.Text("tag") != "" { // loaded from a saved run
			continue
		}
		id := bencheeCase(scenario.Text("name"), scenario.Text("input_name"))
		add := func(key, metric string, unit quantity.Unit) {
			data := scenario.Get(key).Indexed()
			if data.Number("statistics", "sample_size") > 0 {
				s.Add(id, metric, unit, data.Number("statistics", "average"), data.Get("samples").Numbers())
			}
		}
		add("run_time_data", bench.MetricTime, quantity.InNanoseconds)
		add("memory_usage_data", bench.MetricAllocBytes, quantity.InBytes)
		add("reductions_data", "reductions", quantity.InCounts)
	}
}

var (
	bencheeTime     = logs.Pattern(`^(\S.*?) +[\d.]+(?: [KMB])? +([\d.]+ \S+) +\S*[\d.]+% `)
	bencheeAmount   = logs.Pattern(`^(\S.*?)  +([\d.]+)(?: ([KMGT]?B|[KM]))?(?:$| - | +\S*%)`)
	bencheeProgress = logs.Pattern(`^Benchmarking (.*?)(?: with input .*?)? ?\.\.\.$`)
)

// bencheeConsole reads the tables of each input: run time, then memory and reductions.
type bencheeConsole struct {
	*sheet.Sheet
	input, section string
	metric         string // of the table being read
	// measured holds the jobs that the progress lines name; any other row was loaded from a saved run.
	measured map[string]bool
}

func readBencheeText(s *sheet.Sheet, content string) {
	r := &bencheeConsole{Sheet: s, measured: map[string]bool{}}
	for _, line := range logs.Lines(content) {
		progress := bencheeProgress().FindStringSubmatch(line)
		switch {
		case progress != nil:
			r.measured[progress[1]], r.input = true, ""
		case strings.HasPrefix(line, "##### With input "):
			r.input = strings.TrimSuffix(strings.TrimPrefix(line, "##### With input "), " #####")
		case strings.HasPrefix(line, "Name  "):
			r.startTable(line)
		case line == "" || strings.HasSuffix(line, ":"):
			r.metric, r.section = "", cmp.Or(line, r.section)
		default:
			r.readRow(line)
		}
	}
}

func (r *bencheeConsole) startTable(header string) {
	r.metric = map[string]string{
		"Memory usage statistics:": bench.MetricAllocBytes, "Reduction count statistics:": "reductions",
	}[r.section]
	if strings.Contains(header, " ips ") {
		r.metric = bench.MetricTime
	}
}

func (r *bencheeConsole) readRow(line string) {
	pattern := bencheeAmount
	if r.metric == bench.MetricTime {
		pattern = bencheeTime
	}
	row := pattern().FindStringSubmatch(line)
	if r.metric == "" || row == nil || len(r.measured) > 0 && !r.measured[row[1]] && strings.HasSuffix(row[1], ")") {
		return
	}
	id := bencheeCase(row[1], r.input)
	switch r.metric {
	case bench.MetricTime:
		r.AddText(id, r.metric, row[2])
	case bench.MetricAllocBytes:
		r.Add(id, r.metric, quantity.ParseBinaryUnit(row[3]), quantity.Ungrouped(row[2]))
	default:
		unit := quantity.InCounts
		unit.Factor = cmp.Or(quantity.Prefix(row[3]), 1e9) // B is for billion
		r.Add(id, r.metric, unit, quantity.Ungrouped(row[2]))
	}
}
