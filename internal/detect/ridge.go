package detect

import "slices"

// matrix is a list of rows.
type matrix [][]float64

func newMatrix(rows, columns int) matrix {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// invert inverts a positive definite matrix in place, by Gauss and Jordan's elimination.
func (m matrix) invert() {
	for k, pivotRow := range m {
		inverse := 1 / pivotRow[k]
		pivotRow[k] = 1
		for j := range pivotRow {
			pivotRow[j] *= inverse
		}
		for i, row := range m {
			if i != k {
				factor := row[k]
				row[k] = 0
				addMultiple(row, -factor, pivotRow)
			}
		}
	}
}

func (m matrix) times(values []float64) []float64 {
	product := make([]float64, len(m))
	for i, row := range m {
		product[i] = dot(row, values)
	}
	return product
}

// dot keeps two sums, so that an addition need not wait for the one before it.
func dot(a, b []float64) float64 {
	b = b[:len(a)]
	var even, odd float64
	for i := 1; i < len(a); i += 2 {
		even += a[i-1] * b[i-1]
		odd += a[i] * b[i]
	}
	if len(a)%2 == 1 {
		even += a[len(a)-1] * b[len(a)-1]
	}
	return even + odd
}

func addMultiple(sums []float64, times float64, values []float64) {
	values = values[:len(sums)]
	for i := range sums {
		sums[i] += times * values[i]
	}
}

// ridge is the regression of each column of a table on all the others. One inverse holds them all.
type ridge struct {
	inverse matrix
	// weights has an entry for each row of the table.
	weights []float64
}

// fitRidge takes a table with a row for each run, whose columns have a mean square of one.
func fitRidge(table matrix) ridge {
	columns := len(table[0])
	r := ridge{newMatrix(columns, columns), make([]float64, len(table))}
	for t, values := range table {
		// A few runs that are wild as a whole must not dictate the fit.
		r.weights[t] = 1 / max(1, dot(values, values)/float64(columns)/runLimit)
		for i, value := range values {
			addMultiple(r.inverse[i][:i+1], r.weights[t]*value, values)
		}
	}
	for i, row := range r.inverse {
		row[i] += ridgeRuns
		for j := range i {
			r.inverse[j][i] = row[j]
		}
	}
	r.inverse.invert()
	return r
}

// predict gives, for each value of a new run, what the others predict of it.
func (r ridge) predict(values []float64) []float64 {
	predictions := r.inverse.times(values)
	for i, pull := range predictions {
		predictions[i] = values[i] - pull/r.inverse[i][i]
	}
	return predictions
}

// predictLeftOut replaces the values of row t of the table by what a fit to the other rows would predict.
func (r ridge) predictLeftOut(t int, values []float64) {
	pulls := r.inverse.times(values)
	distance := dot(values, pulls)
	for i, pull := range pulls {
		miss := pull / r.inverse[i][i]
		leverage := r.weights[t] * (distance - pull*miss)
		values[i] -= miss / (1 - min(leverage, mostLeverage))
	}
}

// fillIn replaces some values of a new run by what the rest alone predict.
func (r ridge) fillIn(values []float64, hidden []int) {
	part, pulls := newMatrix(len(hidden), len(hidden)), make([]float64, len(hidden))
	for k, i := range hidden {
		pulls[k] = dot(r.inverse[i], values)
		for n, j := range hidden {
			part[k][n] = r.inverse[i][j]
		}
	}
	part.invert()
	for k, miss := range part.times(pulls) {
		values[hidden[k]] -= miss
	}
}
