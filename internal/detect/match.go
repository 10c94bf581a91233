package detect

import (
	"math"
	"slices"
)

// match says that two runs have a like shape over the suite, whatever their
// levels, as runs on one kind of machine do. So one predicts the other's level.
type match struct {
	other int
	// precision is the inverse of how far apart their levels are expected to be.
	precision, weight float64
}

// matching is the suite's level in each run, and each run's closest matches.
type matching struct {
	levels  []float64
	matches [][]match
}

// shapes has a row for each run: some lines' residuals, less their mean, in units of their noise.
func (w *window) shapes() [][]float64 {
	width := min(shapeLines, len(w.lines))
	table, residuals := make([]float64, w.runs*width), make([]float64, w.runs)
	weights, total := make([]float64, width), 0.0
	for i := range weights {
		l := w.lines[i*len(w.lines)/width]
		weights[i] = 1 / l.ownScale
		total += weights[i] * weights[i]
		w.residuals(l, residuals)
		for t, residual := range residuals {
			table[t*width+i] = residual
		}
	}
	shapes := slices.Collect(slices.Chunk(table, width))
	for _, shape := range shapes {
		mean := 0.0
		for i, residual := range shape {
			mean += residual * weights[i] * weights[i] / total
		}
		for i := range shape {
			shape[i] = (shape[i] - mean) * weights[i]
		}
	}
	return shapes
}

func (w *window) matchRuns() *matching {
	m := &matching{levels: w.commonLevels(), matches: closestShapes(w.shapes())}
	// Levels differ in proportion to shapes. The matches hold squared distances so far.
	var gaps []float64
	for t, matches := range m.matches {
		for _, e := range matches {
			gaps = append(gaps, (m.levels[t]-m.levels[e.other])/math.Sqrt(e.weight))
		}
	}
	width := matchWidth * scaleOf(gaps, tie)
	for _, matches := range m.matches {
		total := 0.0
		for _, e := range matches {
			total += 1 / e.weight
		}
		for i, e := range matches {
			precision := 1 / math.Sqrt(width*width*e.weight+leastWidth*leastWidth)
			matches[i] = match{e.other, precision, precision / e.weight / total}
		}
		slices.SortFunc(matches, func(a, b match) int { return a.other - b.other })
	}
	return m
}

// closestShapes lists each run's matches, closest first, with the squared distance as their weight.
func closestShapes(shapes [][]float64) [][]match {
	all, room := make([][]match, len(shapes)), make([]match, matchCount*len(shapes))
	for t := range all {
		all[t] = room[t*matchCount : t*matchCount : (t+1)*matchCount]
	}
	offer := func(t, other int, distance float64) {
		list := all[t]
		if len(list) < matchCount {
			list = append(list, match{})
		} else if distance >= list[matchCount-1].weight-tie {
			return
		}
		k := len(list) - 1
		for ; k > 0 && list[k-1].weight > distance+tie; k-- {
			list[k] = list[k-1]
		}
		list[k], all[t] = match{other: other, weight: distance}, list
	}
	for t, shape := range shapes {
		for s := t + matchApart + 1; s < len(shapes); s++ {
			distance, other := leastDistance, shapes[s][:len(shape)]
			for i, value := range shape {
				distance += (value - other[i]) * (value - other[i])
			}
			offer(t, s, distance)
			offer(s, t, distance)
		}
	}
	return all
}

// density is what a match adds to the density of a level that lies a gap above it: Student's t with three degrees.
func (e *match) density(gap float64) float64 {
	z := gap * e.precision
	base := 1 + z*z*(1.0/3)
	return e.weight / (base * base)
}

// sweep writes the gain of a step of one size at each run. Only matches that
// straddle the step feel it, so a run's density changes only where the step passes it or one of them.
func (m *matching) sweep(gains []float64, size float64) {
	for t := range gains {
		gains[t] = 1
	}
	for t, matches := range m.matches {
		var still [matchCount]float64
		unmoved := strayDensity
		for i := range matches {
			still[i] = matches[i].density(m.levels[t] - m.levels[matches[i].other])
			unmoved += still[i]
		}
		// The matches are in order of run. A step that has passed some of the earlier ones
		// lies between those and run t.
		density, i := unmoved, 0
		for ; i < len(matches) && matches[i].other < t; i++ {
			e := &matches[i]
			next := density + e.density(m.levels[t]-size-m.levels[e.other]) - still[i]
			gains[e.other+1] *= next / density
			density = next
		}
		beyond := unmoved
		for j := len(matches) - 1; j >= i; j-- {
			e := &matches[j]
			next := beyond + e.density(m.levels[t]+size-m.levels[e.other]) - still[j]
			gains[e.other+1] *= beyond / next
			beyond = next
		}
		gains[t+1] *= beyond / density
	}
	sum := 0.0
	for t, ratio := range gains {
		sum += math.Log(ratio)
		gains[t] = matchTrust * sum
	}
}

// bestStep finds the step that best brings each run's level into line with its matches'.
func (m *matching) bestStep() commonStep {
	runs := len(m.levels)
	type option struct{ score, size, gain float64 }
	gains, profile, best := make([]float64, runs+1), make([]float64, runs), make([]option, runs)
	for magnitude := leastCommon; magnitude < mostCommon; magnitude *= sizeRatio {
		prior := math.Log(sizeDensity(magnitude, 0) * magnitude * (sizeRatio - 1))
		for _, size := range [...]float64{magnitude, -magnitude} {
			m.sweep(gains, size)
			for t := shortest; t <= runs-shortest; t++ {
				switch o := (option{gains[t] + prior, size, gains[t]}); {
				case best[t].size == 0:
					profile[t], best[t] = o.score, o
				case o.score > best[t].score:
					best[t] = o
					fallthrough
				case o.score > profile[t]-hopeless:
					profile[t] = logSum(o.score, profile[t])
				}
			}
		}
	}
	at := highest(profile, shortest, runs-shortest+1)
	peak := profile[at]
	s := commonStep{place: locate(profile, shortest, runs-shortest+1, at), size: best[at].size}
	s.spread = math.Abs(s.size) * max((sizeRatio-1)/2.5, 1/math.Sqrt(2*max(1, best[at].gain)))
	s.gain = peak + math.Log(s.nearby) + sizeCost(s.size, s.spread)
	return s
}
