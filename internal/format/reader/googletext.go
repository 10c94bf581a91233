package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("google-benchmark-text", bench.HarnessGoogle, readGoogleText, "Iterations", " ns  ", " us  ", " ms  ")
}

var (
	googleHeader = logs.Pattern(`^\s*Benchmark\s+Time(?:\((\w+)\))?\s+CPU(?:\(\w+\))?\s+Iterations(.*)$`)
	googleLine   = logs.Pattern(
		`^\s*(\S.*?)\s+(-?(?:\d[\d.,e+]*|nan|inf)) (ns|us|ms|s|%)\s+(-?(?:\d[\d.,e+]*|nan|inf)) (?:ns|us|ms|s|` +
			`%)\s+(\d+)(\s.*)?$`,
	)
	// googleBareLine is from the first versions, whose header has the unit.
	googleBareLine = logs.Pattern(`^\s*(\S.*?)\s+(\d+)()\s+(\d+)\s+(\d+)(\s.*)?$`)
	googleAmount   = logs.Pattern(`^(-?\d[\d.]*(?:e[+-]?\d+)?)([kMGTPE]i?|Ki|[munpfa])?(/s|s|%)?$`)
)

func readGoogleText(s *sheet.Sheet, content string) {
	var rows []googleRow
	var columns []string
	var headerUnit, previous, program string
	headed := false
	flush := func() {
		addGoogleRows(s, rows, programJob(program))
		rows = nil
	}
	for number, line := range logs.Lines(content) {
		var header []string
		if strings.Contains(line, "Iterations") {
			header = googleHeader().FindStringSubmatch(line)
		}
		name, cause, failed := strings.Cut(line, " ERROR OCCURRED: ")
		switch {
		case header != nil:
			headerUnit, headed = header[1], true
			columns = strings.Fields(strings.TrimSuffix(header[2], "UserCounters..."))
			// A header recurs within one process whenever the columns of counters change.
			if len(columns) == 0 {
				flush()
			}
		case failed && headed:
			rows = append(rows, googleRow{name: strings.TrimSpace(name), failure: cause, line: number})
		case strings.HasPrefix(line, "Run on ("):
			flush()
			_, program, _ = strings.Cut(previous, "Running ")
		default:
			row, ok := parseGoogleLine(line, headerUnit, columns)
			if ok && (headed || strings.HasPrefix(row.name, "BM_")) {
				rows = append(rows, row)
			}
		}
		previous = line
	}
	flush()
}

func parseGoogleLine(line, headerUnit string, columns []string) (googleRow, bool) {
	var match []string
	if headerUnit != "" {
		match = googleBareLine().FindStringSubmatch(line)
	} else if strings.Contains(line, "s ") || strings.Contains(line, "% ") {
		match = googleLine().FindStringSubmatch(line)
	}
	if match == nil || isGoogleFit(match[1]) {
		return googleRow{}, false
	}
	row := googleRow{name: match[1], iterations: match[5]}
	if match[3] == "%" {
		return row, true
	}
	row.figures = googleTimes(quantity.Grouped(match[2]), quantity.Grouped(match[4]), match[3]+headerUnit)
	words := strings.Fields(match[6])
	for i, word := range words {
		name, amount, named := strings.Cut(word, "=")
		switch {
		case i < len(columns) && !named:
			name, amount = columns[i], word
		case !named && strings.HasSuffix(word, "B/s"):
			value, unit, ok := quantity.ParseBinaryFigure(word)
			if ok {
				row.figures = append(row.figures, figure{unit.Metric, unit, value})
			}
			continue
		case !named && i+1 < len(words) && words[i+1] == "items/s":
			name, amount = "items_per_second", word
			if word[len(word)-1] > '9' {
				amount += "i" // these versions count in 1024s
			}
		case !named:
			continue
		}
		counter, ok := parseGoogleCounter(name, amount)
		if ok && name != "" {
			row.figures = append(row.figures, counter)
		}
	}
	return row, true
}

func parseGoogleCounter(name, amount string) (figure, bool) {
	match := googleAmount().FindStringSubmatch(amount)
	if match == nil {
		return figure{}, false
	}
	prefix := match[2]
	if name == "bytes_per_second" && len(prefix) == 1 && quantity.Prefix(prefix) > 1 {
		prefix += "i" // it counts in 1024s also in the versions that do not say so
	}
	counter := googleCounter(name, quantity.Unit{Factor: quantity.Prefix(prefix)}.Scale(quantity.Ungrouped(match[1])))
	if match[3] == "s" {
		counter.unit = quantity.InSeconds
	} else if match[3] == "/s" && counter.unit.Base == quantity.InCounts.Base {
		counter.unit = quantity.PerSecond
	}
	return counter, true
}
