package source

import (
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/lab"
	"stepwatch/internal/text"
)

// Cautions say, a sentence each, what a comparison could not see or had to assume.
func (c *Comparison) Cautions() []string {
	var cautions []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			cautions = append(cautions, text.Line(fmt.Sprintf(format, args...)))
		}
	}
	for _, name := range c.unmeasured {
		add(true, "The release %s was not measured, so the last run before it stands for it.", name)
	}
	add(c.AgainstOwn && c.Assumed, "The commit that the head is based on has no results, so the newest commit "+
		"that had any stands for it. Changes between those two show here as the head's.")
	add(c.Head.Dirty, "The head was measured with uncommitted changes.")
	add(c.NewCPU != "", "The history has no run on %s, so times were judged only against the rest of this run.",
		c.NewCPU)
	tooNew := c.Tally()[lab.TooNew]
	add(tooNew > 0, "Too new to judge: %s. A benchmark needs results at %d commits to show its noise.",
		text.Counted(tooNew, "result"), detect.LeastHistory)
	crowded := 0
	for i := range c.Rows {
		if c.Rows[i].Crowded() {
			crowded++
		}
	}
	add(crowded > 0, "Counted as unchanged: %s that moved far, but with so many others that it may be the machine.",
		text.Counted(crowded, "result"))
	add(len(c.OnlyBase) > 0, "Only the base has %s.", seriesNames(c.OnlyBase))
	add(len(c.OnlyHead) > 0, "Only the head has %s.", seriesNames(c.OnlyHead))
	return cautions
}

func seriesNames(keys []bench.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Benchmark
		if key.Metric != bench.MetricTime {
			names[i] += " (" + key.Metric + ")"
		}
	}
	slices.Sort(names)
	return text.FirstFew(names)
}
