package csvfile

import (
	"math"
	"slices"
	"strings"

	"stepwatch/internal/format/quantity"
	"stepwatch/internal/format/sheet"
	"stepwatch/internal/format/table"
)

// statistic is what a row that sums up others may be named after.
type statistic struct {
	of func(values []float64) float64
	// isOperation is set if benchmarks are often named so too.
	isOperation bool
}

// statistics are listed by table.PlainTitle.
var statistics = map[string]statistic{
	"total": {of: sum}, "totals": {of: sum}, "subtotal": {of: sum}, "grandtotal": {of: sum},
	"geomean": {of: geometricMean}, "geometricmean": {of: geometricMean},
	"sum": {sum, true}, "average": {mean, true}, "avg": {mean, true}, "mean": {mean, true},
	"median": {sheet.Median, true},
}

// summaryTolerance allows for a spreadsheet that shows three digits and calculates with more.
const summaryTolerance = 0.005

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

func geometricMean(values []float64) float64 {
	logarithms := 0.0
	for _, value := range values {
		logarithms += math.Log(value)
	}
	return math.Exp(logarithms / float64(len(values)))
}

// isSummary recognises a row that sums up others. Its name alone proves nothing, since a benchmark may be
// called "sum": the row must also lack what a result has, or hold that statistic of the rows above it.
func (r *csvReader) isSummary(cells []string, column valueColumn, figure csvFigure) bool {
	name := r.cell(cells, roleBenchmark)
	isIncomplete := slices.ContainsFunc([]role{roleBenchmark, roleCommit, roleUnit}, func(needed role) bool {
		return r.has(needed) && r.cell(cells, needed) == ""
	})
	if isIncomplete || r.column[roleCommit] == 0 {
		if _, isStatistic := statistics[statisticIn(cells[0])]; isStatistic {
			r.Warn(r.records.line, "left out the row %q, which sums up the others", cells[0])
			return true
		}
	}
	word := statisticIn(name)
	named, isStatistic := statistics[word]
	if !isStatistic {
		return false
	}
	// The first row of a name decides for the rest, so that no series is read in part.
	isSummary, decided := r.summaries[word]
	if decided {
		return isSummary
	}
	isSummary = r.followsFromRowsAbove(named, cells, column, figure)
	r.summaries[word] = isSummary
	if isSummary {
		r.Warn(r.records.line, "left out %q, which sums up the rows above it; rename it if it is a benchmark", name)
	} else if !named.isOperation {
		r.Warn(r.records.line, "took %q for a benchmark, since it does not sum up the rows above it", name)
	}
	return isSummary
}

// statisticIn is a cell as statistics would list it. It is quick for the many cells that cannot be there.
func statisticIn(cell string) string {
	if len(cell) > len("**Geometric mean:**") || strings.ContainsAny(cell, "0123456789/") {
		return ""
	}
	return table.PlainTitle(cell)
}

func (r *csvReader) followsFromRowsAbove(named statistic, cells []string, column valueColumn, figure csvFigure) bool {
	to, err := r.targetFor(cells, column, figure.unit)
	if err != nil {
		return false // reading the row as a result reports it
	}
	var above []float64
	for _, timeline := range r.timelines.List {
		above = append(above, timeline.ValuesOf(to.measure.Metric, to.measure.Unit)...)
	}
	if len(above) < 2 {
		return false
	}
	stated := to.unit.Scale(figure.value)
	allowed := summaryTolerance * math.Abs(stated)
	if named.isOperation {
		allowed = min(allowed, to.unit.Scale(lastDigit(cells[column.index]))/2)
	}
	return math.Abs(named.of(above)-stated) <= allowed+roundingError*math.Abs(stated)
}

// roundingError is more than floating-point arithmetic loses in a sum.
const roundingError = 1e-9

// lastDigit is the worth of a figure's last digit.
func lastDigit(figure string) float64 {
	number, _ := quantity.Split(figure)
	mark := strings.LastIndexAny(number, ".,")
	if mark < 0 {
		return 1
	}
	return math.Pow10(mark + 1 - len(number))
}
