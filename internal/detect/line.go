package detect

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// line is the part of a track that lies in one window.
type line struct {
	track *track
	// offset is the position in the track of the first point.
	offset int
	// at holds the points' runs, counted from the window's first.
	at []int32
	// slot is at, but with the window's spare slot for points borrowed from outside it.
	slot []int32
	// x is the scaled values less origin, and the signal is x less what the rest of the suite predicts.
	x      []float64
	origin float64
	signal
	// errors holds the standard error of each point's repeats, if there are any.
	errors     []float64
	usualError float64
	// offsets holds what was taken from x for each kind of machine, if there are several.
	offsets []float64

	cuts []cut
	// levels is the fitted level under each point, and outdated says that the cuts have changed since.
	levels   []float64
	outdated bool
	// closest is the last cut to have been dropped.
	closest *cut
	flips   *flipping

	// least is the lowest noise that the line is credited with, and notable the least step worth modelling.
	least, notable float64
	// rawScale is the noise of x, scale that of the signal, and ownScale what no factor could explain.
	rawScale, scale, ownScale float64
	// wander is the variance that slow drift adds to any difference of levels.
	wander  float64
	loading vector

	// sums and weights are running totals of the signal, less its outliers, for quick means.
	sums, weights []float64
	scratch       []float64
	// byRun has an entry for each run of the window, and NaN for a gap. It holds the line's noise, and then
	// what the others predict of that. filled is the noise as the factors are learnt from it, with no gaps or outliers.
	byRun, filled []float64
}

// cut is a step in a line.
type cut struct {
	place
	// spread is the standard error of size.
	size, spread float64
	// logOdds is for the step against none. Confidence also allows for its neighbours and its place.
	logOdds, confidence float64
	// reach is other than alone if an event placed it, with evidence from other lines.
	reach reach
}

// newLine makes the line of one of the window's tracks. It returns nil if that has too little in the window.
func (w *window) newLine(place int) *line {
	t := w.tracks[place]
	first, last := t.search(w.from), t.search(w.from+w.runs)
	start, count := w.span(t)
	if !w.forecasting && (first == last || count < 2*shortest) {
		return nil
	}
	l := w.room.line(place, count, w.runs)
	l.track, l.offset, l.origin = t, start, t.scaled(t.values[start])
	for i := range count {
		l.x[i] = t.scaled(t.values[start+i]) - l.origin
		l.at[i] = t.at[start+i] - int32(w.from)
		l.slot[i] = l.at[i]
		if start+i < first || start+i >= last {
			l.slot[i] = int32(w.runs)
		}
	}
	if t.errors != nil {
		l.readErrors()
	}
	// The lowest threshold keeps the arithmetic sound for a threshold of zero.
	threshold := max(1e-6, min(t.rule.Threshold, bench.DefaultThreshold))
	l.least = max(leastNoise*threshold, roundingNoise*tick(l.x), repeatNoise*l.usualError)
	l.notable = notableStep * threshold
	if len(w.kinds.numbers) > 1 {
		l.removeKinds(w.kinds)
	}
	copy(l.y, l.x)
	l.setScale(l.jitter(w.runScale), w.runScale)
	l.rawScale, l.ownScale = l.scale, l.scale
	return l
}

// span is the points of a track that its line has: those in the window, and any that it borrows.
func (w *window) span(t *track) (start, count int) {
	start = max(0, min(t.search(w.from), t.search(w.coreFrom)-borrowed))
	end := min(len(t.at), max(t.search(w.from+w.runs), t.search(w.coreTo)+borrowed))
	return start, end - start
}

// tick is the smallest move of values that a coarse clock or rounding often makes equal, and 0 of others.
func tick(x []float64) float64 {
	moves, smallest := 0, math.Inf(1)
	for i := 1; i < len(x); i++ {
		if move := math.Abs(x[i] - x[i-1]); move > 0 {
			moves++
			if move < smallest {
				smallest = move
			}
		}
	}
	if moves < fewestMoves || 4*moves > 3*(len(x)-1) {
		return 0
	}
	return smallest
}

