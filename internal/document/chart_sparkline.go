package document

import (
	"math"
	"slices"

	"stepwatch/internal/stats"
)

var blocks = []rune("▁▂▃▄▅▆▇█")

// Sparkline draws values in at most width block characters.
func Sparkline(values []float64, width int) string {
	if len(values) == 0 {
		return ""
	}
	values = thin(values, width)
	heights := newAxis(slices.Min(values), slices.Max(values), 0, 0, float64(len(blocks)-1))
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = blocks[int(math.Round(heights.pixel(value)))]
	}
	return string(line)
}

// SparklineSVG draws values as a small line.
func SparklineSVG(title string, values []float64, width, height int) string {
	c := newCanvas("sparkline", title, width, height)
	if len(values) > 0 {
		values = thin(values, width)
		x := newAxis(0, float64(len(values)-1), 0, 1, float64(width)-1)
		y := newAxis(slices.Min(values), slices.Max(values), 0, float64(height)-1, 1)
		c.printf(`<polyline points="`)
		for i, value := range values {
			c.printf("%.1f,%.1f ", x.pixel(float64(i)), y.pixel(value))
		}
		c.printf(`"/>`)
	}
	return c.finish()
}

// thin reduces values to at most count, by medians, which keep steps and drop spikes.
func thin(values []float64, count int) []float64 {
	if len(values) <= count {
		return values
	}
	thinned := make([]float64, count)
	for i := range thinned {
		thinned[i] = stats.Median(values[i*len(values)/count : (i+1)*len(values)/count])
	}
	return thinned
}
