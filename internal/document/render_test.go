package document

import (
	"bytes"
	"encoding/xml"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"stepwatch/internal/bench"
)

var awkwardNames = []string{
	"Span<Byte>.Fill", "a|b", `a\|b`, "`tick` ``two``", "<script>alert(1)</script>", "[x](javascript:alert(1))",
	"![i](a.png)", "*bold* _it_ ~~gone~~", "/close", "# heading", "1. item", "---", "a &amp; b", "$x$", "> quote", "[ref]: x",
}

func randomName(random *rand.Rand) string {
	const alphabet = "ab1 `*_[]()<>|\\!&#-+=~:/.@$\"'"
	name := make([]byte, 1+random.IntN(10))
	for i := range name {
		name[i] = alphabet[random.IntN(len(alphabet))]
	}
	return "x"[:random.IntN(2)] + strings.TrimSpace(string(name)) + "y"
}

// A forge's view of the Markdown must show each name as typed, in the element meant for it.
func TestNamesStayTextInMarkdown(t *testing.T) {
	forge := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(markup.WithUnsafe()))
	names := append([]string(nil), awkwardNames...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		names = append(names, randomName(random))
	}
	cell := func(words Text) Block { return Table{Columns: []Column{{Title: "c"}}, Rows: [][]Text{{words}}} }
	for _, name := range names {
		for shape, block := range map[string]Block{
			`^<p>([^<]*)</p>`:                       Say(name),
			`^<p><code>([^<]*)</code></p>`:          Say(Code(name)),
			`^<p><a href="x">([^<]*)</a></p>`:       Say(Plain(name).Link("x")),
			`<td>([^<]*)</td>`:                      cell(Plain(name)),
			`<td><code>([^<]*)</code></td>`:         cell(Code(name)),
			`^<pre><code>([^<]*)\n</code></pre>\n$`: Listing{Content: name},
		} {
			source := (&Document{Blocks: []Block{block}}).Markdown()
			var page bytes.Buffer
			if err := forge.Convert([]byte(source), &page); err != nil {
				t.Fatal(err)
			}
			match := regexp.MustCompile(shape).FindStringSubmatch(page.String())
			if match == nil || strings.ReplaceAll(html.UnescapeString(match[1]), zeroWidthSpace, "") != name {
				t.Errorf("%q as %q shows as %q", name, source, page.String())
			}
		}
	}
}

func TestOnlyMentionNotifies(t *testing.T) {
	source := (&Document{Blocks: []Block{Say("/close @everyone #12 for ", Mention("requester"))}}).Markdown()
	if want := "\\/close @\u200beveryone #\u200b12 for @requester\n"; source != want {
		t.Errorf("got %q, want %q", source, want)
	}
}

func TestNamesStayTextInHTMLAndTerminals(t *testing.T) {
	const name = "<i>\x1b[2J\"\u202e\r\n"
	chart := LineChart{Title: name, Unit: bench.Unit(name), Lines: []Line{{name, []Point{{0, 1, name, name}}}, {Name: name}},
		Marks: []Mark{{Label: name}}, Tick: func(int) string { return name }}
	document := Document{Title: name, Blocks: []Block{
		Heading{1, Plain(name).JumpTo(name), name}, Caution{Code(name)},
		List{[]Text{Plain(name).Link("javascript:alert(1)")}},
		Facts{{name, Plain("x").Link(`http://example.invalid/?"><i>`)}}, Table{[]Column{{Title: name}}, [][]Text{{Plain(name)}}},
		Details{Summary: Plain(name), Blocks: []Block{Listing{name, name}}},
		Figure{Caption: name, SVG: chart.SVG(), Sketch: name},
		Histogram{Title: name, Sets: []ValueSet{{name, []float64{1}}, {name, nil}}}.Figure(),
	}}
	for format, rendered := range map[string]string{"html": document.HTML(), "text": document.Text(false), "markdown": document.Markdown()} {
		if strings.ContainsAny(rendered, "\x1b\u202e\r") || strings.Contains(rendered, "javascript:") {
			t.Errorf("%s lets a control character or a script link through:\n%q", format, rendered)
		}
	}
	if strings.Contains(document.HTML(), "<i>") {
		t.Error("markup got into the page")
	}
}

func TestTextTablesAlign(t *testing.T) {
	table := Table{[]Column{{Title: "Name"}, {Title: "Time", Numeric: true}}, [][]Text{{Code("解析"), Plain("1 µs")}, {Code("parser"), Plain("120 µs")}}}
	want := "Name      Time\n解析      1 µs\nparser  120 µs\n"
	if got := (&Document{Blocks: []Block{table}}).Text(false); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestChartsOfAnyValuesAreWellFormed(t *testing.T) {
	for _, values := range [][]float64{nil, {0}, {0, 0}, {5, 5}, {-3, 4}, {1e-300, 2e-300}, {1, 1e300}, {1, math.Nextafter(1, 2)}} {
		var line Line
		for i, value := range values {
			line.Points = append(line.Points, Point{Position: i, Value: value})
		}
		histogram := Histogram{Unit: bench.Nanoseconds, Sets: []ValueSet{{"a", values}}}
		for _, svg := range []string{
			StandaloneSVG(LineChart{Unit: bench.Bytes, Lines: []Line{line}}.SVG()), histogram.SVG(), SparklineSVG("a", values, 80, 20),
		} {
			decoder := xml.NewDecoder(strings.NewReader(svg))
			var err error
			for err == nil {
				_, err = decoder.Token()
			}
			if err != io.EOF || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
				t.Errorf("%v: %v\n%s", values, err, svg)
			}
		}
		if got := len([]rune(Sparkline(values, 10))); got != len(values) {
			t.Errorf("the sparkline of %v has %d characters", values, got)
		}
	}
}

func TestSparklineKeepsAStepAndDropsASpike(t *testing.T) {
	if got := Sparkline([]float64{1, 1, 1, 1, 9, 1, 2, 2, 2, 2, 2, 2}, 4); got != "▁▁██" {
		t.Errorf("got %s", got)
	}
}
