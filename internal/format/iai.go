package format

import (
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

var (
	iaiMetric = pattern(`^[ |] +([A-Za-z][\w +%/-]*): +(\d[\d.]*|N/A)(\|| +\(|$)`)
	iaiTool   = pattern(`^[ |] ?=+ (\w+) =+$`)
)

// readIai reads iai, iai-callgrind and its successor Gungraun. A figure after a bar is the baseline's.
func readIai(s *sheet, content string) {
	var name, tool, target string
	var figures []figure
	tools, comparing := iaiTools{}, false
	flush := func() {
		path, _ := cutField(name)
		id := libtestCase(path, target)
		id.name = name
		for _, f := range figures {
			s.add(id, f.metric, f.unit, f.value)
		}
		name, tool, figures, tools, comparing = "", "", nil, iaiTools{}, false
	}
	for _, line := range lines(content) {
		if next := target; cargoTarget(line, &next) {
			flush()
			target = next
		} else if line != "" && line[0] != ' ' && line[0] != '|' && line[0] != '-' {
			if len(figures) > 0 {
				flush()
			}
			// What the benchmark prints comes between its name and its figures.
			if first, _ := cutField(line); strings.Contains(first, "::") || !strings.Contains(name, "::") {
				name = line
			}
		} else if header := iaiTool().FindStringSubmatch(line); header != nil {
			tool, comparing = tools.prefix(header[1]), false
		} else if strings.HasPrefix(strings.TrimLeft(line, " |"), "Comparison with ") { // another case's figures follow
			comparing = true
		} else if match := iaiMetric().FindStringSubmatch(line); match != nil && name != "" && !comparing && len(figures) < maxColumns &&
			(len(figures) > 0 || match[1] == "Instructions" || match[3] == "|") {
			f := iaiFigure(tool, match[1], ungrouped(match[2]))
			// The total comes after the figures of each process and thread, and replaces them.
			figures = append(slices.DeleteFunc(figures, func(old figure) bool { return old.metric == f.metric }), f)
		}
	}
	flush()
}

// iaiTools names one case's metrics after their tool, except those of the first that counts instructions.
type iaiTools struct{ counter string }

func (t *iaiTools) prefix(tool string) string {
	if tool = strings.ToLower(tool); t.counter == "" && (tool == "callgrind" || tool == "cachegrind") {
		t.counter = tool
	}
	if tool == t.counter {
		return ""
	}
	return tool + "_"
}

func iaiFigure(tool, title string, value float64) figure {
	metric, unit := labelName(title), inCounts
	switch {
	case metric == "ir":
		metric = bench.MetricInstructions
	case strings.HasSuffix(metric, "bytes"):
		unit = inBytes
	case strings.HasSuffix(metric, "rate"):
		unit = quantity.ParseUnit("%")
		if metric == "l1_hit_rate" {
			unit.Better = bench.Higher
		}
	}
	return figure{tool + metric, unit, value}
}

func isIaiJSON(n node) bool {
	return n.has("module_path") && (n.has("profiles") || n.has("callgrind_summary"))
}

// readIaiJSON reads the summary from version 3 on.
func readIaiJSON(s *sheet, n node) {
	id := libtestCase(n.text("module_path"), "")
	id.name = joinNames(" ", id.name, joinNames(":", n.text("id"), n.text("details")))
	addIaiMetrics(s, id, "", n.get("callgrind_summary", "callgrind_run", "total", "summary"))
	var tools iaiTools
	for profile := range n.get("profiles").items() {
		for _, metrics := range profile.get("summaries", "total", "summary").fields() {
			addIaiMetrics(s, id, tools.prefix(profile.text("tool")), metrics)
		}
	}
}

// addIaiMetrics gives metrics the names that the console has. Of a pair of figures, the left one is new.
func addIaiMetrics(s *sheet, id caseID, tool string, metrics node) {
	for name, metric := range metrics.fields() {
		value := metric.get("metrics", "Left")
		if !value.Exists() {
			value = metric.get("metrics", "Both").item(0)
		}
		if value.IsObject() {
			value = value.either("Int", "Float")
		}
		f := iaiFigure(tool, iaiTitles().Replace(iaiWordStart().ReplaceAllString(name, "$1 $2")), value.number())
		s.add(id, f.metric, f.unit, f.value)
	}
}

var (
	iaiWordStart = pattern(`([a-z\d])([A-Z][a-z])`)
	iaiTitles    = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("hits", " Hits", "TotalRW", "Total read+write", "AtTGmax", "At t-gmax", "AtTEnd", "At t-end", "LLHit", "LL Hit", "LLMiss", "LL Miss")
	})
)
