package report

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
)

// classOf is the harness's own class or package, or else the dotted prefix of the name.
func classOf(measure bench.Measure) string {
	if measure.Class != "" {
		return measure.Class
	}
	name := measure.Benchmark
	if parameters := strings.IndexAny(name, "([ /"); parameters >= 0 {
		name = name[:parameters]
	}
	end := max(strings.LastIndex(name, "."), strings.LastIndex(name, "::"))
	if end < 0 || strings.TrimLeft(name[end+1:], "0123456789") != name[end+1:] { // "sqrt_1.5" has no class
		return ""
	}
	return name[:end]
}

// withinClass is a case's name without its class.
func withinClass(class, benchmark string) string {
	rest, found := strings.CutPrefix(benchmark, class)
	if short := strings.TrimLeft(rest, ".:/ "); found && class != "" && short != rest && short != "" {
		return short
	}
	return benchmark
}

// seriesName is the case, and the metric unless that is the time that readers assume.
func seriesName(measure bench.Measure) document.Text {
	return withMetric(document.Code(measure.Benchmark), measure)
}

func withMetric(name document.Text, measure bench.Measure) document.Text {
	if measure.Metric == bench.MetricTime || measure.Metric == "" {
		return name
	}
	return document.Join(name, " ", document.Plain(measure.Metric).With(document.StyleMuted))
}

// SplitName gives a case's class or package, which may be empty, and its name within that.
func SplitName(measure bench.Measure) (class, name string) {
	class = classOf(measure)
	name = withinClass(class, measure.Benchmark)
	if name == measure.Benchmark {
		return "", name
	}
	return class, name
}
