package compare

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// untilDecided feeds one series until it is decided.
func untilDecided(measure bench.Measure, pair func() (base, head float64)) *Result {
	judge := NewSequential(policy.Policy{}, false)
	for pairs := 0; pairs == 0 || pairs < 1000 && len(judge.Open()) > 0; pairs++ {
		base, head := pair()
		judge.Add([]bench.Result{{Measure: measure, Value: base}}, []bench.Result{{Measure: measure, Value: head}})
	}
	return judge.Finish()
}

// halfDisturbed slows every other run or so, by up to its whole time.
func halfDisturbed(r *rand.Rand) float64 {
	return 1 + 0.003*r.NormFloat64() + float64(r.IntN(2))*r.Float64()
}

func TestTheCalmPairsDecideTimesAndRates(t *testing.T) {
	rate := bench.Measure{Key: bench.Key{Benchmark: "case", Metric: bench.MetricThroughput, Unit: bench.OpsPerSecond}, Better: bench.Higher}
	for power, measure := range map[float64]bench.Measure{1: timeOf("case", 0).Measure, -1: rate} {
		r := rand.New(rand.NewPCG(1, 2))
		c := untilDecided(measure, func() (float64, float64) {
			return math.Pow(halfDisturbed(r), power), math.Pow(1.05*halfDisturbed(r), power)
		}).Comparisons[0]
		ratio := math.Pow(float64(c.Ratio), power)
		if c.Verdict != bench.Regression || c.CalmPairs == 0 || c.Pairs > 100 || len(c.BaseSamples) != c.Pairs || math.Abs(ratio-1.05) > 0.01 {
			t.Errorf("%s: %s of %.3f from %d of %d pairs", measure.Unit, c.Verdict, c.Ratio, c.CalmPairs, c.Pairs)
		}
	}
}

func TestSizesAreJudgedByAllPairs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	size := bench.Measure{Key: bench.Key{Benchmark: "case", Metric: "heap", Unit: bench.Bytes}}
	c := untilDecided(size, func() (float64, float64) { return halfDisturbed(r), 1.05 * halfDisturbed(r) }).Comparisons[0]
	if c.CalmPairs != 0 {
		t.Errorf("judged by %d of %d pairs", c.CalmPairs, c.Pairs)
	}
}

func TestACoarseClockHidesNoChange(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	ticks := func(length float64) float64 { return math.Floor(length + r.Float64()) }
	for range 30 {
		// Most pairs read 2 ticks on both sides, though one side takes a tenth longer.
		result := untilDecided(timeOf("case", 0).Measure, func() (float64, float64) { return ticks(2.25), ticks(2.5) })
		if c := result.Comparisons[0]; c.Verdict == bench.Unchanged && c.CalmPairs > 0 {
			t.Fatalf("unchanged by %d of %d pairs", c.CalmPairs, c.Pairs)
		}
	}
}

func TestAChangeInOnlySomeRunsIsFound(t *testing.T) {
	for _, c := range []struct {
		name         string
		machine      int
		share, least float64
	}{{"three in ten, quiet", 0, 0.3, 0.7}, {"half, quiet", 0, 0.5, 0.9}, {"half, bursty", 3, 0.5, 0.9}} {
		const count = 60
		r, found := rand.New(rand.NewPCG(5, 6)), 0.0
		for range count {
			slowdown := machines[c.machine].machine(r)
			result := untilDecided(timeOf("case", 0).Measure, func() (base, head float64) {
				if base, head = slowdown(), slowdown(); r.Float64() < c.share {
					head *= 1.2
				}
				return base, head
			})
			if result.Verdict != bench.Regression {
				continue
			}
			found++
			if result.Comparisons[0].Intermittent != strings.Contains(strings.Join(result.Cautions, ""), "Only some runs") {
				t.Errorf("%s: cautions %q", c.name, result.Cautions)
			}
		}
		if found < c.least*count {
			t.Errorf("%s: found in %.0f of %d trials", c.name, found, count)
		}
	}
}

func TestASlowdownInThreeRunsOfTenIsRarelyCalledUnchanged(t *testing.T) {
	for _, m := range machines {
		const count = 200
		r, missed := rand.New(rand.NewPCG(7, 8)), 0
		var boundary stats.Boundary
		for range count {
			slowdown := m.machine(r)
			var order Order
			judge := NewSequential(policy.Policy{}, false)
			judge.boundary = boundary
			for pairs := 0; pairs == 0 || pairs < 100 && len(judge.Open()) > 0; pairs++ {
				var sides [2]float64
				first := order.First(r.IntN(2))
				sides[first], sides[1-first] = slowdown(), slowdown()
				if r.Float64() < 0.3 {
					sides[1] *= 1.2
				}
				judge.Add([]bench.Result{timeOf("case", sides[0])}, []bench.Result{timeOf("case", sides[1])})
			}
			if boundary = judge.boundary; judge.Finish().Verdict == bench.Unchanged {
				missed++
			}
		}
		t.Logf("%s: unchanged in %d of %d", m.name, missed, count)
		if missed > count/20 {
			t.Errorf("%s: too often", m.name)
		}
	}
}
