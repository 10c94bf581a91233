package measure

import (
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/harness"
	"stepwatch/internal/policy"
)

func TestALaneLeavesAnUndecidedCaseOnceItsSetUpIsRepaid(t *testing.T) {
	const pairTime = 25 * time.Millisecond
	for setUp, want := range map[time.Duration]int{0: stayFactor, pairTime: 2*stayFactor - 1, time.Second: maxStay} {
		x := &experiment{judge: compare.NewSequential(policy.Policy{}, false), budget: time.Minute}
		for _, name := range []string{"first", "second"} {
			measure := bench.Measure{Key: bench.Key{Benchmark: name, Metric: bench.MetricTime}}
			c := harness.Case{Name: name, Resident: true, Results: []bench.Result{{Measure: measure, Value: 1}}}
			x.judge.Announce(c.Results, c.Results)
			x.stations = append(x.stations, newStation(c, c))
		}
		next, pairs := x.firstLayoutTurns(), 0
		for s, took := next(nil), setUp+pairTime; s == x.stations[0]; s, took = next(s), pairTime {
			s.charge(took)
			pairs++
		}
		if pairs != want {
			t.Errorf("after a set-up of %s it stayed for %d pairs, want %d", setUp, pairs, want)
		}
		if spent := x.stations[0].spent; spent != time.Duration(pairs-1)*pairTime {
			t.Errorf("a set-up of %s came out of the allowance: %s", setUp, spent)
		}
	}
}
