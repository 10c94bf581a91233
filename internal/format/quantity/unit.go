package quantity

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// Metric names for what several harnesses measure, beyond those in package bench.
const (
	MetricBandwidth = "bandwidth"
	MetricSize      = "size"
	MetricCount     = "count"
	MetricValue     = "value"
)

// Unit is a unit as a file gave it, understood.
type Unit struct {
	Base bench.Unit
	// Factor turns a value into the base unit.
	Factor float64
	Better bench.Direction
	// Metric is what a value in this unit measures if the file does not say.
	Metric string
	// Assumed is set if nothing says which way the value improves, so that Better is only the default.
	Assumed bool
}

// Toward is the unit with a direction that is known.
func (u Unit) Toward(better bench.Direction) Unit {
	u.Better, u.Assumed = better, false
	return u
}

// Known reports whether the unit says what it measures.
func (u Unit) Known() bool { return u.Metric != MetricValue }

// Scale converts a value to the base unit.
func (u Unit) Scale(value float64) float64 {
	if u.Factor == 1 {
		return value
	}
	// 1.1 µs is 1100 ns, though the product is one bit more.
	scaled := value * u.Factor
	round := math.Round(scaled*1e4) / 1e4
	if math.Abs(round-scaled) <= math.Abs(scaled)*3e-16 {
		return round
	}
	return scaled
}

// ParseUnit understands a unit, with KB as 1000 bytes. One that it does not know stays as given.
func ParseUnit(given string) Unit { return parseUnit(given, 1000) }

// ParseBinaryUnit is ParseUnit for harnesses whose KB is 1024 bytes.
func ParseBinaryUnit(given string) Unit { return parseUnit(given, 1024) }

// NamedUnit is ParseUnit for a metric whose name gives the direction if the unit does not.
func NamedUnit(name, given string) Unit {
	unit := ParseUnit(given)
	if unit.Assumed {
		unit.Better = DirectionOf(name, bench.Lower)
	}
	return unit
}

func parseUnit(given string, kilo float64) Unit {
	given = strings.TrimSpace(given)
	unit, ok := plainUnit(given, kilo)
	if ok {
		return unit
	}
	// A remark, as in "ms (p95)", tells metrics apart.
	stem, remark, hasRemark := strings.Cut(given, " (")
	unit, ok = plainUnit(stem, kilo)
	if ok && hasRemark && unit.Known() {
		unit.Metric += " (" + remark
		return unit
	}
	if ok && hasRemark {
		unit.Base += bench.Unit(" (" + remark)
		return unit
	}
	unit = newUnit(bench.Unit(given), 1, DirectionOf(given, bench.Lower), MetricValue)
	unit.Assumed = !HasDirection(given) && !slices.ContainsFunc(strings.Fields(given), isCost)
	return unit
}

// isCost recognises a word that makes a unit a cost, as in "p99 ms" or "kB gzipped", though it stays as given.
func isCost(word string) bool {
	unit, ok := plainUnit(word, 1000)
	if ok {
		return unit.Better == bench.Lower && !unit.Assumed
	}
	return slices.Contains(strings.Fields("j mj kj uj µj joule joules w mw watt watts cpb gas ticks"), strings.ToLower(word))
}

// plainUnit understands an amount, a rate, or a cost for each of something.
func plainUnit(given string, kilo float64) (Unit, bool) {
	top, bottom, divided := strings.Cut(withSlash(strings.TrimSuffix(given, ".")), "/")
	top, bottom = strings.TrimSpace(top), strings.TrimSpace(bottom)
	period := nanoseconds(strings.ToLower(bottom))
	switch {
	case strings.Contains(given, " ("):
		return Unit{}, false
	case period > 0:
		return rate(top, period, kilo), true
	case !divided:
		unit, ok := amount(top, false, kilo)
		if !ok {
			return abbreviatedRate(top)
		}
		return unit, true
	}
	unit, ok := amount(top, true, kilo)
	if !ok || bottom != "" && isOperation(bottom) {
		return unit, ok
	}
	each := map[bench.Unit]string{bench.Nanoseconds: "ns", bench.Bytes: "B"}[unit.Base]
	if unit.Factor == 1 {
		each = top
	}
	return newUnit(bench.Unit(each+"/"+bottom), unit.Factor, bench.Lower, MetricValue), true
}

func newUnit(base bench.Unit, factor float64, better bench.Direction, metric string) Unit {
	return Unit{Base: base, Factor: factor, Better: better, Metric: metric}
}

