package cijob

import (
	"context"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/testenv"
)

type labelledPull struct {
	forge.Forge
	labels []string
}

func (p labelledPull) PullRequest(context.Context, int) (forge.PullRequest, error) {
	var pull forge.PullRequest
	pull.Labels = p.labels
	return pull, nil
}

func timed(name string, samples ...float64) []bench.Result {
	key := bench.Key{Benchmark: name, Metric: bench.MetricTime, Unit: bench.Nanoseconds}
	return []bench.Result{{Measure: bench.Measure{Key: key}, Value: samples[0], Samples: samples}}
}

func TestTheStatusIsTheGatesAnswer(t *testing.T) {
	const (
		allowed = "[[detect.override]]\nbenchmark = 'Parse'\nthreshold = '50%'"
		exempt  = "[[detect.override]]\nbenchmark = 'Parse'\nreport_only = true"
		limited = "[[detect.override]]\nmetric = 'time'\nlimit = '1 µs'"
	)
	accepted := []string{"performance-accepted"}
	base, slower := timed("Parse", 1000, 1001, 999), timed("Parse", 1100, 1101, 1099)
	for name, test := range map[string]struct {
		settings string
		labels   []string
		head     []bench.Result
		state    forge.State
		says     string
	}{
		"unchanged":         {"", nil, base, forge.Success, "1 unchanged"},
		"slower":            {"", nil, slower, forge.Failure, "found 1 regression: Parse"},
		"accepted":          {"", accepted, slower, forge.Success, "accepted by label"},
		"within override":   {allowed, nil, slower, forge.Success, "1 unchanged"},
		"report only":       {exempt, nil, slower, forge.Success, "1 slower"},
		"over a limit":      {limited, accepted, slower, forge.Failure, "broke 1 limit"},
		"one slow pair":     {"", nil, timed("Parse", 10000), forge.Error, "could not judge"},
		"nothing in common": {"", accepted, timed("Other", 1000), forge.Error, "could not judge"},
		"not measured":      {"", accepted, nil, forge.Error, "could not judge"},
	} {
		settings := testenv.Must(config.Parse(config.FileName, []byte(test.settings)))
		check := &Check{Failure: &job.Failure{Message: "the build failed"}}
		if test.head != nil {
			result := testenv.Must(compare.Results(base, test.head, compare.Options{Policy: policy.Of(settings)}))
			check = &Check{Comparison: &measure.Outcome{Result: *result}}
		}
		ci := &Job{Settings: settings, Forge: labelledPull{labels: test.labels}}
		judgement := testenv.Must(ci.Judge(t.Context(), &Request{Number: 1}, []*Check{check}, true))
		testenv.Mentions(t, judgement.Status.Description, test.says)
		if judgement.Status.State != test.state {
			t.Errorf("%s: %+v, want %s", name, judgement.Status, test.state)
		}
		if test.state == forge.Error {
			testenv.Mentions(t, judgement.Document().Markdown(), "could not")
		}
	}
}

func TestAShardThatPostsForItselfIsJudgedAtAnyThreshold(t *testing.T) {
	options := compare.Options{Policy: policy.Uniform(0)}
	result := testenv.Must(compare.Results(timed("Parse", 1000, 1001, 999), timed("Parse", 2000, 2001, 1999), options))
	for state, outcome := range map[forge.State]*measure.Outcome{forge.Failure: {Result: *result}, forge.Success: {}} {
		check := &Check{Shard: measure.Shard{Index: 1, Count: 2}, Comparison: outcome}
		judgement := testenv.Must((&Job{Settings: &config.Config{}}).Judge(t.Context(), &Request{}, []*Check{check}, false))
		if judgement.Status.State != state {
			t.Errorf("%+v, want %s", judgement.Status, state)
		}
	}
}
