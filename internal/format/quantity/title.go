package quantity

import (
	"strings"
	"unicode"

	"stepwatch/internal/bench"
)

// DirectionOf tells from the words in a metric's name which way it improves.
func DirectionOf(name string, otherwise bench.Direction) bench.Direction {
	words := Words(name)
	for _, word := range words {
		switch strings.TrimSuffix(word, "s") {
		case "error", "err", "failure", "failed", "fault", "miss", "misse", "latency", "time", "duration",
			"alloc", "dropped", "timeout", "retrie":
			return bench.Lower
		}
	}
	for _, word := range words {
		switch word {
		case "throughput",
			"thrpt",
			"bandwidth",
			"ops",
			"rps",
			"qps",
			"tps",
			"fps",
			"iops",
			"ipc",
			"flops",
			"mflops",
			"gflops",
			"tflops",
			"speed",
			"speedup", "faster",
			"score",
			"accuracy",
			"hit",
			"hits",
			"success",
			"kbps",
			"mbps",
			"gbps",
			"khz",
			"mhz",
			"succeeded",
			"successful",
			"successes",
			"passed",
			"coverage",
			"availability",
			"efficiency",
			"recall":
			return bench.Higher
		}
	}
	return otherwise
}

// HasDirection reports whether a word in a metric's name says which way it improves.
func HasDirection(name string) bool {
	return DirectionOf(name, bench.Lower) == DirectionOf(name, bench.Higher)
}

// Words gives a name's words in lower case, and the parts of those in camel case as well.
func Words(name string) []string {
	var parted strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			parted.WriteByte(' ')
		}
		parted.WriteRune(r)
		afterLower = unicode.IsLower(r)
	}
	if parted.Len() > len(name) {
		name += " " + parted.String()
	}
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
}

// CutUnit separates a title such as "Mean [ms]", "latency_us" or "peak-RSS-bytes"
// into a name and a unit. The unit is empty if the title states none.
func CutUnit(title string) (name, unit string) {
	title = strings.TrimSpace(title)
	open := strings.LastIndexAny(title, "([")
	if open >= 0 && strings.ContainsAny(title[len(title)-1:], ")]") {
		unit = title[open+1 : len(title)-1]
		if IsUnit(unit) || strings.Contains(unit, "/") {
			return strings.TrimSpace(title[:open]), unit
		}
		return title, ""
	}
	for _, ending := range []string{"_per_s", "_per_sec", "_per_second"} {
		rest, ok := strings.CutSuffix(strings.ToLower(title), ending)
		if ok {
			unit = rest[strings.LastIndex(rest, "_")+1:] + "/s"
			if ParseUnit(unit).Known() || ParseUnit(unit).Better == bench.Lower {
				return title, unit
			}
			return title, "/s"
		}
	}
	at := strings.LastIndexAny(title, "_- ")
	if at > 0 {
		switch unit = title[at+1:]; strings.ToLower(unit) {
		case "m", "min", "h", "b", "day", "count": // more often a minimum, or part of a name
		default:
			if IsUnit(unit) {
				return strings.TrimRight(title[:at], ", "), unit
			}
		}
	}
	return title, ""
}

// IsUnit reports whether a word is a unit for certain.
func IsUnit(word string) bool {
	_, ok := plainUnit(word, 1000)
	return ok || word == "%"
}
