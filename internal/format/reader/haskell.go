package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

const harnessHaskell = "haskell-criterion"

func init() {
	registerJSON("haskell-criterion-json", harnessHaskell, isHaskellJSON, readHaskellJSON)
	registerText("haskell-criterion-text", harnessHaskell, readHaskellText, "benchmarking ")
	claimTable(isHaskellHeader)
	registerText("haskell-criterion-csv", harnessHaskell, readHaskellCSV, anyCase("MeanLB")...)
}

// metricMeanTime stands beside the time, which is the slope of a regression on the number of iterations.
const metricMeanTime = "mean_time"

func isHaskellJSON(n jsondoc.Node) bool {
	return n.Item(0).Str == "criterion" || n.Item(0).Has("reportAnalysis")
}

func readHaskellJSON(s *sheet.Sheet, n jsondoc.Node) {
	if n.Item(0).Str == "criterion" {
		n = n.Item(2)
	}
	for report := range n.Items() {
		id, analysis := criterionCase(report.Text("reportName"), ""), report.Get("reportAnalysis")
		for regression := range analysis.Get("anRegress").Items() {
			slope := regression.Number("regCoeffs", "iters", "estPoint")
			if regression.Text("regResponder") == "time" {
				s.Add(id, bench.MetricTime, quantity.InSeconds, slope, haskellSamples(report))
			} else {
				addHaskellRegression(s, id, regression.Text("regResponder"), slope)
			}
		}
		s.Add(id, metricMeanTime, quantity.InSeconds, analysis.Number("anMean", "estPoint"))
	}
}

// haskellSamples leaves out the batches that criterion itself finds too short to trust.
func haskellSamples(report jsondoc.Node) (samples []float64) {
	const time, iterations, leastSeconds = 0, 3, 0.03
	for measured := range report.Get("reportMeasured").Items() {
		figures := measured.Numbers()
		if len(figures) > iterations && figures[time] >= leastSeconds {
			samples = append(samples, figures[time]/figures[iterations])
		}
	}
	return samples
}

// addHaskellRegression adds what --regress NAME:iters found for each iteration.
func addHaskellRegression(s *sheet.Sheet, id sheet.Case, name string, slope float64) {
	slope = max(slope, 0) // a fit to nothing but noise
	switch {
	case name == "allocated":
		s.Add(id, bench.MetricAllocBytes, quantity.InBytes, slope)
	case name == "bytesCopied":
		s.Add(id, "copied_bytes", quantity.InBytes, slope)
	case name == "cpuTime":
		s.Add(id, bench.MetricCPUTime, quantity.InSeconds, slope)
	case strings.HasSuffix(name, "Seconds"):
		s.Add(id, name, quantity.InSeconds, slope)
	case name == "cycles" || name == "numGcs":
		s.Add(id, name, quantity.InCounts, slope)
	}
}

var haskellRow = logs.Pattern(`^(time|mean|  iters|\w+:) +(\S+)(?: (\S+))? +\(.* \.\. `)

func readHaskellText(s *sheet.Sheet, content string) {
	var id sheet.Case
	responder := ""
	for _, line := range logs.Lines(content) {
		name, starts := strings.CutPrefix(line, "benchmarking ")
		row := haskellRow().FindStringSubmatch(line)
		switch {
		case starts:
			id = criterionCase(name, "")
		case row == nil || id.Name == "":
		case row[1] == "time":
			s.AddText(id, bench.MetricTime, row[2]+" "+row[3])
		case row[1] == "mean":
			s.AddText(id, metricMeanTime, row[2]+" "+row[3])
		case row[1] == "  iters":
			addHaskellRegression(s, id, responder, quantity.Ungrouped(row[2]))
		default:
			responder = strings.TrimSuffix(row[1], ":")
		}
	}
}

var isHaskellHeader = table.HasTitles("Name", "Mean", "MeanLB")

// readHaskellCSV takes each case's last row, since criterion appends to the file of an earlier run.
func readHaskellCSV(s *sheet.Sheet, content string) {
	var names []string
	means := map[string]float64{}
	for _, t := range table.Find(content, table.CSV, "", isHaskellHeader) {
		t.Respell("Name", "Mean")
		for _, row := range t.Rows {
			name := t.Cell(row, "Name")
			_, seen := means[name]
			if !seen {
				names = append(names, name)
			}
			means[name] = t.Number(t.Cell(row, "Mean"))
		}
	}
	for _, name := range names {
		s.Add(criterionCase(name, ""), bench.MetricTime, quantity.InSeconds, means[name])
	}
}
