package reader

import (
	"strings"

	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() { registerText("benchmarkjs", "benchmarkjs", readBenchmarkJS, " ops/sec") }

var benchmarkJSLine = logs.Pattern(
	`^(?:[\s•·✓✔>*-]*\s)?(.+?)\s+x\s+(\d[\d,.]*|NaN|Inf[\w,]*) ops/sec\b(?:$| +\S*\d%|.*\(\d+ runs? sampled\))`,
)

// readBenchmarkJS numbers namesakes, since suites often time the same libraries in turn.
func readBenchmarkJS(s *sheet.Sheet, content string) {
	seen := sheet.Namesakes{}
	for _, line := range logs.Lines(content) {
		if !strings.Contains(line, " ops/sec") {
			continue
		}
		match := benchmarkJSLine().FindStringSubmatch(line)
		if match != nil {
			s.Require(
				seen.Distinct(sheet.Case{Name: strings.TrimSpace(match[1])}),
				"",
				quantity.PerSecond,
				quantity.Grouped(match[2]),
			)
		}
	}
}
