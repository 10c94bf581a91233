package detect

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// suiteForecast is what a window expects of the run that follows it.
type suiteForecast struct {
	forecasts []forecast
	// strays has an entry for each run of the window, and a spare one.
	strays []stray
}

// forecast predicts each result of a run from its line's level and from the
// results of its neighbours by name. In all, that many noisy results are being judged.
func (w *window) forecast(run *bench.Run, results int) suiteForecast {
	suite := suiteForecast{make([]forecast, len(w.lines)), make([]stray, w.runs+1)}
	rows := make([]row, len(w.lines))
	bars := map[int]float64{}
	for i, l := range w.lines {
		f := &suite.forecasts[i]
		rows[i] = w.newRow(l, f, &run.Results[l.track.index], run.Context[bench.ContextCPU])
		degrees := rows[i].degrees
		if bars[degrees] == 0 {
			bars[degrees] = tailMargin + stats.StudentCritical(falseAlarms/float64(results), float64(degrees))
		}
		f.bar = bars[degrees]
	}
	allowForNewCPU(rows)
	blocks := (len(rows) + blockLines - 1) / blockLines
	for b := range blocks {
		block := block{rows: rows[b*len(rows)/blocks : (b+1)*len(rows)/blocks], runs: w.runs}
		block.regress()
		block.setScales(suite.strays)
	}
	return suite
}

// row is a line's residuals around its levels, and the newest result's.
type row struct {
	*line
	*forecast
	// past has an entry for each of the line's points. It holds residuals, and then what their forecasts missed.
	past []float64
	// unit is the size of its residuals, and spread that of its misses.
	unit, spread float64
	// degrees is how many points' worth is known of its noise, and widening allows for levels having been fitted.
	degrees  int
	widening float64
	// extraError is what the newest result's repeats add to its noise.
	extraError float64
}

func (w *window) newRow(l *line, f *forecast, result *bench.Result, cpu string) row {
	t, points := l.track, len(l.x)
	r := row{line: l, forecast: f, past: l.y}
	for i, x := range l.x {
		r.past[i] = x - l.levels[i]
	}
	if l.flips != nil {
		l.flips.unfold(r.past) // they may be the machines', which the neighbours can tell
	}
	if !slices.ContainsFunc(t.values, func(value float64) bool { return value != math.Trunc(value) }) {
		// Whole numbers hide any noise below one, so far.
		l.least = max(l.least, t.scaledError(t.values[len(t.values)-1], roundingNoise))
	}
	level := l.origin + l.levels[points-1]
	support := points - l.edge(len(l.cuts)-1)
	if offset, visits := l.onCPU(w.kinds, cpu); visits > 0 {
		level, support = level+offset, min(support, visits)
	} else {
		f.newCPU = t.timed()
	}
	f.track, f.value = t, result.Value
	f.scaled = t.scaled(result.Value)
	if t.pivot == 0 && result.Value <= 0 {
		f.scaled = level - t.worse()*farthestMove
	}
	r.residual = f.scaled - level
	r.degrees = max(1, points-len(l.cuts)-max(1, len(l.offsets)))
	r.widening = math.Sqrt(float64(points) / float64(r.degrees) * (1 + 1/float64(support)))
	if l.repeatsAgree() {
		r.degrees += repeatDegrees
	}
	r.extraError = math.Sqrt(l.extraVariance(t.scaledError(result.Value, repeatError(result))))
	return r
}

// allowForNewCPU takes from the results on a CPU that is new to them what they have in common.
func allowForNewCPU(rows []row) {
	var moves []float64
	for _, r := range rows {
		if r.newCPU {
			moves = append(moves, r.residual)
		}
	}
	const fewest = 3 // for a median to outvote one that changed
	if len(moves) < fewest {
		return
	}
	shift := clamp(stats.Median(moves), math.Log(cpuSpread))
	for i := range rows {
		if r := &rows[i]; r.newCPU {
			r.residual -= shift
		}
	}
}

// block is the rows that predict one another.
//
// The window's factors hold only the noise that much of a suite shares. Cases
// of one benchmark also share their outliers, and those decide how high a gate's bar must be.
type block struct {
	rows []row
	runs int
}

// regress predicts each row from the others by ridge regression. What it
// leaves in each row's past is the miss of a fit that did not see that run.
func (b block) regress() {
	table, newest := newMatrix(b.runs, len(b.rows)), make([]float64, len(b.rows))
	for i := range b.rows {
		r := &b.rows[i]
		reach := r.reachOf(r.past)
		r.unit = r.spreadOf(r.past)
		// A result that is far beyond all that was seen explains no other, or a step in several would explain itself.
		newest[i] = clamp(r.residual, extrapolation*reach) / r.unit
		for j, slot := range r.slot {
			if int(slot) < b.runs {
				table[slot][i] = clamp(r.past[j], reach) / r.unit
			}
		}
	}
	fit := fitRidge(table)
	for t, values := range table {
		fit.predictLeftOut(t, values)
	}
	for i, prediction := range fit.predict(newest) {
		r := &b.rows[i]
		for j, slot := range r.slot {
			if int(slot) < b.runs {
				r.past[j] -= table[slot][i] * r.unit
			}
		}
		r.miss = r.residual - prediction*r.unit
		if r.flips != nil && r.spreadOf(r.past) > ownFlipShare*r.flips.gap {
			r.judgeByModes()
		}
		r.netMiss, r.lastMiss, r.spread = r.miss, r.past[len(r.past)-1], r.spreadOf(r.past)
	}
	b.hideOutliers(fit, newest)
}

