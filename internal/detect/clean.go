package detect

import "math"

// cell is one line's result in one run.
type cell struct {
	loading vector
	// own and raw are the inverses of the line's scales.
	residual, own, raw float64
	weight             float64
	line               *line
	position           int
}

// cleanLines estimates each run's factors and noisiness, and takes from each
// line what the other lines predict of it.
func (w *window) cleanLines() {
	w.eachLine(func(_ int, l *line) { copy(l.y, l.x) })
	if len(w.lines) > 1 {
		inParallel(w.workers, (w.runs+runsPerBatch-1)/runsPerBatch, func(batch int) {
			w.cleanRuns(batch*runsPerBatch, min(w.runs, (batch+1)*runsPerBatch))
		})
	}
	w.eachLine(func(_ int, l *line) { l.fitNoise(w.runScale) })
}

func (w *window) cleanRuns(from, to int) {
	all, scores := make([]cell, len(w.lines)), make([]float64, len(w.lines))
	for i, l := range w.lines {
		all[i] = cell{loading: l.loading, own: 1 / l.ownScale, raw: 1 / l.rawScale, line: l, position: l.position(from)}
	}
	cells := make([]*cell, 0, len(all))
	for t := from; t < to; t++ {
		cells = cells[:0]
		for i := range all {
			if c := &all[i]; c.position < len(c.line.at) && int(c.line.at[c.position]) == t {
				c.residual = c.line.x[c.position] - c.line.levels[c.position]
				cells = append(cells, c)
			}
		}
		if len(cells) == 0 {
			continue
		}
		fit, factors := fitRun(cells, w.rank)
		for i, c := range cells {
			// Dividing by one less the leverage leaves the line out of its own prediction.
			left := max(1-mostLeverage, 1-c.weight*fit.variance(&c.loading))
			miss := (c.residual - c.loading.dot(&factors)) / left
			c.line.y[c.position] += miss - c.residual
			scores[i] = miss * c.own * math.Sqrt(left)
			c.position++
		}
		count := float64(len(cells))
		w.factors[t] = factors
		w.runScale[t] = math.Pow(deviationPerScale*scaleOf(scores[:len(cells)], quietest), count/(count+runScalePrior))
	}
}

// fitRun fits one run's factors by robust regression across the lines.
func fitRun(cells []*cell, rank int) (fit regression, factors vector) {
	if rank == 0 {
		return fit, factors
	}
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
			fit.observe(&c.loading, c.residual, c.weight)
		}
		factors = fit.solve()
		for k, factor := range factors {
			prior[k] = (tail + 1) / (tail + factor*factor)
		}
	}
	return fit, factors
}
