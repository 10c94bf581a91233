package detect

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
)

func shiftingMix(run int) float64 { return 0.15 + 0.7*float64(index(run >= 60)) }

func evenMix(int) float64 { return 0.4 }

// flip moves series 0 between two levels, with the given chance in each run.
func (s suite) flip(chance float64) suite {
	high := false
	for run := range s.Runs {
		if high = high != (s.random.Float64() < chance); high {
			s.scale(run, run+1, 1.3, 0)
		}
	}
	return s
}

func TestScenarios(t *testing.T) {
	const seeds, allowedMisses = 20, 1
	scenarios := map[string]struct {
		build func(seed int) suite
		want  found
	}{
		"noise alone":       {func(n int) suite { return newSuite(n, 20, 150, 0.03) }, nil},
		"short noise alone": {func(n int) suite { return newSuite(n, 10, 5+n, 0.03) }, nil},
		"one step":          {func(n int) suite { return newSuite(n, 10, 100, 0.01).step(40, 1.08, 3) }, found{{3, 40}}},
		"below threshold":   {func(n int) suite { return newSuite(n, 10, 100, 0.002).step(40, 1.015, 3) }, nil},
		"fresh step":        {func(n int) suite { return newSuite(n, 10, 100, 0.01).step(97, 1.1, 3) }, found{{3, 97}}},
		"one outlier":       {func(n int) suite { return newSuite(n, 10, 100, 0.01).scale(50, 51, 9, 1).step(99, 3, 3) }, nil},
		"one slow run":      {func(n int) suite { return newSuite(n, 10, 100, 0.01).scale(50, 51, 2).step(99, 2) }, nil},
		"five runs":         {func(n int) suite { return newSuite(n, 1, 5, 0.01).step(3, 1.5) }, found{{0, 3}}},
		"eight runs":        {func(n int) suite { return newSuite(n, 1, 8, 0.01).step(5, 1.2) }, found{{0, 5}}},
		"twelve runs":       {func(n int) suite { return newSuite(n, 3, 12, 0.02).step(10, 2, 1) }, found{{1, 10}}},
		"short whole suite": {func(n int) suite { return newSuite(n, 8, 10, 0.01).step(6, 1.2) }, everySeries(8, 6)},
		"large then small": {
			func(n int) suite { return newSuite(n, 1, 120, 0.005).step(40, 3).step(80, 1.04) }, found{{0, 40}, {0, 80}},
		},
		"excursion beside a slight shift": {
			func(n int) suite { return newSuite(n, 1, 200, 0.001).step(100, 1.005).scale(40, 47, 1.5) }, found{{0, 40}, {0, 47}},
		},
		"fresh step after a slight shift": {
			func(n int) suite { return newSuite(n, 1, 150, 0.001).step(75, 1.005).step(147, 1.5) }, found{{0, 147}},
		},
		"fresh step in all of a few": {
			func(n int) suite {
				s := newSuite(n, 3, 300, 0.0005)
				for run := range s.Runs {
					s.scale(run, run+1, 1+0.01*s.random.NormFloat64())
				}
				return s.step(297, 2)
			}, everySeries(3, 297),
		},
		"many steps": {
			func(n int) suite {
				return newSuite(n, 1, 600, 0.01).step(30, 1.1).step(50, 1.08).step(170, 0.8).step(200, 1.08).step(305, 1.1).step(420, 0.92).step(590, 1.2)
			},
			found{{0, 30}, {0, 50}, {0, 170}, {0, 200}, {0, 305}, {0, 420}, {0, 590}},
		},
		"step at any border": {
			func(n int) suite {
				s := newSuite(n, 1, 350+n, 0.01)
				return s.step(180, 1.1)
			}, found{{0, 180}},
		},
		"step in a long gap": {
			func(n int) suite {
				return newSuite(n, 3, 900, 0.01).step(400, 1.1, 1).keep(1, func(run int) bool { return run < 100 || run >= 800 })
			}, found{{1, 800}},
		},
		"rarely measured": {
			func(n int) suite {
				return newSuite(n, 3, 900, 0.01).step(500, 1.15, 1).keep(1, func(run int) bool { return run%50 == 0 })
			}, found{{1, 500}},
		},
		"come and go": {
			func(n int) suite {
				s := newSuite(n, 10, 120, 0.01).onMachines(evenMix, false)
				return s.keep(0, func(run int) bool { return run < 40 }).keep(1, func(run int) bool { return run > 70 })
			}, nil,
		},
		"step under machine noise": {
			func(n int) suite { return newSuite(n, 15, 120, 0.007).onMachines(evenMix, false).step(70, 1.06, 2, 9) }, found{{2, 70}, {9, 70}},
		},
		"whole suite under machine noise": {
			func(n int) suite { return newSuite(n, 15, 120, 0.007).onMachines(evenMix, false).step(70, 1.08) }, everySeries(15, 70),
		},
		"slow flips under machine noise": {
			func(n int) suite { return newSuite(n, 15, 200, 0.007).onMachines(evenMix, false).flip(0.1) }, nil,
		},
		"mix shifts":            {func(n int) suite { return newSuite(n, 15, 120, 0.01).onMachines(shiftingMix, false) }, nil},
		"mix shifts under one":  {func(n int) suite { return newSuite(n, 1, 120, 0.01).onMachines(shiftingMix, false) }, nil},
		"mix shifts under four": {func(n int) suite { return newSuite(n, 4, 120, 0.01).onMachines(shiftingMix, false) }, nil},
		"step as mix shifts": {
			func(n int) suite { return newSuite(n, 15, 120, 0.01).onMachines(shiftingMix, false).step(90, 1.1, 4) }, found{{4, 90}},
		},
		"machines named": {
			func(n int) suite { return newSuite(n, 1, 40, 0.01).onMachines(evenMix, true).step(30, 1.1) }, found{{0, 30}},
		},
		"fast flips":      {func(n int) suite { return newSuite(n, 5, 150, 0.01).flip(0.4) }, nil},
		"slow flips":      {func(n int) suite { return newSuite(n, 5, 200, 0.01).flip(0.1) }, nil},
		"step amid flips": {func(n int) suite { return newSuite(n, 5, 150, 0.01).flip(0.4).step(100, 1.1, 0) }, found{{0, 100}}},
		"jump amid flips": {func(n int) suite { return newSuite(n, 5, 150, 0.01).flip(0.4).step(100, 2, 0) }, found{{0, 100}}},
	}
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			var wrong []found
			for seed := range seeds {
				if got := changesOf(scenario.build(seed).detect()); !slices.Equal(got, scenario.want) {
					wrong = append(wrong, got)
				}
			}
			if len(wrong) > allowedMisses {
				t.Errorf("want %v, but %d of %d seeds gave %v", scenario.want, len(wrong), seeds, wrong)
			}
		})
	}
}

