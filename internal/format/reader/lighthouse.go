package reader

import (
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() { registerJSON("lighthouse", "lighthouse", isLighthouseJSON, readLighthouseJSON) }

// lighthouseAudits are those that measure the page, with their units. The others estimate savings.
var lighthouseAudits = map[string]string{
	"first-contentful-paint": "ms", "largest-contentful-paint": "ms", "first-meaningful-paint": "ms",
	"speed-index": "ms", "total-blocking-time": "ms", "max-potential-fid": "ms", "interactive": "ms",
	"interaction-to-next-paint": "ms", "server-response-time": "ms", "mainthread-work-breakdown": "ms",
	"bootup-time": "ms", "cumulative-layout-shift": "", "total-byte-weight": "bytes",
	"dom-size": "count", "dom-size-insight": "count",
}

func isLighthouseJSON(n jsondoc.Node) bool {
	return n.Has("lighthouseVersion") || n.Has("lighthouseResult") || n.Get("steps").Item(0).Has("lhr")
}

// readLighthouseJSON reads a report, PageSpeed Insights' answer, or the steps of a user flow.
func readLighthouseJSON(s *sheet.Sheet, n jsondoc.Node) {
	for step := range n.Get("steps").Items() {
		readLighthouseReport(s, step.Get("lhr").Indexed(), []string{"step=" + step.Text("name")})
	}
	if n.Has("lighthouseResult") {
		n = n.Get("lighthouseResult").Indexed()
	}
	if n.Has("lighthouseVersion") {
		readLighthouseReport(s, n, nil)
	}
}

func readLighthouseReport(s *sheet.Sheet, report jsondoc.Node, parameters []string) {
	s.Note(bench.ContextToolchain, "Lighthouse "+report.Text("lighthouseVersion"))
	settings := report.Get("configSettings").Indexed()
	device := settings.Either("formFactor", "emulatedFormFactor").String()
	if device != "" {
		parameters = append(parameters, "device="+device)
	}
	id := addressCase("lighthouse", report.Either("requestedUrl", "finalDisplayedUrl", "finalUrl").String(), parameters)
	id.Job = sheet.JobOf(id.Job, settings.Text("throttlingMethod"))
	code := report.Text("runtimeError", "code")
	if code != "" && code != "NO_ERROR" {
		s.Fail(0, id, code)
	}
	for name, audit := range report.Get("audits").Fields() {
		given, measures := lighthouseAudits[name]
		metric, unit := strings.TrimSuffix(name, "-insight"), quantity.ParseUnit(given).Toward(bench.Lower)
		if measures && audit.Text("scoreDisplayMode") == "error" {
			s.Require(id, metric, unit, math.NaN())
		} else if measures {
			s.Add(id, metric, unit, audit.Number("numericValue"))
		}
	}
	for name, category := range report.Get("categories").Fields() {
		unit := percentUnit(bench.Higher)
		unit.Factor = 100
		s.Add(id, name+"-score", unit, category.Number("score"))
	}
}
