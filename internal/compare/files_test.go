package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

func sampled(metric string, unit bench.Unit, samples ...float64) bench.Result {
	return bench.Result{Measure: bench.Measure{Key: bench.Key{Benchmark: "case", Metric: metric, Unit: unit}}, Value: stats.Median(samples), Samples: samples}
}

func times(samples ...float64) bench.Result {
	return sampled(bench.MetricTime, bench.Nanoseconds, samples...)
}

func judged(t *testing.T, base, head bench.Result, options Options) *Result {
	t.Helper()
	result, err := Results([]bench.Result{base}, []bench.Result{head}, options)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(result); err != nil {
		t.Fatal(err)
	}
	return result
}

func TestVerdictsOnFinishedSamples(t *testing.T) {
	allocs := func(samples ...float64) bench.Result { return sampled(bench.MetricAllocs, bench.Count, samples...) }
	rss := func(samples ...float64) bench.Result { return sampled(bench.MetricMaxRSS, bench.Bytes, samples...) }
	rate := func(samples ...float64) bench.Result {
		result := sampled(bench.MetricThroughput, bench.OpsPerSecond, samples...)
		result.Better = bench.Higher
		return result
	}
	for _, c := range []struct {
		name       string
		base, head bench.Result
		want       bench.Verdict
		ratio      float64
	}{
		{"three tight repeats", times(100, 101, 99), times(130, 131, 129), bench.Regression, 1.3},
		{"three loose repeats", times(100, 140, 70), times(130, 170, 90), bench.Inconclusive, 1.266},
		{"below the threshold", times(1000, 1001, 999), times(1010, 1011, 1009), bench.Unchanged, 1.01},
		{"an outlier", times(100, 101, 99, 100, 100.5, 99.5, 100, 101, 99, 100), times(100, 101, 99, 100, 100.5, 99.5, 100, 101, 99, 900), bench.Unchanged, 1.001},
		{"a higher rate", rate(100, 101, 99), rate(200, 201, 199), bench.Improvement, 2},
		{"one time a side", times(100), times(150), bench.Inconclusive, 1.5},
		{"one count a side", allocs(2), allocs(3), bench.Regression, 1.5},
		{"one peak a side", rss(20e6), rss(22e6), bench.Inconclusive, 1.1},
		{"a few pages of a small peak", rss(1e6, 1e6, 1e6), rss(1.2e6, 1.2e6, 1.2e6), bench.Inconclusive, 1.2},
		{"from zero", allocs(0, 0, 0), allocs(1, 1, 1), bench.Regression, math.NaN()},
		{"still zero", allocs(0), allocs(0), bench.Unchanged, math.NaN()},
		{"to zero", allocs(4, 4), allocs(0, 0), bench.Improvement, 0},
		{"below zero", times(-10, -10.1, -9.9), times(-5, -5.1, -4.9), bench.Regression, 0.5},
	} {
		got := judged(t, c.base, c.head, Options{}).Comparisons[0]
		if got.Verdict != c.want || got.Ratio.Known() == math.IsNaN(c.ratio) || math.Abs(float64(got.Ratio)-c.ratio) > 0.002 || got.Low > got.Ratio || got.High < got.Ratio {
			t.Errorf("%s: %s, %v (%v to %v); want %s, %v", c.name, got.Verdict, got.Ratio, got.Low, got.High, c.want, c.ratio)
		}
	}
}

func TestAProcessIsTheUnitOfEvidence(t *testing.T) {
	base, head := times(100, 100, 100, 100, 110, 110, 110, 110), times(110, 110, 110, 110, 120, 120, 120, 120)
	if result := judged(t, base, head, Options{}); result.Verdict != bench.Regression || !strings.Contains(fmt.Sprint(result.Cautions), "own repeats") {
		t.Errorf("by repeats: %+v", result)
	}
	base.ProcessSizes, head.ProcessSizes = []int{4, 4}, []int{4, 4}
	if result := judged(t, base, head, Options{}); result.Verdict != bench.Inconclusive || len(result.Cautions) > 0 {
		t.Errorf("by processes: %+v", result)
	}
}

