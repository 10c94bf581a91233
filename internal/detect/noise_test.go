package detect

import (
	"math/rand/v2"
	"testing"

	"stepwatch/internal/stats"
)

func TestRoughMedianIsExactForFewValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		values := make([]float64, 1+trial%sampled)
		for i := range values {
			values[i] = float64(random.IntN(20))
		}
		if got, want := roughMedian(values), stats.Median(values); got != want {
			t.Fatalf("median of %v = %v, want %v", values, got, want)
		}
	}
}
