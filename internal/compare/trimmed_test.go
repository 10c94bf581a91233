package compare

import (
	"math/rand/v2"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// roundsOf is a process of 200 rounds, of which two take longer by a pause.
func roundsOf(r *rand.Rand, usual, pause float64) []bench.Result {
	result := timeOf("case", 0)
	for i := range 200 {
		sample := usual * (1 + 0.05*r.NormFloat64())
		if i < 2 {
			sample += pause
		}
		result.Samples, result.Value = append(result.Samples, sample), result.Value+sample/200
	}
	return []bench.Result{result}
}

func TestTrimmedRoundsShowOnlyWhatTheMeansAllow(t *testing.T) {
	for name, c := range map[string]struct {
		// The base's rounds take 100, and its pauses 2000.
		usual, pause, interruptions float64
		want                        bench.Verdict
		trimmed                     bool
	}{
		"slower on a busy machine":       {110, 2000, 50_000, bench.Regression, true},
		"the same on a busy machine":     {100, 2000, 50_000, bench.Inconclusive, false},
		"longer pauses":                  {100, 6000, 0, bench.Regression, false},
		"pauses spread over all rounds":  {120, 0, 0, bench.Unchanged, false},
		"faster, but with longer pauses": {90, 9000, 3000, bench.Regression, false},
	} {
		r, judge := rand.New(rand.NewPCG(1, 1)), NewSequential(policy.Policy{}, false)
		for pairs := 0; pairs == 0 || pairs < 30 && len(judge.Open()) > 0; pairs++ {
			judge.Add(roundsOf(r, 100, 2000+c.interruptions*r.Float64()), roundsOf(r, c.usual, c.pause+c.interruptions*r.Float64()))
		}
		result := judge.Finish()
		if got := result.Comparisons[0]; got.Verdict != c.want || got.Trimmed != c.trimmed || len(result.Cautions) > 0 != c.trimmed {
			t.Errorf("%s: %s, ratio %v, trimmed %v, %q", name, got.Verdict, got.Ratio, got.Trimmed, result.Cautions)
		}
	}
}

func TestTrustedTrimmedRoundsCanShowNoChange(t *testing.T) {
	r, judge := rand.New(rand.NewPCG(1, 1)), NewSequential(policy.Policy{}, true)
	judge.TrustTrimmed()
	for range 10 {
		judge.Add(roundsOf(r, 100, 50_000*r.Float64()), roundsOf(r, 100, 50_000*r.Float64()))
	}
	if got := judge.Finish().Verdict; got != bench.Unchanged {
		t.Error(got)
	}
}
