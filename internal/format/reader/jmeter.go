package reader

import (
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
	"stepwatch/internal/stats"
)

const harnessJMeter = "jmeter"

func init() {
	claimTable(isJMeterHeader)
	registerText("jmeter-csv", harnessJMeter, readJMeterCSV, anyCase("elapsed")...)
	registerText("jmeter-xml", harnessJMeter, readJMeterXML, "<testResults")
	registerCSV("jmeter-report", harnessJMeter, readJMeterReport, "# Samples", "Label", "Average")
	registerJSON("jmeter-statistics", harnessJMeter, isJMeterStatistics, readJMeterStatistics)
	registerText("jmeter-text", harnessJMeter, readJMeterText, "/s Avg: ")
}

const (
	jmeterTotal = "Total"
	// leastUnixMilliseconds tells the default timestamps from those of another format, which give no rate.
	leastUnixMilliseconds = 1e11
)

// jmeterRequest is one row of a result file. Its times are in milliseconds.
type jmeterRequest struct {
	label                          string
	start, elapsed, bytes, threads float64
	failed                         bool
}

// jmeterLabel sums up the requests of one label.
type jmeterLabel struct {
	name                       string
	elapsed                    []float64
	first, last, bytes, failed float64
}

// jmeterSummary sums up requests as JMeter's own reports do.
type jmeterSummary struct {
	labels  []*jmeterLabel
	byName  map[string]*jmeterLabel
	total   jmeterLabel
	threads float64
}

func (m *jmeterSummary) add(request jmeterRequest) {
	if m.byName == nil {
		m.byName = map[string]*jmeterLabel{}
	}
	label := m.byName[request.label]
	if label == nil {
		label = &jmeterLabel{name: request.label}
		m.byName[request.label], m.labels = label, append(m.labels, label)
	}
	label.add(request)
	m.total.add(request)
	if request.threads > m.threads {
		m.threads = request.threads
	}
}

func (l *jmeterLabel) add(request jmeterRequest) {
	if l.elapsed == nil {
		l.first = request.start
	}
	l.first, l.last = min(l.first, request.start), max(l.last, request.start+request.elapsed)
	l.elapsed = append(l.elapsed, request.elapsed)
	l.bytes += request.bytes
	if request.failed {
		l.failed++
	}
}

func (m *jmeterSummary) addTo(s *sheet.Sheet) {
	m.total.name = jmeterTotal
	if m.labels != nil && m.byName[jmeterTotal] == nil {
		m.labels = append(m.labels, &m.total)
	}
	for _, l := range m.labels {
		id := sheet.Case{Name: l.name, Job: fmt.Sprintf("threads=%.0f", m.threads)}
		requests, seconds := float64(len(l.elapsed)), (l.last-l.first)/1000
		slices.Sort(l.elapsed)
		s.Add(id, latencyMetric("mean"), quantity.InMilliseconds, stats.Mean(l.elapsed))
		for _, percentile := range []float64{50, 90, 95, 99} {
			s.Add(id, latencyMetric(fmt.Sprint(percentile)), quantity.InMilliseconds, stats.Quantile(l.elapsed, percentile/100))
		}
		s.Add(id, latencyMetric("min"), quantity.InMilliseconds, l.elapsed[0])
		s.Add(id, latencyMetric("max"), quantity.InMilliseconds, l.elapsed[len(l.elapsed)-1])
		if seconds > 0 && l.first > leastUnixMilliseconds {
			s.Add(id, bench.MetricThroughput, quantity.PerSecond, requests/seconds)
			s.Add(id, "", quantity.BytesPerSecond, l.bytes/seconds)
		}
		addOutcomes(s, 0, id, requests, l.failed)
	}
}

var isJMeterHeader = table.HasTitles("timeStamp", "elapsed", "label")

// readJMeterCSV goes by record, not by line, since a failure's message may have several.
func readJMeterCSV(s *sheet.Sheet, content string) {
	var summary jmeterSummary
	t, rows := table.Stream(content, isJMeterHeader)
	t.Respell("timeStamp", "elapsed", "label", "success", "bytes", "allThreads")
	for row := range rows {
		number := func(title string) float64 { return quantity.Grouped(t.Cell(row, title)) }
		if !quantity.Finite(number("elapsed")) || t.Cell(row, "label") == "" {
			s.Warn(row.Line, "left out a row that is no request")
			continue
		}
		summary.add(jmeterRequest{
			label: t.Cell(row, "label"), start: number("timeStamp"), elapsed: number("elapsed"), bytes: number("bytes"),
			threads: number("allThreads"), failed: strings.EqualFold(t.Cell(row, "success"), "false"),
		})
	}
	summary.addTo(s)
}