func TestPairingRemovesDrift(t *testing.T) {
	base, head := times(100, 150, 200, 250, 300), times(110, 166, 219, 276, 330)
	if got := judged(t, base, head, Options{}).Verdict; got != bench.Inconclusive {
		t.Errorf("unpaired: %s", got)
	}
	if got := judged(t, base, head, Options{Paired: true}).Comparisons[0]; got.Verdict != bench.Regression || got.Pairs != 5 {
		t.Errorf("paired: %+v", got)
	}
	if _, err := Results([]bench.Result{base}, []bench.Result{times(1, 2)}, Options{Paired: true}); err == nil {
		t.Error("5 samples were paired with 2")
	}
}

func TestManyUnchangedCasesRarelyShowAChange(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, repeats := range []int{3, 6, 10} {
		const files, cases = 200, 30
		wrong, covered := 0, 0
		for range files {
			var sides [2][]bench.Result
			for i := range 2 * cases {
				samples := make([]float64, repeats)
				for j := range samples {
					samples[j] = math.Exp(0.05 * r.NormFloat64())
				}
				result := times(samples...)
				result.Benchmark = fmt.Sprint(i / 2)
				sides[i%2] = append(sides[i%2], result)
			}
			result, _ := Results(sides[0], sides[1], Options{})
			if result.Verdict == bench.Regression || result.Verdict == bench.Improvement {
				wrong++
			}
			for _, c := range result.Comparisons {
				if c.Low <= 1 && 1 <= c.High {
					covered++
				}
			}
		}
		if wrong > files*4/100 || covered < files*cases*94/100 {
			t.Errorf("%d repeats: %d of %d files showed a change, and %d of %d intervals held the truth", repeats, wrong, files, covered, files*cases)
		}
	}
}

func TestANoisySecondaryMetricNeitherDecidesNorDelays(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	for _, growth := range []float64{1, 1.5} {
		judge, pairs := NewSequential(policy.Policy{}, false), 0
		side := func(scale float64) []bench.Result {
			return []bench.Result{times(1e7 * (1 + 0.002*r.NormFloat64())), sampled(bench.MetricMaxRSS, bench.Bytes, 5e7*scale*(1+0.05*r.NormFloat64()))}
		}
		for ; pairs == 0 || len(judge.Open()) > 0; pairs++ {
			judge.Add(side(1), side(growth))
		}
		if result := judge.Finish(); pairs > 12 || result.Verdict != map[float64]bench.Verdict{1: bench.Unchanged, 1.5: bench.Regression}[growth] {
			t.Errorf("growth %v: %s after %d pairs", growth, result.Verdict, pairs)
		}
	}
}

// JMH printed "2.814 ±(99.9%) 0.010" and "[2.804, 2.824]" for these five iterations.
func TestScoreIsJMHs(t *testing.T) {
	score := Scores([]bench.Result{times(2.810, 2.816, 2.814, 2.816, 2.815)})[0]
	if got := fmt.Sprintf("%.3f ± %.3f", score.Score, score.Error); got != "2.814 ± 0.010" || math.Abs(float64(score.Low)-2.804) > 0.001 || math.Abs(float64(score.High)-2.824) > 0.001 {
		t.Errorf("%s: %+v", got, score)
	}
}

func TestOneReadingOfMemoryInUseIsNoEvidence(t *testing.T) {
	for metric, want := range map[string]bench.Verdict{
		"memory": bench.Inconclusive, "max_rss": bench.Inconclusive, "peakmem": bench.Inconclusive, "HeapInuse": bench.Inconclusive,
		"alloc_bytes": bench.Regression, "size": bench.Regression,
	} {
		measure := bench.Measure{Key: bench.Key{Benchmark: "case", Metric: metric, Unit: bench.Bytes}}
		result, err := Results([]bench.Result{{Measure: measure, Value: 100e6}}, []bench.Result{{Measure: measure, Value: 103e6}}, Options{Paired: true})
		if err != nil || result.Verdict != want {
			t.Errorf("%s: %+v, %v; want %s", metric, result, err, want)
		}
	}
}