// jitter is the signal's noise as seen from one point to the next, which steps and drift hardly touch.
func (l *line) jitter(runScale []float64) float64 {
	moves := l.scratch[:len(l.y)-1]
	for i := range moves {
		moves[i] = (l.y[i+1] - l.y[i]) * (2 * scalePerMove) / (runScale[l.slot[i]] + runScale[l.slot[i+1]])
	}
	return scaleOf(moves, l.least)
}

// fitNoise fits the noise of the signal around its levels.
func (l *line) fitNoise(runScale []float64) {
	jitter := l.jitter(runScale)
	for i, y := range l.y {
		l.scratch[i] = (y - l.levels[i]) / runScale[l.slot[i]]
	}
	l.setScale(scaleMargin*min(jitterMargin*jitter, fitScale(l.scratch, jitter, l.least)), runScale)
}

// setScale spreads the line's noise over its points, by how noisy each run and its repeats were.
func (l *line) setScale(scale float64, runScale []float64) {
	l.scale = scale
	for i, slot := range l.slot {
		own := scale * runScale[slot]
		if own < l.least {
			own = l.least
		}
		if l.errors != nil {
			own = math.Sqrt(own*own + l.extraVariance(l.errors[i]))
		}
		l.precision[i] = 1 / own
	}
}

// readErrors takes the points' standard errors from their repeats, on the line's scale.
func (l *line) readErrors() {
	t := l.track
	l.errors = make([]float64, len(l.x))
	for i := range l.errors {
		l.errors[i] = t.scaledError(t.values[l.offset+i], t.errorAt(l.offset+i))
	}
	l.usualError = stats.Median(l.errors)
}

// extraVariance is what a point's repeats add to its noise, where they scatter far more than is usual.
func (l *line) extraVariance(repeatError float64) float64 {
	usual := usualRepeats * l.usualError
	return max(0, repeatError*repeatError-usual*usual)
}

// repeatsAgree reports whether the scatter of repeats accounts for the line's noise, and so vouches for it.
func (l *line) repeatsAgree() bool { return l.scale < usualRepeats*l.usualError }

// fitWander measures slow drift by how much each residual resembles those just before it.
func (l *line) fitWander() {
	var own, cross, recent float64
	for i, y := range l.y {
		z := clamp((y-l.levels[i])*l.precision[i], scoreLimit)
		own, cross, recent = own+z*z, cross+z*recent, recent+z
		l.scratch[i] = z
		if i >= lags {
			recent -= l.scratch[i-lags]
		}
	}
	correlation := cross/(own+1e-9)/lags - chanceErrors/math.Sqrt(float64(lags*len(l.y)))
	l.wander = max(0, correlation) * l.scale * l.scale
}

// bounds returns the start of the level before cut k, and the end of the level after it.
func (l *line) bounds(k int) (from, to int) { return l.edge(k - 1), l.edge(k + 1) }

// edge is the position of cut k, or the line's start or end if there is no such cut.
func (l *line) edge(k int) int {
	switch {
	case k < 0:
		return 0
	case k >= len(l.cuts):
		return len(l.y)
	}
	return l.cuts[k].at
}

// fitLevels fits the signal's level between the cuts.
func (l *line) fitLevels() {
	for k := 0; k <= len(l.cuts); k++ {
		from, to := l.edge(k-1), l.edge(k)
		l.setLevel(from, to, l.slice(from, to).fit(roughMedian(l.y[from:to]), 2).level)
	}
	l.outdated = false
}

func (l *line) setLevel(from, to int, level float64) {
	for i := from; i < to; i++ {
		l.levels[i] = level
	}
}

// position is that of the first point at or after a run.
func (l *line) position(run int) int {
	if 0 <= run && run < len(l.at) && int(l.at[run]) == run {
		return run
	}
	position, _ := slices.BinarySearch(l.at, int32(run))
	return position
}

func (l *line) insert(c cut) {
	k, taken := slices.BinarySearchFunc(l.cuts, c.at, func(c cut, at int) int { return c.at - at })
	if !taken {
		l.cuts, l.outdated = slices.Insert(l.cuts, k, c), true
	}
}

func (l *line) remove(k int) { l.cuts, l.outdated = slices.Delete(l.cuts, k, k+1), true }
