package reader

import (
	"cmp"
	"strings"

	"stepwatch/internal/format/jsondoc"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerJSON("benchmark-ips", "benchmark-ips", isIPSJSON, readIPSJSON)
	registerText("benchmark-ips-text", "benchmark-ips", readIPSText, ") i/s")
}

func isIPSJSON(n jsondoc.Node) bool { return n.Item(0).Has("ips") && n.Item(0).Has("name") }

func readIPSJSON(s *sheet.Sheet, n jsondoc.Node) {
	seen := sheet.Namesakes{}
	for report := range n.Items() {
		s.Require(seen.Distinct(sheet.Case{Name: report.Text("name")}), "", quantity.PerSecond, report.Number("ips"))
	}
}

// ipsRow has its spread before the unit, unlike the rows of the comparison, which repeat the results.
var ipsRow = logs.Pattern(`^(.*?) *(\d[\d.]*|NaN|Inf)([kMBTQ]?) +\(\S+ *[\d.]+%\) i/s`)

func readIPSText(s *sheet.Sheet, content string) {
	multiples := map[string]float64{"": 1, "k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12, "Q": 1e15}
	above, seen := "", sheet.Namesakes{}
	for _, line := range logs.Lines(content) {
		row := ipsRow().FindStringSubmatch(line)
		if row != nil {
			unit := quantity.PerSecond
			unit.Factor = multiples[row[3]]
			// In older versions a long label has a line of its own.
			id := seen.Distinct(sheet.Case{Name: cmp.Or(strings.TrimSpace(row[1]), strings.TrimSpace(above))})
			s.Require(id, "", unit, quantity.Ungrouped(row[2]))
		}
		above = line
	}
}
