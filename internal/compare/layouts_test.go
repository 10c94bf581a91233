package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
)

// inLayouts does what the engine does for one case, on which each layout has an effect of its own.
func inLayouts(r *rand.Rand, change float64, effect func(layout int) float64) Comparison {
	judge := NewSequential(policy.Policy{}, false)
	judge.ExpectLayouts(8)
	need, layout, bias := NeedsScreening, 0, effect(0)
	add := func() {
		head := math.Exp(bias + 0.015*r.NormFloat64())
		judge.AddIn(layout, []bench.Result{timeOf("case", 100)}, []bench.Result{timeOf("case", 100*change*head)})
	}
	for pairs := 0; need > NeedsLayouts && pairs < 100; pairs++ {
		add()
		need, _ = judge.NeedOf("case")
	}
	for need == NeedsLayouts {
		layout++
		bias = effect(layout)
		for range 5 {
			add()
		}
		judge.EndLayout()
		need, _ = judge.NeedOf("case")
	}
	return judge.Finish().Comparisons[0]
}

func TestLayoutAloneIsRarelyBlamedAndARealChangeStillIs(t *testing.T) {
	for _, c := range []struct {
		name           string
		change, spread float64
		verdict        bench.Verdict
		least, most    int
	}{
		{"sensitive to layout", 1, 0.04, bench.Regression, 0, 3},
		{"hardly sensitive", 1, 0.01, bench.Unchanged, 190, 200},
		{"10% slower", 1.1, 0.02, bench.Regression, 198, 200},
		{"10% slower and sensitive", 1.1, 0.04, bench.Regression, 190, 200},
		{"4% slower", 1.04, 0.005, bench.Regression, 190, 200},
	} {
		r, count := rand.New(rand.NewPCG(1, 2)), 0
		for range 200 {
			if inLayouts(r, c.change, func(int) float64 { return c.spread * r.NormFloat64() }).Verdict == c.verdict {
				count++
			}
		}
		if count < c.least || count > c.most {
			t.Errorf("%s: %s in %d of 200", c.name, c.verdict, count)
		}
	}
}

func TestADifferenceInOnlyTheFirstLayoutIsPutDownToIt(t *testing.T) {
	c := inLayouts(rand.New(rand.NewPCG(3, 4)), 1, func(layout int) float64 { return map[int]float64{0: 0.13}[layout] })
	if c.Verdict != bench.Unchanged || c.Reason != OnlyLayout || c.Layouts < leastLayouts {
		t.Errorf("%+v", c)
	}
}

func TestLaterContendersTakeNoVerdictBack(t *testing.T) {
	judge := NewSequential(policy.Policy{}, false)
	judge.ExpectLayouts(8)
	r := rand.New(rand.NewPCG(5, 6))
	add := func(name string, layout, pairs int) {
		for range pairs {
			judge.AddIn(layout, []bench.Result{timeOf(name, 100)}, []bench.Result{timeOf(name, 106+0.1*r.NormFloat64())})
		}
	}
	add("first", 0, 12)
	for layout := 1; layout < leastLayouts; layout++ {
		add("first", layout, 4)
		judge.EndLayout()
	}
	if judge.Standing().Regressed != 1 {
		t.Fatal("the first case is not decided yet")
	}
	for i := range 30 {
		add(fmt.Sprint("later", i), 0, 20)
	}
	if first := judge.Finish().Comparisons[0]; first.Verdict != bench.Regression {
		t.Errorf("%+v", first)
	}
}

func TestLayoutExcusesNothingUntilALargeSlowdownIsRuledOut(t *testing.T) {
	c := inLayouts(rand.New(rand.NewPCG(3, 4)), 1, func(layout int) float64 { return map[int]float64{0: 0.4}[layout] })
	if c.Verdict == bench.Regression || c.Verdict == bench.Unchanged && c.High > 1+policy.DefaultRuleOut {
		t.Errorf("%+v", c)
	}
}

func TestAHugeChangeNeedsNoOtherLayout(t *testing.T) {
	c := inLayouts(rand.New(rand.NewPCG(3, 4)), 3, func(int) float64 { return 0 })
	if c.Verdict != bench.Regression || c.Layouts != 0 || math.Abs(c.Head/c.Base/float64(c.Ratio)-1) > 1e-9 {
		t.Errorf("%+v", c)
	}
}

func TestACaseIsNotSettledIfItHasALimit(t *testing.T) {
	allocs := func(count float64) []bench.Result {
		key := bench.Key{Benchmark: "case", Metric: bench.MetricAllocs, Unit: bench.Count}
		return []bench.Result{timeOf("case", 10*count), {Measure: bench.Measure{Key: key}, Value: count}}
	}
	limited := policy.Policy{Overrides: []config.Override{{Metric: bench.MetricTime, Limit: &config.Limit{}}}}
	if NewSequential(limited, false).Settle(allocs(2), allocs(2), Unaffected) {
		t.Error("a time with a limit was not measured")
	}
	judge := NewSequential(policy.Policy{}, false)
	if !judge.Settle(allocs(2), allocs(2), Unaffected) {
		t.Error("it was not settled")
	}
	if result := judge.Finish(); result.Verdict != bench.Unchanged || result.Comparisons[0].Reason != Unaffected {
		t.Errorf("%+v", result)
	}
}

func TestACaseThatNeverRanPassesNoGate(t *testing.T) {
	judge := NewSequential(policy.Policy{}, false)
	judge.Announce([]bench.Result{timeOf("case", 1)}, []bench.Result{timeOf("case", 10)})
	if c := judge.Finish().Comparisons[0]; c.Base != 1 || c.Head != 10 {
		t.Errorf("%+v", c)
	}
	if decision := (policy.Policy{}).Gate(policy.OnRegression, judge.Finish().Evidence()); decision.Status != policy.Unjudged {
		t.Errorf("%+v", decision)
	}
}
