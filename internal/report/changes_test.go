package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
)

// manySteps has 40 benchmarks, of which one doubles every ten commits.
func manySteps() []*Detection {
	random, history := rand.New(rand.NewPCG(5, 6)), &bench.History{}
	for run := range 430 {
		history.Runs = append(history.Runs, bench.RunInfo{Commit: bench.Commit{Hash: fmt.Sprint("c", run)}})
	}
	for i := range 40 {
		series := bench.Series{Measure: bench.Measure{Key: bench.Key{Benchmark: fmt.Sprint("pkg.Case", i), Metric: bench.MetricTime, Unit: bench.Nanoseconds}}}
		for run := range history.Runs {
			level := 100 + 100*min(1, run/(20+10*i))
			series.At, series.Values = append(series.At, int32(run)), append(series.Values, float64(level)+random.NormFloat64())
		}
		history.Series = append(history.Series, series)
	}
	return []*Detection{{History: history, Result: detect.Detect(history, policy.Policy{})}}
}

func TestOlderFindingsAreListedButNotSpeltOut(t *testing.T) {
	detections := manySteps()
	for _, c := range []struct {
		options        ChangeOptions
		tables, graphs int
	}{{ChangeOptions{Brief: true}, 10, 10}, {ChangeOptions{}, 40, 10}, {ChangeOptions{All: true, Brief: true}, 40, 40}} {
		c.options.Settings = &config.Config{}
		got := Changes(detections, c.options).Markdown()
		if strings.Count(got, "Test/Base") != c.tables || strings.Count(got, "### Graphs") != c.graphs || !strings.Contains(got, "`Case0`") {
			t.Errorf("%+v: %d tables and %d graphs", c, strings.Count(got, "Test/Base"), strings.Count(got, "### Graphs"))
		}
	}
}

func TestMarkdownPartsKeepEveryRowWithinTheLimit(t *testing.T) {
	const limit = 2000
	parts := Changes(manySteps(), ChangeOptions{Settings: &config.Config{}}).MarkdownParts(limit)
	for _, part := range parts {
		if len(part) > limit || strings.Count(part, "```")%2 != 0 {
			t.Errorf("a part of %d bytes:\n%s", len(part), part)
		}
	}
	if rows := strings.Count(strings.Join(parts, ""), "| 1 regression "); rows != 40 {
		t.Errorf("%d rows of the overview are left", rows)
	}
}

func BenchmarkChangesAsHTML(b *testing.B) {
	detections := manySteps()
	for b.Loop() {
		Changes(detections, ChangeOptions{Settings: &config.Config{}}).HTML()
	}
}
