package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// option is a link in a menu, a row of tabs or a list.
type option struct {
	Name, URL, Note string
	Current         bool
}

type menu struct {
	Label, Chosen string
	Options       []option
}

// add leaves out an option that has no address.
func (m *menu) add(name, address string, current bool) {
	if address != "" {
		m.Options = append(m.Options, option{Name: name, URL: address, Current: current})
	}
	if current {
		m.Chosen = name
	}
}

// choice is a value of a form's field.
type choice struct{ Value, Name, Help string }

// among returns a value if it is one of the choices, and else the first one's.
func among(choices []choice, value string) string {
	at := slices.IndexFunc(choices, func(c choice) bool { return c.Value == value })
	return choices[max(0, at)].Value
}

// count is a part of a tally, which leads to the rows that it counts.
type count struct {
	Words, URL string
	Verdict    bench.Verdict
}

// tile is a headline figure. Under it come its Tally and its Note.
type tile struct {
	Name, Value, URL, Note string
	Verdict                bench.Verdict
	Tally                  []count
}

// heldBack stands for the verdict of a shift that the detector does not report.
const heldBack bench.Verdict = "held"

// move is a change with its verdict, which shape and words give as well as colour.
type move struct {
	Verdict bench.Verdict
	Change  string
}

func newMove(verdict bench.Verdict, ratio bench.Optional, before float64) move {
	return move{verdict, report.MoveWords(ratio, before)}
}

// Arrow is a tick for an improvement, and for a regression the way that the number went.
func (m move) Arrow() string {
	switch {
	case m.Verdict == heldBack:
		return "○"
	case m.Verdict != bench.Regression:
		return "✓"
	case strings.HasPrefix(m.Change, "-"):
		return "▼"
	}
	return "▲"
}

// name is a series' name, cut up for display.
type name struct{ URL, Full, Prefix, Short, Metric string }

// nameAt shortens a name as every page of the visit's line does.
func (v *visit) nameAt(measure bench.Measure, address string) name {
	var names report.Names
	if v.snapshot != nil {
		names = v.snapshot.Names
	}
	prefix, short := names.Split(measure)
	n := name{URL: address, Full: text.Line(measure.Benchmark), Prefix: text.Line(prefix), Short: text.Line(short)}
	if measure.Metric != bench.MetricTime {
		n.Metric = measure.Metric
	}
	return n
}

// Detail is the line under the name.
func (n name) Detail() string { return joined(n.Metric, n.Prefix) }

// Label is the name on one short line.
func (n name) Label() string { return joined(n.Short, n.Metric) }

func (v *visit) nameOf(measure bench.Measure) name {
	return v.nameAt(measure, v.chartLink(chartChoices{line: v.line, key: measure.Key}))
}

var lineBreaks = strings.NewReplacer("/", "/<wbr>", "::", "::<wbr>", ",", ",<wbr>", "=", "=<wbr>", "_", "_<wbr>")

// nameMarkup lets a long name wrap between its parts rather than within a word, and sets its parameters lighter.
func nameMarkup(name string) template.HTML {
	markup := func(words string) string { return lineBreaks.Replace(document.EscapeHTML(words)) }
	at := strings.IndexAny(name, "([")
	if at <= 0 {
		return template.HTML(markup(name))
	}
	return template.HTML(markup(name[:at]) + `<wbr><span class="light">` + markup(name[at:]) + "</span>")
}

// KeyPairs name a series in an Address.
func KeyPairs(key bench.Key) []string {
	return []string{"name", key.Benchmark, "metric", key.Metric, "unit", string(key.Unit)}
}

const (
	sparklineRuns   = 60
	sparklineWidth  = 132
	sparklineHeight = 26
)

// sparkline draws the values around a position. Like every chart of report, it escapes its text.
func sparkline(series *bench.Series, around int) template.HTML {
	to := min(len(series.Values), around+sparklineRuns/2)
	return template.HTML(document.SparklineSVG("Trend", series.Values[max(0, to-sparklineRuns):to], sparklineWidth, sparklineHeight))
}

func fragment(blocks ...document.Block) template.HTML {
	return template.HTML((&document.Document{Blocks: blocks}).Fragment())
}

const pageSize = 50

type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate cuts out the page that the address asks for; pairs are the rest of that address.
func paginate[T any](v *visit, all []T, pairs ...string) ([]T, pager) {
	return paginateBy(v, pageSize, all, pairs...)
}

func paginateBy[T any](v *visit, size int, all []T, pairs ...string) ([]T, pager) {
	asked, _ := strconv.Atoi(v.query.Get("page")) // anything else means the first
	number := max(1, min(asked, (len(all)+size-1)/size))
	p := pager{First: (number-1)*size + 1, Last: min(number*size, len(all)), Total: len(all)}
	turn := func(page string) string { return v.link(v.r.URL.Path, slices.Concat(pairs, []string{"page", page})...) }
	switch {
	case number == 2:
		p.Previous = turn("")
	case number > 2:
		p.Previous = turn(strconv.Itoa(number - 1))
	}
	if p.Last < p.Total {
		p.Next = turn(strconv.Itoa(number + 1))
	}
	return all[p.First-1 : p.Last], p
}

// separator is also what the scripts split a point's words at.
const separator = " · "

// joined runs together the parts that are not empty.
func joined(parts ...string) string {
	return text.Line(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator))
}

// runWords is a run's date if it has one, its commit and its subject.
func runWords(run bench.RunInfo) string {
	return joined(report.RunDate(run), bench.ShortHash(run.Commit.Hash), run.Commit.Subject)
}

// runLabel is a run's date, or failing that its commit.
func runLabel(run bench.RunInfo) string {
	return cmp.Or(report.RunDate(run), bench.ShortHash(run.Commit.Hash))
}

func sentence(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(words[size:], ".") + "."
}

// ago is "3 hours ago", but a date on a static site, which is read at any time.
func (v *visit) ago(when time.Time) string {
	const day = 24 * time.Hour
	switch since := time.Since(when); {
	case when.IsZero():
		return ""
	case v.site != nil || since > 60*day || since < -time.Minute:
		return when.UTC().Format(time.DateOnly)
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return text.Counted(int(since/time.Minute), "minute") + " ago"
	case since < 2*day:
		return text.Counted(int(since/time.Hour), "hour") + " ago"
	default:
		return fmt.Sprintf("%d days ago", since/day)
	}
}
