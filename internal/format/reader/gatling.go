package reader

import (
	"cmp"
	"html"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

func init() {
	registerText("gatling-html", "gatling", readGatlingHTML, `id="container_statistics_head"`)
	registerJSON("gatling-json", "gatling", isGatlingJSON, readGatlingJSON)
	registerText("gatling-text", "gatling", readGatlingText, "---- Global Information")
}

const gatlingTotal = "All Requests"

var gatlingPercentile = logs.Pattern(`([\d.]+)(?:st|nd|rd|th) p`)

// addGatlingFigure knows a figure by its title in the report's table or on the console.
func addGatlingFigure(s *sheet.Sheet, id sheet.Case, title string, value float64) {
	title = strings.ToLower(title)
	first, _ := logs.CutField(title)
	percentile := gatlingPercentile().FindStringSubmatch(title)
	switch {
	case title == "cnt/s" || title == "req/s" || strings.Contains(title, "throughput") ||
		strings.Contains(title, "requests/sec"):
		s.Add(id, bench.MetricThroughput, quantity.PerSecond, value)
	case percentile != nil:
		s.Add(id, latencyMetric(percentile[1]), quantity.InMilliseconds, value)
	case first == "min" || first == "max" || first == "mean":
		s.Add(id, latencyMetric(first), quantity.InMilliseconds, value)
	}
}

var (
	gatlingTitle = logs.Pattern(`<th[^>]* id="col-(\d+)"[^>]*><span>(?:<abbr[^>]*>)?([^<]*)`)
	gatlingRow   = logs.Pattern(
		`(?s)<tr id="([^"]*)"(?: data-parent="([^"]*)")?.*?class="ellipsed-name">([^<]*)(.*?)</tr>`,
	)
	gatlingCell = logs.Pattern(`<td class="value \w+ col-(\d+)">([^<]*)`)
)

// readGatlingHTML reads the report's index.html, the one file in which current versions have each request.
func readGatlingHTML(s *sheet.Sheet, content string) {
	titles, paths := map[string]string{}, map[string]string{}
	for _, title := range gatlingTitle().FindAllStringSubmatch(content, table.MaxColumns) {
		titles[title[1]] = cmp.Or(titles[title[1]], title[2])
	}
	for _, row := range gatlingRow().FindAllStringSubmatch(content, -1) {
		group := paths[row[2]]
		id := sheet.Case{Class: group, Name: sheet.JoinNames(" / ", group, html.UnescapeString(row[3]))}
		if row[1] != "ROOT" && len(id.Name) < logs.MaxLineBytes>>8 {
			paths[row[1]] = id.Name
		}
		figures := map[string]float64{}
		for _, cell := range gatlingCell().FindAllStringSubmatch(row[4], -1) {
			title := titles[cell[1]]
			figures[title] = quantity.Grouped(cell[2])
			addGatlingFigure(s, id, title, figures[title])
		}
		addOutcomes(s, 0, id, figures["Total"], figures["KO"])
	}
}

func isGatlingJSON(n jsondoc.Node) bool {
	return n.Has("numberOfRequests") || n.Has("stats", "numberOfRequests")
}

// readGatlingJSON reads the stats.json or global_stats.json of older versions, which do not say what
// their percentiles are.
func readGatlingJSON(s *sheet.Sheet, n jsondoc.Node) {
	figures := n
	if n.Has("stats") {
		figures = n.Get("stats").Indexed()
	}
	id := sheet.Case{Name: cmp.Or(n.Text("path"), gatlingTotal)}
	for _, statistic := range []string{"mean", "min", "max"} {
		addGatlingFigure(s, id, statistic, figures.Number(statistic+"ResponseTime", "total"))
	}
	for _, rank := range []string{"1", "2", "3", "4"} {
		s.Add(id, latencyMetric("pct"+rank), quantity.InMilliseconds, figures.Number("percentiles"+rank, "total"))
	}
	s.Add(id, bench.MetricThroughput, quantity.PerSecond, figures.Number("meanNumberOfRequestsPerSecond", "total"))
	addOutcomes(s, 0, id, figures.Number("numberOfRequests", "total"), figures.Number("numberOfRequests", "ko"))
	for _, child := range n.Get("contents").Fields() {
		readGatlingJSON(s, child)
	}
}

// gatlingLine captures a title, the total and that of the failed requests, in the new table or the old brackets.
var gatlingLine = logs.Pattern(`^(?:> )?([a-z].*?) +(?:\| +)?([\d.,]+|-) +(?:\(OK=\S+ +KO=|\| +\S+ +\| +)([\d.,]+|-)`)

func readGatlingText(s *sheet.Sheet, content string) {
	var id sheet.Case
	inSummary, simulation := false, ""
	for number, line := range logs.Lines(content) {
		if strings.HasPrefix(line, "Simulation ") && strings.HasSuffix(line, " started...") {
			simulation = strings.Fields(line)[1]
		}
		if strings.HasPrefix(line, "---- ") {
			inSummary = strings.HasPrefix(line, "---- Global Information")
			id = sheet.Case{Name: gatlingTotal, Job: simulation}
		}
		row := gatlingLine().FindStringSubmatch(line)
		switch {
		case !inSummary || row == nil:
		case row[1] == "request count":
			addOutcomes(s, number, id, quantity.Grouped(row[2]), quantity.Grouped(strings.Replace(row[3], "-", "0", 1)))
		default:
			addGatlingFigure(s, id, row[1], quantity.Grouped(row[2]))
		}
	}
}
