package reader

import (
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
)

func init() {
	registerText("catch2-text", bench.HarnessCatch2, readCatch2Text, "benchmark name  ")
}

// catch2Case names a benchmark after its test case and sections, as "test / section / benchmark".
func catch2Case(path []string, name string) sheet.Case {
	id := sheet.Case{Name: sheet.JoinNames(" / ", sheet.JoinNames(" / ", path...), name)}
	if len(path) > 0 {
		id.Class = path[0]
	}
	return id
}

// catch2Console reads the console reporter, which wraps every name and spreads a result over three lines.
type catch2Console struct {
	*sheet.Sheet
	seen      sheet.Namesakes
	heading   []string // the lines since the last rule
	path      []string
	nameWidth int // 0 outside a table
	analysed  bool
	fragments []string
	mean      string
	rowWidth  int
	// interrupted is set once the benchmark has printed something, which ends its name.
	interrupted bool
	state       int
}

const (
	catch2Naming = iota
	catch2AwaitingMean
	catch2AwaitingDeviation
)

// catch2Width is the console's width, at which headings wrap.
const catch2Width = 79

var (
	catch2Counts  = logs.Pattern(`^(.*?)\s+\d+\s+\d+\s+(\d[\d.,e+]* \S{1,7})$`)
	catch2Figures = logs.Pattern(`(?:^|\s)(\d[\d.,e+-]* \S{1,7})\s+\d[\d.,e+-]* \S{1,7}\s+\d[\d.,e+-]* \S{1,7}$`)
)

func readCatch2Text(s *sheet.Sheet, content string) {
	r := &catch2Console{Sheet: s, seen: sheet.Namesakes{}}
	previous, margin := "", catch2Margin(content)
	for number, line := range logs.Lines(content) {
		line = strings.TrimPrefix(line, margin)
		switch {
		case strings.HasPrefix(line, "=========="):
			r.startCase()
			r.nameWidth, r.path, r.seen = 0, nil, sheet.Namesakes{}
		case strings.HasPrefix(line, "----------"):
			r.rule(strings.HasSuffix(previous, "high std dev") || strings.HasPrefix(previous, "benchmark name  "))
		case strings.HasPrefix(line, "benchmark name  "):
			r.startTable(line)
		case r.nameWidth > 0:
			r.readRow(number, line)
		case len(r.heading) < 100:
			r.heading = append(r.heading, line)
		}
		previous = line
	}
	r.startCase()
}

// catch2Margin is the indentation of output that was pasted into a document.
func catch2Margin(content string) string {
	before, _, _ := strings.Cut(content, "benchmark name  ")
	return before[len(strings.TrimRight(before, " \t")):]
}

func (r *catch2Console) startTable(header string) {
	// Before 2.9 the columns are iters, elapsed ns and average.
	r.nameWidth = max(0, strings.Index(header, "samples"), strings.Index(header, "iters"))
	r.analysed = !strings.HasSuffix(header, "mean") && !strings.HasSuffix(header, "average")
	if !r.analysed { // the titles are set to the right then
		r.nameWidth = max(0, r.nameWidth-len("      "))
	}
}

// rule handles a line of dashes, which ends a table's header or stands above or below a heading.
func (r *catch2Console) rule(endsHeader bool) {
	r.startCase()
	if !endsHeader {
		if r.nameWidth == 0 && len(r.heading) > 0 && r.heading[0] != "" && r.heading[len(r.heading)-1] != "" {
			r.path = catch2Path(r.heading)
		}
		r.nameWidth = 0
	}
	r.heading = nil
}

// startCase adds the case before, if it got as far as its mean.
func (r *catch2Console) startCase() {
	number, unit := logs.CutField(r.mean)
	if number != "" {
		r.Add(r.seen.Distinct(r.id()), bench.MetricTime, quantity.NamedUnit("", unit), quantity.Ungrouped(number))
	}
	r.fragments, r.mean, r.interrupted, r.state = nil, "", false, catch2Naming
}

// catch2Path reads a test case's name, which may wrap, and its sections, which are indented.
func catch2Path(heading []string) []string {
	var path, fragments []string
	for i, line := range heading {
		next, _ := logs.CutField(line)
		if i > 0 && line != "" && line[0] == ' ' && len(heading[i-1])+1+len(next) <= catch2Width {
			path, fragments = append(path, unwrap(fragments, catch2Width)), nil
		}
		fragments = append(fragments, strings.TrimSpace(line))
	}
	return append(path, unwrap(fragments, catch2Width))
}

// unwrap joins a name that Catch2 broke at a space, at punctuation, or with a hyphen within a word.
func unwrap(fragments []string, width int) string {
	var name strings.Builder
	for i, fragment := range fragments {
		switch {
		case i == len(fragments)-1 || fragment == "":
		case len(fragment) >= width && strings.HasSuffix(fragment, "-") &&
			!strings.ContainsAny(fragment[:len(fragment)-1], " -/"):
			fragment = fragment[:len(fragment)-1]
		case strings.HasSuffix(fragment, "::"), strings.HasPrefix(fragments[i+1], "<"):
		case len(fragment) > 1 && fragment[len(fragment)-2] != ' ' &&
			strings.ContainsAny(fragment[len(fragment)-1:], `/\-=*+&.`):
		default:
			fragment += " "
		}
		name.WriteString(fragment)
	}
	return strings.TrimSpace(name.String())
}

func (r *catch2Console) readRow(number int, line string) {
	before, cause, failed := strings.Cut(line, "Benchmark failed (")
	if failed {
		r.addFragment(before)
		r.Fail(number, r.id(), strings.TrimSuffix(cause, ")"))
		r.startCase()
		return
	}
	if r.state != catch2Naming {
		r.readFigures(line)
		return
	}
	counts := catch2Counts().FindStringSubmatch(line)
	switch {
	case counts != nil:
		r.addFragment(counts[1])
		r.state, r.rowWidth = catch2AwaitingMean, len(line)
		if !r.analysed {
			r.mean = counts[2]
			r.startCase()
		}
	case line == "" && !r.interrupted:
		r.startCase()
	default:
		r.addFragment(line)
	}
}

// readFigures takes the line of the mean or of the deviation, beside which the name may go on.
func (r *catch2Console) readFigures(line string) {
	at := catch2Figures().FindStringSubmatchIndex(line)
	if at != nil && len(line) == r.rowWidth {
		r.addFragment(line[:at[0]])
	}
	if at != nil && r.state == catch2AwaitingMean {
		r.mean, r.state = line[at[2]:at[3]], catch2AwaitingDeviation
	} else if r.state == catch2AwaitingDeviation && (at != nil || line == "") {
		r.startCase()
	}
}

func (r *catch2Console) addFragment(line string) {
	if r.interrupted || len(r.fragments) >= 100 {
		return
	}
	if len(line) > r.nameWidth && line[r.nameWidth-1] == ' ' {
		line, r.interrupted = line[:r.nameWidth], strings.TrimSpace(line[r.nameWidth:]) != ""
	}
	line = strings.TrimSpace(line)
	if line != "" {
		r.fragments = append(r.fragments, line)
	}
}

func (r *catch2Console) id() sheet.Case {
	return catch2Case(r.path, unwrap(r.fragments, r.nameWidth-2))
}
