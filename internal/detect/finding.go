package detect

import "stepwatch/internal/stats"

// finding is what a window concluded about one track.
type finding struct {
	track *track
	// shifts include those that were turned down. For a line with none, dropped is the last cut to have gone.
	shifts   []step
	dropped  *step
	ownShare float64
	modes    *Modes
}

func (w *window) conclude(l *line) finding {
	f := finding{track: l.track, ownShare: min(1, l.scale/l.rawScale), modes: l.modes()}
	for k := range l.cuts {
		if c := &l.cuts[k]; w.answersFor(l, c) {
			from, to := l.bounds(k)
			s := l.step(c, from, to)
			if !w.keepAll {
				s.doubt, s.bar = w.judge(l, k)
			}
			if s.doubt == couldBeNoise {
				s.confidence = min(l.credence(c), leastCredence)
			}
			f.shifts = append(f.shifts, s)
		}
	}
	if c := l.closest; c != nil && len(l.cuts) == 0 && w.answersFor(l, c) {
		s := l.step(c, 0, len(l.x))
		s.doubt, s.confidence = couldBeNoise, l.credence(c)
		f.dropped = &s
	}
	return f
}

func (w *window) answersFor(l *line, c *cut) bool {
	run := w.from + int(l.at[c.at])
	return run >= w.coreFrom-overlap && run < w.coreTo+overlap
}

// step gives a cut in the track's terms. Its size is free of the noise that
// the suite shares, and both sides together say where the levels lie.
func (l *line) step(c *cut, from, to int) step {
	values := l.scratch[from:to]
	copy(values, l.x[from:to])
	for i := c.at - from; i < len(values); i++ {
		values[i] -= c.size
	}
	level := l.origin + (stats.Select(values, len(values)/2)+stats.Select(values, (len(values)-1)/2))/2
	where := l.edgeOfHuge(c, level-l.origin, from, to)
	return step{
		at: l.offset + where.at, earliest: l.offset + where.earliest, latest: l.offset + where.latest,
		before: l.valueOf(level, from, c.at), after: l.valueOf(level+c.size, c.at, to),
		spread: spreadMargin * c.spread, confidence: c.confidence,
	}
}

// valueOf gives the level of some points in the series' unit. Where most are zero it is zero, and not merely close.
func (l *line) valueOf(level float64, from, to int) float64 {
	if l.track.pivot != 0 && stats.Median(l.track.values[l.offset+from:l.offset+to]) == 0 {
		return 0
	}
	return l.track.unscaled(level)
}

// modes describes the line's two levels as they are now, if it has them.
func (l *line) modes() *Modes {
	f := l.flips
	if f == nil || f.gap < l.track.rule.LeastSize() {
		return nil
	}
	var newest [2][]float64
	for i := len(f.high) - 1; i >= 0; i-- {
		if level := index(f.high[i]); len(newest[level]) < 2*referenceRuns-1 {
			newest[level] = append(newest[level], l.track.values[l.offset+i])
		}
	}
	m := &Modes{Low: stats.Median(newest[0]), High: stats.Median(newest[1]), HighShare: f.highShare(), Flips: f.flips}
	if m.Low > m.High {
		m.Low, m.High, m.HighShare = m.High, m.Low, 1-m.HighShare
	}
	return m
}

// index is 1 for true and 0 for false.
func index(b bool) int {
	if b {
		return 1
	}
	return 0
}
