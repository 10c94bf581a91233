package detect

import "math"

// vector has an entry for each factor; those past the model's rank are zero.
type vector [maxFactors]float64

func (v *vector) dot(w *vector) float64 {
	return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] + v[4]*w[4] + v[5]*w[5]
}

// add adds a multiple of w.
func (v *vector) add(times float64, w *vector) { v.addParts(times, w[0], w[1], w[2], w[3], w[4], w[5]) }

// addParts is add for hot loops, which keep the other vector in registers.
func (v *vector) addParts(times, a, b, c, d, e, f float64) {
	v[0] += times * a
	v[1] += times * b
	v[2] += times * c
	v[3] += times * d
	v[4] += times * e
	v[5] += times * f
}

// regression is a small weighted least-squares problem with a normal prior around zero.
// It lives on the stack: there is one for each run.
type regression struct {
	rank   int
	matrix [maxFactors]vector
	target vector
}

func newRegression(rank int, priorPrecision *vector) regression {
	r := regression{rank: rank}
	for k := range rank {
		r.matrix[k][k] = priorPrecision[k]
	}
	return r
}

func (r *regression) observe(row *vector, value, weight float64) {
	// Only the lower triangle is needed, and this is the detector's hottest loop.
	a, b, c, d, e, f := row[0], row[1], row[2], row[3], row[4], row[5]
	switch r.rank {
	case 6:
		r.matrix[5].addParts(weight*f, a, b, c, d, e, f)
		fallthrough
	case 5:
		m, w := &r.matrix[4], weight*e
		m[0], m[1], m[2], m[3], m[4] = m[0]+w*a, m[1]+w*b, m[2]+w*c, m[3]+w*d, m[4]+w*e
		fallthrough
	case 4:
		m, w := &r.matrix[3], weight*d
		m[0], m[1], m[2], m[3] = m[0]+w*a, m[1]+w*b, m[2]+w*c, m[3]+w*d
		fallthrough
	case 3:
		m, w := &r.matrix[2], weight*c
		m[0], m[1], m[2] = m[0]+w*a, m[1]+w*b, m[2]+w*c
		fallthrough
	case 2:
		m, w := &r.matrix[1], weight*b
		m[0], m[1] = m[0]+w*a, m[1]+w*b
		fallthrough
	case 1:
		r.matrix[0][0] += weight * a * a
		r.target.addParts(weight*value, a, b, c, d, e, f)
	}
}

// solve returns the coefficients, and leaves the matrix as its Cholesky factor with the diagonal inverted.
func (r *regression) solve() vector {
	m := &r.matrix
	for i := range r.rank {
		for j := 0; j <= i; j++ {
			sum := m[i][j]
			for k := range j {
				sum -= m[i][k] * m[j][k]
			}
			if i == j {
				m[i][i] = 1 / math.Sqrt(max(sum, 1e-12*m[i][i], 1e-30))
			} else {
				m[i][j] = sum * m[j][j]
			}
		}
	}
	var x vector
	x[0], x[1], x[2], x[3], x[4], x[5] = r.whiten(&r.target)
	for i := r.rank - 1; i >= 0; i-- {
		for k := i + 1; k < r.rank; k++ {
			x[i] -= m[k][i] * x[k]
		}
		x[i] *= m[i][i]
	}
	return x
}

// whiten divides by the Cholesky factor. Rows past the rank are zero, and so is their part of the result.
func (r *regression) whiten(v *vector) (a, b, c, d, e, f float64) {
	m := &r.matrix
	a = v[0] * m[0][0]
	b = (v[1] - a*m[1][0]) * m[1][1]
	c = (v[2] - (a*m[2][0] + b*m[2][1])) * m[2][2]
	d = (v[3] - (a*m[3][0] + b*m[3][1] + c*m[3][2])) * m[3][3]
	e = (v[4] - (a*m[4][0] + b*m[4][1] + c*m[4][2] + d*m[4][3])) * m[4][4]
	f = (v[5] - (a*m[5][0] + b*m[5][1] + c*m[5][2] + d*m[5][3] + e*m[5][4])) * m[5][5]
	return a, b, c, d, e, f
}

// variance is that of the prediction for a row, once solved.
func (r *regression) variance(row *vector) float64 {
	a, b, c, d, e, f := r.whiten(row)
	return a*a + b*b + c*c + d*d + e*e + f*f
}

// logVolume is the log of the width of the coefficients' posterior, once solved.
func (r *regression) logVolume() float64 {
	product := 1.0
	for k := range r.rank {
		product *= r.matrix[k][k]
	}
	return math.Log(product)
}

var ones = vector{1, 1, 1, 1, 1, 1}