func TestGrossStepsAreNeverMissed(t *testing.T) {
	steps, strays := 0, 0
	for _, benchmarks := range []int{1, 2, 3, 5, 8, 20} {
		for _, runs := range []int{12, 18, 23, 40, 120} {
			for seed := range 60 {
				run, count, factor := runs-8+seed%6, 1+seed%benchmarks, []float64{2, 1.2, 0.7, 10, 0.85, 1.5, 0.3}[seed%7]
				s := newSuite(seed, benchmarks, runs, 0.01)
				for i := range count {
					s.step(run, factor, i)
				}
				got := changesOf(s.detect())
				for _, want := range everySeries(count, run) {
					if !slices.Contains(got, want) {
						t.Errorf("%d of %d benchmarks, %d runs, seed %d: %v is not among %v", count, benchmarks, runs, seed, want, got)
						break
					}
				}
				steps, strays = steps+count, strays+len(got)-count
			}
		}
	}
	if strays > steps/200 {
		t.Errorf("%d other reports came with %d steps", strays, steps)
	}
}

func TestExactMetrics(t *testing.T) {
	for name, c := range map[string]struct {
		suite suite
		want  found
	}{
		"one changed run":    {suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 5, 6), found{{0, 3}}},
		"second run":         {suiteOf(bench.MetricAllocs, bench.Count, 5, 7), found{{0, 1}}},
		"from zero":          {suiteOf(bench.MetricAllocs, bench.Count, 0, 0, 0, 1), found{{0, 3}}},
		"reverted at once":   {suiteOf("size", bench.Bytes, 90, 90, 90, 99, 90, 90), found{{0, 3}, {0, 4}}},
		"slight jitter":      {suiteOf(bench.MetricInstructions, bench.Count, 1e6, 1e6+9, 1e6-4, 1e6+2, 1.03e6), found{{0, 4}}},
		"just the threshold": {suiteOf("size", bench.Bytes, 100, 100, 100, 102), found{{0, 3}}},
		"below threshold":    {suiteOf("size", bench.Bytes, 1000, 1000, 1000, 1010), nil},
		"unsteady count":     {suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 6, 5, 5, 5, 6, 5, 5, 5, 6, 5, 5, 6), nil},
		"coarse clock":       {suiteOf(bench.MetricTime, bench.Nanoseconds, 12, 12, 12, 12, 12, 12, 13), nil},
	} {
		t.Run(name, func(t *testing.T) { expectChanges(t, c.suite.detect(), c.want) })
	}
	change := suiteOf(bench.MetricAllocs, bench.Count, 0, 0, 0, 1).detect().Changes[0]
	if change.Ratio.Known() || change.Low.Known() || change.Verdict != bench.Regression {
		t.Errorf("a step from zero gave %+v", change)
	}
}

