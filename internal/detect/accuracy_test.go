package detect

import (
	"math"
	"slices"
	"testing"

	"stepwatch/internal/bench"
)

// These tests score the detector on generated suites, as the scoreboard does on real ones. They are
// seeded, and hold each score from both sides, so that whoever changes the model sees what that did.

const scoredRuns = 100

// noises make suites of 8 to 23 benchmarks whose own noise is from 0.5% to 3%.
var noises = map[string]func(s suite){
	"shared": func(s suite) {
		for range 2 {
			loadings := s.draws(len(s.Series), 0.02, 0.02)
			for run, factor := range s.draws(len(s.Runs), 0, 1) {
				s.move(run, run+1, func(i int) float64 { return factor * loadings[i] })
			}
		}
	},
	"heavy-tailed": func(s suite) {
		for run, disturbance := range s.draws(len(s.Runs), 0, 1) {
			s.move(run, run+1, func(int) float64 {
				if s.random.Float64() > 0.02*math.Exp(disturbance) {
					return 0
				}
				return 0.1 * s.random.ExpFloat64()
			})
		}
	},
	"mixed machines": func(s suite) {
		offsets := [][]float64{s.draws(len(s.Series), 0, 0), s.draws(len(s.Series), 0.15, 0.05), s.draws(len(s.Series), 0.3, 0.1)}
		for run, load := range s.draws(len(s.Runs), 0, 0.02) {
			kind := s.random.IntN(len(offsets))
			s.move(run, run+1, func(i int) float64 { return offsets[kind][i] + load*float64(kind) })
		}
	},
	// Levels shift with memory layout, and twice on new hardware, where the noise changes too.
	"restless": func(s suite) {
		for run := range s.Runs {
			s.move(run, len(s.Runs), func(int) float64 {
				return float64(index(s.random.Float64() < 0.015)) * 0.04 * s.random.NormFloat64()
			})
		}
		for range 2 {
			from, shifts := s.random.IntN(len(s.Runs)), s.draws(len(s.Series), 0, 0.04)
			for run := from; run < len(s.Runs); run++ {
				s.move(run, run+1, func(i int) float64 { return shifts[i] + shifts[i]/3*s.random.NormFloat64() })
			}
		}
	},
}

func (s suite) draws(count int, mean, deviation float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = mean + deviation*s.random.NormFloat64()
	}
	return values
}

// move adds to the logarithm of each series, from one run up to another.
func (s suite) move(from, to int, by func(series int) float64) {
	for i := range s.Series {
		factor := math.Exp(by(i))
		for run := from; run < to; run++ {
			s.Series[i].Values[run] *= factor
		}
	}
}

func noisySuite(noise string, seed int) suite {
	s := newSuite(seed, 8+seed%16, scoredRuns, 0)
	for run := range s.Runs {
		s.move(run, run+1, func(i int) float64 { return 0.005 * float64(1+i%6) * s.random.NormFloat64() })
	}
	noises[noise](s)
	return s
}

// plant steps one series, a quarter of them, all or none, and returns how many: they are the first.
func (s suite) plant(seed, run int) int {
	count := []int{1, len(s.Series) / 4, len(s.Series), 1, len(s.Series) / 4, 0}[seed%6]
	factor := []float64{1.03, 1 / 1.05, 1.1, 1 / 1.03, 1.05, 1 / 1.1, 1.2}[seed%7]
	for i := range count {
		s.step(run, factor, i)
	}
	return count
}

// scoreSteps gives the share of planted steps that are reported within two runs, and the other reports per series.
func scoreSteps(noise string, earliest, latest int) (recall, others float64) {
	const cases = 84
	var planted, hits, reports, series int
	for seed := range cases {
		s := noisySuite(noise, seed)
		run := earliest + s.random.IntN(latest-earliest+1)
		count, changes := s.plant(seed, run), s.detect().Changes
		for i := range count {
			hits += index(slices.ContainsFunc(changes, func(c Change) bool {
				return c.Series == i && max(c.Run-run, run-c.Run) <= 2
			}))
		}
		planted, reports, series = planted+count, reports+len(changes), series+len(s.Series)
	}
	return float64(hits) / float64(planted), float64(reports-hits) / float64(series)
}

// scoreGate gives the share of slowdowns in the newest run that are found, and of innocent runs that fail.
func scoreGate(noise string) (recall, failures float64) {
	const cases = 150
	regressed := func(j Judgement) bool { return j.Verdict == bench.Regression && !j.Tentative }
	for seed := range cases {
		s := noisySuite(noise, seed)
		failures += float64(index(slices.ContainsFunc(s.judgeLast(), regressed)))
		slowed := s.random.IntN(len(s.Series))
		s.step(scoredRuns-1, []float64{1.05, 1.1, 1.2, 1.5}[seed%4], slowed)
		recall += float64(index(regressed(s.judgeLast()[slowed])))
	}
	return recall / cases, failures / cases
}

func TestAccuracy(t *testing.T) {
	// The tolerance allows for processors that round differently.
	const tolerance = 0.008
	type score struct{ found, wrong float64 }
	for noise, want := range map[string]struct{ settled, fresh, gate score }{
		"shared":         {score{0.997, 0}, score{0.967, 0.002}, score{0.673, 0}},
		"heavy-tailed":   {score{0.997, 0}, score{0.967, 0.002}, score{0.253, 0.053}},
		"mixed machines": {score{0.979, 0.018}, score{0.682, 0.020}, score{0.527, 0}},
		"restless":       {score{0.606, 0.333}, score{0.673, 0.321}, score{0.447, 0}},
	} {
		t.Run(noise, func(t *testing.T) {
			t.Parallel()
			check := func(track string, want score) func(found, wrong float64) {
				return func(found, wrong float64) {
					if math.Abs(found-want.found) > tolerance || math.Abs(wrong-want.wrong) > tolerance {
						t.Errorf("%s scores {%.3f, %.3f}, and did %v; if that is a gain, note it here", track, found, wrong, want)
					}
				}
			}
			check("settled", want.settled)(scoreSteps(noise, 15, scoredRuns-15))
			check("fresh", want.fresh)(scoreSteps(noise, scoredRuns-6, scoredRuns-3))
			check("gate", want.gate)(scoreGate(noise))
		})
	}
}