// hideOutliers takes the results that stand out from the forecasts of the rest, the worst first.
// The very worst goes in any case, or it would raise its own bar by making the others miss.
func (b block) hideOutliers(fit ridge, newest []float64) {
	var hidden []int
	for {
		worst, farthest := -1, 0.0
		for i, r := range b.rows {
			distance := math.Abs(r.netMiss) / r.spread
			if distance > farthest && (hidden == nil || distance > r.bar) && !slices.Contains(hidden, i) {
				worst, farthest = i, distance
			}
		}
		if worst < 0 {
			return
		}
		hidden = append(hidden, worst)
		fit.fillIn(newest, hidden)
		for i, prediction := range fit.predict(newest) {
			if r := &b.rows[i]; r.modeGap == 0 {
				r.netMiss = r.residual - prediction*r.unit
			}
		}
	}
}

// judgeByModes is for a row whose flips the others cannot predict. Only a result beyond both modes counts.
func (r *row) judgeByModes() {
	for i, x := range r.x {
		r.past[i] = x - r.levels[i]
	}
	other := r.flips.rareMode()
	r.miss = r.residual - max(min(0, other), min(r.residual, max(0, other)))
	r.modeGap = r.flips.gap
}

// reachOf is how far out residuals are taken at their word. One episode far beyond
// all others, such as a regression and its revert, must not blind the gate to the next.
func (l *line) reachOf(residuals []float64) float64 {
	peak, highest := 0, 0.0
	for i, residual := range residuals {
		if math.Abs(residual) > highest {
			peak, highest = i, math.Abs(residual)
		}
	}
	if len(residuals) < leastStay {
		return highest
	}
	episode, others := min(leastStay-1, len(residuals)/leastStay), l.least
	for i, residual := range residuals {
		if math.Abs(residual) > others && (i < peak-episode || i > peak+episode) {
			others = math.Abs(residual)
		}
	}
	return min(highest, episodeLimit*others)
}

// spreadOf is the root mean square of residuals, within their reach.
func (l *line) spreadOf(residuals []float64) float64 {
	reach, squares := l.reachOf(residuals), 0.0
	for _, residual := range residuals {
		squares += min(residual*residual, reach*reach)
	}
	return max(l.least, math.Sqrt(squares/float64(len(residuals))))
}

// setScales finds the scales of the rows' newest misses, and raises each earlier run's stray to the worst here.
func (b block) setScales(strays []stray) {
	runs := make([]disturbance, b.runs+1)
	var newest disturbance
	for i := range b.rows {
		r := &b.rows[i]
		for j, slot := range r.slot {
			runs[slot].add(r.past[j] / r.spread)
		}
		newest.add(r.netMiss / r.spread)
	}
	// A run far wilder than any before it is more likely a change in many benchmarks.
	wildest := 1.0
	for _, run := range runs[:b.runs] {
		wildest = max(wildest, run.beside(0))
	}
	for i := range b.rows {
		r := &b.rows[i]
		reach, points := r.reachOf(r.past), float64(len(r.past))
		worse, better := 0.0, 0.0
		for _, miss := range r.past {
			worse += tailWeight(clamp(miss, reach))
			better += tailWeight(-clamp(miss, reach))
		}
		last := 0.0
		for j, miss := range r.past {
			if slot := r.slot[j]; miss > r.spread {
				scale := r.tailScale((worse - tailWeight(min(miss, reach))) / (points - 1))
				own := ownPart(miss, last)
				scales := own / (scale * runs[slot].beside(miss/r.spread))
				strays[slot].scales = max(strays[slot].scales, scales)
				if scales > r.bar {
					strays[slot].size = max(strays[slot].size, own)
				}
			}
			last = miss
		}
		widening := r.widening * min(newest.beside(r.netMiss/r.spread), wildestMargin*wildest)
		r.worse = math.Hypot(widening*r.tailScale(worse/points), r.extraError)
		r.better = math.Hypot(widening*r.tailScale(better/points), r.extraError)
		r.noise = math.Hypot(widening*r.spread, r.extraError)
	}
}

// tailWeight is a miss's say in the scale of the upper tail: its fourth power, so that the outliers decide.
func tailWeight(miss float64) float64 {
	if miss < 0 {
		miss *= otherTailShare
	}
	return miss * miss * miss * miss
}

// tailScale turns a mean of tail weights back into a size.
func (l *line) tailScale(meanWeight float64) float64 {
	return math.Hypot(math.Sqrt(math.Sqrt(max(0, meanWeight))), l.least)
}

// disturbance sums up how far one run's results missed their forecasts, each in units of its own noise.
type disturbance struct{ squares, count float64 }

func (d *disturbance) add(miss float64) {
	d.squares += min(miss*miss, farthest*farthest)
	d.count++
}

// beside is how many times noisier than usual the run is for one of its results, going by the others.
func (d disturbance) beside(miss float64) float64 {
	const calmResults = 2 // imagined, so that a small suite does not seem calm by chance
	others := d.squares - min(miss*miss, farthest*farthest)
	return math.Pow((others+calmResults)/(d.count-1+calmResults), disturbancePower/2)
}
