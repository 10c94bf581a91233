package format

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// goReader reads the output of go test -bench. It splits result lines itself,
// because benchfmt drops a result that a log line interrupts; benchfmt reads the Unit lines.
type goReader struct {
	*sheet
	cases     map[goKey]*goCase
	order     []*goCase
	last      *goCase
	scope     goScope
	process   int
	repeats   int             // how many samples a new case will probably have
	announced map[string]bool // names that -v printed, which have no CPU suffix
	waiting   string          // a name whose figures have not come yet
	unitLines strings.Builder
	figures   []goFigure
	// trailerSought is set once the rest of this process's output has been searched for its package.
	trailerSought bool
}

type goScope struct{ pkg, platform string }

type goKey struct {
	goScope
	name string
}

type goCase struct {
	goKey
	metrics []*goMetric
	next    *goCase // the case that followed last time
}

type goFigure struct {
	value float64
	unit  string
}

type goMetric struct {
	unit    string
	samples []float64
	starts  []int // where each process's samples begin
	process int
}

// readGoText takes the lines that are Go's, and returns the content with those blanked for other readers.
func readGoText(s *sheet, content string) string {
	r := &goReader{sheet: s, cases: map[goKey]*goCase{}, announced: map[string]bool{}, last: &goCase{}}
	var rest strings.Builder
	for number := 1; content != ""; number++ {
		var line string
		line, content, _ = strings.Cut(content, "\n")
		if len(line) > MaxLineBytes || !r.readLine(number, strings.TrimLeft(line, " \t"), content) {
			rest.WriteString(line)
		}
		rest.WriteByte('\n')
	}
	r.finish()
	return rest.String()
}

func (r *goReader) readLine(number int, line, following string) bool {
	first, rest := cutField(line)
	if isGoBenchmark(first) {
		if r.parseFigures(rest) {
			r.record(first, following)
			return true
		}
		r.interrupted(number, first, rest)
		return false
	}
	if strings.Contains(rest, " ns/op") {
		// Text that was printed with no line end, or a log's prefix, may stand before the name.
		if at := strings.LastIndex(line, "Benchmark"); at > 0 {
			if name, figures := cutField(line[at:]); isGoBenchmark(name) && r.parseFigures(figures) {
				r.record(name, following)
				return true
			}
		}
	}
	if r.waiting != "" && r.parseTrailingFigures(line) {
		r.record(r.waiting, following)
		return true
	}
	r.readSetting(number, first, strings.TrimSpace(rest))
	return false
}

func isGoBenchmark(word string) bool {
	rest, ok := strings.CutPrefix(word, "Benchmark")
	next, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(next) && next != ':'
}

// interrupted handles a name that is not followed by figures.
func (r *goReader) interrupted(number int, name, rest string) {
	iterations, more := cutField(rest)
	switch {
	case rest == "":
		r.announced[name] = true
		r.waiting = name
	case strings.Contains(rest, "--- FAIL"):
		r.failed(number, name, "")
		r.waiting = ""
	case r.parseTrailingFigures(rest):
		r.record(name, "")
	case allDigits(iterations) && r.scope != (goScope{}) && !strings.Contains(more, ":") && name != "Benchmark":
		r.warn(number, "the result of %.300s is cut short or damaged, and was left out", name)
		r.waiting = name
	case name != "Benchmark" && (r.waiting == "" || strings.Contains(rest, "\t")): // not a log line that starts with the name
		r.waiting = name
	}
}

func (r *goReader) readSetting(number int, key, value string) {
	switch key {
	case "goos:":
		r.endProcess()
		r.scope.platform = value
	case "goarch:":
		system, _, _ := strings.Cut(r.scope.platform, "/")
		r.scope.platform = system + "/" + value
	case "pkg:":
		r.process++
		r.scope.pkg = value
	case "cpu:":
		r.note(bench.ContextCPU, value)
	case "go":
		if version, ok := strings.CutPrefix(value, "version go"); ok {
			version, _ = cutField(version)
			r.note(bench.ContextToolchain, "go"+version)
		}
	case "Unit":
		r.unitLines.WriteString("Unit " + value + "\n")
	case "---":
		if name, ok := strings.CutPrefix(value, "FAIL: Benchmark"); ok {
			name, _ = cutField(name)
			r.failed(number, "Benchmark"+name, "")
			r.waiting = ""
		}
	case "panic:":
		if r.waiting != "" {
			r.failed(number, r.waiting, "panic: "+value)
		}
	case "PASS":
		r.process++
	case "ok", "FAIL":
		if pkg := goTrailer(key + " " + value); pkg != "" {
			if key == "FAIL" {
				r.warn(number, "package %.300s failed, so results may be missing", pkg)
			}
			r.endProcess()
		}
	}
}

