package lab

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// leftOver is the share of a step that may remain in a series that has recovered.
	leftOver = 0.25
	// nearbyRuns is how many results from a commit on say which level it has.
	nearbyRuns = 5
)

// follow updates an alert's members: their figures, their recovery, and whether they are still there.
func (r *reconciler) follow(stored *tracked) {
	fix := math.MaxInt
	for _, m := range stored.members {
		if m.series < 0 {
			m.gone = r.start == 0 // all its runs are hidden or removed
			continue
		}
		if stored.State == alert.Withdrawn && m.found != nil {
			m.Convincing, m.RevealedBy, m.FixedBy = false, cmp.Or(r.recordedCommit, r.newest()), bench.Commit{} // it starts afresh
		}
		if m.found != nil && min(m.run, m.found.Run) >= r.firstSure() {
			r.describe(m)
		}
		if !r.findFix(stored, m) {
			r.checkLevels(stored, m)
		}
		if m.FixedBy.Hash != "" {
			fix = min(fix, r.locate(m.FixedBy))
		}
	}
	for _, m := range stored.members {
		// The return of a noisy series may be too slight to be detected; the others say where to look.
		if m.series >= 0 && !m.gone && m.FixedBy.Hash == "" && fix > max(m.run, 0) && fix < len(r.history.Runs) {
			if level, known := r.levelFrom(m, fix, len(r.history.Runs)); known && m.share(level) < 2*leftOver {
				m.FixedBy = r.commit(fix)
			}
		}
	}
	for _, m := range stored.past {
		if m.series >= 0 {
			r.findFix(stored, m)
		}
	}
	r.split(stored)
}

// findFix looks for the first later change that takes a member back. It claims
// that, and any step on the way there, unless they are news of their own.
func (r *reconciler) findFix(stored *tracked, m *member) bool {
	if m.found == nil && (stored.State == alert.Withdrawn || !m.Convincing && m.run >= r.firstSure()) {
		return false
	}
	if m.FixedBy.Hash != "" && r.start > 0 && r.locate(m.FixedBy) < r.firstSure() {
		return true
	}
	summary := &r.found.Series[m.series]
	for _, index := range summary.Changes {
		c := &r.found.Changes[index]
		if c.Run <= m.run || c.Verdict == m.Verdict {
			continue
		}
		left, slight := m.share(c.After), math.Abs(c.After-m.Before) < summary.Threshold*math.Abs(m.Before)
		overshoots := left < -2*leftOver && !slight
		// Losing an improvement is a regression like any other, unless the improvement was never real.
		if !overshoots && (m.Verdict == bench.Regression || stored.dismissed()) {
			r.claimed[index], r.recoveries[c] = true, r.recoveries[c] || m.Verdict == bench.Regression
		}
		if left <= leftOver || slight && left < 2*leftOver || m.found != nil && m.found.UndoneBy == index {
			m.FixedBy = r.commit(c.Run)
			return true
		}
	}
	return false
}

// checkLevels goes by the values themselves where the detector reports no
// change or no return, as when it takes a short regression for outliers.
func (r *reconciler) checkLevels(stored *tracked, m *member) {
	if fixed := r.locate(m.FixedBy); m.FixedBy.Hash != "" {
		if level, known := r.levelFrom(m, fixed, nearbyRuns); known && m.share(level) < 2*leftOver {
			return
		}
		m.FixedBy = bench.Commit{}
	}
	if m.found != nil || m.run < r.firstSure() {
		return
	}
	series := &r.history.Series[m.series]
	first := series.Search(m.run)
	end := first
	for end < len(series.Values) && m.share(series.Values[end]) >= 2*leftOver {
		end++
	}
	level, known := r.levelFrom(m, m.run, len(series.Values))
	marked := m.Convincing && end-first >= sureRuns && (end-first <= probation || m.IsClear(end-first))
	if m.Confirmed && known {
		end, marked = first+m.stretch(series.Values[first:]), true
	}
	switch after := series.Values[end:]; {
	case stored.State == alert.Withdrawn:
		m.gone = true
	case marked && len(after) >= leastHistory && m.share(stats.Median(after)) <= leftOver:
		m.FixedBy = r.commit(int(series.At[end]))
	case marked && len(after) > 0 && len(after) < leastHistory: // too soon to say
	case marked && m.Confirmed: // it is there, however faintly the history shows it
	default:
		m.gone = !known || first == 0 || r.age(m.LastSeen) >= probation ||
			m.share(level)-m.share(stats.Median(series.Values[max(0, first-windowEdge):first])) < 2*leftOver
	}
}

// stretch is how many of the values, one at least, are best taken to be at a member's new level, and the rest at its old.
func (m *member) stretch(values []float64) (count int) {
	sum, best := 0.0, math.Inf(-1)
	for i, value := range values {
		if sum += min(max(m.share(value), 0), 1) - 2*leftOver; sum > best {
			count, best = i+1, sum
		}
	}
	return count
}

// levelFrom is the median of up to count results of a member's series from a run on.
func (r *reconciler) levelFrom(m *member, run, count int) (level float64, known bool) {
	series := &r.history.Series[m.series]
	values := series.Values[series.Search(run):]
	values = values[:min(count, len(values))]
	return stats.Median(values), len(values) > 0
}

// split notes the groups of an alert's members, and lets go of those that have
// turned out to have another cause than its lead, so that they get an alert of their own.
func (r *reconciler) split(stored *tracked) {
	lead := slices.IndexFunc(stored.members, func(m *member) bool { return m.found != nil && stored.isLead(m.Change) })
	if lead >= 0 && stored.State == alert.Open {
		group := stored.members[lead].found.Group
		cause := &r.found.Groups[group]
		stored.members = slices.DeleteFunc(stored.members, func(m *member) bool {
			c := m.found
			if c == nil || c.Group == group || c.Run < r.firstSure() || m.FixedBy.Hash != "" || c.Base < cause.Head && cause.Base < c.Head {
				return false
			}
			for _, index := range r.found.Series[m.series].Changes {
				r.claimed[index] = r.claimed[index] && &r.found.Changes[index] != c
			}
			return true
		})
	}
	for _, m := range stored.members {
		if m.found != nil {
			stored.groups[m.found.Group] = true
		}
	}
}

func (t *tracked) dismissed() bool {
	return t.State == alert.Noise || t.State == alert.Machine
}

func (t *tracked) isLead(change alert.Change) bool {
	return change.Config == t.Lead.Config && change.Key == t.Lead.Key
}
