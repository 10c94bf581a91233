package detect

import "math"

// propose appends the positions in a stretch at which a quick test sees a step or an excursion.
func (l *line) propose(found []int, from, to int) []int {
	if to-from < 2*shortest {
		return found
	}
	part, scores := l.slice(from, to), l.scratch[from:to]
	level := part.refine(roughMedian(part.y), 1)
	l.setLevel(from, to, level)
	for i, y := range part.y {
		scores[i] = (y - level) * part.precision[i]
	}
	at, z := bestSplit(scores, part.precision)
	if z > 0 && z*l.scale*math.Sqrt(float64(to-from)/float64(at*(to-from-at))) <= l.notable {
		z = 0 // a split that is not worth making must not outbid an excursion
	}
	start, end := bestExcursion(scores, max(proposeExcursion, z*z/2))
	var splits [2]int
	switch {
	case start < end && end-start < len(scores):
		splits = [2]int{from + start, from + end}
	case z > 0:
		splits[0] = from + at
	}
	last := from
	for _, split := range splits {
		if split-last >= shortest && to-split >= shortest {
			found = append(l.propose(found, last, split), split)
			last = split
		}
	}
	if last == from {
		return found
	}
	return l.propose(found, last, to)
}

// bestSplit is the CUSUM test on clipped scores: the position at which the two
// sides differ most, and by how many standard errors. Both are 0 if that is no more than proposeSplit.
func bestSplit(scores, precision []float64) (at int, z float64) {
	precision = precision[:len(scores)]
	sum, weight := 0.0, 0.0
	for i, score := range scores {
		sum += clamp(score, scoreLimit) * precision[i]
		weight += precision[i] * precision[i]
	}
	mean, left, leftWeight, best := sum/weight, 0.0, 0.0, proposeSplit*proposeSplit/weight
	for i, score := range scores[:len(scores)-shortest] {
		left += clamp(score, scoreLimit) * precision[i]
		leftWeight += precision[i] * precision[i]
		gap, variance := left-mean*leftWeight, leftWeight*(weight-leftWeight)
		if gap*gap > best*variance && variance > 0 && i+1 >= shortest {
			at, best = i+1, gap*gap/variance
		}
	}
	if at == 0 {
		return 0, 0
	}
	return at, math.Sqrt(best * weight)
}

// bestExcursion finds the stretch that lies furthest to one side, which CUSUM
// misses if it is short. Each point counts for what it has beyond an allowance.
// The stretch is empty if none has more than the given excess.
func bestExcursion(scores []float64, excess float64) (start, end int) {
	var up, down float64
	var upFrom, downFrom int
	for i, score := range scores {
		score = clamp(score, excursionLimit)
		// The resets compile to no branch, which noise would mispredict.
		up, down = max(0, up+(score-allowance)), max(0, down-(score+allowance))
		if up <= 0 {
			upFrom = i + 1
		}
		if down <= 0 {
			downFrom = i + 1
		}
		if up > excess && isLevel(upFrom, i+1, len(scores)) {
			start, end, excess = upFrom, i+1, up
		}
		if down > excess && isLevel(downFrom, i+1, len(scores)) {
			start, end, excess = downFrom, i+1, down
		}
	}
	return start, end
}

// isLevel reports whether an excursion among that many points is long enough to be a level where it lies.
func isLevel(start, end, count int) bool {
	return end-start >= leastStay || end-start >= shortest && (start < shortest || end > count-shortest)
}
