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
	if z <= proposeSplit || z*l.scale*math.Sqrt(float64(to-from)/float64(at*(to-from-at))) <= l.notable {
		z = 0 // a split that is not worth making must not outbid an excursion
	}
	start, end, excess := bestExcursion(scores)
	var splits [2]int
	switch {
	case excess > max(proposeExcursion, z*z/2) && end-start < len(scores):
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
// sides differ most, and by how many standard errors.
func bestSplit(scores, precision []float64) (at int, z float64) {
	precision = precision[:len(scores)]
	sum, weight := 0.0, 0.0
	for i, score := range scores {
		sum += clamp(score, scoreLimit) * precision[i]
		weight += precision[i] * precision[i]
	}
	mean, left, leftWeight, best := sum/weight, 0.0, 0.0, 0.0
	for i, score := range scores[:len(scores)-shortest] {
		left += clamp(score, scoreLimit) * precision[i]
		leftWeight += precision[i] * precision[i]
		gap, variance := left-mean*leftWeight, leftWeight*(weight-leftWeight)
		if gap*gap > best*variance && variance > 0 && i+1 >= shortest {
			at, best = i+1, gap*gap/variance
		}
	}
	return at, math.Sqrt(best * weight)
}

// bestExcursion finds the stretch that lies furthest to one side, which CUSUM
// misses if it is short. Each point counts for what it has beyond an allowance.
func bestExcursion(scores []float64) (start, end int, excess float64) {
	var up, down float64
	var upFrom, downFrom int
	for i, score := range scores {
		score = clamp(score, excursionLimit)
		up += score - allowance
		if up <= 0 {
			up, upFrom = 0, i+1
		} else if worth(up, upFrom, i+1, len(scores)) > excess {
			start, end, excess = upFrom, i+1, up
		}
		down -= score + allowance
		if down <= 0 {
			down, downFrom = 0, i+1
		} else if worth(down, downFrom, i+1, len(scores)) > excess {
			start, end, excess = downFrom, i+1, down
		}
	}
	return start, end, excess
}

// worth is an excursion's excess, or nothing if it is too short to be a level where it lies.
func worth(excess float64, start, end, count int) float64 {
	if end-start >= leastStay || end-start >= shortest && (start < shortest || end > count-shortest) {
		return excess
	}
	return 0
}