func readJMeterXML(s *sheet.Sheet, content string) {
	var summary jmeterSummary
	walkXML(s, content, "testResults", func(parents []xml.StartElement, element xml.StartElement) {
		number := func(name string) float64 { return quantity.Ungrouped(attribute(element, name)) }
		if len(parents) == 1 && quantity.Finite(number("t")) { // those below are a sample's parts
			summary.add(jmeterRequest{
				label: attribute(element, "lb"), start: number("ts"), elapsed: number("t"), bytes: number("by"),
				threads: number("na"), failed: attribute(element, "s") == "false",
			})
		}
	})
	summary.addTo(s)
}

var jmeterKilobytes = quantity.ParseUnit("KiB/s")

// readJMeterReport reads the tables that the Aggregate Report and the Summary Report save.
func readJMeterReport(s *sheet.Sheet, t *table.Table) {
	t.Respell("Median", "Min", "Max", "Throughput", "Received KB/sec", "Error %")
	for _, row := range t.Rows {
		number := func(title string) float64 { return t.Number(strings.TrimSuffix(t.Cell(row, title), "%")) }
		if math.IsNaN(number("# Samples")) {
			continue
		}
		id := sheet.Case{Name: strings.Replace(t.Cell(row, "Label"), "TOTAL", jmeterTotal, 1)}
		for _, title := range t.Titles {
			statistic, isPercentile := strings.CutSuffix(strings.ToLower(title), " line")
			if !isPercentile {
				statistic = map[string]string{"Average": "mean", "Median": "50", "Min": "min", "Max": "max"}[title]
			}
			if statistic != "" {
				s.Add(id, latencyMetric(statistic), quantity.InMilliseconds, number(title))
			}
		}
		s.Add(id, bench.MetricThroughput, quantity.PerSecond, number("Throughput"))
		s.Add(id, "", jmeterKilobytes, number("Received KB/sec"))
		failed := number("Error %")
		if !strings.HasSuffix(t.Cell(row, "Error %"), "%") { // older versions save a fraction
			failed *= 100
		}
		addSuccess(s, row.Line, id, 100-failed)
	}
}

func isJMeterStatistics(n jsondoc.Node) bool { return n.Has(jmeterTotal, "meanResTime") }

// readJMeterStatistics reads the dashboard's statistics.json, which does not say what its three percentiles are.
func readJMeterStatistics(s *sheet.Sheet, n jsondoc.Node) {
	for name, label := range n.Fields() {
		id := sheet.Case{Name: name}
		for _, statistic := range []string{"mean", "median", "pct1", "pct2", "pct3", "min", "max"} {
			metric := latencyMetric(strings.Replace(statistic, "median", "50", 1))
			s.Add(id, metric, quantity.InMilliseconds, label.Number(statistic+"ResTime"))
		}
		s.Add(id, bench.MetricThroughput, quantity.PerSecond, label.Number("throughput"))
		s.Add(id, "", jmeterKilobytes, label.Number("receivedKBytesPerSec"))
		addOutcomes(s, 0, id, label.Number("sampleCount"), label.Number("errorCount"))
	}
}

var jmeterTotals = logs.Pattern(`\S = +(\d+) in +\S+ = +([\d.,]+)/s Avg: +(\d+) Min: +(\d+) Max: +(\d+) Err: +(\d+)`)

// readJMeterText takes the console's last totals; those before are the totals so far.
func readJMeterText(s *sheet.Sheet, content string) {
	all := jmeterTotals().FindAllStringSubmatch(content, -1)
	if all == nil {
		return
	}
	id, totals := sheet.Case{Name: jmeterTotal}, all[len(all)-1]
	for i, statistic := range []string{"mean", "min", "max"} {
		s.Add(id, latencyMetric(statistic), quantity.InMilliseconds, quantity.Ungrouped(totals[3+i]))
	}
	s.Add(id, bench.MetricThroughput, quantity.PerSecond, quantity.Ungrouped(totals[2]))
	addOutcomes(s, 0, id, quantity.Ungrouped(totals[1]), quantity.Ungrouped(totals[6]))
}
