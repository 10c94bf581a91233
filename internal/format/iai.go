package format

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

var (
	iaiMetric = pattern(`^[ |] +([A-Za-z][\w +%/-]*): +(\d[\d.]*|N/A)(\|| +\(|$)`)
	iaiTool   = pattern(`^[ |] ?=+ (\w+) =+$`)
)

// readIai reads iai, iai-callgrind and its successor Gungraun. A figure after a bar is the baseline's.
func readIai(s *sheet, content string) {
	var name, tool string
	var figures []figure
	flush := func() {
		path, _ := cutField(name)
		id := libtestCase(path, "")
		id.name = name
		for _, f := range figures {
			s.add(id, f.metric, f.unit, f.value)
		}
		name, tool, figures = "", "", nil
	}
	for _, line := range lines(content) {
		if line != "" && line[0] != ' ' && line[0] != '|' && line[0] != '-' {
			if len(figures) > 0 {
				flush()
			}
			// What the benchmark prints comes between its name and its figures.
			if first, _ := cutField(line); strings.Contains(first, "::") || !strings.Contains(name, "::") {
				name = line
			}
		} else if header := iaiTool().FindStringSubmatch(line); header != nil {
			if len(figures) > 0 {
				tool = strings.ToLower(header[1]) + "_"
			}
		} else if match := iaiMetric().FindStringSubmatch(line); match != nil && name != "" && len(figures) < maxColumns &&
			(len(figures) > 0 || match[1] == "Instructions" || match[3] == "|") {
			f := iaiFigure(tool, match[1], ungrouped(match[2]))
			// The total comes after the figures of each process and thread, and replaces them.
			figures = append(slices.DeleteFunc(figures, func(old figure) bool { return old.metric == f.metric }), f)
		}
	}
	flush()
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

func isIaiJSON(n node) bool { return n.has("module_path") && n.has("profiles") }

// readIaiJSON reads version 6 of the summary. Of a pair of figures, the left one is new.
func readIaiJSON(s *sheet, n node) {
	id := libtestCase(n.text("module_path"), "")
	id.name = joinNames(" ", id.name, joinNames(":", n.text("id"), n.text("details")))
	titles := map[string]string{"L1hits": "L1 Hits", "LLhits": "LL Hits", "RamHits": "RAM Hits", "TotalRW": "Total read+write"}
	for i, profile := range slices.Collect(n.get("profiles").items()) {
		tool := ""
		if i > 0 {
			tool = strings.ToLower(profile.text("tool")) + "_"
		}
		for _, metrics := range profile.get("summaries", "total", "summary").fields() {
			for name, metric := range metrics.fields() {
				value := metric.get("metrics", "Left")
				if !value.Exists() {
					value = metric.get("metrics", "Both").item(0)
				}
				f := iaiFigure(tool, cmp.Or(titles[name], iaiWordStart().ReplaceAllString(name, "$1 $2")), value.either("Int", "Float").number())
				s.add(id, f.metric, f.unit, f.value)
			}
		}
	}
}

var iaiWordStart = pattern(`([a-z\d])([A-Z][a-z])`)
