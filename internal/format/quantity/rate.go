package quantity

import (
	"strings"
	"unicode"

	"stepwatch/internal/bench"
)

// Each kind of rate is held in the unit that its field uses most, whatever prefix a file gave.
const (
	megabytesPerSecond bench.Unit = "MB/s"
	megabitsPerSecond  bench.Unit = "Mbit/s"
	gigaflops          bench.Unit = "GFLOPS"
	megapackets        bench.Unit = "Mpps"
	megainstructions   bench.Unit = "MIPS"
)

// rate understands an amount for each period, which is given in nanoseconds.
func rate(amount string, period, kilo float64) Unit {
	perSecond := 1e9 / period
	multiple, thing := 1.0, amount
	// Of the small letters only k is taken for a prefix of a noun, or "grows" and "pops" would have one.
	if !isCounted(amount) && strings.IndexAny(amount, "kKMGTP") == 0 || strings.Contains(amount, "bit") {
		multiple, thing = cutPrefix(amount, followsPrefix)
	}
	singular := strings.TrimSuffix(strings.ToLower(thing), "s")
	size := byteSize(amount, kilo)
	switch {
	case len(amount) > 1 && nanoseconds(strings.ToLower(amount)) > 0: // a share of the time, as in pauses of 3 ms/s
		return newUnit(bench.Unit(amount+"/s"), perSecond, bench.Lower, MetricValue)
	case singular == "bit" || thing == "b" && strings.ContainsAny(amount[:1], "KMGT"):
		return newUnit(megabitsPerSecond, multiple*perSecond/1e6, bench.Higher, MetricValue)
	case size > 0:
		return newUnit(megabytesPerSecond, size/(kilo*kilo)*perSecond, bench.Higher, MetricBandwidth)
	case isOperation(thing):
		return newUnit(bench.OpsPerSecond, multiple*perSecond, bench.Higher, bench.MetricThroughput)
	case singular == "flop":
		return newUnit(gigaflops, multiple*perSecond/1e9, bench.Higher, MetricValue)
	case singular == "packet" || singular == "pkt":
		return newUnit(megapackets, multiple*perSecond/1e6, bench.Higher, MetricValue)
	}
	return newUnit(bench.Unit(thing+"/s"), multiple*perSecond, DirectionOf(thing, bench.Higher), MetricValue)
}

// abbreviatedRate understands a rate that is written with no slash, such as "Mpps".
func abbreviatedRate(given string) (Unit, bool) {
	multiple, stem := cutPrefix(given, func(stem string) bool { return rateOf(stem, 1).Factor > 0 })
	unit := rateOf(stem, multiple)
	if multiple > 1 && strings.EqualFold(stem, "ips") && (stem == "IPS" || strings.EqualFold(given, "mips")) {
		unit = newUnit(megainstructions, multiple/1e6, bench.Higher, MetricValue)
	}
	return unit, unit.Factor > 0
}

func rateOf(abbreviation string, multiple float64) Unit {
	if abbreviation == "Bps" {
		return newUnit(megabytesPerSecond, multiple/1e6, bench.Higher, MetricBandwidth)
	}
	switch strings.ToLower(strings.TrimSpace(abbreviation)) {
	case "hz", "ops", "rps", "qps", "tps", "ips", "iops":
		return newUnit(bench.OpsPerSecond, multiple, bench.Higher, bench.MetricThroughput)
	case "rpm", "tpm", "qpm":
		return newUnit(bench.OpsPerSecond, multiple/60, bench.Higher, bench.MetricThroughput)
	case "bps":
		return newUnit(megabitsPerSecond, multiple/1e6, bench.Higher, MetricValue)
	case "pps":
		return newUnit(megapackets, multiple/1e6, bench.Higher, MetricValue)
	case "flops":
		return newUnit(gigaflops, multiple/1e9, bench.Higher, MetricValue)
	case "fps":
		return newUnit("fps", multiple, bench.Higher, MetricValue)
	}
	return Unit{}
}

// cutPrefix splits "Mops" into a multiple and the rest. The first letter of "keys"
// or "Messages" is no prefix, so the rest must be something that may follow one.
func cutPrefix(word string, mayFollow func(string) bool) (float64, string) {
	for length := min(2, len(word)); length > 0; length-- {
		prefix, rest := word[:length], word[length:]
		// No rate is given in thousandths, so "mbps" is Mbps.
		multiple := Prefix(strings.ToUpper(prefix[:1]) + prefix[1:])
		if multiple > 1 && mayFollow(rest) {
			return multiple, strings.TrimSpace(rest)
		}
	}
	return 1, word
}

// followsPrefix accepts what is commonly counted, and any word that is set off, as in "M rows" or "MPixels".
func followsPrefix(rest string) bool {
	capitalised := len(rest) > 2 && unicode.IsUpper(rune(rest[0])) && unicode.IsLower(rune(rest[1]))
	return isCounted(rest) || capitalised || strings.HasPrefix(rest, " ")
}

// isCounted knows the things that rates commonly count.
func isCounted(word string) bool {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "b", "bit", "flop", "packet", "pkt", "token", "tok", "row", "key", "record", "rec", "frame", "pixel", "px", "pix",
		"sample", "hash", "hashe", "char", "line", "word", "doc", "document", "image", "img", "point", "cell", "node",
		"edge", "ray", "block", "page", "file", "update", "insert", "lookup", "read", "write", "instr", "instruction",
		"tuple", "entrie", "object", "value", "step", "task", "job":
		return true
	}
	return word == "H" || isOperation(word)
}

func isOperation(word string) bool {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "", "1", "#", "op", "operation", "i", "it", "iter", "iteration", "call", "run", "loop", "req", "request",
		"elem", "element", "item", "query", "querie", "tx", "txn", "transaction", "msg", "message", "event":
		return true
	}
	return false
}
