package report

import (
	"cmp"
	"slices"

	"stepwatch/internal/document"
	"stepwatch/internal/text"
)

// Noise is the report on how much each benchmark can be trusted, noisiest first.
func Noise(detections []*Detection, options ChangeOptions) *document.Document {
	doc := &document.Document{Title: "Noise"}
	for _, d := range detections {
		shown := d.shown()
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(d.Result.Series[b].Noise, d.Result.Series[a].Noise) })
		table := document.NewTable("Benchmark", ">Runs", ">Level", ">Noise", ">Own noise", ">Smallest change seen", "History", "Note")
		for _, index := range shown {
			series, summary := &d.History.Series[index], &d.Result.Series[index]
			if len(summary.Levels) == 0 {
				continue
			}
			var notes []document.Text
			if summary.Stale {
				notes = append(notes, document.Plainf("stopped %s ago", text.Counted(summary.Missed, "commit")).With(document.StyleBad))
			}
			if summary.Modes != nil {
				notes = append(notes, document.Plain("bimodal"))
			}
			table.Add(d.linkedName("", series.Measure, options), document.Join(len(series.At)), document.Plain(series.Unit.Format(summary.Levels[len(summary.Levels)-1].Value)),
				noiseWords(summary), document.Plain(Percent(float64(summary.OwnNoise))), document.Plain(Percent(float64(summary.Detectable))),
				recentSparkline(series), document.Separated(", ", notes...))
		}
		doc.Add(document.Paragraph{Text: d.extent()}, table.Pruned())
	}
	doc.Add(document.Say("Noise is the recent standard deviation from run to run. Own noise is what is left once the rest of the suite " +
		"has explained its part. The smallest change seen is the least step that would likely be reported ten runs later."))
	return doc
}
