package report

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
)

// separators divide a name into files, packages, classes and groups, in one harness or another.
var separators = []string{"::", " > ", " / ", " # ", "/", ".", ":"}

// joint is a separator in a name: the part before it stops at end, and the next begins at next.
type joint struct{ end, next int }

// jointsOf finds the separators before a name's parameters. One before a digit is none, as in "sqrt_1.5" or "Sort/8".
func jointsOf(name string) []joint {
	var joints []joint
	generics := 0
	for at := 0; at < len(name) && name[at] != '(' && name[at] != '['; at++ {
		switch {
		case name[at] == '<':
			generics++
		case name[at] == '>' && generics > 0:
			generics--
		case generics == 0 && strings.IndexByte(" :/.", name[at]) >= 0:
			which := slices.IndexFunc(separators, func(s string) bool { return strings.HasPrefix(name[at:], s) })
			if which < 0 {
				continue
			}
			next := at + len(separators[which])
			if at > 0 && startsAWord(name[next:]) {
				joints = append(joints, joint{at, next})
			}
			at = next - 1
		}
	}
	return joints
}

func startsAWord(rest string) bool {
	first, _ := utf8.DecodeRuneInString(rest)
	return unicode.IsLetter(first) || first == '_'
}

// classOf is the harness's own class or package, or else what the name suggests.
func classOf(measure bench.Measure) string {
	if measure.Class != "" {
		return measure.Class
	}
	name, class := measure.Benchmark, ""
	for _, j := range jointsOf(name) {
		before, separator := name[:j.end], name[j.end:j.next]
		// After a slash or a space come parameters, unless all that was a file's path or a Go package's.
		plain := !strings.ContainsAny(before, "/ ")
		switch {
		case separator == " > ", separator == "::" && (plain || strings.Contains(before, ".")):
			class = before
		case separator == "." && plain && !isHost(before, name[j.next:]):
			class = before
		case separator == "." && strings.HasPrefix(name[j.next:], "Benchmark"):
			return before
		}
	}
	return class
}

// isHost tells the first dot of "example.org/module" from that of "package.Case/parameter".
func isHost(before, after string) bool {
	domain, _, isPath := strings.Cut(after, "/")
	return isPath && strings.ToLower(before+domain) == before+domain && !strings.Contains(domain, "_")
}

// withinClass is a case's name without its class.
func withinClass(class, benchmark string) string {
	rest, found := strings.CutPrefix(benchmark, class)
	short := strings.TrimLeft(rest, ".:/ >#")
	if found && class != "" && short != rest && short != "" {
		return short
	}
	return benchmark
}

// sharedPrefix is what all of some cases' names begin with: their class if they have but one, else the parts in common.
func sharedPrefix[T any](cases []T, measureOf func(*T) *bench.Measure) string {
	if len(cases) == 0 {
		return ""
	}
	first := measureOf(&cases[0])
	class, common, distinct := classOf(*first), jointsOf(first.Benchmark), false
	for i := range cases {
		measure := measureOf(&cases[i])
		distinct = distinct || measure.Benchmark != first.Benchmark
		if class != "" && classOf(*measure) != class {
			class = ""
		}
		for len(common) > 0 && !sharesJoint(first.Benchmark, measure.Benchmark, common[len(common)-1]) {
			common = common[:len(common)-1]
		}
	}
	if class != "" || !distinct || len(common) == 0 {
		return class
	}
	return first.Benchmark[:common[len(common)-1].end]
}

func sharesJoint(name, other string, j joint) bool {
	rest, shared := strings.CutPrefix(other, name[:j.next])
	return shared && startsAWord(rest)
}

// Names shortens the names of a suite's cases. Each loses its class and what all begin with,
// but keeps as much as tells it from every other. The zero value knows of no other case.
type Names struct {
	shared string
	// longer has the short names of the cases that would otherwise look alike.
	longer map[string]string
}

// NewNames looks at the names of all of a history's series.
func NewNames(series []bench.Series) Names {
	names := Names{longer: map[string]string{}}
	names.shared = sharedPrefix(series, func(s *bench.Series) *bench.Measure { return &s.Measure })
	owners := make(map[string]string, len(series))
	for i := range series {
		_, short := names.Split(series[i].Measure)
		names.claim(owners, series[i].Benchmark, short)
	}
	return names
}

// claim gives a case a short name, or else gives longer ones to both that want it.
func (n Names) claim(owners map[string]string, benchmark, short string) {
	owner, taken := owners[short]
	if !taken || owner == benchmark {
		owners[short] = benchmark
		return
	}
	owners[short] = "" // no case may have it now
	for _, rival := range []string{owner, benchmark} {
		if len(rival) > len(short) {
			n.longer[rival] = withOneMorePart(rival, short)
			n.claim(owners, rival, n.longer[rival])
		}
	}
}

func withOneMorePart(benchmark, short string) string {
	for _, j := range slices.Backward(jointsOf(benchmark)) {
		if j.next < len(benchmark)-len(short) {
			return benchmark[j.next:]
		}
	}
	return benchmark
}

// Split gives a case's short name, and what it leaves out, which may be nothing.
func (n Names) Split(measure bench.Measure) (prefix, short string) {
	short, alike := n.longer[measure.Benchmark]
	if !alike {
		short = measure.Benchmark
		for _, prefix := range []string{n.shared, classOf(measure)} {
			rest := withinClass(prefix, measure.Benchmark)
			if len(rest) < len(short) && startsAWord(rest) {
				short = rest
			}
		}
	}
	return strings.TrimRight(strings.TrimSuffix(measure.Benchmark, short), ".:/ >#"), short
}

// seriesName is the case, and the metric unless that is the time that readers assume.
func seriesName(measure bench.Measure) document.Text {
	return withMetric(document.Code(measure.Benchmark), measure)
}

func withMetric(name document.Text, measure bench.Measure) document.Text {
	if measure.Metric == bench.MetricTime || measure.Metric == "" {
		return name
	}
	return document.Join(name, " ", document.Plain(measure.Metric).With(document.StyleMuted))
}