func TestIntervalsHoldTheTruth(t *testing.T) {
	const seeds = 100
	for name, series := range map[string][]int{"alone": {0}, "in a group": {0, 1, 2}, "with all": nil} {
		sizes, places, reported := 0, 0, 0
		for seed := range seeds {
			result := newSuite(seed, 10, 80, 0.03).step(40, 1.08, series...).detect()
			if len(result.Series[0].Changes) == 1 {
				change := result.Changes[result.Series[0].Changes[0]]
				reported++
				sizes += index(change.Low <= 1.08 && 1.08 <= change.High && change.High-change.Low < 0.05)
				places += index(change.Base < 40 && 40 <= change.Head && change.Head-change.Base < 12)
			}
		}
		if min(sizes, places) < 88 {
			t.Errorf("%s: of %d steps, %d were reported, %d with the true size and %d with the true place", name, seeds, reported, sizes, places)
		}
	}
}

func TestSuiteWideNamesTheContext(t *testing.T) {
	s := newSuite(1, 12, 60, 0.01).step(30, 1.2).step(45, 1.3, 2, 5)
	for run := range s.Runs {
		s.Runs[run].Context = bench.Context{"kernel": []string{"6.1", "6.8"}[index(run >= 30)], "host": s.Runs[run].Commit.Hash, "cpu": "same"}
	}
	result := s.detect()
	expectChanges(t, result, append(everySeries(12, 30), [2]int{2, 45}, [2]int{5, 45}))
	if len(result.Groups) != 2 || !result.Groups[0].SuiteWide || result.Groups[1].SuiteWide || result.Changes[0].Kind != SuiteWide {
		t.Fatalf("groups = %+v", result.Groups)
	}
	if got, want := result.Groups[0].Context, []ContextChange{{"kernel", "6.1", "6.8"}}; !slices.Equal(got, want) {
		t.Errorf("context = %v, want %v", got, want)
	}
}

func TestRestlessSuiteKeepsWhatIsObvious(t *testing.T) {
	s := newSuite(1, 16, 100, 0.01)
	for i := range s.Series {
		s.step(10+2*i, 1.035, i).step(62+2*i, 1/1.035, i).step(50, []float64{1.3, 0.7, 1.035, 0.965}[i%4], i)
	}
	result := s.detect()
	expectChanges(t, result, found{{0, 50}, {1, 50}, {4, 50}, {5, 50}, {8, 50}, {9, 50}, {12, 50}, {13, 50}})
	if !result.Groups[0].SuiteWide {
		t.Error("every series moved at run 50, but its group is not suite-wide")
	}
	if text := strings.Join(Explain(s.History, result, 2, policy.Policy{}), " "); !strings.Contains(text, "does not stand out") {
		t.Errorf("explanation: %s", text)
	}
}

func TestMoveToAnotherMachineIsReported(t *testing.T) {
	s := newSuite(1, 6, 60, 0.01).onMachines(func(run int) float64 { return float64(index(run >= 40)) }, true)
	result := s.detect()
	expectChanges(t, result, everySeries(6, 40))
	if got, want := result.Groups[0].Context, []ContextChange{{"cpu", "fast", "slow"}}; !slices.Equal(got, want) {
		t.Errorf("context = %v, want %v", got, want)
	}
}

func TestUndoneStepsAreLinked(t *testing.T) {
	result := newSuite(1, 1, 120, 0.01).scale(30, 45, 1.3).step(90, 0.8).detect()
	expectChanges(t, result, found{{0, 30}, {0, 45}, {0, 90}})
	for i, want := range []Change{{Kind: Undone, UndoneBy: 1, Undoes: NoChange}, {Kind: Undoing, UndoneBy: NoChange}, {Kind: Step, UndoneBy: NoChange, Undoes: NoChange}} {
		if got := result.Changes[i]; got.Kind != want.Kind || got.UndoneBy != want.UndoneBy || got.Undoes != want.Undoes {
			t.Errorf("change %d = %+v", i, got)
		}
	}
}

