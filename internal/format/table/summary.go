package table

import (
	"math"
	"strings"

	"stepwatch/internal/format/quantity"
	"stepwatch/internal/stats"
)

// Statistic is what a row that sums up others may be named after. The name alone proves nothing.
type Statistic struct {
	// IsOperation is set if benchmarks are often named so too.
	IsOperation bool
	of          func(values []float64) float64
}

// statistics are listed by PlainTitle.
var statistics = map[string]Statistic{
	"total": {of: sum}, "totals": {of: sum}, "subtotal": {of: sum}, "grandtotal": {of: sum},
	"geomean": {of: geometricMean}, "geometricmean": {of: geometricMean},
	"sum": {true, sum}, "average": {true, stats.Mean}, "avg": {true, stats.Mean}, "mean": {true, stats.Mean},
	"median": {true, stats.Median},
}

const (
	// shownError allows for a spreadsheet that shows three digits and calculates with more.
	shownError = 0.005
	// roundingError is more than floating-point arithmetic loses in a sum.
	roundingError = 1e-9
)

// StatisticNamed finds the statistic that a cell names. It is quick for the many cells that name none.
func StatisticNamed(cell string) (Statistic, bool) {
	if len(cell) > len("**Geometric mean:**") || strings.ContainsAny(cell, "0123456789/") {
		return Statistic{}, false
	}
	named, found := statistics[PlainTitle(cell)]
	return named, found
}

// Gives reports whether a stated value, whose last digit has that worth, is the statistic of two or more values.
func (s Statistic) Gives(values []float64, stated, lastDigit float64) bool {
	allowed := shownError * math.Abs(stated)
	if s.IsOperation {
		allowed = min(allowed, lastDigit/2)
	}
	return len(values) > 1 && math.Abs(s.of(values)-stated) <= allowed+roundingError*math.Abs(stated)
}

// LastDigit is the worth of a figure's last digit.
func LastDigit(figure string) float64 {
	number, _ := quantity.Split(figure)
	mark := strings.LastIndexAny(number, ".,")
	if mark < 0 {
		return 1
	}
	return math.Pow10(mark + 1 - len(number))
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func geometricMean(values []float64) float64 {
	logarithms := 0.0
	for _, value := range values {
		logarithms += math.Log(value)
	}
	return math.Exp(logarithms / float64(len(values)))
}

// dropSummaries leaves out the rows that a spreadsheet's user added below a harness's own.
func (t *Table) dropSummaries() {
	first := len(t.Rows)
	for first > 0 && len(t.Rows)-first < len(statistics) {
		if _, named := StatisticNamed(t.Rows[first-1].Cell(0)); !named {
			break
		}
		first--
	}
	kept := t.Rows[:first]
	for _, row := range t.Rows[first:] {
		if !row.sumsUp(kept) {
			kept = append(kept, row)
		}
	}
	t.Rows = kept
}

// sumsUp reports whether each number in the row is the statistic, which the row is named after, of its column.
func (r Row) sumsUp(above []Row) bool {
	named, _ := StatisticNamed(r.Cell(0))
	hasNumber := false
	for column, cell := range r.Cells[:min(len(r.Cells), MaxColumns)] {
		stated := quantity.Ungrouped(cell)
		if !quantity.Finite(stated) {
			continue
		}
		if !named.Gives(numbersIn(above, column), stated, LastDigit(cell)) {
			return false
		}
		hasNumber = true
	}
	return hasNumber
}

func numbersIn(rows []Row, column int) (numbers []float64) {
	for _, row := range rows {
		number := quantity.Ungrouped(row.Cell(column))
		if quantity.Finite(number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
