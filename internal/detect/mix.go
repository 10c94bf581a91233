package detect

import (
	"math"
	"slices"
)

// mixShifted reports whether the results on both sides of cut k come from the same
// few levels, in other shares. That is a pool of machines changing its mix: a real step moves every level.
func (l *line) mixShifted(k int) bool {
	from, to := l.bounds(k)
	at, size := l.cuts[k].at, l.cuts[k].size
	copy(l.scratch[from:to], l.x[from:to])
	if l.flips != nil {
		for i := from; i < to; i++ {
			l.scratch[i] = l.track.scaled(l.track.values[l.offset+i])
		}
	}
	before, after := l.scratch[from:at], l.scratch[at:to]
	slices.Sort(before)
	slices.Sort(after)
	within := math.Abs(size) * sameLevel
	gone, fresh := strangers(before, after, 0, within), strangers(after, before, 0, within)
	if l.flips != nil && math.Abs(math.Abs(size)-l.flips.gap) < within {
		// A step as large as the flips is a flip that was missed, unless it reaches new ground.
		return min(float64(gone)/float64(len(before)), float64(fresh)/float64(len(after))) < leastModeShare
	}
	moved := strangers(before, after, size, within) + strangers(after, before, -size, within)
	return moved >= 2*(gone+fresh)+leastStrangers
}

// strangers counts the sorted values that, once shifted, have none of the sorted others close by.
func strangers(values, others []float64, shift, within float64) (count int) {
	for _, value := range values {
		for len(others) > 0 && others[0] < value+shift-within {
			others = others[1:]
		}
		if len(others) == 0 || others[0] > value+shift+within {
			count++
		}
	}
	return count
}
