package detect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// suite is a made-up history with a seeded source of noise.
type suite struct {
	*bench.History
	random *rand.Rand
}

// newSuite has times around 100 ns and up, with normal noise of the given relative size.
func newSuite(seed, benchmarks, runs int, noise float64) suite {
	s := suite{&bench.History{Runs: make([]bench.RunInfo, runs)}, rand.New(rand.NewPCG(uint64(seed), 1))}
	for run := range s.Runs {
		s.Runs[run].Commit.Hash = fmt.Sprintf("c%d", run)
	}
	for i := range benchmarks {
		series := bench.Series{}
		series.Key = bench.Key{Benchmark: fmt.Sprintf("B%04d", i), Metric: bench.MetricTime, Unit: bench.Nanoseconds}
		for run := range runs {
			series.At = append(series.At, int32(run))
			series.Values = append(series.Values, 100*float64(i+1)*math.Exp(noise*s.random.NormFloat64()))
		}
		s.Series = append(s.Series, series)
	}
	return s
}

func suiteOf(metric string, unit bench.Unit, values ...float64) suite {
	s := newSuite(0, 1, len(values), 0)
	s.Series[0].Metric, s.Series[0].Unit, s.Series[0].Values = metric, unit, values
	return s
}

// scale multiplies the given series, or all, from one run up to another.
func (s suite) scale(from, to int, factor float64, series ...int) suite {
	for i := range s.Series {
		if len(series) > 0 && !slices.Contains(series, i) {
			continue
		}
		for j := s.Series[i].Search(from); j < s.Series[i].Search(to); j++ {
			s.Series[i].Values[j] *= factor
		}
	}
	return s
}

func (s suite) step(run int, factor float64, series ...int) suite {
	return s.scale(run, len(s.Runs), factor, series...)
}

// onMachines puts each run on a slow machine with the given chance, and says so in its context if told to.
func (s suite) onMachines(chance func(run int) float64, told bool) suite {
	for run := range s.Runs {
		cpu := "fast"
		if s.random.Float64() < chance(run) {
			cpu = "slow"
			for i := range s.Series {
				s.scale(run, run+1, 1.25+0.02*float64(i%7), i)
			}
		}
		if told {
			s.Runs[run].Context = bench.Context{bench.ContextCPU: cpu}
		}
	}
	return s
}

// keep leaves a series only the runs that pass a test.
func (s suite) keep(index int, wanted func(run int) bool) suite {
	old, series := s.Series[index], &s.Series[index]
	series.At, series.Values = nil, nil
	for i, run := range old.At {
		if wanted(int(run)) {
			series.At, series.Values = append(series.At, run), append(series.Values, old.Values[i])
		}
	}
	return s
}

func (s suite) detect() *Result { return Detect(s.History, policy.Policy{}) }

// found lists changes as pairs of series and run.
type found = [][2]int

func changesOf(result *Result) (list found) {
	for _, change := range result.Changes {
		list = append(list, [2]int{change.Series, change.Run})
	}
	return list
}

func everySeries(count, run int) (list found) {
	for i := range count {
		list = append(list, [2]int{i, run})
	}
	return list
}

func expectChanges(t *testing.T, result *Result, want found) {
	t.Helper()
	if got := changesOf(result); !slices.Equal(got, want) {
		t.Fatalf("changes (series, run) = %v, want %v", got, want)
	}
}

// bimodalIn lists the series that flip between two levels.
func bimodalIn(r *Result) []int {
	var found []int
	for i := range r.Series {
		if r.Series[i].Modes != nil {
			found = append(found, i)
		}
	}
	return found
}
