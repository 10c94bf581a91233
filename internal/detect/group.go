package detect

import (
	"maps"
	"slices"

	"stepwatch/internal/bench"
)

// group gathers the changes whose ranges of commits agree. Each joins the
// busiest run in its range, so one vague change cannot chain two causes together.
func (r *Result) group(history *bench.History, tracks []*track) {
	votes := make([]int, len(history.Runs))
	for _, change := range r.Changes {
		votes[change.Run]++
	}
	members := map[int][]int{}
	for i, change := range r.Changes {
		best := change.Run
		for run := change.Base + 1; run <= change.Head; run++ {
			if votes[run] > votes[best] || votes[run] == votes[best] && run < best {
				best = run
			}
		}
		members[best] = append(members[best], i)
	}
	for _, run := range slices.Sorted(maps.Keys(members)) {
		group := Group{Run: run, Head: len(history.Runs), Changes: members[run]}
		group.SuiteWide = r.coversSuite(history, tracks, &group)
		for _, index := range group.Changes {
			change := &r.Changes[index]
			change.Group = len(r.Groups)
			group.Base, group.Head = max(group.Base, change.Base), min(group.Head, change.Head)
			if group.SuiteWide {
				change.Kind = SuiteWide
			}
		}
		group.Context = contextChanges(history.Runs, &group)
		r.Groups = append(r.Groups, group)
	}
}

// coversSuite reports whether nearly all the series of some metric that were
// running at the time moved, reported or not.
func (r *Result) coversSuite(history *bench.History, tracks []*track, group *Group) bool {
	if len(group.Changes) < leastSuite {
		return false
	}
	changed, running := map[string]int{}, map[string]int{}
	for _, k := range group.Changes {
		changed[history.Series[r.Changes[k].Series].Metric]++
	}
	for _, t := range tracks {
		if next := t.search(group.Run); next > 0 && next < len(t.at) {
			running[t.series.Metric]++
		}
		changed[t.series.Metric] += index(slices.ContainsFunc(t.shifts, func(s step) bool {
			return s.doubt.heldBack() && int(t.at[s.at]) == group.Run
		}))
	}
	for metric, count := range changed {
		if count >= leastSuite && float64(count) >= suiteShare*float64(running[metric]) {
			return true
		}
	}
	return false
}

// contextChanges lists the keys whose usual value before a group is gone after it.
// What differs in every run, such as a shared runner's host name, has no usual value.
func contextChanges(runs []bench.RunInfo, group *Group) []ContextChange {
	before := usualContext(runs[max(0, group.Base+1-contextRuns) : group.Base+1])
	later := runs[group.Head:min(len(runs), group.Head+contextRuns)]
	after := usualContext(later)
	var changes []ContextChange
	for _, key := range slices.Sorted(maps.Keys(before)) {
		old := before[key]
		if after[key] != "" && after[key] != old && runs[group.Head].Context[key] != old {
			changes = append(changes, ContextChange{key, old, after[key]})
		}
	}
	return changes
}

// usualContext keeps the values that more than two thirds of the runs have.
func usualContext(runs []bench.RunInfo) bench.Context {
	counts, usual := map[[2]string]int{}, bench.Context{}
	for i := range runs {
		for key, value := range runs[i].Context {
			pair := [2]string{key, value}
			counts[pair]++
			if 3*counts[pair] > 2*len(runs) {
				usual[key] = value
			}
		}
	}
	return usual
}
