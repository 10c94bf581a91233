package format

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"stepwatch/internal/format/quantity"
)

// finish names the cases and their metrics, which takes a view of the whole file.
func (r *goReader) finish() {
	declared := benchfmt.NewReader(strings.NewReader(r.unitLines.String()), r.name)
	for declared.Scan() {
	}
	suffixes := cpuSuffixes(r.order, r.announced)
	units := map[string]figure{}
	for _, c := range r.order {
		if len(c.metrics) > maxGoMetrics {
			r.refuse(0, "%.300s has more than the limit of %d metrics", c.name, maxGoMetrics)
		}
		id := caseID{c.pkg, strings.TrimSuffix(c.name, suffixes[c.pkg]), c.platform}
		if c.pkg != "" {
			id.name = c.pkg + "." + id.name
		}
		for _, m := range c.metrics {
			meaning, known := units[m.unit]
			if !known {
				meaning.metric, meaning.unit = goUnit(m.unit)
				if better := declared.Units().Get(m.unit, "better"); better != nil {
					_ = meaning.unit.Better.UnmarshalText([]byte(better.Value)) // any other word leaves the default
				}
				units[m.unit] = meaning
			}
			r.add(id, meaning.metric, meaning.unit, median(m.samples), m.processes()...)
		}
	}
	if len(r.order) > 0 {
		r.note("gomaxprocs", strings.TrimPrefix(suffixes[r.order[0].pkg], "-"))
	}
}

func (m *goMetric) processes() [][]float64 {
	processes := make([][]float64, len(m.starts))
	end := len(m.samples)
	for i := len(m.starts) - 1; i >= 0; i-- {
		processes[i], end = m.samples[m.starts[i]:end], m.starts[i]
	}
	return processes
}

// goUnit names a metric after its unit, unless that is one of the usual ones.
func goUnit(given string) (string, quantity.Unit) {
	unit := quantity.ParseUnit(given)
	switch {
	case slices.Contains([]string{"ns/op", "sec/op", "MB/s", "B/op", "allocs/op", "instructions/op"}, given):
		return unit.Metric, unit
	case !unit.Known():
		if _, stated := quantity.CutUnit(given); stated != "" {
			return given, quantity.ParseUnit(stated)
		}
	}
	return given, unit
}

// cpuSuffixes finds, for each package, the "-8" that the testing package added
// to all its names. Dropping it keeps one history across machines; it stays where
// it tells cases apart (-cpu 1,4) or may belong to the name (size-1024 on one CPU).
func cpuSuffixes(cases []*goCase, announced map[string]bool) map[string]string {
	shared, certain := map[string]string{}, map[string]bool{}
	everywhere := true
	for _, c := range cases {
		suffix := cpuSuffix(c.name)
		if announced[c.name] && !announced[strings.TrimSuffix(c.name, suffix)] && strings.Contains(c.name, "/") {
			suffix = ""
		}
		if seen, ok := shared[c.pkg]; ok && seen != suffix {
			suffix = ""
		}
		shared[c.pkg] = suffix
		everywhere = everywhere && suffix == shared[cases[0].pkg]
		// A function's name has no hyphen.
		certain[c.pkg] = certain[c.pkg] || !strings.Contains(c.name, "/") || announced[strings.TrimSuffix(c.name, suffix)]
	}
	for pkg, suffix := range shared {
		count, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
		likely := everywhere && count < 512 && count%50 != 0 && (len(cases) > 1 || count%2 == 0 || count < 16)
		if !certain[pkg] && !likely {
			shared[pkg] = ""
		}
	}
	return shared
}

// cpuSuffix is the end of a name, if it has the form of a CPU count.
func cpuSuffix(name string) string {
	at := strings.LastIndexByte(name, '-')
	if count := name[at+1:]; at < 0 || !allDigits(count) || count[0] == '0' || count == "1" {
		return ""
	}
	return name[at:]
}
