package reader

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

const formatGoText = "go-text"

// goReader reads the output of go test -bench. It splits result lines itself,
// because benchfmt drops a result that a log line interrupts; benchfmt reads the Unit lines.
type goReader struct {
	*sheet.Sheet
	cases     map[goKey]*goCase
	order     []*goCase
	last      *goCase
	scope     goScope
	process   int
	repeats   int             // how many samples a new case will probably have
	announced map[string]bool // names that -v printed, which have no CPU suffix
	waiting   string          // a name whose figures have not come yet
	failedAt  int             // the process in which a case last failed, plus one
	damagedAt int             // the line on which the waiting name had something like figures
	unitLines strings.Builder
	figures   []goFigure
	following string // the content below the current line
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
	// failure is why the case failed, at that line.
	failure string
	line    int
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
func readGoText(s *sheet.Sheet, content string) string {
	r := &goReader{Sheet: s, cases: map[goKey]*goCase{}, announced: map[string]bool{}, last: &goCase{}}
	var rest strings.Builder
	for number := 1; content != ""; number++ {
		var line string
		line, content, _ = strings.Cut(content, "\n")
		r.following = content
		if len(line) > logs.MaxLineBytes || !r.readLine(number, strings.TrimLeft(line, " \t")) {
			rest.WriteString(line)
		}
		rest.WriteByte('\n')
	}
	r.stopWaiting()
	r.finish()
	return rest.String()
}

func (r *goReader) readLine(number int, line string) bool {
	first, rest := logs.CutField(line)
	if isGoBenchmark(first) {
		if first != r.waiting {
			r.stopWaiting()
		}
		if r.parseFigures(rest) {
			r.record(first)
			return true
		}
		r.interrupted(number, first, rest)
		return false
	}
	if strings.Contains(rest, " ns/op") {
		// Text that was printed with no line end, or a log's prefix, may stand before the name.
		at := strings.LastIndex(line, "Benchmark")
		if at > 0 {
			name, figures := logs.CutField(line[at:])
			if isGoBenchmark(name) && r.parseFigures(figures) {
				r.record(name)
				return true
			}
		}
	}
	if r.waiting != "" && r.parseTrailingFigures(line) {
		r.record(r.waiting)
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
	iterations, more := logs.CutField(rest)
	switch {
	case rest == "":
		r.announced[name] = true
		r.waiting = name
	case strings.Contains(rest, "--- FAIL"):
		r.fail(number, name, r.loggedCause())
	case iterations == "panic:":
		r.fail(number, name, rest)
	case r.parseTrailingFigures(rest):
		r.record(name)
	case logs.AllDigits(iterations) && r.scope != (goScope{}) && !strings.Contains(more, ":") && name != "Benchmark":
		r.waiting, r.damagedAt = name, number
	case name != "Benchmark" && (r.waiting == "" || strings.Contains(rest, "\t")): // no log line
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
		r.Note(bench.ContextCPU, value)
	case "go":
		version, ok := strings.CutPrefix(value, "version go")
		if ok {
			version, _ = logs.CutField(version)
			r.Note(bench.ContextToolchain, "go"+version)
		}
	case "Unit":
		r.unitLines.WriteString("Unit " + value + "\n")
	case "---":
		failed, isFailure := strings.CutPrefix(value, "FAIL: ")
		name, _ := logs.CutField(failed)
		if isFailure && isGoBenchmark(name) {
			r.fail(number, name, r.loggedCause())
		}
	case "panic:":
		if r.waiting != "" {
			r.fail(number, r.waiting, "panic: "+value)
		}
	case "PASS":
		r.process++
	case "ok", "FAIL":
		pkg := goTrailer(key + " " + value)
		if pkg != "" && key == "FAIL" && r.failedAt <= r.process {
			r.Fail(number, sheet.Case{Class: pkg, Name: pkg}, "its tests or its build, so results may be missing")
		}
		if pkg != "" {
			r.endProcess()
		}
	}
}

// loggedCause is the first thing that a failed benchmark logged, which is indented below its name.
func (r *goReader) loggedCause() string {
	below := logs.FirstLine(r.following)
	if !strings.HasPrefix(below, " ") || strings.Contains(below, "--- FAIL") {
		return ""
	}
	return below
}

// fail records a failure, which the testing package repeats for each benchmark that encloses it.
func (r *goReader) fail(line int, name, cause string) {
	r.waiting, r.damagedAt = "", 0
	encloses := strings.HasPrefix(r.last.name, strings.TrimSuffix(name, cpuSuffix(name))+"/")
	if encloses && r.last.line > 0 {
		return
	}
	c := r.caseFor(name)
	c.failure, c.line = cause, line
	r.failedAt = r.process + 1
}

// stopWaiting gives up on the figures of a result that was cut short.
func (r *goReader) stopWaiting() {
	if r.damagedAt > 0 {
		r.fail(r.damagedAt, r.waiting, "its result is cut short or damaged")
	}
}

func (r *goReader) endProcess() {
	r.stopWaiting()
	r.process++
	r.scope.pkg, r.waiting, r.trailerSought = "", "", false
}

var goTrailerLine = logs.Pattern(`^\s*(?:ok|FAIL)\s+(\S+)\s+(?:[\d.]+s|\[\w+ failed\])`)

func goTrailer(line string) string {
	match := goTrailerLine().FindStringSubmatch(line)
	if match != nil {
		return match[1]
	}
	return ""
}

// packageAhead finds the package in the line that ends this process's output, for output with no pkg line.
func packageAhead(following string) string {
	for _, line := range logs.Lines(following) {
		switch first, _ := logs.CutField(line); first {
		case "goos:", "pkg:":
			return ""
		case "ok", "FAIL":
			pkg := goTrailer(line)
			if pkg != "" {
				return pkg
			}
		}
	}
	return ""
}

// parseFigures reads an iteration count and pairs of a value and a unit.
func (r *goReader) parseFigures(s string) bool {
	iterations, s := logs.CutField(s)
	if !logs.AllDigits(iterations) {
		return false
	}
	r.figures = r.figures[:0]
	for {
		var number, unit string
		number, s = logs.CutField(s)
		if number == "" {
			return len(r.figures) > 0
		}
		unit, s = logs.CutField(s)
		value, ok := quantity.Plain(number)
		if !ok && quantity.Missing(number) {
			value, ok = quantity.Grouped(number), true
		} else if !ok {
			parsed, err := quantity.Parse(number, quantity.Point)
			value, ok = parsed, err == nil
		}
		if !ok && len(r.figures) > 0 && r.figures[0].unit == "ns/op" && !logs.StartsWithDigit(number) {
			return true // a remark after the figures
		}
		// Google Benchmark's rows can start like Go's, but with a bare time unit.
		if !ok || unit == "" || len(r.figures) == 0 && (len(unit) <= 2 && unit[len(unit)-1] == 's' || logs.AllDigits(unit)) {
			return false
		}
		r.figures = append(r.figures, goFigure{value, unit})
	}
}

var goTrailingFigures = logs.Pattern(`(?:^|\s)\d+\s+[\d.]+ ns/op`)

// parseTrailingFigures finds figures after whatever the benchmark printed.
func (r *goReader) parseTrailingFigures(s string) bool {
	if !strings.Contains(s, " ns/op") {
		return strings.Contains(s, "\t") && strings.Contains(s, "/") && r.parseFigures(s)
	}
	at := goTrailingFigures().FindStringIndex(s)
	return at != nil && r.parseFigures(s[at[0]:])
}

func (r *goReader) record(name string) {
	r.waiting, r.damagedAt = "", 0
	c := r.caseFor(name)
	for i, figure := range r.figures {
		metric := c.metricFor(i, figure.unit)
		if metric == nil {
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

func (r *goReader) caseFor(name string) *goCase {
	if r.scope.pkg == "" && !r.trailerSought {
		r.scope.pkg, r.trailerSought = packageAhead(r.following), true
	}
	key := goKey{r.scope, name}
	if r.last.goKey == key {
		return r.last
	}
	c := r.last.next
	if c == nil || c.goKey != key {
		c = r.cases[key]
	}
	if c == nil {
		c = &goCase{goKey: key, metrics: make([]*goMetric, 0, len(r.figures))}
		if len(r.last.metrics) > 0 {
			r.repeats = min(len(r.last.metrics[0].samples), 100)
		}
		r.cases[key], r.order = c, append(r.order, c)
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
