package format

import (
	"strings"

	"stepwatch/internal/bench"
)

var benchmarkJSLine = pattern(`^(?:[\s•·✓✔>*-]*\s)?(.+?)\s+x\s+(\d[\d,.]*) ops/sec\b(?:$| +\S*\d%|.*\(\d+ runs? sampled\))`)

// readBenchmarkJS numbers namesakes, since suites often time the same libraries in turn.
func readBenchmarkJS(s *sheet, content string) {
	seen := namesakes{}
	for _, line := range lines(content) {
		if !strings.Contains(line, " ops/sec") {
			continue
		}
		if match := benchmarkJSLine().FindStringSubmatch(line); match != nil {
			s.add(seen.distinct(caseID{name: strings.TrimSpace(match[1])}), "", perSecond, groupedNumber(match[2]))
		}
	}
}

func isVitestJSON(n node) bool {
	return n.get("files").item(0).has("groups") || n.get("testResults").IsObject() && n.has("numTotalTestSuites")
}

func readVitestJSON(s *sheet, n node) {
	seen := namesakes{}
	addGroup := func(group string, benchmarks node) {
		for b := range benchmarks.items() {
			id := seen.distinct(vitestCase(group, b.text("name")))
			if !(b.number("hz") > 0) {
				s.failed(0, id.name, "")
				continue
			}
			s.add(id, bench.MetricTime, inMilliseconds, b.either("mean", "period").number(), b.get("samples").numbers())
			s.add(id, bench.MetricThroughput, perSecond, b.number("hz"))
		}
	}
	for file := range n.get("files").items() {
		for group := range file.get("groups").items() {
			addGroup(group.text("fullName"), group.get("benchmarks"))
		}
	}
	for group, benchmarks := range n.get("testResults").fields() { // before 1.6
		addGroup(group, benchmarks)
	}
}

func vitestCase(group, name string) caseID {
	return caseID{class: group, name: joinNames(" > ", group, name)}
}

var (
	vitestGroup = pattern(`^\s*[✓√❯×] (.+?)(?: \(\d+\))?(?: \d+m?s)?$`)
	vitestRow   = pattern(`^\s*[·✓] (.+?) +(\d[\d,.]*)(?: +\d[\d,.]*){7} +\S*%? +\d+(?: .*)?$`)
)

// readVitestText takes the time from the rate, since the table rounds times to 0.1 µs.
func readVitestText(s *sheet, content string) {
	group, seen := "", namesakes{}
	for _, line := range lines(content) {
		if row := vitestRow().FindStringSubmatch(line); row != nil {
			id, rate := seen.distinct(vitestCase(group, row[1])), groupedNumber(row[2])
			s.add(id, bench.MetricTime, inSeconds, 1/rate)
			s.add(id, bench.MetricThroughput, perSecond, rate)
		} else if heading := vitestGroup().FindStringSubmatch(line); heading != nil {
			group = heading[1]
		} else if strings.HasPrefix(line, " RUN ") {
			seen = namesakes{}
		}
	}
}
