package detect

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// runAt is one run of a suite without gaps, as a job would record it.
func (s suite) runAt(at int) *bench.Run {
	run := &bench.Run{RunInfo: s.Runs[at]}
	for _, series := range s.Series {
		value, _ := series.ValueAt(at)
		run.Results = append(run.Results, bench.Result{Measure: series.Measure, Value: value})
	}
	return run
}

func (s suite) judgeLast() []Judgement {
	last := len(s.Runs) - 1
	return JudgeRun(s.History, last, s.runAt(last), policy.Policy{})
}

// lastOn puts the last run on a CPU, and scales it.
func (s suite) lastOn(cpu string, factor float64) suite {
	last := len(s.Runs) - 1
	s.Runs[last].Context = bench.Context{bench.ContextCPU: cpu}
	return s.step(last, factor)
}

// verdicts lists the results that are other than unchanged, as "3 regression".
func verdicts(judgements []Judgement) string {
	var list []string
	for i, j := range judgements {
		switch {
		case j.Tentative:
			list = append(list, fmt.Sprint(i, " tentative"))
		case j.Verdict != bench.Unchanged:
			list = append(list, fmt.Sprint(i, " ", j.Verdict))
		}
	}
	return strings.Join(list, ", ")
}

func TestJudgeRun(t *testing.T) {
	const seeds, allowedMisses = 20, 1
	plain := func(seed int) suite { return newSuite(seed, 8, 41, 0.01) }
	// These pools leave run 40 on the fast machine.
	until40 := func(chance float64) func(int) float64 {
		return func(run int) float64 { return chance * float64(index(run < 40)) }
	}
	onlyAt := func(runs ...int) func(int) float64 {
		return func(run int) float64 { return float64(index(slices.Contains(runs, run))) }
	}
	all := func(verdict string) string {
		return strings.ReplaceAll("0 V, 1 V, 2 V, 3 V, 4 V, 5 V, 6 V, 7 V", "V", verdict)
	}
	for name, c := range map[string]struct {
		build func(seed int) suite
		want  string
	}{
		"noise alone": {plain, ""},
		"one slower":  {func(n int) suite { return plain(n).step(40, 1.12, 3) }, "3 regression"},
		"one faster":  {func(n int) suite { return plain(n).step(40, 0.88, 3) }, "3 improvement"},
		"half slower": {
			func(n int) suite { return plain(n).step(40, 1.25, 0, 1, 2, 3) },
			"0 regression, 1 regression, 2 regression, 3 regression",
		},
		"all slower":           {func(n int) suite { return plain(n).step(40, 1.3) }, all("regression")},
		"inherited":            {func(n int) suite { return plain(n).step(39, 1.5, 3) }, ""},
		"inherited by all":     {func(n int) suite { return plain(n).step(39, 1.5) }, ""},
		"inherited a while":    {func(n int) suite { return plain(n).step(37, 1.5, 3) }, ""},
		"slower again":         {func(n int) suite { return plain(n).step(39, 1.5, 3).step(40, 1.3, 3) }, "3 regression"},
		"back from an outlier": {func(n int) suite { return plain(n).scale(39, 40, 2, 3) }, ""},
		"fresh gain undone":    {func(n int) suite { return plain(n).scale(39, 40, 0.5, 3) }, "3 tentative"},
		"settled gain undone":  {func(n int) suite { return plain(n).scale(37, 40, 0.5, 3) }, "3 regression"},
		"reverted and brought back": {
			func(n int) suite { return plain(n).scale(25, 28, 1.5, 3).step(40, 1.5, 3) }, "3 regression",
		},
		"within an unnamed pool's range": {
			func(n int) suite { return plain(n).onMachines(until40(0.25), false).step(40, 1.2, 3) }, "3 regression",
		},
		"on an unnamed slow machine": {
			func(n int) suite {
				return plain(n).onMachines(func(run int) float64 { return 0.3 + float64(index(run == 40)) }, false)
			}, "",
		},
		"alone in a named pool": {
			func(n int) suite { return newSuite(n, 1, 41, 0.01).onMachines(until40(0.5), true).step(40, 1.12) }, "0 regression",
		},
		"on a CPU seen once": {func(n int) suite { return plain(n).onMachines(onlyAt(9, 40), true) }, ""},
		"slower on a CPU seen once": {
			func(n int) suite { return plain(n).onMachines(onlyAt(9, 40), true).step(40, 1.2, 3) }, "3 regression",
		},
		"back on the CPU of old": {
			func(n int) suite {
				return plain(n).onMachines(func(run int) float64 { return float64(index(run < 30 || run == 40)) }, true)
			}, "",
		},
		"on a new CPU": {func(n int) suite { return plain(n).onMachines(onlyAt(), true).lastOn("new", 1.4) }, ""},
		"slower on a new CPU": {
			func(n int) suite { return plain(n).onMachines(onlyAt(), true).lastOn("new", 1.4).step(40, 1.5, 3) }, "3 inconclusive",
		},
		"far slower on a new CPU": {
			func(n int) suite { return plain(n).onMachines(onlyAt(), true).lastOn("new", 1.4).step(40, 3, 3) }, "3 regression",
		},
		"all far slower on a new CPU": {
			func(n int) suite { return plain(n).onMachines(onlyAt(), true).lastOn("new", 10) }, all("regression"),
		},
		"first run to name its CPU": {func(n int) suite { return plain(n).lastOn("any", 1).step(40, 1.15, 3) }, "3 regression"},
		"flips":                     {func(n int) suite { return newSuite(n, 5, 100, 0.01).flip(0.4) }, ""},
		"beyond the flips":          {func(n int) suite { return newSuite(n, 5, 100, 0.01).flip(0.4).step(99, 1.5, 0) }, "0 regression"},
		"young history":             {func(n int) suite { return newSuite(n, 4, 6, 0.01).step(5, 1.4, 2) }, "2 regression"},
		"too young":                 {func(n int) suite { return newSuite(n, 1, 3, 0.01).step(2, 9) }, "0 "},
	} {
		t.Run(name, func(t *testing.T) {
			var wrong []string
			for seed := range seeds {
				if got := verdicts(c.build(seed).judgeLast()); got != c.want {
					wrong = append(wrong, got)
				}
			}
			if len(wrong) > allowedMisses {
				t.Errorf("want %q, but %d of %d seeds gave %q", c.want, len(wrong), seeds, wrong)
			}
		})
	}
}

