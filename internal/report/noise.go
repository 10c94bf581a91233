package report

import (
	"cmp"
	"slices"
)

// Noise is the report on how much each benchmark can be trusted, noisiest first.
func Noise(detections []*Detection, options ChangeOptions) *Document {
	document := &Document{Title: "Noise"}
	for _, d := range detections {
		shown := d.shown()
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(d.Result.Series[b].Noise, d.Result.Series[a].Noise) })
		table := NewTable("Benchmark", ">Runs", ">Level", ">Noise", ">Own noise", ">Smallest change seen", "History", "Note")
		for _, index := range shown {
			series, summary := &d.History.Series[index], &d.Result.Series[index]
			if len(summary.Levels) == 0 {
				continue
			}
			var notes []Text
			if summary.Stale {
				notes = append(notes, Plainf("stopped %s ago", Counted(summary.Missed, "commit")).With(StyleBad))
			}
			if summary.Modes != nil {
				notes = append(notes, Plain("bimodal"))
			}
			table.Add(d.linkedName("", series.Measure, options), Join(len(series.At)), Plain(series.Unit.Format(summary.Levels[len(summary.Levels)-1].Value)),
				noiseWords(summary), Plain(Percent(float64(summary.OwnNoise))), Plain(Percent(float64(summary.Detectable))),
				recentSparkline(series), Separated(", ", notes...))
		}
		document.Add(Paragraph{d.extent()}, table.pruned())
	}
	document.Add(Say("Noise is the recent standard deviation from run to run. Own noise is what is left once the rest of the suite " +
		"has explained its part. The smallest change seen is the least step that would likely be reported ten runs later."))
	return document
}
