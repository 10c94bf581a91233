package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// chartSets is how many lines or sets of bars have a look of their own in chart.css.
const chartSets = 4

// axis maps a range of values onto a range of pixels.
type axis struct{ low, high, from, to float64 }

// newAxis leaves a margin, given as a share of the range, on both sides.
func newAxis(low, high, margin, from, to float64) axis {
	if low > high {
		low, high = 0, 1
	}
	room := (high - low) * margin
	if low == high {
		room = math.Abs(low) * 0.05
		if low == 0 {
			room = 1
		}
	}
	return axis{low - room, high + room, from, to}
}

// pixel holds values outside the range at its edge.
func (a axis) pixel(value float64) float64 {
	return a.from + (a.to-a.from)*min(1, max(0, (value-a.low)/(a.high-a.low)))
}

type tick struct {
	value float64
	label string
}

// ticks gives about as many round values as asked for, round in the scale that they are shown in.
func (a axis) ticks(unit bench.Unit, count int) []tick {
	scale := unit.ScaleFor(max(math.Abs(a.low), math.Abs(a.high)))
	rough := (a.high - a.low) / scale.Divisor / float64(count)
	power := math.Floor(math.Log10(rough))
	step := math.Pow(10, power)
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor*1.4 >= rough {
			step *= factor
			break
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step))))
	var ticks []tick
	first := math.Ceil(a.low / scale.Divisor / step)
	for i := range 3 * count {
		shown := (first+float64(i))*step + 0 // adding zero turns -0 into 0
		if !(shown*scale.Divisor <= a.high) {
			break
		}
		ticks = append(ticks, tick{shown * scale.Divisor, strconv.FormatFloat(shown, 'f', decimals, 64) + scale.Suffix})
	}
	return ticks
}

// canvas collects the elements of one SVG image.
type canvas struct{ strings.Builder }

func newCanvas(class, title string, width, height int) *canvas {
	c := &canvas{}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="%s" role="img" aria-label="%s" `+
		`width="%d" height="%d" viewBox="0 0 %[3]d %[4]d">`,
		class, EscapeHTML(title), width, height)
	return c
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) line(class string, x1, y1, x2, y2 float64) {
	c.printf(`<line class="%s" x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f"/>`, class, x1, y1, x2, y2)
}

func (c *canvas) label(x, y float64, anchor, words string) {
	c.printf(`<text x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, x, y, anchor, EscapeHTML(words))
}

// legend names the sets along the top, if there are several.
func (c *canvas) legend(x float64, names []string) {
	if len(names) < 2 {
		return
	}
	for i, name := range names {
		c.printf(`<g class="legend set%d">`, i%chartSets)
		c.line("trace", x, 7, x+16, 7)
		c.label(x+20, 11, "start", name)
		c.printf("</g>")
		x += 36 + characterWidth*float64(displayWidth(name))
	}
}

// characterWidth is a generous mean for the charts' font, in pixels.
const characterWidth = 6.5

func (c *canvas) finish() string { return c.String() + "</svg>" }

// StandaloneSVG gives a chart its styles and a background, so that it can be a file of its own.
func StandaloneSVG(chart string) string {
	tag, rest, _ := strings.Cut(chart, ">")
	return tag + "><style>" + ThemeCSS + ChartCSS + ":root{background:var(--page)}</style>" + rest
}
