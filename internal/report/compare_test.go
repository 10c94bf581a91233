package report

import (
	"fmt"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/measure"
)

func compared(name, metric string, unit bench.Unit, ratio, margin float64, verdict bench.Verdict) compare.Comparison {
	return compare.Comparison{
		Measure: bench.Measure{Key: bench.Key{Benchmark: "example.com/m." + name, Metric: metric, Unit: unit}, Class: "example.com/m"},
		Base:    100, Head: 100 * ratio, Verdict: verdict, Secondary: metric != bench.MetricTime,
		Ratio: bench.Optional(ratio), Low: bench.Optional(ratio - margin), High: bench.Optional(ratio + margin),
	}
}

func TestALargeComparisonFitsOneScreenWithTheWorstFirst(t *testing.T) {
	outcome := &measure.Outcome{Stopped: measure.Screened, Seconds: 9}
	outcome.Base.Commit.Hash, outcome.Head.Commit.Hash, outcome.Head.Uncommitted = "abc1234", "abc1234", true
	for i := range 41 {
		outcome.Comparisons = append(outcome.Comparisons, compared(fmt.Sprint("Calm", i), "time", "ns", 1.01, 0.02, bench.Inconclusive))
	}
	suspect := compared("Odd one", "time", "ns", 0.42, 0.5, bench.Inconclusive)
	suspect.Suspect = true
	outcome.Comparisons = append(outcome.Comparisons, suspect,
		compared("Faster", "time", "ns", 0.5, 0.01, bench.Improvement),
		compared("Slower", "time", "ns", 1.2, 0.01, bench.Regression),
		compared("Slower", "bandwidth", "bytes/s", 1/1.2, 0.01, bench.Regression),
	)
	outcome.Summarise()
	shown := Comparison(outcome).Text(false)
	rest := shown
	for _, part := range []string{
		"Slower", "Faster", "Odd one", "stepwatch compare abc1234 --budget 1m --case 'example.com/m.Odd one'",
		"41 others: no slowdown above 3.", "Verdict: 1 regression; 1 improvement; 42 inconclusive",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order:\n%s", part, shown)
		}
	}
	if strings.Count(shown, "\n") > 24 || strings.Contains(shown, "bandwidth") || strings.Contains(shown, "Calm") {
		t.Error(shown)
	}
	if !strings.Contains(Comparison(outcome).Markdown(), "Calm40") {
		t.Error("Markdown lacks the other rows")
	}
}

func TestARegressionHasOneRowUnderItsOwnName(t *testing.T) {
	outcome := &measure.Outcome{}
	for i := range 10 {
		for _, metric := range []string{bench.MetricTime, bench.MetricCPUTime} {
			c := compared("", metric, "ns", 1.1, 0.02, bench.Regression)
			c.Class, c.Benchmark, c.Method = "BM_Sort", fmt.Sprint("BM_Sort/", i), compare.OneCore
			outcome.Comparisons = append(outcome.Comparisons, c)
		}
	}
	other := compared("", bench.MetricTime, "ns", 1, 0.01, bench.Unchanged)
	other.Class, other.Benchmark, other.Method = "BM_Find", "BM_Find/0", compare.OneCore
	outcome.Comparisons = append(outcome.Comparisons, other)
	shown := Comparison(outcome).Text(false)
	if strings.Count(shown, "BM_Sort/") != 10 || !strings.Contains(shown, "11 on one core") {
		t.Error(shown)
	}
}
