package alert

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// watch is an alert, which stays as it is, and what the window shows of it.
type watch struct {
	*Alert
	// traces has one for each of Changes in this configuration, and past for each of Past.
	traces, past []*trace
	joined       []*trace
	// inherited is what the alerts that were merged into it had blamed.
	inherited  []Range
	relapse    bool
	mergedInto int64
}

// Follow steps the alerts that a window reaches, given oldest first, and raises new ones. It returns
// those that the window has anything to say about. A new alert has no number and no key yet.
func Follow(alerts []*Alert, w Window) []Outcome {
	watches := w.watch(alerts)
	w.anchors = anchorsOf(watches)
	w.match(watches)
	for _, a := range watches {
		w.read(a)
	}
	if !w.Contested {
		for _, a := range watches {
			w.release(a)
		}
		dropRecoveries(watches)
		for _, a := range slices.Backward(watches) {
			w.merge(a, watches)
		}
	}
	var outcomes []Outcome
	for _, a := range w.raise(watches) {
		observation := w.observation(a)
		if len(observation.Seen)+len(observation.Joined) > 0 && !a.superseded() {
			outcome, _ := Step(a.Alert, observation) // the history is never refused
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes
}

// watch orders the alerts by their right to a detected change: a withdrawn one gets only what no other claims.
func (w *Window) watch(alerts []*Alert) []*watch {
	seriesOf := make(map[bench.Key]int, len(w.History.Series))
	for i := range w.History.Series {
		seriesOf[w.History.Series[i].Key] = i
	}
	var watches []*watch
	for _, a := range alerts {
		traces, past := w.traces(a.Changes, seriesOf), w.traces(a.Past, seriesOf)
		watches = append(watches, &watch{Alert: a, traces: traces, past: past})
	}
	slices.SortStableFunc(watches, func(x, y *watch) int {
		return trueFirst(x.State != Withdrawn, y.State != Withdrawn)
	})
	return watches
}

// release lets go of changes that have turned out to have another cause than the lead, so that they can be raised anew.
func (w *Window) release(a *watch) {
	if a.State != Open || len(a.traces) == 0 || !a.traces[0].sameSeries(&a.Lead) || a.traces[0].found == nil {
		return
	}
	group := a.traces[0].found.Group
	cause := &w.Found.Groups[group]
	for _, t := range a.traces {
		c := t.found
		if c == nil || c.Group == group || c.Run < w.FirstSure || t.fixed() || t.Confirmed {
			continue
		}
		if c.Base >= cause.Head || cause.Base >= c.Head {
			t.found, t.Gone = nil, true
		}
	}
}

// dropRecoveries ends improvements that have turned out to be the recovery of a regression.
func dropRecoveries(watches []*watch) {
	recoveries := map[*detect.Change]bool{}
	for _, a := range watches {
		for _, t := range slices.Concat(a.traces, a.past) {
			for _, c := range t.returns {
				recoveries[c] = recoveries[c] || t.Verdict == bench.Regression
			}
		}
	}
	for _, a := range watches {
		for _, t := range a.traces {
			t.Gone = t.Gone || recoveries[t.found]
		}
	}
}

// merge hands a young alert over to another, once sharper estimates show that they have one cause.
func (w *Window) merge(a *watch, watches []*watch) {
	young := a.State == Open && !a.Convincing && !a.Confirmed() && a.SplitFrom == 0
	groups := a.groups()
	if !young || len(a.Configs) > 1 || len(groups) != 1 {
		return
	}
	moving := a.live()
	for _, other := range w.withCause(groups[0], a.Verdict, watches) {
		if other == a || other.State != Open || len(other.admit(moving)) < len(moving) {
			continue
		}
		for _, t := range moving {
			other.joined = append(other.joined, new(*t))
			t.found, t.Gone = nil, true
		}
		other.inherited = slices.Concat(other.inherited, a.inherited, []Range{a.Blame(w.Config)})
		a.joined, a.mergedInto = nil, other.Number
		return
	}
}

// live lists the traces that the alert will have, the lead's first.
func (a *watch) live() []*trace {
	if a.relapse {
		return a.joined
	}
	return slices.DeleteFunc(slices.Concat(a.traces, a.joined), func(t *trace) bool { return t.Gone })
}

// groups lists the detector's groups that the alert's changes are in.
func (a *watch) groups() []int {
	var groups []int
	for _, t := range a.live() {
		if t.found != nil && !slices.Contains(groups, t.found.Group) {
			groups = append(groups, t.found.Group)
		}
	}
	return groups
}

func (a *watch) dismissed() bool { return a.State == Noise || a.State == Machine }

func (w *Window) observation(a *watch) Observation {
	o := Observation{Config: w.Config, Recorded: w.Recorded, Relapse: a.relapse, MergedInto: a.mergedInto}
	for _, t := range a.joined {
		o.Joined = append(o.Joined, t.Sighting)
	}
	if !w.Contested {
		for _, t := range a.traces {
			o.Seen = append(o.Seen, t.Sighting)
		}
	}
	if !w.Contested || len(a.traces) == 0 || a.relapse {
		o.Blame = w.blame(a)
	}
	return o
}

// blame widens what the alert has blamed so far by what its changes blame now.
func (w *Window) blame(a *watch) Range {
	live := a.live()
	if len(live) == 0 {
		return Range{}
	}
	lead := live[0]
	blame := lead.Range()
	if lead.Cause != nil {
		blame = w.hull(blame, lead.Cause.Range())
	}
	if len(a.traces) > 0 && !a.relapse {
		blame = w.hull(blame, a.Blame(w.Config))
	}
	for _, inherited := range a.inherited {
		blame = w.hull(blame, inherited)
	}
	// The vague range of a faint change must not take in another step of the lead, which would be measured with it.
	first, last := 0, len(w.History.Runs)-1
	if lead.Cause != nil {
		first, last = lead.first, lead.last
	}
	for _, t := range live[1:] {
		base, head := w.bounds(t.Span, t.run)
		// Its likeliest commit stays in, or it could be cleared unmeasured.
		base, head = max(base, min(first, max(t.run-1, 0))), min(head, max(last, t.run))
		if base < head {
			blame = w.hull(blame, Range{w.hash(base), w.hash(head)})
		}
	}
	return blame
}