func TestBimodalIsListedOnce(t *testing.T) {
	result := newSuite(1, 5, 150, 0.01).flip(0.3).detect()
	if got := bimodalIn(result); !slices.Equal(got, []int{0}) {
		t.Fatalf("bimodal series = %v", got)
	}
	if modes := result.Series[0].Modes; math.Abs(modes.Low-100) > 2 || math.Abs(modes.High-130) > 2 || modes.Flips < 30 {
		t.Errorf("modes = %+v", modes)
	}
}

func TestAPoolOfMachinesMakesNoBenchmarkBimodal(t *testing.T) {
	if got := bimodalIn(newSuite(1, 15, 150, 0.007).onMachines(evenMix, false).detect()); len(got) > 0 {
		t.Errorf("bimodal series = %v", got)
	}
}

func TestRepeatsAreEvidence(t *testing.T) {
	withErrors := func(s suite, errors ...float32) *Result {
		s.Series[0].Errors = errors
		return s.detect()
	}
	short := func() suite { return suiteOf(bench.MetricTime, bench.Nanoseconds, 100, 101, 113, 112) }
	expectChanges(t, short().detect(), nil)
	expectChanges(t, withErrors(short(), 0.7, 0.7, 0.7, 0.7), found{{0, 2}})

	disturbed := func() suite { return newSuite(1, 1, 12, 0.005).step(9, 1.2) }
	expectChanges(t, disturbed().detect(), found{{0, 9}})
	expectChanges(t, withErrors(disturbed(), append(slices.Repeat([]float32{0.3}, 9), 20, 20, 20)...), nil)
}

func TestThresholds(t *testing.T) {
	share := func(fraction float64) config.Percent { return config.Percent{Fraction: fraction, Given: true} }
	s := newSuite(1, 4, 100, 0.001).step(20, 1.01, 0).step(40, 1.05, 1).step(60, 1.05, 2).step(80, 1.05, 3)
	s.Series[3].Metric = bench.MetricCPUTime
	expectChanges(t, Detect(s.History, policy.Policy{Threshold: share(0.005), Overrides: []config.Override{
		{Benchmark: regexp.MustCompile("B000[12]"), Threshold: share(0.1)},
		{Benchmark: regexp.MustCompile("2$"), Metric: bench.MetricTime, Threshold: share(0.03)},
		{Metric: bench.MetricCPUTime, Threshold: share(0.2)},
	}}), found{{0, 20}, {2, 60}})
}

func TestNoiseAndStaleness(t *testing.T) {
	s := newSuite(1, 3, 200, 0.02).step(150, 1.5, 0)
	result := s.keep(1, func(run int) bool { return run < 190 }).keep(2, func(run int) bool { return run%20 == 0 }).detect()
	if noise := result.Series[0].Noise; noise < 0.017 || noise > 0.023 {
		t.Errorf("noise = %v, want about 0.02", noise)
	}
	if !result.Series[1].Stale || result.Series[1].Missed != 10 || result.Series[0].Stale || result.Series[2].Stale {
		t.Errorf("only series 1 has stopped: %+v", result.Series)
	}
}

func TestDetectableStepsAreDetected(t *testing.T) {
	const seeds = 50
	reported := func(share float64) (count int) {
		for seed := range seeds {
			s := newSuite(seed, 1, 100, 0.04)
			size := float64(s.detect().Series[0].Detectable)
			count += index(len(s.step(100-detectableRuns, 1+share*size).detect().Changes) == 1)
		}
		return count
	}
	if full, half := reported(1), reported(0.5); full < seeds*2/3 || half > seeds/3 {
		t.Errorf("of %d steps of the detectable size %d were reported, and of half that size %d", seeds, full, half)
	}
}

func TestSinceAddsStepsAndCreep(t *testing.T) {
	s := newSuite(1, 3, 300, 0.004).step(20, 2, 0).step(120, 1.1, 0).step(220, 1.1, 0)
	for run := 60; run < 300; run++ {
		s.step(run, 1.0003, 1)
	}
	result := s.detect()
	nets := Since(s.History, result, 50)
	for i, want := range []struct {
		ratio, creep float64
		steps        int
		verdict      bench.Verdict
	}{{1.21, 1, 2, bench.Regression}, {1.073, 1.073, 0, bench.Regression}, {1, 1, 0, bench.Unchanged}} {
		got := nets[i]
		if math.Abs(float64(got.Ratio)-want.ratio) > 0.01 || math.Abs(float64(got.Creep)-want.creep) > 0.01 || len(got.Steps) != want.steps || got.Verdict != want.verdict {
			t.Errorf("series %d: %+v, want %+v", i, got, want)
		}
	}
	if nets := Since(s.History, result, 299); len(nets) != 0 {
		t.Errorf("since the newest run: %+v", nets)
	}
}
