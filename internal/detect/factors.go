package detect

import "math"

// factorFit finds the patterns in which the lines' noise moves together, by
// principal components of a table whose gaps and outliers are filled from the fit.
type factorFit struct {
	*window
	// noise has a row for each line and a column for each run, with NaN for a gap; filled is its cleaned copy.
	noise, filled []float64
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
	if w.table == nil {
		w.table = make([]float64, 2*len(w.lines)*w.runs)
	}
	half := len(w.table) / 2
	f := &factorFit{window: w, noise: w.table[:half], filled: w.table[half:], basis: make([]vector, w.runs)}
	w.eachLine(func(i int, l *line) { l.writeNoise(f.row(f.noise, i), fromMoves) })
	weights := f.runWeights()
	w.eachLine(func(i int, l *line) { f.start(i, l, weights) })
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
		w.eachLine(func(i int, l *line) { f.refit(i, l, &kept) })
	}
	for w.rank > 0 && kept[w.rank-1] == 0 {
		w.rank--
	}
}

func (f *factorFit) row(table []float64, i int) []float64 { return table[i*f.runs : (i+1)*f.runs] }

func (l *line) writeNoise(row []float64, fromMoves bool) {
	for t := range row {
		row[t] = math.NaN()
	}
	previous := math.NaN()
	for j, slot := range l.slot {
		value := l.x[j] - l.levels[j]
		if fromMoves {
			value, previous = (value-previous)*(1/math.Sqrt2), value
		}
		if int(slot) < len(row) {
			row[slot] = value
		}
	}
}

// runWeights shrinks the runs that are wild as a whole, so that a few cannot dictate the patterns.
func (f *factorFit) runWeights() []float64 {
	weights, counts := make([]float64, f.runs), make([]float64, f.runs)
	for i, l := range f.lines {
		precision := 1 / l.rawScale
		for t, value := range f.row(f.noise, i) {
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

// start weights a line's row, and clips it as if there were no factors.
func (f *factorFit) start(i int, l *line, weights []float64) {
	noise, filled := f.row(f.noise, i), f.row(f.filled, i)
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
	for i, l := range f.lines {
		row := f.row(f.filled, i)
		along := project(row, f.basis)
		var scaled vector
		scaled.add(1/(l.ownScale*l.ownScale), &along)
		for k := range f.rank {
			part := along[k] * scaled[k] / float64(f.runs)
			sum[k], most[k] = sum[k]+part, max(most[k], part)
			f.beside[k] = sum[k] - most[k]
		}
		for t, value := range row {
			next[t].add(value, &scaled)
		}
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
func (f *factorFit) refit(i int, l *line, kept *vector) {
	noise, filled := f.row(f.noise, i), f.row(f.filled, i)
	along := project(filled, f.basis)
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
	residuals, limit := l.scratch[:0], cellLimit*l.ownScale
	for t, value := range noise {
		filled[t] = along.dot(&f.basis[t])
		if residual := value - filled[t]; !math.IsNaN(residual) {
			residuals = append(residuals, residual)
			filled[t] += clamp(residual, limit)
		}
	}
	free := len(residuals) - used
	if free < leastFreedom {
		l.loading, l.ownScale = vector{}, l.rawScale
		clear(filled)
		return
	}
	own := deviationPerScale * fitScale(residuals, l.ownScale/deviationPerScale, l.least)
	l.ownScale = math.Sqrt(own*own*float64(len(residuals))/float64(free) + ownSay)
}
