package stats

import (
	"math"
	"testing"
)

func TestSummariesAndStudentsT(t *testing.T) {
	values := []float64{9, 2, 4, 4, 4, 5, 5, 7}
	for name, c := range map[string][2]float64{
		"mean":       {Mean(values), 5},
		"variance":   {Variance(values), 32.0 / 7},
		"error":      {StandardError(values), math.Sqrt(4.0 / 7)},
		"median":     {Median(values), 4.5},
		"odd median": {Median([]float64{9, 1, 7, 3, 5}), 5},
		"maximum":    {Quantile([]float64{1, 2}, 1), 2},
		"tail":       {StudentTail(1, 1), 0.5},
		"critical":   {StudentCritical(0.05, 1), math.Tan(0.475 * math.Pi)},
	} {
		if !(math.Abs(c[0]-c[1]) < 1e-9) {
			t.Errorf("%s is %v, want %v", name, c[0], c[1])
		}
	}
}
