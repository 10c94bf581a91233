package detect

import "math"

// vector has an entry for each factor; those past the model's rank are zero.
type vector [maxFactors]float64

func (v *vector) dot(w *vector) float64 {
	return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] + v[4]*w[4] + v[5]*w[5]
}

// add adds a multiple of w.
func (v *vector) add(times float64, w *vector) {
	v[0] += times * w[0]
	v[1] += times * w[1]
	v[2] += times * w[2]
	v[3] += times * w[3]
	v[4] += times * w[4]
	v[5] += times * w[5]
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
	m := &r.matrix
	switch r.rank {
	case 6:
		m[5].add(weight*row[5], row)
		fallthrough
	case 5:
		m[4].add(weight*row[4], row)
		fallthrough
	case 4:
		w := weight * row[3]
		m[3][0], m[3][1], m[3][2], m[3][3] = m[3][0]+w*row[0], m[3][1]+w*row[1], m[3][2]+w*row[2], m[3][3]+w*row[3]
		fallthrough
	case 3:
		w := weight * row[2]
		m[2][0], m[2][1], m[2][2] = m[2][0]+w*row[0], m[2][1]+w*row[1], m[2][2]+w*row[2]
		fallthrough
	case 2:
		w := weight * row[1]
		m[1][0], m[1][1] = m[1][0]+w*row[0], m[1][1]+w*row[1]
		fallthrough
	case 1:
		m[0][0] += weight * row[0] * row[0]
		r.target.add(weight*value, row)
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
	x := r.whiten(&r.target)
	for i := r.rank - 1; i >= 0; i-- {
		for k := i + 1; k < r.rank; k++ {
			x[i] -= m[k][i] * x[k]
		}
		x[i] *= m[i][i]
	}
	return x
}

func (r *regression) whiten(v *vector) (x vector) {
	for i := range r.rank {
		x[i] = (v[i] - x.dot(&r.matrix[i])) * r.matrix[i][i]
	}
	return x
}

// variance is that of the prediction for a row, once solved.
func (r *regression) variance(row *vector) float64 {
	x := r.whiten(row)
	return x.dot(&x)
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
