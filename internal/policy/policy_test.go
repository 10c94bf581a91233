package policy

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

const settings = `
[[detect.override]]
benchmark = "Noisy"
threshold = "50%"
[[detect.override]]
metric = "allocs"
threshold = "0%"
[[detect.override]]
benchmark = "Old"
ignore = true
[[detect.override]]
benchmark = "OldButKept"
ignore = false
[[detect.override]]
benchmark = "Trial"
report_only = true
[[detect.override]]
benchmark = "Counted"
metric = "time"
report_only = true
[[detect.override]]
benchmark = "Tight"
metric = "allocs"
limit = 0
[[detect.override]]
benchmark = "Tight"
metric = "time"
limit = "5 ms"
[[detect.override]]
metric = "bandwidth"
limit = "1.5 GB/s"
[[detect.override]]
benchmark = "Unitless"
metric = "time"
limit = 5
`

func parse(t *testing.T, file string) Policy {
	t.Helper()
	parsed, err := config.Parse(config.FileName, []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return Of(parsed)
}

func TestEachKeyComesFromTheLastOverrideThatSetsIt(t *testing.T) {
	policy := parse(t, settings)
	for key, want := range map[bench.Key]Rule{
		{Benchmark: "Plain", Metric: "time"}:      {Threshold: 0.02},
		{Benchmark: "Noisy", Metric: "time"}:      {Threshold: 0.5},
		{Benchmark: "Noisy", Metric: "allocs"}:    {Threshold: 0},
		{Benchmark: "NoisyOld", Metric: "time"}:   {Threshold: 0.5, Ignore: true},
		{Benchmark: "OldButKept", Metric: "time"}: {Threshold: 0.02},
		{Benchmark: "Trial", Metric: "time"}:      {Threshold: 0.02, ReportOnly: true},
	} {
		want.RuleOut = DefaultRuleOut
		if got := policy.For(key); got != want {
			t.Errorf("%v: %+v, want %+v", key, got, want)
		}
	}
}

func TestPolicySurvivesJSON(t *testing.T) {
	for _, file := range []string{"", "[detect]\nthreshold = '0%'\nrule_out = '7%'\nrules = 'autofiler'" + settings} {
		want := parse(t, file)
		stored, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got Policy
		if err := json.Unmarshal(stored, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s came back as %+v, %v", stored, got, err)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("equal policies print as %v and %v", got, want)
		}
	}
}

func TestThresholdIsTheSameForATimeAndItsRate(t *testing.T) {
	for _, test := range []struct {
		threshold, before, after float64
		want                     bench.Verdict
	}{
		{0.2, 100, 122, bench.Regression}, {0.2, 100, 120, bench.Regression}, {0.2, 100, 119, bench.Unchanged},
		{0.2, 122, 100, bench.Improvement}, {0, 200, 201, bench.Regression}, {0, 200, 200, bench.Unchanged},
	} {
		time := bench.NewChange(test.before, test.after).Cost(bench.Lower)
		rate := bench.NewChange(1/test.before, 1/test.after).Cost(bench.Higher)
		for _, cost := range []float64{time, rate} {
			if got := Uniform(test.threshold).Default().Judge(Estimate{cost, cost, cost}, true); got != test.want {
				t.Errorf("%+v: %s at a cost of %v", test, got, cost)
			}
		}
	}
}

func finding(name, metric string, verdict bench.Verdict, after float64, high bench.Optional) Finding {
	units := map[string]bench.Unit{"time": bench.Nanoseconds, "allocs": bench.Count, "bandwidth": "MB/s"}
	f := Finding{Change: bench.Change{Before: 1, After: after, Ratio: 1, Low: 0.9, High: high}, Verdict: verdict}
	f.Key = bench.Key{Benchmark: name, Metric: metric, Unit: units[metric]}
	f.Secondary = metric != "time"
	if metric == "bandwidth" {
		f.Better = bench.Higher
	}
	return f
}

func TestGate(t *testing.T) {
	policy := parse(t, settings)
	timed := func(name string, verdict bench.Verdict, high bench.Optional) Finding {
		return finding(name, "time", verdict, 1, high)
	}
	valued := func(name, metric string, value float64) Finding { return finding(name, metric, "", value, 1) }
	fine, slower := timed("Fine", bench.Unchanged, 1.01), timed("Slow", bench.Regression, 2)
	vague := timed("Vague", bench.Inconclusive, 1.21)
	of := func(findings ...Finding) Evidence { return Evidence{Findings: findings} }
	accepted := func(findings ...Finding) Evidence { return Evidence{Findings: findings, Accepted: true} }
	failing := func(name string) Evidence {
		failures := []bench.Failure{{Benchmark: name, Reason: "failed: panic"}}
		return Evidence{Findings: []Finding{fine}, Failures: failures, Accepted: true}
	}
	for name, test := range map[string]struct {
		failOn   FailOn
		evidence Evidence
		status   Status
		reason   string
	}{
		"unchanged":  {OnRegression, of(fine), Pass, ""},
		"regression": {OnRegression, of(slower, vague), Fail, "found 1 regression: Slow"},
		"one for a time and its rate": {
			OnRegression, of(slower, finding("Slow", "bandwidth", bench.Regression, 2000, 1)), Fail, "1 regression"},
		"ruled out": {OnRegression, of(timed("A", bench.Inconclusive, 1.19)), Pass, ""},
		"not ruled out": {
			OnRegression, of(fine, vague), Unjudged, "above 20% is not ruled out for 1 benchmark: Vague"},
		"no interval":     {OnRegression, of(timed("A", bench.Inconclusive, bench.None())), Unjudged, "not ruled out"},
		"wide threshold":  {OnRegression, of(timed("Noisy", bench.Inconclusive, 1.45)), Pass, ""},
		"vague secondary": {OnRegression, of(fine, finding("Fine", "allocs", bench.Inconclusive, 1, 3)), Pass, ""},
		"vague secondary of an exempt time": {
			OnRegression, of(timed("Counted", bench.Unchanged, 1),
				finding("Counted", "allocs", bench.Inconclusive, 1, 3)),
			Unjudged, "Counted"},
		"exempt": {
			OnRegression, of(timed("Old", bench.Regression, 2), timed("Trial", bench.Regression, 2)), Pass, ""},
		"nothing in common": {OnRegression, of(valued("New", "time", 1)), Unjudged, "no benchmark in common"},
		"appeared":          {OnRegression, of(fine, valued("New", "time", 1)), Pass, ""},
		"failed":            {OnRegression, failing("Broken"), Unjudged, "Broken failed: panic"},
		"failed, unnamed":   {OnRegression, failing(""), Unjudged, "panic"},
		"failed, exempt":    {OnRegression, failing("Trial"), Pass, ""},
		"within limits": {
			OnRegression, of(fine, valued("Tight", "time", 5e6),
				valued("Tight", "allocs", 0), valued("A", "bandwidth", 1500)),
			Pass, ""},
		"too slow": {
			OnRegression, accepted(valued("Tight", "time", 5.1e6)), Fail, "5.100 ms, and the limit is 5 ms"},
		"allocates":    {OnRegression, of(fine, valued("Tight", "allocs", 1)), Fail, "broke 1 limit"},
		"rate too low": {OnRegression, of(fine, valued("A", "bandwidth", 1499)), Fail, "broke 1 limit"},
		"metric missing": {
			OnRegression, of(timed("Tight", bench.Unchanged, 1)), Unjudged, `Tight has no metric "allocs"`},
		"not measured":     {OnRegression, of(fine, valued("A", "bandwidth", math.NaN())), Pass, ""},
		"limit needs unit": {OnRegression, of(fine, valued("Unitless", "time", 1)), Unjudged, "unit is wrong"},
		"accepted":         {OnRegression, accepted(slower, vague), Pass, ""},
		"improvement":      {OnRegression, of(timed("A", bench.Improvement, 0.95)), Pass, ""},
		"any change":       {OnChange, of(timed("A", bench.Improvement, 0.95)), Fail, "found 1 improvement"},
		"inconclusive":     {OnInconclusive, of(timed("A", bench.Inconclusive, 1.05)), Fail, "inconclusive"},
	} {
		got := policy.Gate(test.failOn, test.evidence)
		reasons := strings.Join(got.Reasons, "; ")
		if got.Status != test.status || !strings.Contains(reasons, test.reason) {
			t.Errorf("%s: %+v", name, got)
		}
		if got.NoBaseline != (name == "nothing in common") || (got.Err() == nil) != (test.status == Pass) {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if got := parse(t, "detect.rule_out = '25%'").Gate(OnRegression, of(vague)); got.Status != Pass {
		t.Errorf("with rule_out at 25%%: %+v", got)
	}
}
