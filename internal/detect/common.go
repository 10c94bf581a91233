package detect

import (
	"math"

	"stepwatch/internal/stats"
)

// commonStep is a step of the suite as a whole.
type commonStep struct {
	place
	size, spread, gain float64
}

// commonSteps looks for steps in the level of the whole suite. The factors
// hide these from the single lines, as they look just like a slower machine.
func (w *window) commonSteps() (steps []commonStep) {
	if len(w.lines) < leastSuite || w.runs < leastMatchedRuns {
		return nil
	}
	m := w.matchRuns()
	for len(steps) < mostCommonSteps {
		s := m.bestStep()
		if !(s.gain >= hintGain) {
			break
		}
		steps = append(steps, s)
		if s.gain < sureGain {
			break
		}
		for t := s.at; t < w.runs; t++ {
			m.levels[t] -= s.size
		}
	}
	return steps
}

// residuals writes, for each run, how far the line is from its level, with outliers and gaps filled from the factors.
func (w *window) residuals(l *line, out []float64) {
	expand(out, w.factors, &l.loading)
	x, levels, precision := l.x, l.levels, l.precision
	for j, slot := range l.slot {
		if int(slot) < len(out) {
			out[slot] += clamp(x[j]-levels[j]-out[slot], outlierLimit/precision[j])
		}
	}
}

// commonLevels is the level of the whole suite in each run.
func (w *window) commonLevels() []float64 {
	levels, residuals := make([]float64, w.runs), make([]float64, w.runs)
	sizes, total := make([][]float64, w.runs+1), 0.0
	for _, l := range w.lines {
		weight := 1 / (l.ownScale * l.ownScale)
		total += weight
		w.residuals(l, residuals)
		for t, residual := range residuals {
			levels[t] += weight * residual
		}
		for _, c := range l.cuts {
			sizes[l.slot[c.at]] = append(sizes[l.slot[c.at]], c.size)
		}
	}
	// Steps that most lines already have are put back, to be judged afresh.
	shift := 0.0
	for t := range levels {
		if 2*len(sizes[t]) > len(w.lines) {
			shift += stats.Median(append(sizes[t], make([]float64, max(0, len(w.lines)-len(sizes[t])))...))
		}
		levels[t] = levels[t]/total + shift
	}
	return levels
}

// logSum is the logarithm of the sum of two numbers given as logarithms.
func logSum(a, b float64) float64 { return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b))) }