func (r *goReader) endProcess() {
	r.process++
	r.scope.pkg, r.waiting, r.trailerSought = "", "", false
}

var goTrailerLine = pattern(`^\s*(?:ok|FAIL)\s+(\S+)\s+(?:[\d.]+s|\[\w+ failed\])`)

func goTrailer(line string) string {
	if match := goTrailerLine().FindStringSubmatch(line); match != nil {
		return match[1]
	}
	return ""
}

// packageAhead finds the package in the line that ends this process's output, for output with no pkg line.
func packageAhead(following string) string {
	for _, line := range lines(following) {
		switch first, _ := cutField(line); first {
		case "goos:", "pkg:":
			return ""
		case "ok", "FAIL":
			if pkg := goTrailer(line); pkg != "" {
				return pkg
			}
		}
	}
	return ""
}

// parseFigures reads an iteration count and pairs of a value and a unit.
func (r *goReader) parseFigures(s string) bool {
	iterations, s := cutField(s)
	if !allDigits(iterations) {
		return false
	}
	r.figures = r.figures[:0]
	for {
		var number, unit string
		if number, s = cutField(s); number == "" {
			return len(r.figures) > 0
		}
		unit, s = cutField(s)
		value, ok := quantity.Plain(number)
		if !ok && quantity.Missing(number) {
			value, ok = math.NaN(), true
		} else if !ok {
			parsed, err := quantity.Parse(number, quantity.Point)
			value, ok = parsed, err == nil
		}
		if !ok && len(r.figures) > 0 && r.figures[0].unit == "ns/op" && !startsWithDigit(number) {
			return true // a remark after the figures
		}
		// Google Benchmark's rows can start like Go's, but with a bare time unit.
		if !ok || unit == "" || len(r.figures) == 0 && (len(unit) <= 2 && unit[len(unit)-1] == 's' || allDigits(unit)) {
			return false
		}
		r.figures = append(r.figures, goFigure{value, unit})
	}
}

var goTrailingFigures = pattern(`(?:^|\s)\d+\s+[\d.]+ ns/op`)

// parseTrailingFigures finds figures after whatever the benchmark printed.
func (r *goReader) parseTrailingFigures(s string) bool {
	if !strings.Contains(s, " ns/op") {
		return strings.Contains(s, "\t") && strings.Contains(s, "/") && r.parseFigures(s)
	}
	at := goTrailingFigures().FindStringIndex(s)
	return at != nil && r.parseFigures(s[at[0]:])
}

func (r *goReader) record(name, following string) {
	if r.scope.pkg == "" && !r.trailerSought {
		r.scope.pkg, r.trailerSought = packageAhead(following), true
	}
	r.waiting = ""
	c := r.caseFor(goKey{r.scope, name})
	for i, figure := range r.figures {
		metric := c.metricFor(i, figure.unit)
		if metric == nil || math.IsNaN(figure.value) {
			continue
		}
		if len(metric.starts) == 0 || metric.process != r.process {
			metric.starts, metric.process = append(metric.starts, len(metric.samples)), r.process
		}
		if metric.samples == nil {
			metric.samples = make([]float64, 0, r.repeats)
		}
		metric.samples = append(metric.samples, figure.value)
	}
}

func (r *goReader) caseFor(key goKey) *goCase {
	if r.last.name == key.name && r.last.goScope == key.goScope {
		return r.last
	}
	c := r.last.next
	if c == nil || c.goKey != key {
		if c = r.cases[key]; c == nil {
			c = &goCase{goKey: key, metrics: make([]*goMetric, 0, len(r.figures))}
			if len(r.last.metrics) > 0 {
				r.repeats = min(len(r.last.metrics[0].samples), 100)
			}
			r.cases[key], r.order = c, append(r.order, c)
		}
	}
	r.last.next, r.last = c, c
	return c
}

// maxGoMetrics bounds the search for a unit among those of one case.
const maxGoMetrics = 1000

func (c *goCase) metricFor(position int, unit string) *goMetric {
	if position < len(c.metrics) && c.metrics[position].unit == unit {
		return c.metrics[position]
	}
	for _, metric := range c.metrics {
		if metric.unit == unit {
			return metric
		}
	}
	if len(c.metrics) > maxGoMetrics {
		return nil
	}
	c.metrics = append(c.metrics, &goMetric{unit: unit})
	return c.metrics[len(c.metrics)-1]
}
