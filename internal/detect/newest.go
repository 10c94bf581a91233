package detect

import (
	"math"
	"runtime"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// Judgement is what one result of a run shows against the history before it.
type Judgement struct {
	// Change leads from what the result should have been, in this run, to what it is.
	bench.Change
	// Verdict is empty if there is too little history. It is inconclusive if
	// the result stands out, but the run's CPU is new and could be the cause.
	Verdict bench.Verdict
	// Tentative marks a regression that only takes back the gain of the run before, which may have been luck.
	Tentative bool
	// NewCPU says that the series was never measured on the run's CPU model.
	NewCPU bool
	// Previous is the series' last run before this one.
	Previous int
	// Visible is the least slowdown of this result alone that would have been a regression, as a share.
	Visible bench.Optional
	// Noise is the standard deviation of such a result, as a share.
	Noise bench.Optional
}

// JudgeRun judges each result of one run against the runs of a settled history that precede a position.
//
// One run cannot show that a level lasts. So the detector's model of the
// earlier runs gives a forecast of each result, and a result counts if it misses
// its forecast by far more than the earlier runs missed theirs.
func JudgeRun(history *bench.History, before int, run *bench.Run, p policy.Policy) []Judgement {
	judgements := make([]Judgement, len(run.Results))
	for i, result := range run.Results {
		judgements[i].Change = bench.NewChange(math.NaN(), result.Value)
	}
	tracks := pastTracks(history, before, run, p)
	noisy := 0
	for _, t := range tracks {
		if t.exact {
			judgements[t.index] = t.judgeExact(&run.Results[t.index])
		} else {
			noisy++
		}
	}
	from := max(0, before-judgedRuns)
	kinds := kindsOf(history.Runs[from:before], 1)
	suites := suitesOf(tracks)
	forecasts := make([]suiteForecast, len(suites))
	inParallel(windowsAtOnce(suites), len(suites), func(i int) {
		w := window{tracks: suites[i], from: from, runs: before - from, kinds: kinds, forecasting: true}
		w.coreFrom, w.coreTo = from+borrowed, before // so only a rarely measured series borrows older points
		w.fit()
		defer w.release()
		forecasts[i] = w.forecast(run, noisy)
	})
	usual := usualStray(forecasts, before-from)
	for _, suite := range forecasts {
		for _, f := range suite.forecasts {
			judgements[f.track.index] = f.judge(usual)
		}
	}
	return judgements
}

// pastTracks has the earlier results of each series that the run measured, if they are enough to judge by.
// A track's index is that of its result in the run.
func pastTracks(history *bench.History, before int, run *bench.Run, p policy.Policy) []*track {
	results := make(map[bench.Key]int, len(run.Results))
	for i, result := range run.Results {
		results[result.Key] = i
	}
	tracks := make([]*track, len(history.Series))
	inParallel(runtime.GOMAXPROCS(0), len(tracks), func(i int) {
		past := history.Series[i]
		result, measured := results[past.Key]
		if !measured {
			return
		}
		count := past.Search(before)
		past.At, past.Values = past.At[:count], past.Values[:count]
		if past.Errors != nil {
			past.Errors = past.Errors[:count]
		}
		tracks[i] = newTrack(result, &past, p.For(past.Key))
	})
	tracks = slices.DeleteFunc(tracks, func(t *track) bool { return t == nil || len(t.values) < LeastHistory })
	sortByName(tracks)
	return tracks
}

// stray is the worst miss of one run, in scales, and the largest that passed its own bar.
type stray struct{ scales, size float64 }

// usualStray is the stray that all but the oddest earlier runs stayed within.
func usualStray(suites []suiteForecast, runs int) stray {
	if len(suites) == 0 {
		return stray{}
	}
	scales, sizes := make([]float64, runs), make([]float64, runs)
	for _, suite := range suites {
		for t := range runs {
			scales[t], sizes[t] = max(scales[t], suite.strays[t].scales), max(sizes[t], suite.strays[t].size)
		}
	}
	usual := int(usualRunShare * float64(runs-1))
	return stray{stats.Select(scales, usual), stats.Select(sizes, usual)}
}

func (t *track) judgeExact(result *bench.Result) Judgement {
	last := len(t.values) - 1
	j := Judgement{
		Change: estimate(t.values[last], result.Value, 0), Verdict: bench.Unchanged,
		Previous: int(t.at[last]), Visible: bench.Optional(t.rule.Threshold),
	}
	errors := math.Hypot(t.errorAt(last), repeatError(result))
	if t.exactDoubt(j.Before, j.After, errors) == noDoubt {
		j.Verdict = t.series.Better.Judge(j.Before, j.After)
	}
	return j
}

// forecast is a result beside what was expected of it. Its figures are on its track's scale, where more is worse.
type forecast struct {
	track  *track
	value  float64
	scaled float64
	newCPU bool
	// residual is how far the result lies above its level.
	residual float64
	// modeGap is the distance between the modes of a series that flips on its own.
	modeGap float64
	// miss is how far the result lies above its forecast, and lastMiss is that of the result before it.
	miss, lastMiss float64
	// netMiss is miss for a forecast that leaves out the results that stand out.
	netMiss float64
	// worse and better are the scales of a miss to each side, and bar is how many of them most suites need.
	worse, better, bar float64
	noise              float64
}

// leastMiss is what it takes to count, for a miss of some scale.
func (f *forecast) leastMiss(scale float64, usual stray) float64 {
	// A hundred runs say little of a suite's tail, so they share the say with what most suites need.
	scales := max(f.bar-tailMargin, math.Sqrt(f.bar*tailPerStray*usual.scales))
	// Large suites have strays in one run after another, and a miss must be unlike those in one measure or the other.
	unlike := strayMargin * min(usual.scales*scale, usual.size)
	return max(f.track.rule.LeastSize(), scales*scale, unlike)
}

func (f *forecast) judge(usual stray) Judgement {
	t := f.track
	least := t.rule.LeastSize()
	worse, better := f.leastMiss(f.worse, usual), f.leastMiss(f.better, usual)
	j := Judgement{
		Verdict: bench.Unchanged, NewCPU: f.newCPU, Previous: int(t.at[len(t.at)-1]), Noise: bench.Optional(f.noise),
		// A result on a quick machine must still get past its level.
		Visible: bench.Optional(math.Expm1(max(worse+f.modeGap, least+f.miss-f.residual))),
	}
	size := f.netMiss
	switch {
	case min(ownPart(f.miss, f.lastMiss), f.netMiss) >= worse && f.residual >= least:
		j.Verdict = bench.Regression
		if f.lastMiss >= worse {
			size -= f.lastMiss
		}
	case min(ownPart(-f.miss, -f.lastMiss), -f.netMiss) >= better && -f.residual >= least:
		j.Verdict = bench.Improvement
		if -f.lastMiss >= better {
			size -= f.lastMiss
		}
	case -f.lastMiss >= better && f.netMiss-f.lastMiss >= max(worse, better):
		j.Verdict, j.Tentative = bench.Regression, true
		size -= f.lastMiss
	case (size >= worse || -size >= better) && math.Abs(size-f.lastMiss) < math.Abs(size):
		size -= f.lastMiss // it only stays where the run before had gone
	}
	if f.newCPU && math.Abs(size) < math.Log(cpuSpread) {
		j.Tentative = false
		if j.Verdict == bench.Regression {
			j.Verdict = bench.Inconclusive
		} else {
			j.Verdict = bench.Unchanged
		}
	}
	j.Change = estimate(t.unscaled(f.scaled-size), f.value, f.noise)
	return j
}

// ownPart is the part of a miss that a run must answer for: all of it, unless the run before was halfway there already.
func ownPart(miss, lastMiss float64) float64 {
	if lastMiss < miss/2 {
		return miss
	}
	return min(miss, miss-lastMiss)
}
