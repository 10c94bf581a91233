package detect

import (
	"math"
	"slices"

	"stepwatch/internal/stats"
)

// flipping is a line that moves back and forth between two levels.
type flipping struct {
	gap float64
	// high tells for each point whether it is at the upper level.
	high  []bool
	flips int
}

// findFlips looks for two levels in the moves from point to point, where they
// show as many jumps of one size, whatever steps the line also has. It returns nil if there are none.
func (l *line) findFlips() *flipping {
	gap, noise, jumps := l.commonJump()
	if jumps == 0 {
		return nil
	}
	f := &flipping{gap: gap, high: make([]bool, len(l.y))}
	if f.trace(l.y, noise, [2]float64{firstRate, firstRate}); f.flips < leastFlips {
		return nil
	}
	if f.trace(l.y, noise, f.leavingRates()); f.flips < leastFlips || float64(f.flips) < flipShare*float64(jumps) {
		return nil
	}
	if share := f.highShare(); min(share, 1-share) < leastModeShare {
		return nil
	}
	return f
}

// commonJump returns the size that most of the line's jumps have, the noise of
// a move, and the number of jumps. That is 0 if they have no common size.
func (l *line) commonJump() (gap, noise float64, count int) {
	moves, lowest, large := l.scratch[:len(l.y)-1], max(l.least, l.notable/3), 0
	for i := range moves {
		moves[i] = math.Abs(l.y[i+1] - l.y[i])
		large += index(moves[i] > flipScales*lowest)
	}
	if large < leastFlips {
		return 0, 0, 0
	}
	// Even if it flips at most runs, the smallest quarter of the moves stay on one level.
	scale := max(lowest, stats.Select(moves, len(moves)/4)/quartilePerScale)
	jumps := slices.DeleteFunc(moves, func(move float64) bool { return move <= flipScales*scale })
	if len(jumps) < leastFlips {
		return 0, 0, 0
	}
	gap = stats.Select(jumps, len(jumps)/2)
	noise = max(math.Sqrt2*scale, gap/(2*flipScales))
	alike := 0
	for _, jump := range jumps {
		alike += index(math.Abs(jump-gap) < 2*noise)
	}
	if gap < (flipScales+1)*scale || alike < leastFlips || float64(alike) < flipShare*float64(len(jumps)) {
		return 0, 0, 0
	}
	return gap, noise, len(jumps)
}

// trace finds the likeliest sequence of levels (Viterbi), given the chance of leaving each in a run.
func (f *flipping) trace(y []float64, noise float64, leaving [2]float64) {
	surprise := func(move float64) float64 { return min(stepCost, move*move/(2*noise*noise)) }
	var stay, leave, cost [2]float64
	for level, rate := range leaving {
		stay[level], leave[level] = -math.Log1p(-rate), -math.Log(rate)
	}
	flipped := make([][2]bool, len(y))
	for i := 1; i < len(y); i++ {
		move := y[i] - y[i-1]
		steady := surprise(move)
		held := [2]float64{cost[0] + stay[0] + steady, cost[1] + stay[1] + steady}
		moved := [2]float64{cost[1] + leave[1] + surprise(move+f.gap), cost[0] + leave[0] + surprise(move-f.gap)}
		for level := range cost {
			cost[level], flipped[i][level] = min(held[level], moved[level]), moved[level] < held[level]
		}
	}
	level := index(cost[1] < cost[0])
	f.flips = 0
	for i := len(y) - 1; i >= 0; i-- {
		f.high[i] = level == 1
		if flipped[i][level] {
			level = 1 - level
			f.flips++
		}
	}
}

// leavingRates is the chance of leaving each level in a run. It leaves out the
// longest stay, which may be a lasting step of the same size as the flips.
func (f *flipping) leavingRates() (rates [2]float64) {
	var stays, total, longest [2]float64
	length := 0.0
	for i, high := range f.high {
		length++
		if i+1 == len(f.high) || f.high[i+1] != high {
			level := index(high)
			stays[level]++
			total[level] += length
			longest[level] = max(longest[level], length)
			length = 0
		}
	}
	for level := range rates {
		rates[level] = (stays[level] - 1) / (total[level] - longest[level] + stays[level]/2)
	}
	return rates
}

// highShare is the share of points at the upper level.
func (f *flipping) highShare() float64 {
	count := 0.0
	for _, high := range f.high {
		count += float64(index(high))
	}
	return count / float64(len(f.high))
}

// rareMode is how far the rarer level lies above the other.
func (f *flipping) rareMode() float64 {
	if f.highShare() > 0.5 {
		return -f.gap
	}
	return f.gap
}

// fold moves the points of the rarer level onto the other, which leaves the steps that both levels take.
func (f *flipping) fold(values []float64) {
	rare := f.rareMode()
	for i, high := range f.high {
		if high == (rare > 0) {
			values[i] -= rare
		}
	}
}

// unfold puts the flips back.
func (f *flipping) unfold(values []float64) {
	rare := f.rareMode()
	for i, high := range f.high {
		if high == (rare > 0) {
			values[i] += rare
		}
	}
}

// settleFlips decides whose the flips in the raw lines are. If much of the
// suite has them they are the machines', and are left to the factors.
func (w *window) settleFlips() {
	count := 0
	for _, l := range w.lines {
		count += index(l.flips != nil)
	}
	for _, l := range w.lines {
		if count >= leastSuite && 3*count > len(w.lines) {
			l.flips = nil
		} else if l.flips != nil {
			l.flips.fold(l.x)
			l.rawScale, l.ownScale = l.scale, l.scale
		}
	}
}

// foldOwnFlips takes out for good the flips that the rest of the suite does not explain.
func (l *line) foldOwnFlips(runScale []float64) {
	if f := l.foldFlips(runScale); f != nil {
		f.fold(l.x)
		l.flips = f
	}
}

// foldFlips folds the signal if that describes it far better, and returns the flips that it took out, or nil.
func (l *line) foldFlips(runScale []float64) *flipping {
	f := l.findFlips()
	if f == nil {
		return nil
	}
	folded := new(room).divide(1, len(l.y)).line(0, len(l.y), 0)
	folded.slot, folded.errors, folded.usualError = l.slot, l.errors, l.usualError
	folded.least, folded.notable = l.least, l.notable
	copy(folded.y, l.y)
	f.fold(folded.y)
	if f.gap < flipScales*folded.jitter(runScale) {
		return nil
	}
	if folded.describe(runScale)+f.cost()+flipMargin > l.describe(runScale) {
		return nil
	}
	l.signal, l.cuts, l.levels, l.scale = folded.signal, folded.cuts, folded.levels, folded.scale
	return f
}

// describe segments the line afresh, and returns the negative log probability of its signal that way.
func (l *line) describe(runScale []float64) float64 {
	l.setScale(l.jitter(runScale), runScale)
	l.cuts = nil
	l.segment(keepOdds)
	cost := float64(len(l.y))*math.Log(l.scale) + stepCost*float64(len(l.cuts))
	for k := 0; k <= len(l.cuts); k++ {
		cost += l.slice(l.edge(k-1), l.edge(k)).fit(l.levels[l.edge(k-1)], 0).loss
	}
	return cost
}

// cost is the negative log probability of the sequence of levels.
func (f *flipping) cost() (sum float64) {
	rates := f.leavingRates()
	for i, high := range f.high[:len(f.high)-1] {
		rate := rates[index(high)]
		if f.high[i+1] == high {
			rate = 1 - rate
		}
		sum -= math.Log(rate)
	}
	return sum
}
