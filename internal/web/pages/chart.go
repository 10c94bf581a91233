package pages

import (
	"html/template"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

const (
	// commitSlot is what chart.js replaces in the address of a point's commit.
	commitSlot  = "COMMIT"
	chartWidth  = 1200
	chartHeight = 320
)

// historyChart is a chart that chart.js gives hover, zoom and keys.
type historyChart struct {
	SVG       template.HTML
	CommitURL string
}

// plot charts a series from one of its points up to another.
func plot(detection *report.Detection, series, from, to int) document.LineChart {
	return forPage(detection.HistoryChart(series, from, to), detection.History.Runs)
}

// forPage gives a history's chart the size and the labels that pages use.
func forPage(chart document.LineChart, runs []bench.RunInfo) document.LineChart {
	chart.Width, chart.Height = chartWidth, chartHeight
	for i := range chart.Lines[0].Points {
		point := &chart.Lines[0].Points[i]
		point.Label = pointLabel(runs[point.Position], "")
	}
	return chart
}

// pointLabel follows the value and a space in a point's title.
func pointLabel(run bench.RunInfo, config string) string {
	return separator[1:] + joined(runWords(run), config)
}

// interactive leads from a point to its commit's page or, on a static site, to the forge's.
func (v *visit) interactive(chart document.LineChart, line store.Line) historyChart {
	if pack, ok := v.ctx.Value(packKey{}).(*pagePack); ok {
		pack.takePoints(chart)
		chart.LinesOnly = true
	}
	if v.site != nil {
		return historyChart{template.HTML(chart.SVG()), report.CommitLink(v.settings, commitSlot)[0].URL}
	}
	return historyChart{template.HTML(chart.SVG()), v.linkOn(line, "/commit", "at", commitSlot)}
}
