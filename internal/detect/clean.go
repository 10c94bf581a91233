package detect

import "math"

// cell is one line's result in one run.
type cell struct {
	loading vector
	// own and raw are the inverses of the line's scales.
	residual, own, raw float64
	weight             float64
	// predicted is what the other lines say of the residual, and score the rest of it, in the line's own scales.
	predicted, score float64
	// byRun is the line's own, which takes the prediction.
	byRun []float64
}

// cleanLines estimates each run's factors and noisiness, and takes from each
// line what the other lines predict of it.
func (w *window) cleanLines() {
	if len(w.lines) == 1 {
		l := w.lines[0]
		copy(l.y, l.x)
		l.fitNoise(w.runScale)
		return
	}
	w.eachLine(func(_ int, l *line) { l.writeNoise(false) })
	parts := max(1, w.workers)
	inParallel(parts, parts, func(k int) { w.cleanRuns(k*w.runs/parts, (k+1)*w.runs/parts) })
	w.eachLine(func(_ int, l *line) {
		l.subtract(l.byRun)
		l.fitNoise(w.runScale)
	})
}

// subtract sets the signal to what a prediction for each run leaves of the line.
func (l *line) subtract(predicted []float64) {
	y := l.y
	copy(y, l.x)
	for j, slot := range l.slot {
		if int(slot) < len(predicted) {
			y[j] -= predicted[slot]
		}
	}
}

// cleanRuns replaces each line's noise in some runs by what the other lines predict of it.
func (w *window) cleanRuns(from, to int) {
	all, scores := make([]cell, len(w.lines)), make([]float64, len(w.lines))
	for i, l := range w.lines {
		all[i] = cell{loading: l.loading, own: 1 / l.ownScale, raw: 1 / l.rawScale, byRun: l.byRun}
	}
	cells := make([]*cell, 0, len(all))
	for t := from; t < to; t++ {
		cells = cells[:0]
		for i := range all {
			c := &all[i]
			c.residual = c.byRun[t]
			if !math.IsNaN(c.residual) {
				cells = append(cells, c)
			}
		}
		if len(cells) == 0 {
			continue
		}
		w.factors[t] = predictRun(cells, w.rank)
		for i, c := range cells {
			c.byRun[t], scores[i] = c.predicted, c.score
		}
		count := float64(len(cells))
		w.runScale[t] = math.Pow(deviationPerScale*scaleOf(scores[:len(cells)], quietest), count/(count+runScalePrior))
	}
}

// predictRun predicts each of a run's cells from the others, and returns the run's factors.
func predictRun(cells []*cell, rank int) vector {
	if rank == 0 {
		for _, c := range cells {
			c.predicted, c.score = 0, c.residual*c.own
		}
		return vector{}
	}
	fit, factors := fitRun(cells, rank)
	for _, c := range cells {
		// Dividing by one less the leverage leaves the line out of its own prediction.
		left := max(1-mostLeverage, 1-c.weight*fit.variance(&c.loading))
		miss := (c.residual - c.loading.dot(&factors)) / left
		c.predicted, c.score = c.residual-miss, miss*c.own*math.Sqrt(left)
	}
	return factors
}

// fitRun fits one run's factors by robust regression across the lines.
func fitRun(cells []*cell, rank int) (fit regression, factors vector) {
	// At first an outlier is what stands out from how far the run as a whole is off.
	roots := 0.0
	for _, c := range cells {
		roots += math.Sqrt(math.Abs(c.residual) * c.raw)
	}
	calm := 1 / max(1, math.Pow(roots/float64(len(cells)), 2))
	prior := ones
	for round := range scoreRounds {
		fit = newRegression(rank, &prior)
		for _, c := range cells {
			z := c.residual * c.raw * calm
			if round > 0 {
				z = (c.residual - c.loading.dot(&factors)) * c.own
			}
			c.weight = c.own * c.own * (tail + 1) / (tail + z*z)
		}
		for _, c := range cells {
			fit.observe(&c.loading, c.residual, c.weight)
		}
		factors = fit.solve()
		for k, factor := range factors {
			prior[k] = (tail + 1) / (tail + factor*factor)
		}
	}
	return fit, factors
}
