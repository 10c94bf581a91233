package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/sheet"
)

func init() { registerText("mitata", "mitata", readMitata, "(min … max)") }

var (
	mitataRow     = logs.Pattern(`^(\S.*?) +(\d[\d.,]* (?:[pnµm]?s))/iter\b`)
	mitataFailure = logs.Pattern(`^(\S.*?) +error: (.*)$`)
)

// readMitata reads the rows below its heading, since libtest's also hold "ns/iter".
func readMitata(s *sheet.Sheet, content string) {
	inTable, group, seen := false, "", sheet.Namesakes{}
	title := "" // of the group that the next rule starts
	for number, line := range logs.Lines(content) {
		switch {
		case strings.HasPrefix(line, "benchmark ") && strings.Contains(line, "(min … max)"):
			inTable = true
		case !inTable || strings.HasPrefix(line, "test ") && strings.Contains(line, " bench:"):
		case strings.HasPrefix(line, "• "):
			title = strings.TrimPrefix(line, "• ")
		case strings.HasPrefix(line, "-----"):
			group, title = title, ""
		default:
			row := mitataRow().FindStringSubmatch(line)
			failure := mitataFailure().FindStringSubmatch(line)
			if row != nil {
				s.AddText(seen.Distinct(groupedCase(group, row[1])), bench.MetricTime, row[2])
			} else if failure != nil {
				s.Fail(number, seen.Distinct(groupedCase(group, failure[1])), failure[2])
			}
		}
	}
}
