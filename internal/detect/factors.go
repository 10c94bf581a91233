package detect

import "math"

// factorFit finds the patterns in which the lines' noise moves together, by
// principal components of a table whose gaps and outliers are filled from the fit.
type factorFit struct {
	*window
	// basis is orthonormal over the runs, and strength is the variance along each
	// direction, in units of the lines' own noise.
	basis    []vector
	strength vector
	// beside is the strength that is left without the line that gives most.
	beside vector
}

// learnFactors sets the window's rank, and the lines' loadings and own noise.
// While steps may still be hidden it looks at moves from run to run, or a
// step in several lines would pass for a pattern.
func (w *window) learnFactors(fromMoves bool) {
	w.rank = min(maxFactors, len(w.lines)/linesPerFactor, w.runs/runsPerFactor)
	if w.rank == 0 {
		return
	}
	f := &factorFit{window: w, basis: make([]vector, w.runs)}
	w.eachLine(func(_ int, l *line) { l.writeNoise(fromMoves) })
	weights := f.runWeights()
	w.eachLine(func(_ int, l *line) { l.startFit(weights) })
	for t := range f.basis {
		for k := range w.rank {
			f.basis[t][k] = math.Sin(float64((t + 1) * (t + 7*k + 3) * (k + 1))) // any fixed jumble will do
		}
	}
	f.iterate()
	var kept vector
	for range factorRounds {
		f.iterate()
		kept = f.keptShares()
		w.eachLine(func(_ int, l *line) { f.refit(l, &kept) })
	}
	for w.rank > 0 && kept[w.rank-1] == 0 {
		w.rank--
	}
}

func (l *line) writeNoise(fromMoves bool) {
	noise, x, levels := l.byRun, l.x, l.levels
	for t := range noise {
		noise[t] = math.NaN()
	}
	previous := math.NaN()
	for j, slot := range l.slot {
		value := x[j] - levels[j]
		if fromMoves {
			value, previous = (value-previous)*(1/math.Sqrt2), value
		}
		if int(slot) < len(noise) {
			noise[slot] = value
		}
	}
}

// runWeights shrinks the runs that are wild as a whole, so that a few cannot dictate the patterns.
func (f *factorFit) runWeights() []float64 {
	weights, counts := make([]float64, f.runs), make([]float64, f.runs)
	for _, l := range f.lines {
		precision := 1 / l.rawScale
		for t, value := range l.byRun {
			if !math.IsNaN(value) {
				weights[t] += math.Sqrt(math.Abs(value) * precision)
				counts[t]++
			}
		}
	}
	for t, sum := range weights {
		root := sum / max(1, counts[t])
		weights[t] = 1 / max(1, root*root/runLimit)
	}
	return weights
}

// startFit weights a line's noise, and clips it as if there were no factors.
func (l *line) startFit(weights []float64) {
	noise, filled := l.byRun, l.filled
	l.ownScale = l.rawScale
	for t := range noise {
		noise[t], filled[t] = noise[t]*weights[t], 0
		if !math.IsNaN(noise[t]) {
			filled[t] = clamp(noise[t], cellLimit*l.rawScale)
		}
	}
}

// iterate is one round of subspace iteration.
func (f *factorFit) iterate() {
	next := make([]vector, f.runs)
	var sum, most vector
	for _, l := range f.lines {
		along := project(l.filled, f.basis)
		var scaled vector
		scaled.add(1/(l.ownScale*l.ownScale), &along)
		for k := range f.rank {
			part := along[k] * scaled[k] / float64(f.runs)
			sum[k], most[k] = sum[k]+part, max(most[k], part)
			f.beside[k] = sum[k] - most[k]
		}
		addOuter(next, l.filled, &scaled)
	}
	for k := range f.rank {
		for j := 0; j <= k; j++ {
			share := 0.0
			for t := range next {
				share += next[t][k] * next[t][j]
			}
			if j == k {
				f.strength[k] = math.Sqrt(share) / float64(f.runs)
				share = 1 - 1/math.Sqrt(share+1e-12)
			}
			for t := range next {
				next[t][k] -= share * next[t][j]
			}
		}
	}
	f.basis = next
}

func project(row []float64, basis []vector) vector {
	var a, b, c, d, e, f float64
	basis = basis[:len(row)]
	for t, value := range row {
		v := &basis[t]
		a, b, c, d, e, f = a+value*v[0], b+value*v[1], c+value*v[2], d+value*v[3], e+value*v[4], f+value*v[5]
	}
	return vector{a, b, c, d, e, f}
}

// addOuter adds to each of the sums its own multiple of a vector.
func addOuter(sums []vector, times []float64, v *vector) {
	a, b, c, d, e, f := v[0], v[1], v[2], v[3], v[4], v[5]
	sums = sums[:len(times)]
	for t, value := range times {
		sums[t].addParts(value, a, b, c, d, e, f)
	}
}

// expand writes, for each run, the basis weighted by a vector.
func expand(row []float64, basis []vector, along *vector) {
	if *along == (vector{}) {
		clear(row)
		return
	}
	a, b, c, d, e, f := along[0], along[1], along[2], along[3], along[4], along[5]
	basis = basis[:len(row)]
	for t := range row {
		v := &basis[t]
		row[t] = a*v[0] + b*v[1] + c*v[2] + d*v[3] + e*v[4] + f*v[5]
	}
}

// keptShares is the share of each direction that is a real factor, and 0 for one
// that chance, one line or a few runs could make.
func (f *factorFit) keptShares() (kept vector) {
	runs := float64(f.runs)
	edge := math.Pow(1+math.Sqrt(float64(len(f.lines))/runs), 2) // Marchenko and Pastur
	for k := range f.rank {
		broad := 0.0
		for t := range f.basis {
			broad += min(f.basis[t][k]*f.basis[t][k], spikeLimit/runs)
		}
		if f.strength[k]*broad > edgeMargin*edge && f.beside[k] > leastBeside {
			kept[k] = 1 - 1/f.strength[k]
		}
	}
	return kept
}

// refit sets a line's loading and own noise from the basis, and fills its row from the fit.
func (f *factorFit) refit(l *line, kept *vector) {
	filled := l.filled
	var along vector
	if *kept != (vector{}) {
		along = project(filled, f.basis)
	}
	// The line has a say in its own fit, and ownSay is the variance that this hides.
	ownSay, used := 0.0, 0
	for k := range along {
		l.loading[k] = along[k] * math.Sqrt(kept[k]/float64(f.runs))
		along[k] *= kept[k]
		if kept[k] > 0 {
			ownSay += l.loading[k] * l.loading[k] / f.strength[k]
			used++
		}
	}
	expand(filled, f.basis, &along)
	residuals := fillWithin(filled, l.byRun, cellLimit*l.ownScale, l.scratch)
	free := len(residuals) - used
	if free < leastFreedom {
		l.loading, l.ownScale = vector{}, l.rawScale
		clear(filled)
		return
	}
	own := deviationPerScale * fitScale(residuals, l.ownScale/deviationPerScale, l.least)
	l.ownScale = math.Sqrt(own*own*float64(len(residuals))/float64(free) + ownSay)
}

// fillWithin moves a fit to the values that there are, by no more than a limit. It lists their residuals in scratch.
func fillWithin(fit, values []float64, limit float64, scratch []float64) []float64 {
	fit, count := fit[:len(values)], 0
	for t, value := range values {
		if math.IsNaN(value) {
			continue
		}
		residual := value - fit[t]
		fit[t] += clamp(residual, limit)
		scratch[count] = residual
		count++
	}
	return scratch[:count]
}
