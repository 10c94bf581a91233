package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 2000 {
		values, distinct := make([]float64, 1+trial%60), 1+random.IntN(80)
		for i := range values {
			values[i] = float64(random.IntN(distinct) - 3)
			if trial%7 == 0 && random.IntN(3) == 0 {
				values[i] = math.Inf(random.IntN(2) - 1)
			}
		}
		sorted, k := slices.Sorted(slices.Values(values)), random.IntN(len(values))
		got := Select(values, k)
		slices.Sort(values[:k])
		slices.Sort(values[k+1:])
		if got != sorted[k] || !slices.Equal(values, sorted) {
			t.Fatalf("index %d of %v: got %v, amid %v", k, sorted, got, values)
		}
	}
}
