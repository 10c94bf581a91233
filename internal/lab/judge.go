package lab

import (
	"math"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// The detector waits for a level to hold, but a gate and a pull request need a
// verdict on one run. A result stands out if it lies further from its level
// than its own noise allows, and further than the odd results of the suite's
// earlier runs, which shows how wild this machine gets.
const (
	// leastHistory is the fewest earlier results that say anything about noise.
	leastHistory = 3
	// judgedRuns is how many earlier results are the yardstick.
	judgedRuns = 50
	// falseAlarms is the share of runs in which normal noise may make any result stand out.
	falseAlarms = 0.005
	// A series with more than rareSpikes odd results is a case of its own, and says nothing of the suite.
	rareSpikes = 2
	// spikeMargin is how far beyond earlier odd results one must lie.
	spikeMargin = 1.25
	// trimmedSpread is the root mean square of normal noise without its largest tenth, in standard deviations.
	trimmedSpread = 0.789
)

// yardstick is the recent past of one series.
type yardstick struct {
	level, spread float64
	// runs and offsets give each result's distance from its own level.
	runs    []int32
	offsets []float64
	degrees int
}

// judgeRun finds the values that stand out from the runs before one, and counts those that could be judged.
func (w *window) judgeRun(commit bench.Commit, values map[bench.Key]float64, before int) (outliers []alert.Change, judged int) {
	criticals := map[int]float64{}
	oddest := make([]float64, before+1)
	var exact []bool
	for i := range w.history.Series {
		series := &w.history.Series[i]
		value, measured := values[series.Key]
		if !measured || series.Search(before) < leastHistory {
			continue
		}
		judged++
		y := w.yardstick(i, before)
		if criticals[y.degrees] == 0 {
			criticals[y.degrees] = stats.StudentCritical(falseAlarms/float64(len(values)), float64(y.degrees))
		}
		limit, spikes := y.limit(criticals[y.degrees], oddest)
		distance := math.Abs(value - y.level)
		inherited := math.Abs(value-series.Values[series.Search(before)-1]) < distance/4 // the commit before was there already
		if !inherited && distance > limit && distance >= w.found.Series[i].Threshold*math.Abs(y.level) {
			outliers, exact = append(outliers, w.outlier(series, commit, before, y, value)), append(exact, y.spread == 0 && spikes == 0)
		}
	}
	slices.Sort(oddest)
	usual := oddest[len(oddest)-1-min(before/20, rareSpikes)] // a long history may have had a bad day or two
	kept := outliers[:0]
	for i, change := range outliers {
		if exact[i] || stepSize(change.Before, change.After) > spikeMargin*usual {
			kept = append(kept, change)
		}
	}
	return kept, judged
}

func (w *window) yardstick(index, before int) yardstick {
	series := &w.history.Series[index]
	end := series.Search(before)
	first := max(0, end-judgedRuns)
	y := yardstick{runs: series.At[first:end], degrees: end - first}
	for _, level := range w.found.Series[index].Levels {
		from, to := max(first, series.Search(level.From)), min(end, series.Search(level.To+1))
		if from >= to {
			continue
		}
		y.level, y.degrees = stats.Median(series.Values[from:to]), y.degrees-1
		for _, value := range series.Values[from:to] {
			y.offsets = append(y.offsets, math.Abs(value-y.level))
		}
	}
	sorted := slices.Sorted(slices.Values(y.offsets))
	trimmed := len(sorted) / 10
	for _, offset := range sorted[:len(sorted)-trimmed] {
		y.spread = math.Hypot(y.spread, offset)
	}
	y.degrees = max(1, y.degrees-trimmed)
	if y.spread /= math.Sqrt(float64(y.degrees)); trimmed > 0 {
		y.spread /= trimmedSpread
	}
	return y
}

// limit is how far a result may lie from the level. Rare odd results are noted in oddest, by run.
func (y yardstick) limit(critical float64, oddest []float64) (limit float64, spikes int) {
	limit = critical * y.spread * math.Sqrt(1+1/float64(len(y.offsets)))
	for _, offset := range y.offsets {
		if offset > limit {
			spikes++
		}
	}
	if spikes > rareSpikes {
		return spikeMargin * slices.Max(y.offsets), spikes
	}
	for i, offset := range y.offsets {
		if offset > limit && y.level != 0 {
			oddest[y.runs[i]] = max(oddest[y.runs[i]], math.Log1p(offset/math.Abs(y.level)))
		}
	}
	return limit, spikes
}

func (w *window) outlier(series *bench.Series, commit bench.Commit, before int, y yardstick, value float64) alert.Change {
	change := alert.Change{
		Config: w.timeline.Config, Measure: series.Measure, Verdict: series.Better.Judge(y.level, value),
		Span:   alert.Span{Commit: commit, Good: w.history.Runs[series.At[series.Search(before)-1]].Commit.Hash, Bad: commit.Hash},
		Change: bench.Change{Before: y.level, After: value, Ratio: bench.None(), Low: bench.None(), High: bench.None()}, Noise: bench.None(),
	}
	if y.level > 0 {
		margin := stats.StudentCritical(0.05, float64(y.degrees)) * y.spread
		change.Ratio, change.Noise = bench.Optional(value/y.level), bench.Optional(y.spread/y.level)
		change.Low, change.High = bench.Optional((value-margin)/y.level), bench.Optional((value+margin)/y.level)
	}
	return change
}

// stepSize is the logarithm of how many times larger or smaller a value became; it is infinite to or from zero.
func stepSize(before, after float64) float64 {
	if before*after <= 0 {
		return math.Inf(1)
	}
	return math.Abs(math.Log(after / before))
}
