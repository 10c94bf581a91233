package lab

import (
	"cmp"
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// raise gives the unclaimed changes of one group and verdict an alert: one
// with the same cause, one that they are a relapse of, or a new one.
func (r *reconciler) raise(group int, verdict bench.Verdict) {
	var fresh []*member
	for _, index := range r.found.Groups[group].Changes {
		if c := &r.found.Changes[index]; c.Verdict == verdict && !r.claimed[index] && r.isNews(c) {
			m := &member{series: c.Series, found: c}
			r.describe(m)
			m.RevealedBy = cmp.Or(r.recordedCommit, r.newest())
			fresh = append(fresh, m)
		}
	}
	if len(fresh) == 0 {
		return
	}
	stored := r.sameCause(group, verdict, nil)
	if stored == nil {
		stored = r.relapseOf(fresh)
	}
	if stored == nil {
		stored = &tracked{Alert: &alert.Alert{Key: r.newKey(group, verdict), State: alert.Open, Verdict: verdict}, groups: map[int]bool{}}
		r.alerts = append(r.alerts, stored)
	}
	stored.groups[group] = true
	stored.adopt(fresh)
}

// adopt adds members. An alert has one change of a series, so an older one joins its past.
func (t *tracked) adopt(fresh []*member) {
	series := map[int]bool{}
	for _, m := range fresh {
		series[m.series] = true
	}
	t.members = slices.DeleteFunc(t.members, func(m *member) bool {
		if series[m.series] && !m.gone {
			t.Past = append(t.Past, m.Change)
		}
		return series[m.series]
	})
	t.members = append(t.members, fresh...)
}

// isNews leaves out imported history, and what came and went before anybody was told.
func (r *reconciler) isNews(c *detect.Change) bool {
	imported := func(c *detect.Change) bool { return r.timeline.Imported[r.start+c.Run] }
	switch {
	case c.Run < r.firstSure() || imported(c) || r.isOver(c) || !r.isSolid(c):
		return false
	case c.Undoes != detect.NoChange:
		return r.claimed[c.Undoes] || imported(&r.found.Changes[c.Undoes]) || c.Verdict == bench.Regression && r.found.Changes[c.Undoes].RunsAfter > nearbyRuns
	}
	return true
}

// isOver reports whether a later change has taken a series back to where it was before one.
func (r *reconciler) isOver(c *detect.Change) bool {
	return c.UndoneBy != detect.NoChange || slices.ContainsFunc(r.found.Series[c.Series].Changes, func(index int) bool {
		later := &r.found.Changes[index]
		return later.Run > c.Run && (later.After-c.Before)/(c.After-c.Before) <= leftOver
	})
}

// isSolid reports whether a change has evidence enough to open an alert.
func (r *reconciler) isSolid(c *detect.Change) bool {
	return alert.Solid(r.history, r.found, c)
}

// merge hands a young alert over to another, once sharper estimates show that they have one cause.
func (r *reconciler) merge(stored *tracked) {
	if stored.State != alert.Open || stored.was.Convincing || len(stored.elsewhere) > 0 || len(stored.groups) != 1 {
		return
	}
	for group := range stored.groups {
		if other := r.sameCause(group, stored.Verdict, stored); other != nil && other.State == alert.Open {
			var moved []*member
			for _, m := range stored.members {
				if twin := *m; !m.gone {
					moved, m.gone = append(moved, &twin), true
				}
			}
			other.adopt(moved)
			other.groups[group], stored.mergedInto, stored.State, stored.groups = true, other.Number, alert.Withdrawn, map[int]bool{}
		}
	}
}

// sameCause finds the alert that a group's changes belong to, other than one.
func (r *reconciler) sameCause(group int, verdict bench.Verdict, except *tracked) *tracked {
	cause := &r.found.Groups[group]
	var elsewhere *tracked
	for _, stored := range r.alerts {
		switch {
		case stored.Verdict != verdict || stored == except:
		case stored.groups[group]:
			return stored
		case len(stored.groups) > 0:
		case stored.State == alert.Withdrawn || len(stored.members) == 0 && stored.dismissed():
			// What was dismissed on one configuration is not dismissed on another.
		case r.timeline.Locate(stored.Commit) >= 0:
			if base, head := r.bounds(stored.Span, r.locate(stored.Commit)); base < cause.Head && cause.Base < head {
				elsewhere = stored
			}
		}
	}
	return elsewhere
}

// relapseOf finds the newest recovered alert that had mostly these series, at about this level, and opens it again.
func (r *reconciler) relapseOf(fresh []*member) *tracked {
	after := map[int]*member{}
	for _, m := range fresh {
		after[m.series] = m
	}
	for _, stored := range slices.Backward(r.alerts) {
		if stored.was.State != alert.Recovered || stored.relapsed || stored.Verdict != fresh[0].Verdict {
			continue
		}
		again, lead := 0, false
		for _, m := range stored.members {
			// The first estimate of a level rests on a run or two, so the bounds are wide.
			if now := after[m.series]; now != nil && now.run > r.locate(m.FixedBy) && m.share(now.After) > 0.4 && m.share(now.After) < 2.5 {
				again, lead = again+1, lead || stored.isLead(m.Change)
			}
		}
		if 2*again > len(fresh) && (lead || 2*again >= len(stored.members)) {
			for _, m := range stored.members {
				stored.Past = append(stored.Past, m.Change)
			}
			stored.Past = append(stored.Past, stored.elsewhere...)
			stored.members, stored.elsewhere, stored.groups, stored.relapsed = nil, nil, map[int]bool{}, true
			return stored
		}
	}
	return nil
}

func (r *reconciler) newKey(group int, verdict bench.Verdict) string {
	stem := fmt.Sprintf("%s-%s", verdict, bench.ShortHash(r.commit(r.found.Groups[group].Run).Hash))
	key := stem
	for n := 2; r.keys[key]; n++ {
		key = fmt.Sprintf("%s-%d", stem, n)
	}
	r.keys[key] = true
	return key
}
