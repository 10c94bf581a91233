package detect

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// adopt takes a window's findings. A shift that the window before it saw too is kept once, reported if either would.
func (t *track) adopt(f finding) {
	t.ownShare, t.modes = f.ownShare, f.modes
	if f.dropped != nil {
		t.consider(*f.dropped)
	}
	known := len(t.shifts)
	recent := max(0, known-overlap)
	for _, s := range f.shifts {
		twin := slices.IndexFunc(t.shifts[recent:known], s.sameAs)
		switch {
		case s.before == s.after:
		case twin < 0:
			t.shifts = append(t.shifts, s)
		case t.shifts[recent+twin].doubt != noDoubt && s.doubt == noDoubt:
			t.shifts[recent+twin] = s
		}
	}
	slices.SortFunc(t.shifts, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	t.shifts = slices.CompactFunc(t.shifts, func(a, b step) bool { return a.at == b.at })
}

func (s step) sameAs(other step) bool {
	alike := (s.after > s.before) == (other.after > other.before)
	return s.at == other.at || alike && s.earliest <= other.latest+1 && other.earliest <= s.latest+1
}

// chooseSteps picks the shifts to report. The end of an excursion is reported if its start was, and else not.
func (t *track) chooseSteps() {
	for k := range t.shifts {
		s := &t.shifts[k]
		switch {
		case t.rule.Ignore:
			s.doubt = ignored
		case t.exact:
		case s.doubt == noDoubt && k > 0 && t.shifts[k-1].doubt.heldBack() && s.takesBack(&t.shifts[k-1]):
			s.doubt = returning
		case s.doubt != noDoubt && s.doubt != tooSmall && t.endsExcursion(s):
			s.doubt = noDoubt
		}
		if s.doubt == noDoubt {
			t.steps = append(t.steps, *s)
		} else {
			t.consider(*s)
		}
	}
}

// endsExcursion reports whether a shift takes back the last step, unless that itself ended one.
func (t *track) endsExcursion(s *step) bool {
	last := len(t.steps) - 1
	if last < 0 || last > 0 && t.steps[last].takesBack(&t.steps[last-1]) {
		return false
	}
	return s.takesBack(&t.steps[last])
}

func (s *step) takesBack(earlier *step) bool {
	return takesBack(bench.NewChange(s.before, s.after), bench.NewChange(earlier.before, earlier.after))
}

// takesBack reports whether a move returns to the level before an earlier one.
func takesBack(later, earlier bench.Change) bool {
	left, moved := later.After-earlier.Before, earlier.After-earlier.Before
	if min(earlier.Before, earlier.After, later.After) > 0 {
		left, moved = math.Log(later.After/earlier.Before), earlier.Rise()
	}
	return (later.After > later.Before) != (moved > 0) && math.Abs(left) <= undoneWithin*math.Abs(moved)
}

// consider keeps a shift that was turned down, if it is the likeliest so far.
func (t *track) consider(s step) {
	merit := func(s *step) float64 {
		return (s.confidence + 0.01) * min(bench.NewChange(s.before, s.after).Size(), 2*t.rule.LeastSize()+steadyMove)
	}
	if t.closest == nil || merit(&s) >= merit(t.closest) {
		t.closest = &s
	}
}

// levels follows the series through all its shifts, reported or not. Beside a shift the level is the shift's own
// figure, so that a chart shows the size that a report gives. Far from any, where creep adds up, it is the median.
func (t *track) levels() []Level {
	var levels []Level
	tolerance := notableStep * min(t.rule.Threshold, bench.DefaultThreshold)
	for k := 0; k <= len(t.shifts); k++ {
		from, to := edgeOf(t.shifts, k-1, len(t.values)), edgeOf(t.shifts, k, len(t.values))
		first := len(levels)
		add := func(from, to int, value float64) {
			last := len(levels) - 1
			switch {
			case from == to:
			case last >= first && bench.NewChange(levels[last].Value, value).Size() <= tolerance:
				levels[last].To = int(t.at[to-1])
			default:
				levels = append(levels, Level{From: int(t.at[from]), To: int(t.at[to-1]), Value: value})
			}
		}
		opened, closed := k > 0, k < len(t.shifts)
		start, end := from, to
		if opened {
			start += min(windowRuns/2, (to-from)/(1+index(closed)))
			add(from, start, t.shifts[k-1].after)
		}
		if closed {
			end -= min(windowRuns/2, to-start)
		}
		// A few results left over are no level of their own.
		switch few := end-start < steadyRuns; {
		case few && opened:
			add(start, end, t.shifts[k-1].after)
		case few && closed:
			end = start
		default:
			add(start, end, stats.Median(t.values[start:end]))
		}
		if closed {
			add(end, to, t.shifts[k].before)
		}
	}
	return levels
}

// edgeOf is the position of step k, or the start or the end of that many points if there is no such step.
func edgeOf(steps []step, k, points int) int {
	switch {
	case k < 0:
		return 0
	case k >= len(steps):
		return points
	}
	return steps[k].at
}
