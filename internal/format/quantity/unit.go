package quantity

import (
	"math"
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
	// megabytes is the size of a rate of bytes in MB/s, and 0 for any other unit.
	megabytes float64
}

// Like converts one rate of bytes to another, and leaves any other unit as it is.
// Such a rate stays as given, except where a change of prefix would split its series.
func (u Unit) Like(other Unit) Unit {
	if u.megabytes > 0 && other.megabytes > 0 {
		u.Base, u.Factor = other.Base, u.megabytes/other.megabytes
	}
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
	if round := math.Round(scaled*1e4) / 1e4; math.Abs(round-scaled) <= math.Abs(scaled)*3e-16 {
		return round
	}
	return scaled
}

// ParseUnit understands a unit, with KB as 1000 bytes. One that it does not know stays as given.
func ParseUnit(given string) Unit { return parseUnit(given, 1000) }

// ParseBinaryUnit is ParseUnit for harnesses whose KB is 1024 bytes.
func ParseBinaryUnit(given string) Unit { return parseUnit(given, 1024) }

func parseUnit(given string, kilo float64) Unit {
	given = strings.TrimSpace(given)
	top, bottom, divided := strings.Cut(spelledOut(strings.TrimSuffix(given, ".")), "/")
	top, bottom = strings.TrimSpace(top), strings.ToLower(strings.TrimSpace(bottom))
	if period := nanoseconds(bottom); period > 0 {
		if size, bits := byteSize(top, kilo), top == "Kb" || top == "Mb" || top == "Gb"; size > 0 && !bits {
			rate := newUnit(bench.Unit(given), 1, bench.Higher, MetricBandwidth)
			rate.megabytes = size / (kilo * kilo) * (1e9 / period)
			return rate
		}
		if count := operations(top); count > 0 {
			return newUnit(bench.OpsPerSecond, count*1e9/period, bench.Higher, bench.MetricThroughput)
		}
		return newUnit(bench.Unit(given), 1, DirectionOf(top, bench.Higher), MetricValue)
	}
	if !divided || bottom != "" && operations(bottom) == 1 {
		if unit, ok := amount(top, divided, kilo); ok {
			return unit
		}
	}
	return newUnit(bench.Unit(given), 1, DirectionOf(given, bench.Lower), MetricValue)
}

func newUnit(base bench.Unit, factor float64, better bench.Direction, metric string) Unit {
	return Unit{Base: base, Factor: factor, Better: better, Metric: metric}
}

// spelledOut rewrites the short and the wordy names of rates with a slash.
func spelledOut(unit string) string {
	switch lower := strings.ToLower(unit); lower {
	case "hz", "ops", "rps", "qps", "tps", "ips", "iops":
		return "ops/s"
	case "rpm":
		return "ops/min"
	case "kops", "mops":
		return unit + "/s"
	default:
		if at := strings.Index(lower, " per "); at >= 0 && len(lower) == len(unit) {
			return unit[:at] + "/" + unit[at+len(" per "):]
		}
	}
	return unit
}

// amount understands a time, a size or a count, in all or for each operation.
func amount(unit string, each bool, kilo float64) (Unit, bool) {
	lower := strings.ToLower(unit)
	if length := nanoseconds(lower); length > 0 && unit != "M" {
		return newUnit(bench.Nanoseconds, length, bench.Lower, bench.MetricTime), true
	}
	if size := byteSize(unit, kilo); size > 0 && each {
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
		return newUnit(bench.Count, 1, bench.Lower, MetricCount), true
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
	if sign, ok := strings.CutSuffix(unit, "s"); ok && len(sign) <= 6 && !strings.ContainsFunc(sign, func(r rune) bool { return r < 0x80 && r != '?' }) {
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

// operations is the number of operations that a word such as "req" or "Melem" stands for, or 0.
func operations(word string) float64 {
	if isOperation(word) {
		return 1
	}
	if multiple := Prefix(word[:1]); multiple >= 1e3 && isOperation(strings.TrimSpace(word[1:])) {
		return multiple
	}
	return 0
}

func isOperation(word string) bool {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "", "1", "op", "operation", "i", "it", "iter", "iteration", "call", "run", "loop", "req", "request",
		"elem", "element", "item", "query", "querie", "tx", "txn", "transaction", "msg", "message", "event":
		return true
	}
	return false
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
	if power := strings.Index("kMGTPE", letter); power >= 0 && binary {
		return math.Pow(1024, float64(power+1))
	} else if power >= 0 {
		return math.Pow10(3 * (power + 1))
	}
	if power := strings.Index("munpfa", letter); power >= 0 && !binary {
		return math.Pow10(-3 * (power + 1))
	}
	return 0
}
