package bench

import (
	"math"
	"strconv"
	"strings"
)

// Scale turns base values into display values. Numbers read side by side share one.
type Scale struct {
	Divisor float64
	// Suffix follows the number, with its space if it takes one.
	Suffix string
}

var scales = map[Unit][]Scale{
	Nanoseconds:  {{1, " ns"}, {1e3, " µs"}, {1e6, " ms"}, {1e9, " s"}},
	Bytes:        {{1, " B"}, {1 << 10, " KiB"}, {1 << 20, " MiB"}, {1 << 30, " GiB"}},
	OpsPerSecond: {{1, " ops/s"}, {1e3, "k ops/s"}, {1e6, "M ops/s"}, {1e9, "G ops/s"}},
	Count:        {{1, ""}, {1e6, "M"}, {1e9, "G"}},
}

// ScaleFor picks the scale that suits the smallest of the values other than zero.
func (u Unit) ScaleFor(values ...float64) Scale {
	choices, ok := scales[u]
	switch {
	case u == "":
		return Scale{1, ""}
	case !ok:
		return Scale{1, " " + string(u)}
	}
	smallest := 0.0
	for _, value := range values {
		if size := math.Abs(value); size > 0 && (smallest == 0 || size < smallest) {
			smallest = size
		}
	}
	best := choices[0]
	for _, choice := range choices[1:] {
		if smallest >= choice.Divisor {
			best = choice
		}
	}
	return best
}

// Format shows one value on its own scale.
func (u Unit) Format(value float64) string { return u.ScaleFor(value).Format(value) }

// Format shows a value with four significant digits, or whole if it is a whole number of base units.
func (s Scale) Format(value float64) string {
	if !Optional(value).Known() {
		return "n/a"
	}
	scaled := value / s.Divisor
	size := math.Abs(scaled)
	switch {
	case size >= 1e15 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(scaled, 'g', 4, 64) + s.Suffix
	case size == 0 || s.Divisor == 1 && scaled == math.Trunc(scaled):
		return strconv.FormatFloat(scaled, 'f', 0, 64) + s.Suffix
	}
	decimals := max(0, 3-int(math.Floor(math.Log10(size))))
	return strconv.FormatFloat(scaled, 'f', decimals, 64) + s.Suffix
}

// ShortHash abbreviates a commit's hash, and leaves any other label whole.
func ShortHash(hash string) string {
	if len(hash) >= 40 && strings.Trim(hash, "0123456789abcdef") == "" {
		return hash[:10]
	}
	return hash
}
