package reader

import (
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("iai-callgrind", bench.HarnessIai, readIai, "Instructions: ", "|N/A", "(No change)", "x]")
	registerJSON("iai-callgrind-json", bench.HarnessIai, isIaiJSON, readIaiJSON)
}

var (
	iaiMetric = logs.Pattern(`^[ |] +([A-Za-z](?:[\w +%/.-]|:\w)*?)(?: \[(\S+)\])?: +(\d[\d.]*|N/A)(\|| +\(|$)`)
	iaiTool   = logs.Pattern(`^[ |] ?=+ (\w+) =+$`)
)

// iaiSampleCount is a line under each of perf's events, and no metric.
const iaiSampleCount = "samples"

// readIai reads iai, iai-callgrind and its successor Gungraun. A figure after a bar is the baseline's.
func readIai(s *sheet.Sheet, content string) {
	var name, tool, target string
	var figures []figure
	tools, comparing := iaiTools{}, false
	flush := func() {
		path, _ := logs.CutField(name)
		id := libtestCase(path, target)
		id.Name = name
		for _, f := range figures {
			s.Add(id, f.metric, f.unit, f.value)
		}
		name, tool, figures, tools, comparing = "", "", nil, iaiTools{}, false
	}
	for _, line := range logs.Lines(content) {
		next := target
		header := iaiTool().FindStringSubmatch(line)
		match := iaiMetric().FindStringSubmatch(line)
		if cargoTarget(line, &next) {
			flush()
			target = next
		} else if line != "" && line[0] != ' ' && line[0] != '|' && line[0] != '-' {
			if len(figures) > 0 {
				flush()
			}
			// What the benchmark prints comes between its name and its figures.
			first, _ := logs.CutField(line)
			if strings.Contains(first, "::") || !strings.Contains(name, "::") {
				name = line
			}
		} else if header != nil {
			tool, comparing = tools.prefix(header[1]), false
		} else if strings.HasPrefix(strings.TrimLeft(line, " |"), "Comparison with ") { // another case's figures follow
			comparing = true
		} else if match != nil && name != "" && !comparing && len(figures) < table.MaxColumns &&
			match[1] != iaiSampleCount && (len(figures) > 0 || match[1] == "Instructions" || match[4] == "|") {
			f := iaiFigure(tool, match[1], match[2], quantity.Ungrouped(match[3]))
			// The total comes after the figures of each process and thread, and replaces them.
			figures = append(slices.DeleteFunc(figures, func(old figure) bool { return old.metric == f.metric }), f)
		}
	}
	flush()
}

// iaiTools names one case's metrics after their tool, except those of the first that counts instructions.
type iaiTools struct{ counter string }

func (t *iaiTools) prefix(tool string) string {
	tool = strings.ToLower(tool)
	if t.counter == "" && (tool == "callgrind" || tool == "cachegrind") {
		t.counter = tool
	}
	if tool == t.counter {
		return ""
	}
	return tool + "_"
}

// iaiFigure takes the unit from the title, unless one is stated, as it is for perf's clocks.
func iaiFigure(tool, title, stated string, value float64) figure {
	metric, unit := table.LabelName(title), quantity.InCounts
	switch {
	case stated != "":
		unit = quantity.ParseUnit(stated)
	case metric == "ir":
		metric = bench.MetricInstructions
	case strings.HasSuffix(metric, "bytes"):
		unit = quantity.InBytes
	case strings.HasSuffix(metric, "rate"):
		unit = quantity.ParseUnit("%")
		if metric == "l1_hit_rate" {
			unit.Better = bench.Higher
		}
	}
	return figure{tool + metric, unit, value}
}

func isIaiJSON(n jsondoc.Node) bool {
	return n.Has("module_path") && (n.Has("profiles") || n.Has("callgrind_summary"))
}

// readIaiJSON reads the summary from version 3 on.
func readIaiJSON(s *sheet.Sheet, n jsondoc.Node) {
	id := libtestCase(n.Text("module_path"), "")
	arguments := n.Either("details", "description").String()
	id.Name = sheet.JoinNames(" ", id.Name, sheet.JoinNames(":", n.Text("id"), arguments))
	addIaiMetrics(s, id, "", n.Get("callgrind_summary", "callgrind_run", "total", "summary"))
	var tools iaiTools
	for profile := range n.Get("profiles").Items() {
		for _, metrics := range profile.Get("summaries", "total", "summary").Fields() {
			addIaiMetrics(s, id, tools.prefix(profile.Text("tool")), metrics)
		}
		for _, metrics := range iaiTotals(profile.Get("data").Indexed()) {
			addIaiMetrics(s, id, tools.prefix(profile.Text("tool")), metrics)
		}
	}
}

// iaiTotals finds a tool's metrics in version 7. Those of perf are not totalled: each part has other events.
func iaiTotals(data jsondoc.Node) (totals []jsondoc.Node) {
	total := data.Get("total", "metrics").Indexed()
	if len(total.Members) > 0 {
		return []jsondoc.Node{total}
	}
	for part := range data.Get("parts").Items() {
		totals = append(totals, part.Get("metrics"))
	}
	return totals
}

// iaiNewValue leaves out the baseline's figure. Before version 7, the new one is the left of a pair.
func iaiNewValue(metric jsondoc.Node) (value float64, unit string) {
	figure := metric.Get("values", "new")
	if !figure.Exists() {
		figure = metric.Get("metrics", "Left")
	}
	if !figure.Exists() {
		figure = metric.Get("metrics", "Both").Item(0)
	}
	if figure.IsObject() {
		return figure.Either("Int", "Float", "value").Number(), figure.Text("unit")
	}
	return figure.Number(), ""
}

// addIaiMetrics gives metrics the names that the console has.
func addIaiMetrics(s *sheet.Sheet, id sheet.Case, tool string, metrics jsondoc.Node) {
	for name, metric := range metrics.Fields() {
		title := iaiTitles().Replace(iaiWordStart().ReplaceAllString(name, "$1 $2"))
		value, unit := iaiNewValue(metric)
		f := iaiFigure(tool, title, unit, value)
		s.Add(id, f.metric, f.unit, f.value)
	}
}

var (
	iaiWordStart = logs.Pattern(`([a-z\d])([A-Z][a-z])`)
	iaiTitles    = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(
			"hits", " Hits",
			"TotalRW", "Total read+write",
			"AtTGmax", "At t-gmax",
			"AtTEnd", "At t-end",
			"LLHit", "LL Hit",
			"LLMiss", "LL Miss",
		)
	})
)
