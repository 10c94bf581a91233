package compare

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"stepwatch/internal/bench"
)

func BenchmarkResults(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var sides [2][]bench.Result
	for i := range 2 * 200 {
		result := bench.Result{Value: 100}
		result.Key = bench.Key{Benchmark: fmt.Sprint("Case", i/2), Metric: bench.MetricTime, Unit: bench.Nanoseconds}
		for range 10 {
			result.Samples = append(result.Samples, 100+random.NormFloat64())
		}
		sides[i%2] = append(sides[i%2], result)
	}
	for b.Loop() {
		if _, err := Results(sides[0], sides[1], Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
