package reader

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerCSV("jmh-csv", bench.HarnessJMH, readJMHCSV, "Threads", "Benchmark", "Mode", "Samples", "Score", "Unit")
	registerJSON("jmh-json", bench.HarnessJMH, isJMHJSON, readJMHJSON)
}

// jmhCase is one benchmark with its parameters, in one mode.
type jmhCase struct {
	method     string // with its package and class
	mode       string
	parameters []string
	job        string
}

func (c jmhCase) id() sheet.Case {
	return sheet.Case{
		Class: c.method[:max(0, strings.LastIndexByte(c.method, '.'))],
		Name:  sheet.WithParameters(c.method, slices.SortedFunc(slices.Values(c.parameters), byParameterName)),
		Job:   c.job,
	}
}

func byParameterName(a, b string) int {
	a, _, _ = strings.Cut(a, "=")
	b, _, _ = strings.Cut(b, "=")
	return strings.Compare(a, b)
}

// addJMH adds a score, or a secondary metric if one is named. Each mode is a metric of the same case.
func addJMH(s *sheet.Sheet, c jmhCase, secondary, given string, score float64, forks ...[]float64) {
	secondary = jmhSecondaryName(secondary)
	unit := quantity.NamedUnit(secondary, given)
	metric := secondary
	switch {
	case secondary == "":
		metric = unit.Metric
	case secondary == "gc.alloc.rate.norm":
		metric = bench.MetricAllocBytes
	case strings.HasPrefix(secondary, "gc."):
		unit = unit.Toward(bench.Lower)
	}
	if c.mode == "ss" {
		metric = "single_shot_" + metric
	} else if c.mode == "sample" && !jmhPercentile().MatchString(metric) {
		metric = "sample_" + metric
	}
	if secondary == "" {
		s.Require(c.id(), metric, unit, score, forks...)
	} else {
		s.Add(c.id(), metric, unit, score, forks...)
	}
}

var (
	jmhPercentile = logs.Pattern(`^p[01]\.\d+$`)
	// jmhDot is the middle dot that JMH before 1.37 puts before a profiler's metrics, as any code page has it.
	jmhDot = logs.Pattern(`^(?:[^\x00-\x7f]|\?)+`)
	// jmhOwnPercentile is "method·p0.50".
	jmhOwnPercentile = logs.Pattern(`^(\w+)(?:[^\x00-\x7f]|\?)+(p[01]\.\d+)$`)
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
	match := jmhOwnPercentile().FindStringSubmatch(secondary)
	if match != nil && strings.HasSuffix(method, "."+match[1]) {
		secondary = match[2]
	} else if match != nil {
		secondary = match[1] + ":" + match[2]
	}
	return method, secondary
}

func isJMHJSON(n jsondoc.Node) bool { return n.Item(0).Has("primaryMetric") || n.Has("primaryMetric") }

func readJMHJSON(s *sheet.Sheet, n jsondoc.Node) {
	if n.IsObject() {
		readJMHResult(s, n)
	}
	for result := range n.Items() {
		readJMHResult(s, result)
	}
}

func readJMHResult(s *sheet.Sheet, result jsondoc.Node) {
	c := jmhCase{method: result.Text("benchmark"), mode: result.Text("mode")}
	for name, value := range result.Get("params").Fields() {
		c.parameters = append(c.parameters, name+"="+value.String())
	}
	job := []string{"threads=" + result.Text("threads"), result.Text("vmName"), result.Text("jdkVersion")}
	for argument := range result.Get("jvmArgs").Items() {
		job = append(job, argument.String())
	}
	c.job = sheet.JobOf(job...)
	s.Note(
		bench.ContextToolchain,
		sheet.JoinNames(" ", result.Text("vmName"), result.Either("vmVersion", "jdkVersion").String()),
	)
	primary := result.Get("primaryMetric").Indexed()
	addJMH(s, c, "", primary.Text("scoreUnit"), primary.Number("score"), jmhForks(primary)...)
	for name, metric := range result.Get("secondaryMetrics").Fields() {
		_, secondary := cutJMHName(c.method + ":" + name)
		forks := jmhForks(metric)
		if isJMHTotal(metric.Text("scoreUnit")) {
			forks = nil
		}
		addJMH(s, c, secondary, metric.Text("scoreUnit"), metric.Number("score"), forks...)
	}
}

// isJMHTotal recognises the units of scores that are the sum of their iterations, which are then no repeats.
func isJMHTotal(unit string) bool { return unit == "counts" || unit == "ms" || unit == "#" }

// jmhForks gives each iteration's score; in sample mode, the mean of its histogram.
func jmhForks(metric jsondoc.Node) [][]float64 {
	var forks [][]float64
	for fork := range metric.Get("rawData").Items() {
		forks = append(forks, fork.Numbers())
	}
	for fork := range metric.Get("rawDataHistogram").Items() {
		var means []float64
		for iteration := range fork.Items() {
			sum, count := 0.0, 0.0
			for bucket := range iteration.Items() {
				pair := bucket.Numbers()
				if len(pair) == 2 {
					sum, count = sum+pair[0]*pair[1], count+pair[1]
				}
			}
			means = append(means, sum/count)
		}
		forks = append(forks, means)
	}
	return forks
}

func readJMHCSV(s *sheet.Sheet, t *table.Table) {
	t.Settle(func(column int) bool { return t.Titles[column] == "Score" })
	for _, row := range t.Rows {
		method, secondary := cutJMHName(t.Cell(row, "Benchmark"))
		c := jmhCase{method: method, mode: t.Cell(row, "Mode"), job: "threads=" + t.Cell(row, "Threads")}
		for i, title := range t.Titles {
			length := len("Param")
			if len(title) > length && strings.EqualFold(title[:length], "Param") && row.Cell(i) != "" {
				c.parameters = append(c.parameters, strings.TrimLeft(title[length:], ":._ ")+"="+row.Cell(i))
			}
		}
		score, unit := t.Number(t.Cell(row, "Score")), t.Cell(row, "Unit")
		switch {
		case row.Cell(len(t.Titles)) != "":
			s.Refuse(
				row.Line,
				"the row has %d cells and the header %d; are decimal commas not in quotation marks?",
				len(row.Cells),
				len(t.Titles),
			)
		case unit == "" || math.IsNaN(score) && !quantity.Missing(t.Cell(row, "Score")):
			s.Warn(row.Line, "left out %.100q, which is not a row of results", method)
		default:
			addJMH(s, c, secondary, unit, score)
		}
	}
}
