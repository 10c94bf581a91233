package detect

import (
	"math"
	"slices"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// restlessSuite has small shifts all the time, and one plain step in series 0.
func restlessSuite(seed int) suite {
	s := newSuite(seed, 16, 150, 0.01)
	for i := range s.Series {
		for run := 8 + i; run < 140; run += 20 + s.random.IntN(10) {
			s.step(run, []float64{1.04, 1 / 1.04}[s.random.IntN(2)], i)
		}
	}
	return s.step(145, 0.85, 0)
}

func levelAt(summary *Summary, run int) float64 {
	return summary.Levels[slices.IndexFunc(summary.Levels, func(l Level) bool { return l.From <= run && run <= l.To })].Value
}

func TestLevelsAgreeWithStepsAndData(t *testing.T) {
	held, levels, astray := 0, 0, 0
	for seed := range 10 {
		for noise, s := range map[float64]suite{0.03: restlessSuite(seed), math.Inf(1): busySuite(seed)} {
			result := s.detect()
			for i := range result.Series {
				summary, series := &result.Series[i], &s.Series[i]
				shifts := slices.Clone(summary.Held)
				held += len(shifts)
				for _, k := range summary.Changes {
					shifts = append(shifts, result.Changes[k].Shift)
				}
				for _, shift := range shifts {
					drawn := levelAt(summary, shift.Run) / levelAt(summary, shift.Previous)
					if math.Abs(drawn/float64(shift.Ratio)-1) > 0.01 {
						t.Errorf("seed %d: a ratio of %.3f is drawn as %.3f", seed, shift.Ratio, drawn)
					}
				}
				for _, level := range summary.Levels {
					median := stats.Median(series.Values[series.Search(level.From):series.Search(level.To+1)])
					levels++
					astray += index(math.Abs(level.Value/median-1) > noise)
				}
			}
		}
	}
	if held < 100 || astray > levels/200 {
		t.Errorf("%d shifts were held back, and %d of %d levels are far from their results", held, astray, levels)
	}
}

func TestAnExcursionIsReportedWholeOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		start, end doubt
		reported   int
	}{{noDoubt, amidUnrest, 2}, {amidUnrest, noDoubt, 0}, {noDoubt, noDoubt, 2}, {amidUnrest, amidUnrest, 0}} {
		dip := track{shifts: []step{
			{at: 10, before: 100, after: 90, doubt: c.start}, {at: 30, before: 90, after: 101, doubt: c.end},
		}}
		dip.chooseSteps()
		if len(dip.steps) != c.reported {
			t.Errorf("%+v: %d steps", c, len(dip.steps))
		}
	}
}

func TestNetChangeHasTheHeldShifts(t *testing.T) {
	s := restlessSuite(1)
	result, held := s.detect(), 0
	for _, net := range Since(s.History, result, 5) {
		held += len(net.Held)
		if math.Abs(float64(net.Creep)-1) > 0.06 {
			t.Errorf("series %d has no creep, but got %+v", net.Series, net)
		}
	}
	if held == 0 {
		t.Error("no net change has a held shift")
	}
}

func TestNetVerdictsAgreeWithTheirIntervals(t *testing.T) {
	for seed := range 30 {
		s := newSuite(seed, 12, 100, 0.005).onMachines(evenMix, false).step(50, 1.03, 1, 2)
		for _, net := range Since(s.History, s.detect(), 30) {
			changed := net.Verdict == bench.Regression || net.Verdict == bench.Improvement
			if changed && net.Low <= 1 && 1 <= net.High || net.Low < 0 {
				t.Errorf("seed %d: %+v", seed, net)
			}
		}
	}
}

func TestARatioAcrossZeroHasNoInterval(t *testing.T) {
	s := newSuite(1, 1, 60, 0.01).step(30, -1)
	s.Series[0].Metric, s.Series[0].Unit = "gain", "dB"
	result := s.detect()
	expectChanges(t, result, found{{0, 30}})
	if net := Since(s.History, result, 10)[0]; result.Changes[0].Low.Known() || net.Low.Known() {
		t.Errorf("got %+v and %+v", result.Changes[0], net)
	}
}

func TestARateThatStopsFallsToZero(t *testing.T) {
	for _, stopped := range []int{2, 10, 150} {
		s := newSuite(1, 1, 100+stopped, 0.01).step(100, 0).scale(20, 21, 0)
		result := rateOf(s.Series[0].Values...).detect()
		expectChanges(t, result, found{{0, 100}})
		if c := result.Changes[0]; c.After != 0 || math.Abs(c.Before-100) > 1 || c.Verdict != bench.Regression {
			t.Errorf("after %d runs: %+v", stopped, c)
		}
	}
}

func TestIgnoredSeriesHaveLevelsButNoChanges(t *testing.T) {
	s := newSuite(1, 1, 60, 0.01).step(30, 2)
	var p policy.Policy
	p.Overrides = append(p.Overrides, config.Override{Metric: bench.MetricTime, Ignore: new(true)})
	result := Detect(s.History, p)
	if len(result.Changes)+len(Since(s.History, result, 10)) > 0 || len(result.Series[0].Levels) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestAHugeStepIsAtTheFirstRunOfItsLevel(t *testing.T) {
	for seed := range 10 {
		// It overshoots or falls short for a few runs, and others step just after it.
		for _, rest := range []float64{0.2, 5} {
			alone := newSuite(seed, 1, 100, 0.01).step(50, 0.001).step(54, rest)
			expectChanges(t, alone.detect(), found{{0, 50}})
			among := newSuite(seed, 12, 100, 0.01).step(50, 0.001, 0, 1).step(54, rest, 0, 1).step(51, 0.2, 2, 3, 4)
			expectChanges(t, among.detect(), found{{0, 50}, {1, 50}, {2, 51}, {3, 51}, {4, 51}})
		}
		early := newSuite(seed, 12, 100, 0.01).step(50, 0.001, 0).step(51, 0.5, 1, 2, 3, 4)
		expectChanges(t, early.detect(), found{{0, 50}, {1, 51}, {2, 51}, {3, 51}, {4, 51}})
		late := newSuite(seed, 12, 100, 0.01).step(52, 0.001, 4).step(51, 0.5, 0, 1, 2, 3)
		expectChanges(t, late.detect(), found{{0, 51}, {1, 51}, {2, 51}, {3, 51}, {4, 52}})
	}
}
