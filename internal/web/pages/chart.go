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
	SVG   template.HTML
	Lines []chartLine
	// AllURL is the chart of all runs, if this one has only some.
	AllURL string
}

// chartLine is a line in a chart's legend. CommitURL is empty where its points lead nowhere.
type chartLine struct{ Name, CommitURL string }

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

// interactive leads from a point to its commit's page on its own line or, on a static site, to the forge's.
func (v *visit) interactive(chart document.LineChart, lines ...store.Line) historyChart {
	pack, packed := v.ctx.Value(packKey{}).(*pagePack)
	if packed {
		pack.takePoints(chart)
		chart.LinesOnly = true
	}
	history := historyChart{SVG: template.HTML(chart.SVG())}
	for _, line := range lines {
		address := report.CommitLink(v.settings, commitSlot)[0].URL
		if v.site == nil {
			address = v.linkOn(line, commitPath, "at", commitSlot)
		}
		history.Lines = append(history.Lines, chartLine{configTitle(line.Config), address})
	}
	return history
}
