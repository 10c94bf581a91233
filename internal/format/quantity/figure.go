package quantity

import (
	"math"
	"strings"
)

// Units that many readers need.
var (
	InNanoseconds        = ParseUnit("ns")
	InMicroseconds       = ParseUnit("us")
	InMilliseconds       = ParseUnit("ms")
	InSeconds            = ParseUnit("s")
	InBytes              = ParseUnit("bytes")
	InCounts             = ParseUnit("count")
	PerSecond            = ParseUnit("ops/s")
	InMegabytesPerSecond = ParseUnit("MB/s")
	BytesPerSecond       = ParseUnit("B/s")
)

// Finite reports whether a value is neither NaN nor infinite.
func Finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// ParseFigure reads a finite number with its unit, such as "1,234.5 ns".
func ParseFigure(figure string, notation Notation, parseUnit func(string) Unit) (float64, Unit, bool) {
	number, unit := Split(figure)
	value, err := Parse(number, notation)
	return value, parseUnit(unit), err == nil && Finite(value)
}

// ParseBinaryFigure is ParseFigure for harnesses whose KB is 1024 bytes.
func ParseBinaryFigure(figure string) (float64, Unit, bool) {
	return ParseFigure(figure, Point, ParseBinaryUnit)
}

// Ungrouped reads a number from a harness that never groups digits, so that any one mark is decimal.
// It is NaN if s is none.
func Ungrouped(s string) float64 {
	value, ok := Plain(s)
	if ok {
		return value
	}
	return parseOrNaN(s, Doubt(s))
}

// Grouped reads a number whose decimal mark is a point unless it proves otherwise. It is NaN if s is none.
func Grouped(s string) float64 { return parseOrNaN(s, Point) }

func parseOrNaN(s string, notation Notation) float64 {
	value, err := Parse(s, notation)
	switch {
	case err != nil:
		return math.NaN()
	case math.IsNaN(value):
		value, _ = NotFinite(s)
	}
	return value
}

// NotFinite recognises NaN and infinity, as opposed to a cell that is merely empty. It is NaN for any other text.
func NotFinite(s string) (float64, bool) {
	switch strings.ToLower(strings.TrimLeft(strings.TrimSpace(s), "+-")) {
	case "inf", "infinity", "∞":
		return math.Inf(1), true
	case "nan", "nan(ind)":
		return math.NaN(), true
	}
	return math.NaN(), false
}