// withSlash rewrites "rows per second".
func withSlash(unit string) string {
	lower := strings.ToLower(unit)
	at := strings.Index(lower, " per ")
	if at < 0 || len(lower) != len(unit) {
		return unit
	}
	return unit[:at] + "/" + unit[at+len(" per "):]
}

// amount understands a time, a size or a count, in all or for each operation.
func amount(unit string, each bool, kilo float64) (Unit, bool) {
	lower := strings.ToLower(unit)
	length := nanoseconds(lower)
	if length > 0 && unit != "M" {
		return newUnit(bench.Nanoseconds, length, bench.Lower, bench.MetricTime), true
	}
	size := byteSize(unit, kilo)
	if size > 0 && each {
		return newUnit(bench.Bytes, size, bench.Lower, bench.MetricAllocBytes), true
	} else if size > 0 {
		return newUnit(bench.Bytes, size, bench.Lower, MetricSize), true
	}
	switch lower {
	case "alloc", "allocs", "allocation", "allocations":
		return newUnit(bench.Count, 1, bench.Lower, bench.MetricAllocs), true
	case "instruction", "instructions", "instr", "insn", "insns":
		return newUnit(bench.Count, 1, bench.Lower, bench.MetricInstructions), true
	case "cycle", "cycles":
		return newUnit(bench.Count, 1, bench.Lower, "cycles"), true
	case "count", "counts", "#":
		return Unit{Base: bench.Count, Factor: 1, Metric: MetricCount, Assumed: true}, true
	}
	return Unit{}, false
}

// nanoseconds is the length of a time unit in lower case, or 0. Besides the
// micro sign and the Greek letter, it knows what legacy code pages make of them.
func nanoseconds(unit string) float64 {
	switch unit {
	case "ps", "psec", "picosecond", "picoseconds":
		return 1e-3
	case "ns", "nsec", "nsecs", "nanos", "nanosecond", "nanoseconds":
		return 1
	case "us", "µs", "μs", "usec", "usecs", "µsec", "μsec", "micros", "microsecond", "microseconds":
		return 1e3
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds":
		return 1e6
	case "s", "sec", "secs", "second", "seconds":
		return 1e9
	case "m", "min", "mins", "minute", "minutes":
		return 60e9
	case "h", "hr", "hour", "hours":
		return 3600e9
	case "day", "days":
		return 86400e9
	}
	sign, ok := strings.CutSuffix(unit, "s")
	if ok && len(sign) <= 6 && !strings.ContainsFunc(sign, func(r rune) bool { return r < 0x80 && r != '?' }) {
		return 1e3
	}
	return 0
}

// byteSize is the number of bytes in a size unit, or 0.
func byteSize(unit string, kilo float64) float64 {
	lower := strings.TrimSuffix(strings.ToLower(unit), "s")
	for power, spellings := range [...][5]string{
		{"b", "byte", "b", "b", "b"},
		{"kb", "kilobyte", "kbyte", "kib", "kibibyte"},
		{"mb", "megabyte", "mbyte", "mib", "mebibyte"},
		{"gb", "gigabyte", "gbyte", "gib", "gibibyte"},
		{"tb", "terabyte", "tbyte", "tib", "tebibyte"},
	} {
		switch lower {
		case spellings[0], spellings[1], spellings[2]:
			return math.Pow(kilo, float64(power))
		case spellings[3], spellings[4]:
			return math.Pow(1024, float64(power))
		}
	}
	return 0
}

// Prefix is the multiple that an SI or binary prefix stands for, or 0.
func Prefix(prefix string) float64 {
	if prefix == "" {
		return 1
	}
	letter, binary := strings.CutSuffix(strings.Replace(prefix, "K", "k", 1), "i")
	if len(letter) != 1 {
		return 0
	}
	above, below := strings.Index("kMGTPE", letter)+1, strings.Index("munpfa", letter)+1
	switch {
	case above > 0 && binary:
		return math.Pow(1024, float64(above))
	case above > 0:
		return math.Pow10(3 * above)
	case below > 0 && !binary:
		return math.Pow10(-3 * below)
	}
	return 0
}

// MetricNamedBy names a metric that a file knows by its unit alone, as Go's own
// metrics are known. A prefix that the unit loses is no part of the name either.
func MetricNamedBy(given string) string {
	unit := ParseUnit(given)
	switch {
	case unit.Metric == MetricBandwidth:
		return MetricBandwidth
	case unit.Factor != 1 && !unit.Known():
		return string(unit.Base)
	}
	return given
}
