package detect

import (
	"cmp"
	"math"
	"slices"
)

// candidate is a run at which several lines may have stepped for one cause.
type candidate struct {
	run      int
	strength float64
	// common is the step of the suite as a whole at this run, if its own test saw one.
	common *commonStep
}

// candidates lists the runs worth testing, the clearest first.
func (w *window) candidates() []candidate {
	votes, strength := w.countVotes()
	pooled := [2][]float64{make([]float64, w.runs+1), make([]float64, w.runs+1)}
	for _, l := range w.lines {
		l.scan(pooled)
	}
	var found []candidate
	for _, common := range w.commonSteps() {
		found = append(found, candidate{common.at, math.Inf(1), &common})
	}
	lines := float64(len(w.lines))
	peaks := func(evidence []float64, run int) bool {
		return evidence[run] > scanBar+scanShare*lines &&
			evidence[run] >= slices.Max(evidence[max(0, run-scanApart):min(w.runs, run+scanApart+1)])
	}
	for run := 1; run < w.runs; run++ {
		if votes[run] >= max(2, voteShare*lines) || peaks(pooled[0], run) || peaks(pooled[1], run) {
			found = append(found, candidate{run: run, strength: strength[run] + max(pooled[0][run], pooled[1][run])})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.strength, a.strength) })
	return found
}

// countVotes counts the cuts at each run. One that is unsure of its place counts
// twice, since other lines could settle it.
func (w *window) countVotes() (votes, strength []float64) {
	votes, strength = make([]float64, w.runs+1), make([]float64, w.runs+1)
	for _, l := range w.lines {
		for _, c := range l.cuts {
			if math.Abs(c.size) > l.notable {
				votes[l.slot[c.at]] += float64(1 + index(c.reach != alone || c.first < c.last))
				strength[l.slot[c.at]] += min(mostStrength, leastStrength+max(0, c.logOdds))
			}
		}
	}
	return votes, strength
}

// scan adds to each run the line's evidence for a further step there, down and up.
func (l *line) scan(pooled [2][]float64) {
	for k := 0; k <= len(l.cuts); k++ {
		from, to := l.edge(k-1), l.edge(k)
		sum, weight := 0.0, 0.0
		for i := from; i < to; i++ {
			p := l.precision[i]
			l.scratch[i] = clamp((l.y[i]-l.levels[i])*p, outlierLimit) * p
			sum += l.scratch[i]
			weight += p * p
		}
		left, leftWeight, inverse := 0.0, 0.0, 1/weight
		for i := from + 1; i <= to-shortest; i++ {
			left += l.scratch[i-1]
			leftWeight += l.precision[i-1] * l.precision[i-1]
			gap, information := sum*leftWeight*inverse-left, leftWeight*(1-leftWeight*inverse)
			variance := deviationPerScale * deviationPerScale * information * (1 + information*l.wander)
			if gap*gap > faintSquare*variance && variance > 0 && math.Abs(gap) > l.notable*information {
				pooled[index(gap > 0)][l.slot[i]] += (gap*gap/variance - faintSquare) / 2
			}
		}
	}
}
