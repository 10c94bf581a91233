package document

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

// Histogram overlays the distributions of a few sets of values, such as before and after a change.
type Histogram struct {
	Title         string
	Unit          bench.Unit
	Sets          []ValueSet
	Width, Height int
}

// ValueSet is one distribution of a Histogram.
type ValueSet struct {
	Name   string
	Values []float64
}

const histogramBins = 24

// bins counts each set over one shared range.
func (h Histogram) bins() (counts [][]float64, span axis) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, set := range h.Sets {
		for _, value := range set.Values {
			low, high = min(low, value), max(high, value)
		}
	}
	span = newAxis(low, high, 0, 0, histogramBins)
	for _, set := range h.Sets {
		bins := make([]float64, histogramBins)
		for _, value := range set.Values {
			bins[min(histogramBins-1, int(span.pixel(value)))]++
		}
		counts = append(counts, bins)
	}
	return counts, span
}

// SVG draws each set to its own height, so that a few new values show beside many old ones.
func (h Histogram) SVG() string {
	width, height := cmp.Or(h.Width, 340), cmp.Or(h.Height, 220)
	counts, x := h.bins()
	x.from, x.to = 24, float64(width)-24
	floor, room := float64(height)-22, float64(height)-44
	binWidth := (x.to - x.from) / histogramBins

	c := newCanvas("chart", h.Title, width, height)
	var names []string
	for i, bins := range counts {
		names = append(names, fmt.Sprintf("%s (%d)", h.Sets[i].Name, len(h.Sets[i].Values)))
		c.printf(`<g class="set%d">`, i%chartSets)
		tallest := slices.Max(bins)
		for bin, count := range bins {
			if count > 0 {
				size := room * count / tallest
				c.printf(`<rect class="bar" x="%.1f" y="%.1f" width="%.1f" height="%.1f">`+
					`<title>%s: %.0f</title></rect>`,
					x.from+binWidth*float64(bin), floor-size, binWidth-2, size, EscapeHTML(h.Sets[i].Name), count)
			}
		}
		c.printf("</g>")
	}
	c.line("grid", x.from, floor, x.to, floor)
	for _, tick := range x.ticks(h.Unit, max(2, width/130)) {
		c.line("grid", x.pixel(tick.value), floor, x.pixel(tick.value), floor+4)
		c.label(x.pixel(tick.value), floor+16, "middle", tick.label)
	}
	c.legend(x.from, names)
	return c.finish()
}

// Sketch is the histogram in block characters, a line for each set.
func (h Histogram) Sketch() string {
	counts, span := h.bins()
	scale := h.Unit.ScaleFor(span.low, span.high)
	nameWidth := 0
	for _, set := range h.Sets {
		nameWidth = max(nameWidth, displayWidth(set.Name))
	}
	var out strings.Builder
	for i, bins := range counts {
		fmt.Fprintf(&out, "%-*s %s |", nameWidth, h.Sets[i].Name, scale.Format(span.low))
		heights := axis{0, slices.Max(bins), 0, float64(len(blocks) - 1)}
		for _, count := range bins {
			if count == 0 {
				out.WriteByte(' ')
			} else {
				out.WriteRune(blocks[int(heights.pixel(count))])
			}
		}
		fmt.Fprintf(&out, "| %s\n", scale.Format(span.high))
	}
	return out.String()
}

// Figure is the histogram in every rendering.
func (h Histogram) Figure() Figure { return Figure{Caption: h.Title, SVG: h.SVG(), Sketch: h.Sketch()} }
