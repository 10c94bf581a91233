package format

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// jmhCase is one benchmark with its parameters, in one mode.
type jmhCase struct {
	method     string // with its package and class
	mode       string
	parameters []string
	job        string
}

func (c jmhCase) id() caseID {
	return caseID{c.method[:max(0, strings.LastIndexByte(c.method, '.'))], withParameters(c.method, slices.SortedFunc(slices.Values(c.parameters), byParameterName)), c.job}
}

func byParameterName(a, b string) int {
	a, _, _ = strings.Cut(a, "=")
	b, _, _ = strings.Cut(b, "=")
	return strings.Compare(a, b)
}

// addJMH adds a score, or a secondary metric if one is named. Each mode is a metric of the same case.
func (s *sheet) addJMH(c jmhCase, secondary, given string, score float64, forks ...[]float64) {
	secondary = jmhSecondaryName(secondary)
	unit := namedUnit(secondary, given)
	metric := secondary
	switch {
	case secondary == "":
		metric = unit.Metric
	case secondary == "gc.alloc.rate.norm":
		metric = bench.MetricAllocBytes
	case strings.HasPrefix(secondary, "gc."):
		unit.Better = bench.Lower
	}
	if c.mode == "ss" {
		metric = "single_shot_" + metric
	} else if c.mode == "sample" && !jmhPercentile().MatchString(metric) {
		metric = "sample_" + metric
	}
	s.add(c.id(), metric, unit, score, forks...)
}

var (
	jmhPercentile = pattern(`^p[01]\.\d+$`)
	// jmhDot is the middle dot that JMH before 1.37 puts before a profiler's metrics, as any code page has it.
	jmhDot = pattern(`^(?:[^\x00-\x7f]|\?)+`)
	// jmhOwnPercentile is "method·p0.50".
	jmhOwnPercentile = pattern(`^(\w+)(?:[^\x00-\x7f]|\?)+(p[01]\.\d+)$`)
)

func jmhSecondaryName(name string) string {
	if name == "" {
		return ""
	}
	return jmhDot().ReplaceAllString(name, "")
}

// cutJMHName splits "Class.method:metric", and drops the method's name where the metric repeats it.
func cutJMHName(name string) (method, secondary string) {
	method, secondary, _ = strings.Cut(name, ":")
	if match := jmhOwnPercentile().FindStringSubmatch(secondary); match != nil && strings.HasSuffix(method, "."+match[1]) {
		secondary = match[2]
	} else if match != nil {
		secondary = match[1] + ":" + match[2]
	}
	return method, secondary
}

func isJMHJSON(n node) bool { return n.item(0).has("primaryMetric") || n.has("primaryMetric") }

func readJMHJSON(s *sheet, n node) {
	if n.IsObject() {
		readJMHResult(s, n)
	}
	for result := range n.items() {
		readJMHResult(s, result)
	}
}

func readJMHResult(s *sheet, result node) {
	c := jmhCase{method: result.text("benchmark"), mode: result.text("mode")}
	for name, value := range result.get("params").fields() {
		c.parameters = append(c.parameters, name+"="+value.String())
	}
	job := []string{"threads=" + result.text("threads"), result.text("vmName"), result.text("jdkVersion")}
	for argument := range result.get("jvmArgs").items() {
		job = append(job, argument.String())
	}
	c.job = jobOf(job...)
	s.note(bench.ContextToolchain, joinNames(" ", result.text("vmName"), result.either("vmVersion", "jdkVersion").String()))
	primary := result.get("primaryMetric").indexed()
	if !finite(primary.number("score")) {
		s.failed(0, c.id().name, "")
	}
	s.addJMH(c, "", primary.text("scoreUnit"), primary.number("score"), jmhForks(primary)...)
	for name, metric := range result.get("secondaryMetrics").fields() {
		_, secondary := cutJMHName(c.method + ":" + name)
		forks := jmhForks(metric)
		if isJMHTotal(metric.text("scoreUnit")) {
			forks = nil
		}
		s.addJMH(c, secondary, metric.text("scoreUnit"), metric.number("score"), forks...)
	}
}

// isJMHTotal recognises the units of scores that are the sum of their iterations, which are then no repeats.
func isJMHTotal(unit string) bool { return unit == "counts" || unit == "ms" || unit == "#" }

// jmhForks gives each iteration's score; in sample mode, the mean of its histogram.
func jmhForks(metric node) [][]float64 {
	var forks [][]float64
	for fork := range metric.get("rawData").items() {
		forks = append(forks, fork.numbers())
	}
	for fork := range metric.get("rawDataHistogram").items() {
		var means []float64
		for iteration := range fork.items() {
			sum, count := 0.0, 0.0
			for bucket := range iteration.items() {
				if pair := bucket.numbers(); len(pair) == 2 {
					sum, count = sum+pair[0]*pair[1], count+pair[1]
				}
			}
			means = append(means, sum/count)
		}
		forks = append(forks, means)
	}
	return forks
}

// jmhTitles are the columns of JMH's CSV that are read, besides its parameters.
var jmhTitles = []string{"Benchmark", "Mode", "Threads", "Samples", "Score", "Unit"}

func isJMHHeader(titles []string) bool {
	if len(titles) <= len(jmhTitles) {
		return false
	}
	titles = respell(titles, jmhTitles...)
	return !slices.ContainsFunc(jmhTitles, func(title string) bool { return !slices.Contains(titles, title) })
}

func readJMHCSV(s *sheet, content string) {
	for _, t := range findTables(content, csvSeparators, "", isJMHHeader) {
		t.titles = respell(t.titles, jmhTitles...)
		t.settle(func(column int) bool { return t.titles[column] == "Score" })
		for _, row := range t.rows {
			method, secondary := cutJMHName(t.cell(row, "Benchmark"))
			c := jmhCase{method: method, mode: t.cell(row, "Mode"), job: "threads=" + t.cell(row, "Threads")}
			for i, title := range t.titles {
				if length := len("Param"); len(title) > length && strings.EqualFold(title[:length], "Param") && row.cell(i) != "" {
					c.parameters = append(c.parameters, strings.TrimLeft(title[length:], ":._ ")+"="+row.cell(i))
				}
			}
			score, unit := t.number(t.cell(row, "Score")), t.cell(row, "Unit")
			if row.cell(len(t.titles)) != "" {
				s.refuse(row.line, "the row has %d cells and the header %d; are decimal commas not in quotation marks?", len(row.cells), len(t.titles))
			} else if unit == "" || math.IsNaN(score) && !quantity.Missing(t.cell(row, "Score")) {
				s.warn(row.line, "left out %.100q, which is not a row of results", method)
			} else {
				s.addJMH(c, secondary, unit, score)
			}
		}
	}
}
