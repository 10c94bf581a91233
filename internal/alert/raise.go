package alert

import (
	"cmp"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// raise gives each change that is news an alert: one with the same cause, one
// that it is a relapse of, or a new one. It returns the watches with the new ones.
func (w *Window) raise(watches []*watch) []*watch {
	explained := map[*detect.Change]bool{}
	for _, a := range watches {
		for _, t := range slices.Concat(a.traces, a.past, a.joined) {
			explained[t.found] = true
			for _, c := range t.returns {
				explained[c] = true
			}
		}
	}
	for group := range w.Found.Groups {
		for _, verdict := range []bench.Verdict{bench.Regression, bench.Improvement} {
			fresh := w.news(group, verdict, explained)
			if len(fresh) > 0 {
				watches = w.house(fresh, watches)
			}
		}
	}
	return watches
}

// news lists a group's changes that call for an alert, the clearest first.
func (w *Window) news(group int, verdict bench.Verdict, explained map[*detect.Change]bool) []*trace {
	var fresh []*trace
	for _, index := range w.Found.Groups[group].Changes {
		c := &w.Found.Changes[index]
		if c.Verdict == verdict && !explained[c] && w.isNews(c, explained) {
			t := w.sight(c)
			t.RevealedBy = cmp.Or(w.Recorded, w.newest())
			if !w.isRetold(t) {
				fresh = append(fresh, t)
			}
		}
	}
	slices.SortStableFunc(fresh, func(x, y *trace) int { return clearerFirst(&x.Change, &y.Change) })
	return fresh
}

// isRetold reports whether a step is one that was judged or measured, where that was and no larger.
func (w *Window) isRetold(t *trace) bool {
	return slices.ContainsFunc(w.anchors[t.series], func(anchor *trace) bool {
		covered := anchor.Confirmed || anchor.stored.covers(t.Change.Change, w.Found.Series[t.series].Threshold)
		return anchor.run == t.run && anchor.Verdict == t.Verdict && covered
	})
}

// isNews leaves out imported history, and what came and went before anybody was told.
func (w *Window) isNews(c *detect.Change, explained map[*detect.Change]bool) bool {
	backfilled := func(c *detect.Change) bool { return w.Line.Backfilled(w.Start + c.Run) }
	if c.Run < w.FirstSure || backfilled(c) || w.isOver(c) || !Solid(w.History, w.Found, c) {
		return false
	}
	if c.Undoes == detect.NoChange {
		return true
	}
	undone := &w.Found.Changes[c.Undoes]
	wasLevel := undone.RunsAfter > nearbyRuns || undone.Undoes != detect.NoChange
	return explained[undone] || backfilled(undone) || c.Verdict == bench.Regression && wasLevel
}

// house finds alerts for the fresh changes of one group and verdict.
func (w *Window) house(fresh []*trace, watches []*watch) []*watch {
	group, verdict := fresh[0].found.Group, fresh[0].Verdict
	for _, a := range w.withCause(group, verdict, watches) {
		housed := map[*trace]bool{}
		for _, t := range a.admit(fresh) {
			a.joined, housed[t] = append(a.joined, t), true
		}
		fresh = slices.DeleteFunc(fresh, func(t *trace) bool { return housed[t] })
	}
	if len(fresh) == 0 {
		return watches
	}
	for _, a := range slices.Backward(watches) {
		if w.isRelapse(a, fresh) {
			a.joined, a.relapse = fresh, true
			return watches
		}
	}
	return append(watches, &watch{Alert: &Alert{State: Open, Verdict: verdict}, joined: fresh})
}

// withCause lists the alerts that a group's changes could belong to: those with
// a change in the group, and then those that blame the same commits elsewhere.
func (w *Window) withCause(group int, verdict bench.Verdict, watches []*watch) []*watch {
	cause := &w.Found.Groups[group]
	var inGroup, elsewhere []*watch
	for _, a := range watches {
		if a.Verdict != verdict || a.mergedInto != 0 || a.superseded() {
			continue
		}
		groups, span := a.groups(), a.EstimatedSpan()
		switch {
		case slices.Contains(groups, group):
			inGroup = append(inGroup, a)
		case len(groups) > 0 || a.State == Withdrawn:
		case a.dismissed() && len(a.traces) == 0: // what was dismissed in one configuration is not in another
		case w.Line.Locate(span.Commit) >= 0:
			base, head := w.bounds(span, w.locate(span.Commit))
			if base < cause.Head && cause.Base < head {
				elsewhere = append(elsewhere, a)
			}
		}
	}
	slices.Reverse(elsewhere)
	return append(inGroup, elsewhere...)
}

// admit picks the changes that may join an alert with their cause. None may displace one
// that was judged or measured, and a judgement covers none that is larger than all it saw.
func (a *watch) admit(fresh []*trace) []*trace {
	held := map[int]bool{}
	for _, t := range a.traces {
		held[t.series] = a.Judged() || t.Confirmed
	}
	for _, t := range a.joined {
		held[t.series] = true
	}
	largest := 0.0
	for _, change := range a.Changes {
		if !change.Unseen {
			largest = max(largest, change.Size())
		}
	}
	return slices.DeleteFunc(slices.Clone(fresh), func(t *trace) bool {
		return held[t.series] || a.Judged() && t.Size() > withSlack(largest, t.wobble())
	})
}

// isRelapse reports whether a recovered alert had mostly these series, at about this level.
func (w *Window) isRelapse(a *watch, fresh []*trace) bool {
	if a.State != Recovered || len(a.joined) > 0 || a.Verdict != fresh[0].Verdict {
		return false
	}
	// The first estimate of a level rests on a run or two, so the bounds are wide.
	const leastShare, mostShare = 0.4, 2.5
	bySeries := map[int]*trace{}
	for _, t := range fresh {
		bySeries[t.series] = t
	}
	again, withLead := 0, false
	for _, t := range a.traces {
		now := bySeries[t.series]
		if now == nil || !t.fixed() || now.run <= w.locate(t.FixedBy) {
			continue
		}
		if share := t.share(now.After); share > leastShare && share < mostShare {
			again++
			withLead = withLead || t.sameSeries(&a.Lead)
		}
	}
	return 2*again > len(fresh) && (withLead || 2*again >= len(a.traces))
}
