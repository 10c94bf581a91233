package table

import (
	"encoding/csv"
	"io"
	"strings"
	"unicode"

	"stepwatch/internal/bench"
)

// PlainTitle is a title's letters and digits, in lower case.
func PlainTitle(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// LabelName is the name of the label or context key that a column stands for.
func LabelName(title string) string {
	switch PlainTitle(title) {
	case "goos", "operatingsystem":
		return bench.LabelOS
	case "goarch", "architecture":
		return bench.LabelArch
	case "hostname":
		return bench.ContextHost
	case "cpumodel":
		return bench.ContextCPU
	}
	return strings.ToLower(strings.Join(strings.Fields(title), "_"))
}

// ParseDirection understands the words for which way a metric improves.
func ParseDirection(word string) (bench.Direction, bool) {
	switch strings.TrimSuffix(PlainTitle(word), "isbetter") {
	case "lower", "low", "smaller", "less", "min":
		return bench.Lower, true
	case "higher", "high", "bigger", "larger", "more", "max":
		return bench.Higher, true
	case "1": // Otava's 1 and -1
		if strings.HasPrefix(word, "-") {
			return bench.Lower, true
		}
		return bench.Higher, true
	}
	return bench.Lower, false
}

// NewCSVReader forgives what people type: quotation marks within a cell, and rows of any width.
func NewCSVReader(r io.Reader, separator byte) *csv.Reader {
	parser := csv.NewReader(r)
	parser.Comma = rune(separator)
	parser.LazyQuotes = true
	parser.TrimLeadingSpace = separator != '\t'
	parser.FieldsPerRecord = -1
	parser.ReuseRecord = true
	return parser
}

// Cells splits one record.
func Cells(line string, separator byte) []string {
	cells := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		cells, _ = NewCSVReader(strings.NewReader(line), separator).Read() // it forgives any line
	}
	for i, cell := range cells {
		cells[i] = Trim(cell)
	}
	return cells
}

// Trim drops what cannot be seen around a cell.
func Trim(cell string) string {
	if cell == "" || cell[0]-'!' <= '~'-'!' && cell[len(cell)-1]-'!' <= '~'-'!' {
		return cell
	}
	return strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b")
}
