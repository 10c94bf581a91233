package detect

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
)

// busySuite has several windows, machines, gaps, flips, and steps from faint to gross.
func busySuite(seed int) suite {
	s := newSuite(seed, 14, 330, 0.02).onMachines(evenMix, false).flip(0.3)
	s.step(s.random.IntN(330), 1.1).step(s.random.IntN(330), 0.95, 1, 2, 3, 4)
	for i := range s.Series {
		s.step(s.random.IntN(330), math.Exp(0.15*s.random.NormFloat64()), i)
	}
	return s.keep(5, func(int) bool { return s.random.IntN(3) > 0 })
}

func findings(s suite) (list []string) {
	for _, c := range s.detect().Changes {
		list = append(list, fmt.Sprint(s.Series[c.Series].Benchmark, c.Run, c.Base, c.Head, c.Verdict, c.Kind, c.Group))
	}
	return list
}

func TestFindingsSurviveRestatement(t *testing.T) {
	restatements := map[string]func(s suite){
		"other units": func(s suite) {
			for i := range s.Series {
				s.step(0, math.Pow(10, float64(s.random.IntN(19)-9)), i)
			}
		},
		"other order": func(s suite) {
			s.random.Shuffle(len(s.Series), reflect.Swapper(s.Series))
		},
		"inverted": func(s suite) {
			for i := range s.Series {
				s.Series[i].Better, s.Series[i].Unit = bench.Higher, bench.OpsPerSecond
				for j, value := range s.Series[i].Values {
					s.Series[i].Values[j] = 1e9 / value
				}
			}
		},
	}
	for seed := range 12 {
		want := findings(busySuite(seed))
		if len(want) == 0 {
			t.Fatalf("seed %d has no findings to compare", seed)
		}
		for name, restate := range restatements {
			s := busySuite(seed)
			restate(s)
			if got := findings(s); !slices.Equal(got, want) {
				t.Errorf("seed %d, %s:\n got %v\nwant %v", seed, name, got, want)
			}
		}
	}
}

func TestAnyNumberOfCoresAgree(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s := newSuite(1, 150, 250, 0.02).onMachines(evenMix, false).step(100, 1.1).step(200, 1.1, 3, 70, 140)
	want := s.detect()
	runtime.GOMAXPROCS(7)
	if got := s.detect(); len(got.Changes) == 0 || !reflect.DeepEqual(got.Changes, want.Changes) {
		t.Error("one core and seven disagree")
	}
}

// oddSuite mixes ordinary series with zero, constant, negative, extreme and missing values.
func oddSuite(seed int) suite {
	sizes := []int{0, 1, 2, 3, 4, 7, 12, 40, 230}
	s := newSuite(seed, 1+seed%13, sizes[seed%len(sizes)], 0.05*float64(seed%3))
	odd := []float64{0, -1, 1, 5e-324, 1e-300, 1e300, math.MaxFloat64, -1e290, 100}
	for i := range s.Series {
		share, gaps := []float64{0, 0.05, 0.5, 1}[s.random.IntN(4)], s.random.Float64()*float64(s.random.IntN(2))
		choices, start := odd[s.random.IntN(len(odd)):], s.random.IntN(len(s.Runs)+1)*s.random.IntN(2)
		choices = choices[:1+s.random.IntN(len(choices))]
		s.step(s.random.IntN(len(s.Runs)+1), 2, i).keep(i, func(int) bool { return s.random.Float64() >= gaps })
		series := &s.Series[i]
		for j := range series.Values {
			if s.random.Float64() < share && j >= start {
				series.Values[j] = choices[s.random.IntN(len(choices))]
			}
			if i%4 == 3 {
				series.Errors = append(series.Errors, []float32{0, 1, 1e30}[s.random.IntN(3)])
			}
		}
		if seed%2 == 1 {
			series.Metric, series.Unit = "delta", bench.Bytes
		}
	}
	return s
}

func TestOddValuesGiveSoundResults(t *testing.T) {
	for seed := range 700 {
		s := oddSuite(seed)
		options := policy.Policy{Rules: config.Rules{Autofiler: seed%5 == 0}, Threshold: config.Percent{Given: seed%7 == 0}}
		result := Detect(s.History, options)
		for _, c := range result.Changes {
			ordered := c.From <= c.Previous && c.Base <= c.Previous && c.Previous < c.Run && c.Run <= c.Head && c.Run <= c.To
			if !ordered || !bench.Optional(c.Before).Known() || !bench.Optional(c.After).Known() || c.Before == c.After || !(c.Confidence >= 0 && c.Confidence <= 1) {
				t.Fatalf("seed %d: %+v", seed, c)
			}
		}
		for _, net := range Since(s.History, result, len(s.Runs)/2) {
			if !bench.Optional(net.Before).Known() || !bench.Optional(net.After).Known() {
				t.Fatalf("seed %d: %+v", seed, net)
			}
		}
		for i, summary := range result.Series {
			text := fmt.Sprint(strings.Join(Explain(s.History, result, i, options), " "), summary.Levels, summary.Modes)
			if strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Fatalf("seed %d: %s", seed, text)
			}
		}
	}
}

func TestFailedRunsAreNoLevel(t *testing.T) {
	s := newSuite(1, 1, 80, 0.01).step(60, 1.1).scale(20, 30, -1).scale(40, 45, 0)
	expectChanges(t, s.detect(), found{{0, 60}})
}

func TestNegativeSeriesStep(t *testing.T) {
	s := newSuite(1, 1, 80, 0.01).step(0, -1).step(50, 1.2)
	s.Series[0].Unit = "dB"
	result := s.detect()
	expectChanges(t, result, found{{0, 50}})
	if c := result.Changes[0]; c.Verdict != bench.Improvement || math.Abs(c.After+120) > 1 {
		t.Errorf("change = %+v", c)
	}
}
