package detect

import "math"

// segment revises the line's own steps, around those that events placed, and keeps
// those with at least the given log odds.
func (l *line) segment(leastOdds float64) {
	var proposed []int
	for k := 0; k <= len(l.cuts); k++ {
		proposed = l.propose(proposed, l.edge(k-1), l.edge(k))
	}
	for _, at := range proposed {
		l.insert(cut{place: place{at: at}})
	}
	l.closest = nil
	if len(l.cuts) > 0 {
		l.prune(leastOdds)
		l.fitLevels()
	}
}

// prune drops the weakest cut until all the rest are convincing.
func (l *line) prune(leastOdds float64) {
	for k := range l.cuts {
		l.weigh(k)
	}
	for {
		weakest, lowest := -1, leastOdds
		for k := range l.cuts {
			if c := &l.cuts[k]; c.reach == alone {
				odds := l.netOdds(k)
				c.confidence = logistic(odds)
				if odds < lowest {
					weakest, lowest = k, odds
				}
			}
		}
		if weakest < 0 {
			return
		}
		dropped := l.cuts[weakest]
		l.closest = &dropped
		l.remove(weakest)
		for k := max(0, weakest-1); k < min(len(l.cuts), weakest+1); k++ {
			l.weigh(k)
		}
	}
}

// netOdds is a cut's log odds given its neighbours. It rules out the lesser of
// two that are too close, and charges one end of an excursion for the other.
func (l *line) netOdds(k int) float64 {
	c := &l.cuts[k]
	from, to := l.bounds(k)
	odds := c.logOdds
	for side, length := range [...]int{c.at - from, to - c.at} {
		j := k - 1 + 2*side
		if j < 0 || j == len(l.cuts) {
			continue
		}
		other := &l.cuts[j]
		if length < leastStay && (other.reach != alone || math.Abs(c.size) <= math.Abs(other.size)+1e-9) {
			return min(c.logOdds, keepOdds-1)
		}
		if 2*length <= to-from && math.Abs(c.size+other.size) < math.Abs(c.size)/2 {
			odds = c.logOdds - returnCost
		}
	}
	return odds
}

// contrast is the fit of two levels to a stretch.
type contrast struct {
	before, after plateau
	// size is their difference, with its variance, and gain the log likelihood won over one level.
	size, variance, gain float64
}

// contrast fits a step at one position to the stretch between two others.
func (l *line) contrast(from, at, to int) contrast {
	left, right := l.slice(from, at), l.slice(at, to)
	c := contrast{before: left.fit(roughMedian(left.y), 2), after: right.fit(roughMedian(right.y), 2)}
	c.size = c.after.level - c.before.level
	a, b := left.variance()*c.before.stretch*c.before.stretch, right.variance()*c.after.stretch*c.after.stretch
	c.variance = a + b + l.wander

	guess := (c.before.level*b + c.after.level*a) / (a + b)
	// The gain stops growing once the levels are far apart, so from there drift must take ever less of it.
	wander := l.wander / max(1, c.size*c.size/(farthest*farthest*l.scale*l.scale))
	gain := max(0, l.slice(from, to).fit(guess, 1).loss-c.before.loss-c.after.loss) * (a + b) / (a + b + wander)

	// The noise is itself estimated, and from few points it may be far too low.
	degrees := float64(len(l.y) - 2)
	if l.repeatsAgree() {
		degrees += repeatDegrees
	}
	bound := (degrees + 1) / 2 * math.Log1p(c.size*c.size/c.variance/degrees)
	if c.before.stretch != c.after.stretch {
		bound += math.Abs(math.Log(c.after.stretch/c.before.stretch)) * float64(min(at-from, to-at))
	}
	c.gain = min(gain, bound)
	return c
}

// weigh moves cut k to its best place between its neighbours, and finds the odds that it is real.
func (l *line) weigh(k int) {
	c := &l.cuts[k]
	if c.reach != alone {
		return
	}
	from, to := l.bounds(k)
	fit := l.contrast(from, c.at, to)
	start, end, best := l.profile(from, c.at, to, &fit)
	if best != c.at {
		fit = l.contrast(from, best, to)
		start, end, best = l.profile(from, best, to, &fit)
	}
	c.place = locate(l.scratch, start, end, best)
	c.size, c.spread = fit.size, math.Sqrt(fit.variance)
	prior := max(loneOdds, math.Log(anyStep/float64(len(l.y))))
	c.logOdds = prior + fit.gain - sizeCost(c.size, c.spread) + math.Log(c.nearby)
}

// profile writes to the scratch space the log likelihood of the level changing at each position
// around the given one, until that is hopeless. It returns the range that it wrote, and the best position.
func (l *line) profile(from, at, to int, fit *contrast) (start, end, best int) {
	out := l.scratch
	out[at], best = 0, at
	for end = at + 1; end <= to-shortest && out[end-1] > out[best]-hopeless; end++ {
		out[end] = out[end-1] + preference(l.y[end-1], l.precision[end-1], &fit.before, &fit.after)
		if out[end] > out[best]+tie {
			best = end
		}
	}
	for start = at; start > from+shortest && out[start] > out[best]-hopeless; start-- {
		out[start-1] = out[start] - preference(l.y[start-1], l.precision[start-1], &fit.before, &fit.after)
		if out[start-1] > out[best]+tie {
			best = start - 1
		}
	}
	return start, end, best
}
