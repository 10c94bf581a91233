// Package synthetic makes histories of any size for timing.
package synthetic

import (
	"fmt"
	"math/rand/v2"

	"stepwatch/internal/bench"
)

// Config is the configuration of every run.
const Config = bench.Config("arch=arm64&os=linux")

// Commit is the hash of a run's commit.
func Commit(run int) string { return fmt.Sprintf("%040x", uint64(run+1)*0x9e3779b97f4a7c15) }

// History has 1% noise, and a step of 20% in one series of fifty. It is the same each time.
func History(series, runs int) *bench.History {
	random := rand.New(rand.NewPCG(1, 2))
	h := &bench.History{Config: Config, Series: make([]bench.Series, series)}
	at := make([]int32, runs)
	for run := range runs {
		at[run] = int32(run)
		h.Runs = append(h.Runs, bench.RunInfo{Config: Config, Commit: bench.Commit{Hash: Commit(run), Parent: Commit(run - 1)}})
	}
	for i := range h.Series {
		level, step := 10+1000*random.Float64(), random.IntN(50*runs)
		s := bench.Series{At: at, Values: make([]float64, runs)}
		s.Key = bench.Key{Benchmark: fmt.Sprintf("Suite.Class%d.Case%d", i/20, i), Metric: bench.MetricTime, Unit: bench.Nanoseconds}
		for run := range runs {
			if run == step {
				level *= 1.2
			}
			s.Values[run] = level * (1 + 0.01*random.NormFloat64())
		}
		h.Series[i] = s
	}
	return h
}

// First is the start of a history that History made, and shares its values.
func First(h *bench.History, runs int) *bench.History {
	first := &bench.History{Config: h.Config, Runs: h.Runs[:runs]}
	for _, s := range h.Series {
		first.Series = append(first.Series, bench.Series{Measure: s.Measure, At: s.At[:runs], Values: s.Values[:runs]})
	}
	return first
}
