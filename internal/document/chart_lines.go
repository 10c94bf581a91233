package document

import (
	"cmp"
	"math"

	"stepwatch/internal/bench"
)

// LineChart plots values against a position, such as the index of a run.
type LineChart struct {
	// Title is read out in place of the image.
	Title         string
	Unit          bench.Unit
	Lines         []Line
	Levels        []Level
	Marks         []Mark
	Width, Height int
	// Tick labels a whole position on the horizontal axis.
	Tick func(position int) string
	// LinesOnly leaves out the points' circles, which are most of a chart's size.
	LinesOnly bool
}

// Line is one series of points.
type Line struct {
	Name   string
	Points []Point
}

// Point is one value. Commit and Label are shown when the pointer rests on it.
type Point struct {
	Position int
	Value    float64
	Commit   string
	Label    string
}

// Level is a horizontal line from one position to another.
type Level struct {
	From, To int
	Value    float64
}

// Mark is a change at a position, which could lie anywhere from Earliest to Latest.
type Mark struct {
	Position, Earliest, Latest int
	Verdict                    bench.Verdict
	Label                      string
}

// SVG draws the chart. Each point is a circle with its position and commit in data attributes.
func (chart LineChart) SVG() string {
	width, height := cmp.Or(chart.Width, 720), cmp.Or(chart.Height, 220)
	first, last, low, high := math.Inf(1), math.Inf(-1), math.Inf(1), math.Inf(-1)
	var names []string
	for _, line := range chart.Lines {
		names = append(names, line.Name)
		for _, point := range line.Points {
			first, last = min(first, float64(point.Position)), max(last, float64(point.Position))
			low, high = min(low, point.Value), max(high, point.Value)
		}
	}
	top := 16.0
	if len(names) > 1 {
		top += 16
	}
	y := newAxis(low, high, 0.06, float64(height)-22, top)
	ticks, widest := y.ticks(chart.Unit, 4), 0
	for _, tick := range ticks {
		widest = max(widest, displayWidth(tick.label))
	}
	x := newAxis(first-0.5, last+0.5, 0, 10+characterWidth*float64(widest), float64(width)-6)

	c := newCanvas("chart", chart.Title, width, height)
	for _, tick := range ticks {
		c.line("grid", x.from, y.pixel(tick.value), x.to, y.pixel(tick.value))
		c.label(x.from-6, y.pixel(tick.value)+4, "end", tick.label)
	}
	chart.drawTicks(c, x, float64(height)-6)
	c.legend(x.from, names)
	chart.drawMarks(c, x, y)
	for i, line := range chart.Lines {
		chart.drawLine(c, i, line, x, y)
	}
	for _, level := range chart.Levels {
		row := y.pixel(level.Value)
		c.line("level", x.pixel(float64(level.From)-0.5), row, x.pixel(float64(level.To)+0.5), row)
	}
	return c.finish()
}

func (chart LineChart) drawTicks(c *canvas, x axis, baseline float64) {
	if chart.Tick == nil || len(chart.Lines) == 0 {
		return
	}
	const pixelsApart = 120
	stride := max(1, int(math.Ceil((x.high-x.low)*pixelsApart/(x.to-x.from))))
	for position := int(math.Ceil(x.low)) + stride/3; float64(position+stride/3) < x.high; position += stride {
		c.label(x.pixel(float64(position)), baseline, "middle", chart.Tick(position))
	}
}

func (chart LineChart) drawMarks(c *canvas, x, y axis) {
	free := 0.0
	for _, mark := range chart.Marks {
		at := x.pixel(float64(mark.Position) - 0.5)
		c.printf(`<g class="mark %s">`, EscapeHTML(string(mark.Verdict)))
		if mark.Earliest < mark.Latest {
			from, to := x.pixel(float64(mark.Earliest)-0.5), x.pixel(float64(mark.Latest)-0.5)
			c.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f"/>`, from, y.to, to-from, y.from-y.to)
		}
		c.line("step", at, y.to, at, y.from)
		// A label that would overlap the last one is left out.
		half := characterWidth * float64(displayWidth(mark.Label)) / 2
		if centre := min(at, x.to-half); centre-half >= free {
			c.label(centre, y.to-4, "middle", mark.Label)
			free = centre + half + 4
		}
		c.printf("</g>")
	}
}

func (chart LineChart) drawLine(c *canvas, index int, line Line, x, y axis) {
	c.printf(`<g class="set%d"><polyline class="trace" points="`, index%chartSets)
	for _, point := range line.Points {
		c.printf("%.1f,%.1f ", x.pixel(float64(point.Position)), y.pixel(point.Value))
	}
	c.printf(`"/>`)
	if chart.LinesOnly {
		line.Points = nil
	}
	radius := min(3, max(1, (x.to-x.from)/float64(len(line.Points)+1)/3))
	for _, point := range line.Points {
		c.printf(`<circle class="point" cx="%.1f" cy="%.1f" r="%.1f" data-position="%d" data-commit="%s">`+
			`<title>%s %s</title></circle>`,
			x.pixel(float64(point.Position)), y.pixel(point.Value), radius, point.Position,
			EscapeHTML(point.Commit), EscapeHTML(chart.Unit.Format(point.Value)), EscapeHTML(point.Label))
	}
	c.printf("</g>")
}
