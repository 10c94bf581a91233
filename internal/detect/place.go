package detect

import "math"

// place is where a step may be.
type place struct {
	// at is the first point at the new level, which could be any from earliest to latest.
	at, earliest, latest int
	// It could be moved anywhere from first to last for less than moveCost.
	first, last int
	// nearby is the likelihood of the positions close to at, and total that of all, over the best one's.
	nearby, total float64
}

// locate turns part of a profile of log likelihoods, which it overwrites, into a place.
func locate(profile []float64, start, end, best int) place {
	p, peak := place{at: best, first: best, last: best}, profile[best]
	for i := start; i < end; i++ {
		loss := peak - profile[i]
		profile[i] = 0
		if loss < moveCost {
			p.first, p.last = min(p.first, i), max(p.last, i)
			profile[i] = math.Exp(-loss)
			p.total += profile[i]
		}
	}
	// The run to name is a likely one with much probability close by.
	top, below := 0.0, 0.0
	for i := p.first; i <= p.last; i++ {
		nearby := 0.0
		for _, likelihood := range profile[max(start, i-nearRuns):min(end, i+nearRuns+1)] {
			nearby += likelihood
		}
		if score := nearby + profile[i]/4; score > top+tie {
			top, p.at, p.nearby = score, i, nearby
		}
		if below <= placeTail*p.total {
			p.earliest = i
		}
		if below < (1-placeTail)*p.total {
			p.latest = i
		}
		below += profile[i]
	}
	p.earliest, p.latest = min(p.earliest, p.at), max(p.latest, p.at)
	return p
}

// edgeOfHuge places a huge step where the line crosses halfway from the level before. The likelihood cannot: to it
// a point that is far from both levels is an outlier of either, and an event outvotes any one line.
func (l *line) edgeOfHuge(c *cut, before float64, from, to int) place {
	if math.Abs(c.size)/2 < farthest*l.rawScale {
		return c.place
	}
	// A point's side counts only if it is the same with the suite's shared noise as without.
	share := func(value float64) float64 { return (value - before) / c.size }
	at := c.at
	for at > from+shortest && min(share(l.x[at-1]), share(l.y[at-1])) > 0.5 {
		at--
	}
	for at < to-shortest && max(share(l.x[at]), share(l.y[at])) < 0.5 {
		at++
	}
	p := c.place
	p.at, p.earliest, p.latest = at, min(p.earliest, at), max(p.latest, at)
	// The old place stays a candidate if the line moved there too: what lies between may be outliers.
	flatThere := math.Abs(l.x[c.at]-l.x[c.at-1]) < slightJump*math.Abs(c.size)
	if flatThere && (at < c.earliest || at > c.latest) {
		p.earliest, p.latest = at, at
	}
	return p
}

// highest is the position of the greatest value in part of a profile.
func highest(profile []float64, start, end int) int {
	best := start
	for i := start; i < end; i++ {
		if profile[i] > profile[best]+tie {
			best = i
		}
	}
	return best
}
