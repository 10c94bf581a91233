package pages

import (
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

const (
	// usualRuns is how much of a long history is charted unless the address asks for another span.
	usualRuns = 500
	// everything is the span of all runs, and the overlay of all other configurations.
	everything = "all"
	// overlayEnd follows each configuration in a list of overlays. No configuration can contain it.
	overlayEnd = ";"
)

// chartChoices is all that the address of a benchmark's page says, but for the zoom, which chart.js adds.
// Each link on the page is these with one of them changed, so that none drops another.
type chartChoices struct {
	line store.Line
	key  bench.Key
	// runs is a number, everything, or empty for the usual span.
	runs string
	// with is a list of configurations, or everything.
	with string
}

func (v *visit) askedChoices() chartChoices {
	key := bench.Key{
		Benchmark: v.query.Get("name"), Metric: v.query.Get("metric"), Unit: bench.Unit(v.query.Get("unit")),
	}
	return chartChoices{line: v.line, key: key, runs: v.query.Get("runs"), with: v.query.Get("with")}
}

func (v *visit) chartPairs(c chartChoices) []string {
	return slices.Concat(v.scope(c.line), KeyPairs(c.key), []string{"runs", c.runs, "with", c.with})
}

// chartLink is empty for the choices that a static site has no page for.
func (v *visit) chartLink(c chartChoices) string {
	if v.site != nil && (c.runs != "" || c.with != "" && c.with != everything) {
		return ""
	}
	return v.to(benchmarkPath, v.chartPairs(c)...)
}

func (c chartChoices) ofSeries(key bench.Key) chartChoices {
	c.key = key
	return c
}

func (c chartChoices) overRuns(runs string) chartChoices {
	c.runs = runs
	return c
}

func (c chartChoices) withOverlays(with string) chartChoices {
	c.with = with
	return c
}

// onLine keeps the same configurations in the chart: going to an overlaid one overlays the one that is left.
func (c chartChoices) onLine(line store.Line) chartChoices {
	if c.with != everything && c.overlays(line.Config) {
		c = c.toggling(line.Config).toggling(c.line.Config)
	}
	c.line = line
	return c
}

func (c chartChoices) overlays(config bench.Config) bool {
	return c.with == everything || strings.Contains(overlayEnd+c.with, overlayEnd+string(config)+overlayEnd)
}

// toggling adds a configuration to a list of overlays, or takes it out.
func (c chartChoices) toggling(config bench.Config) chartChoices {
	entry := string(config) + overlayEnd
	entries := slices.DeleteFunc(strings.SplitAfter(c.with, overlayEnd), func(e string) bool { return e == entry })
	if !c.overlays(config) {
		entries = append(entries, entry)
	}
	slices.Sort(entries)
	return c.withOverlays(strings.Join(entries, ""))
}

// span is how many of a chart's runs are shown.
func (c chartChoices) span(total int) int {
	runs, err := strconv.Atoi(c.runs)
	switch {
	case c.runs == everything:
		return total
	case err != nil || runs < 1:
		runs = usualRuns
	}
	return min(runs, total)
}

func (v *visit) spanTabs(c chartChoices, total int) []option {
	var spans menu
	for _, runs := range []int{30, 100, usualRuns} {
		if runs < total {
			spans.add(text.Counted(runs, "run"), v.chartLink(c.overRuns(strconv.Itoa(runs))), runs == c.span(total))
		}
	}
	spans.add("All", v.chartLink(c.overRuns(everything)), c.span(total) == total)
	return spans.Options
}

func (v *visit) metricTabs(c chartChoices) []option {
	var metrics menu
	siblings := v.snapshot.Named(c.key.Benchmark)
	for _, sibling := range siblings {
		key := v.snapshot.Series[sibling].Key
		inOtherUnit := func(other int) bool { return other != sibling && v.snapshot.Series[other].Metric == key.Metric }
		title := key.Metric
		if slices.ContainsFunc(siblings, inOtherUnit) {
			title += " in " + string(key.Unit)
		}
		metrics.add(title, v.chartLink(c.ofSeries(key)), key == c.key)
	}
	return metrics.Options
}

func (v *visit) overlayMenu(c chartChoices, others, drawn []store.Line) menu {
	if len(others) == 0 {
		return menu{}
	}
	m := menu{Label: "Overlay"}
	m.add("None", v.chartLink(c.withOverlays("")), len(drawn) == 0)
	m.add("Other configurations", v.chartLink(c.withOverlays(everything)), c.with == everything)
	listed := c.withOverlays("")
	for _, line := range drawn {
		listed = listed.toggling(line.Config)
	}
	for _, line := range others {
		isDrawn := slices.Contains(drawn, line)
		if v.site == nil && (isDrawn || len(drawn) < mostOverlays) {
			m.add(configTitle(line.Config), v.chartLink(listed.toggling(line.Config)), isDrawn)
		}
	}
	if len(drawn) > 1 {
		m.Chosen = text.Counted(len(drawn), "configuration")
	}
	return m
}