func TestJudgeRunOfOddSeries(t *testing.T) {
	for name, c := range map[string]struct {
		suite suite
		want  string
	}{
		"one more allocation": {suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 5, 6), "0 regression"},
		"a first allocation":  {suiteOf(bench.MetricAllocs, bench.Count, 0, 0, 0, 1), "0 regression"},
		"the same count":      {suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 5, 9, 9), ""},
		"an unsteady count":   {suiteOf(bench.MetricAllocs, bench.Count, 5, 5, 6, 5, 5, 5, 6, 5, 5, 5, 6, 5, 5, 6), ""},
		"one tick of a clock": {suiteOf(bench.MetricTime, bench.Nanoseconds, 12, 12, 12, 12, 12, 12, 12, 12, 13), ""},
		"many ticks":          {suiteOf(bench.MetricTime, bench.Nanoseconds, 12, 12, 12, 12, 12, 12, 12, 12, 18), "0 regression"},
		"a rate that stops":   {rateOf(1000, 1010, 990, 1005, 995, 0), "0 regression"},
		"and stays stopped":   {rateOf(1000, 1010, 990, 1005, 995, 1001, 0, 0), ""},
		"for a third run":     {rateOf(1000, 1010, 990, 1005, 995, 1001, 0, 0, 0), ""},
	} {
		if got := verdicts(c.suite.judgeLast()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func rateOf(values ...float64) suite {
	s := suiteOf(bench.MetricThroughput, bench.OpsPerSecond, values...)
	s.Series[0].Better = bench.Higher
	return s
}

func TestScatteredRepeatsExcuseAResult(t *testing.T) {
	s := newSuite(1, 1, 41, 0.01).step(40, 1.2)
	run := s.runAt(40)
	run.Results[0].Samples = []float64{100, 101, 120, 150, 160}
	if got := verdicts(JudgeRun(s.History, 40, run, policy.Policy{})); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestOneSlowRepeatExcusesAMeanButNoMedian(t *testing.T) {
	s := newSuite(1, 1, 41, 0.005)
	run := s.runAt(40)
	result, level := &run.Results[0], run.Results[0].Value/1198
	result.Samples = []float64{1440 * level, 1442 * level, 1439 * level, 1441 * level, 2900 * level}
	for value, want := range map[float64]bench.Verdict{1441: bench.Regression, 1732: bench.Unchanged} {
		result.Value = value * level
		if got := JudgeRun(s.History, 40, run, policy.Policy{})[0]; got.Verdict != want {
			t.Errorf("%v: got %+v", value, got)
		}
	}
}

func TestJudgedSizeLeavesOutTheMachine(t *testing.T) {
	slowLast := func(run int) float64 { return 0.4 + float64(index(run == 60)) }
	for _, series := range [][]int{{3}, {1, 2, 3, 4}} {
		got := newSuite(1, 12, 61, 0.005).onMachines(slowLast, false).step(60, 2, series...).judgeLast()[3]
		if got.Verdict != bench.Regression || math.Abs(float64(got.Ratio)-2) > 0.1 || !(0 < got.Low && got.Low < got.Ratio) {
			t.Errorf("with %v doubled: %+v", series, got)
		}
	}
}

func TestVisibleSlowdownsAreSeen(t *testing.T) {
	for seed := range 20 {
		build := func() suite { return newSuite(seed, 10, 61, 0.03).onMachines(evenMix, false) }
		plain := build().judgeLast()[0]
		caught := func(share float64) bool {
			factor := math.Pow(1+float64(plain.Visible), share) / float64(plain.Ratio)
			return build().step(60, factor, 0).judgeLast()[0].Verdict == bench.Regression
		}
		if !caught(1.2) || caught(0.5) {
			t.Errorf("seed %d: %v is said to be visible", seed, plain.Visible)
		}
	}
}
