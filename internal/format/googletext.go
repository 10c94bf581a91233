package format

import (
	"math"
	"strings"

	"stepwatch/internal/format/quantity"
)

var (
	googleHeader = pattern(`^\s*Benchmark\s+Time(?:\((\w+)\))?\s+CPU(?:\(\w+\))?\s+Iterations(.*)$`)
	googleLine   = pattern(`^\s*(\S.*?)\s+(\d[\d.,e+]*) (ns|us|ms|s|%)\s+(\d[\d.,e+]*) (?:ns|us|ms|s|%)\s+(\d+)(\s.*)?$`)
	// googleBareLine is from the first versions, whose header has the unit.
	googleBareLine = pattern(`^\s*(\S.*?)\s+(\d+)()\s+(\d+)\s+(\d+)(\s.*)?$`)
	googleAmount   = pattern(`^(-?\d[\d.]*(?:e[+-]?\d+)?)([kMGTPE]i?|Ki|[munpfa])?(/s|s|%)?$`)
)

func readGoogleText(s *sheet, content string) {
	var rows []googleRow
	var columns []string
	headerUnit, headed, started := "", false, false
	for number, line := range lines(content) {
		if strings.Contains(line, "Iterations") {
			if header := googleHeader().FindStringSubmatch(line); header != nil {
				headerUnit, columns, headed = header[1], strings.Fields(strings.TrimSuffix(header[2], "UserCounters...")), true
				// A header recurs within one process whenever the columns of counters change.
				if started || len(columns) == 0 {
					s.addGoogleRows(rows, "")
					rows, started = nil, false
				}
				continue
			}
		}
		if name, cause, ok := strings.Cut(line, " ERROR OCCURRED: "); ok && headed {
			s.failed(number, strings.TrimSpace(name), cause)
		} else if strings.HasPrefix(line, "Run on (") {
			started = true
		} else if row, ok := parseGoogleLine(line, headerUnit, columns); ok && (headed || strings.HasPrefix(row.name, "BM_")) {
			rows = append(rows, row)
		}
	}
	s.addGoogleRows(rows, "")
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
	row.figures = googleTimes(groupedNumber(match[2]), groupedNumber(match[4]), match[3]+headerUnit)
	words := strings.Fields(match[6])
	for i, word := range words {
		name, amount, named := strings.Cut(word, "=")
		switch {
		case i < len(columns) && !named:
			name, amount = columns[i], word
		case !named && strings.HasSuffix(word, "B/s"):
			if value, unit, ok := parseBinaryFigure(word); ok {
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
		if counter, ok := parseGoogleCounter(name, amount); ok && name != "" {
			row.figures = append(row.figures, counter)
		}
	}
	return row, true
}

// groupedNumber reads a number whose decimal mark is a point unless it proves otherwise. It is NaN if s is none.
func groupedNumber(s string) float64 {
	value, err := quantity.Parse(s, quantity.Point)
	if err != nil {
		return math.NaN()
	}
	return value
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
	counter := googleCounter(name, quantity.Unit{Factor: quantity.Prefix(prefix)}.Scale(ungrouped(match[1])))
	if match[3] == "s" {
		counter.unit = inSeconds
	} else if match[3] == "/s" && counter.unit.Base == inCounts.Base {
		counter.unit = perSecond
	}
	return counter, true
}
