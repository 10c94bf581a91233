package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// A machine gives the factor by which each successive process is slowed.
type machine func(*rand.Rand) func() float64

var machines = []struct {
	name string
	machine
	// mostPairs bounds the average experiment without a change.
	mostPairs float64
}{
	{"quiet", func(r *rand.Rand) func() float64 {
		return func() float64 { return 1 + 0.007*r.NormFloat64() }
	}, 12},
	{"heavy tails", func(r *rand.Rand) func() float64 {
		return func() float64 { return 1 + 0.005*r.NormFloat64() + 0.004/math.Pow(r.Float64(), 0.9) }
	}, 25},
	{"drifting", func(r *rand.Rand) func() float64 {
		level := 0.0
		return func() float64 {
			level += 0.003 + 0.01*r.NormFloat64()
			return math.Exp(level + 0.007*r.NormFloat64())
		}
	}, 25},
	{"bursty", func(r *rand.Rand) func() float64 {
		busy := r.IntN(2) == 0
		return func() float64 {
			if busy = busy != (r.Float64() < 0.15); busy {
				return 1.2 + 0.5*r.Float64()
			}
			return 1 + 0.007*r.NormFloat64()
		}
	}, 75},
	{"two modes", func(r *rand.Rand) func() float64 {
		return func() float64 { return 1 + 0.1*float64(r.IntN(2)) + 0.001*r.NormFloat64() }
	}, 40},
	{"every other run", func(r *rand.Rand) func() float64 {
		runs := 0
		return func() float64 { runs++; return 1 + 0.04*float64(runs%2) + 0.003*r.NormFloat64() }
	}, 80},
}

func timeOf(name string, value float64) bench.Result {
	return bench.Result{Measure: bench.Measure{Key: bench.Key{Benchmark: name, Metric: bench.MetricTime, Unit: bench.Nanoseconds}}, Value: value}
}

// simulate does what the engine does, on cases that all changed by one ratio.
func simulate(r *rand.Rand, m machine, cases int, ratio float64, maxPairs int, boundary *stats.Boundary) *Result {
	judge, slowdown := NewSequential(policy.Policy{}, false), m(r)
	judge.boundary = *boundary // its table is slow to fill, so trials share one
	defer func() { *boundary = judge.boundary }()
	var open []bench.Measure
	orders := map[string]*Order{}
	for i := range cases {
		open = append(open, timeOf(fmt.Sprint("case", i), 0).Measure)
	}
	for pairs := 0; len(open) > 0 && pairs < maxPairs; pairs, open = pairs+1, judge.Open() {
		var sides [2][]bench.Result
		for _, c := range open {
			if orders[c.Benchmark] == nil {
				orders[c.Benchmark] = &Order{}
			}
			first := orders[c.Benchmark].First(r.IntN(2))
			for _, side := range []int{first, 1 - first} {
				sides[side] = append(sides[side], timeOf(c.Benchmark, 1e7*slowdown()*math.Pow(ratio, float64(side))))
			}
		}
		judge.Add(sides[0], sides[1])
	}
	return judge.Finish()
}

type tally struct {
	verdicts       map[bench.Verdict]float64
	covered, pairs float64
}

func trials(seed uint64, count int, m machine, cases int, ratio float64, maxPairs int) tally {
	r, share := rand.New(rand.NewPCG(seed, 1)), 1/float64(count)
	total := tally{verdicts: map[bench.Verdict]float64{}}
	var boundary stats.Boundary
	for range count {
		result := simulate(r, m, cases, ratio, maxPairs, &boundary)
		c := result.Comparisons[0]
		total.verdicts[result.Verdict] += share
		total.pairs += share * float64(c.Pairs)
		if !(float64(c.Low) > ratio || float64(c.High) < ratio) {
			total.covered += share
		}
	}
	return total
}

func (t tally) changed() float64 { return t.verdicts[bench.Regression] + t.verdicts[bench.Improvement] }

func TestSequentialVerdictsOnSimulatedMachines(t *testing.T) {
	for _, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			same, slower := trials(1, 200, m.machine, 1, 1, 1500), trials(2, 200, m.machine, 1, 1.05, 1500)
			t.Logf("no change: %.3v\n5%% slower: %.3v", same, slower)
			if same.changed() > 0.011 || same.verdicts[bench.Unchanged] < 0.95 || same.pairs > m.mostPairs {
				t.Errorf("without a change: %.3v", same)
			}
			if slower.verdicts[bench.Regression] < 0.97 || slower.covered < 0.95 {
				t.Errorf("with a change of 5%%: %.3v", slower)
			}
		})
	}
}

func TestASuiteDoesNotDifferFromItself(t *testing.T) {
	for _, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			// A budget that ends early is the hardest case: nothing but the t test and unanimity is left.
			for _, maxPairs := range []int{4, 7, 25} {
				if got := trials(3, 100, m.machine, 30, 1, maxPairs); got.changed() > 0.021 {
					t.Errorf("with %d pairs: %.3v", maxPairs, got)
				}
			}
		})
	}
}

// Noise in step with the pairs makes every pair favour one side or the other by the same amount. Only the signs can tell.
func TestNoiseInStepWithThePairsRarelyMisleads(t *testing.T) {
	inStep := func(r *rand.Rand) func() float64 {
		runs := 0
		return func() float64 { runs++; return 1 + 0.04*float64(runs/2%2) + 0.003*r.NormFloat64() }
	}
	if got := trials(9, 300, inStep, 1, 1, 1500); got.changed() > 0.07 {
		t.Errorf("%.3v", got)
	}
}

func TestAChangeBelowHalfTheThresholdIsNoRegression(t *testing.T) {
	if got := trials(4, 300, machines[0].machine, 1, 1.008, 1500); got.changed() > 0.01 || got.verdicts[bench.Unchanged] < 0.98 {
		t.Errorf("%.3v", got)
	}
}

func TestAChangeAtTheThresholdUsuallyEnds(t *testing.T) {
	if got := trials(5, 100, machines[0].machine, 1, 1.02, 1500); got.verdicts[bench.Inconclusive] > 0.1 {
		t.Errorf("%.3v", got)
	}
}

func TestFewPairsShowALargeChange(t *testing.T) {
	if got := trials(6, 100, machines[0].machine, 1, 2, 4); got.verdicts[bench.Regression] < 0.99 {
		t.Errorf("%.3v", got)
	}
}
