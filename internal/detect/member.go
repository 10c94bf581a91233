package detect

import (
	"math"
	"slices"
)

// member is one line's view of an event.
type member struct {
	line *line
	// The event is at position at, in a stretch from `from` up to `to` with no other step.
	from, at, to int
	// lifted is the index of the line's cut that the event replaces, or -1.
	lifted int
	contrast
	// spread is the standard error of size. The contrast's variance is raised for a move that outliers could make.
	spread float64
	// observed is the move with the factors' part put back, and shared is the variance of that part.
	observed, shared float64
}

// enlist measures the move, at a run, of each line that has results on both sides of it.
func (w *window) enlist(run int, factors *factorMove, members []member) []member {
	members = slices.Grow(members, len(w.lines))
	for _, l := range w.lines {
		m := member{line: l, at: l.position(run), lifted: -1, to: len(l.x)}
		if !m.bound() || m.at-m.from < shortest || m.to-m.at < shortest {
			continue
		}
		m.measure()
		m.observed = m.size + l.loading.dot(&factors.move)
		for k := range w.rank {
			m.shared += l.loading[k] * l.loading[k] / factors.precision[k]
		}
		members = append(members, m)
	}
	return members
}

// bound lifts the closest of the line's own cuts that could be this event, and finds the stretch between the others.
// It reports false if another event has placed a cut too close for a level between them.
func (m *member) bound() bool {
	closest := math.MaxInt
	for k := range m.line.cuts {
		c := &m.line.cuts[k]
		distance := max(c.at-m.at, m.at-c.at)
		if c.reach != alone && distance < leastStay {
			return false
		}
		if c.reach == alone && distance < closest && (distance < shortest || c.first <= m.at && m.at <= c.last) {
			m.lifted, closest = k, distance
		}
	}
	for k := range m.line.cuts {
		if at := m.line.cuts[k].at; k != m.lifted && at <= m.at {
			m.from = at
		} else if k != m.lifted {
			m.to = min(m.to, at)
		}
	}
	return true
}

func (m *member) measure() {
	l := m.line
	left, right := l.weights[m.at]-l.weights[m.from], l.weights[m.to]-l.weights[m.at]
	m.before = plateau{level: (l.sums[m.at] - l.sums[m.from]) / left, stretch: 1}
	m.after = plateau{level: (l.sums[m.to] - l.sums[m.at]) / right, stretch: 1}
	m.size, m.variance = m.after.level-m.before.level, levelVariance*(1/left+1/right)+l.wander
	m.spread = math.Sqrt(m.variance)
	// Rounding can leave running totals with no weight between them.
	lost := !(left > 0 && right > 0)
	if lost || m.lifted >= 0 || math.Abs(m.size) > max(carefulErrors*m.spread, l.notable) {
		m.contrast = l.contrast(m.from, m.at, m.to)
		m.spread = math.Sqrt(m.variance)
		m.variance = max(m.variance, m.size*m.size/max(2*m.gain, faintSquare))
	}
}

// refresh sets the signal to what the factors leave of the line, and totals it up.
func (l *line) refresh(factors []vector) {
	sum, weight := 0.0, 0.0
	for i, x := range l.x {
		l.y[i] = x - l.loading.dot(&factors[l.slot[i]])
		p := l.precision[i]
		sum += p * (p*l.levels[i] + clipMakeUp*clamp(p*(l.y[i]-l.levels[i]), outlierLimit))
		weight += p * p
		l.sums[i+1], l.weights[i+1] = sum, weight
	}
}

// addProfile adds, for each run from start up to end, the log of how much likelier the
// member's step is there than at the event's run. It objects no more than its chance of having stepped allows.
func (m *member) addProfile(profile []float64, start, run, end int, chance float64) {
	l, objection := m.line, math.Log1p(-min(chance, surest))
	sum, j := 0.0, m.at
	for t := run + 1; t < end; t++ {
		for ; j < m.to && int(l.at[j]) < t && sum > 2*objection; j++ {
			sum += preference(l.y[j], l.precision[j], &m.before, &m.after)
		}
		profile[t] += max(objection, min(sum, mostSupport))
	}
	sum, j = 0.0, m.at-1
	for t := run - 1; t >= start; t-- {
		for ; j >= m.from && int(l.at[j]) >= t && sum > 2*objection; j-- {
			sum -= preference(l.y[j], l.precision[j], &m.before, &m.after)
		}
		profile[t] += max(objection, min(sum, mostSupport))
	}
}
