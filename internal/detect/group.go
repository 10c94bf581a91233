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
	suite := takeCensus(tracks)
	for _, run := range slices.Sorted(maps.Keys(members)) {
		group := Group{Run: run, Head: len(history.Runs), Changes: members[run]}
		group.SuiteWide = r.coversSuite(history, suite, &group)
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

// census counts the series of each metric.
type census struct {
	// firsts and lasts have, in order, the runs at which they begin and end.
	firsts, lasts map[string][]int32
	// heldBack has, by run, the metric of each shift that was held back.
	heldBack map[int32][]string
}

func takeCensus(tracks []*track) census {
	c := census{map[string][]int32{}, map[string][]int32{}, map[int32][]string{}}
	for _, t := range tracks {
		if len(t.at) == 0 {
			continue
		}
		metric := t.series.Metric
		c.firsts[metric] = append(c.firsts[metric], t.at[0])
		c.lasts[metric] = append(c.lasts[metric], t.at[len(t.at)-1])
		for _, s := range t.shifts {
			if s.doubt.heldBack() {
				c.heldBack[t.at[s.at]] = append(c.heldBack[t.at[s.at]], metric)
			}
		}
	}
	for metric := range c.firsts {
		slices.Sort(c.firsts[metric])
		slices.Sort(c.lasts[metric])
	}
	return c
}

// running counts the series of a metric that began before a run and had not ended.
func (c census) running(metric string, run int) int {
	begun, _ := slices.BinarySearch(c.firsts[metric], int32(run))
	ended, _ := slices.BinarySearch(c.lasts[metric], int32(run))
	return begun - ended
}

// coversSuite reports whether nearly all the series of some metric that were
// running at the time moved, reported or not.
func (r *Result) coversSuite(history *bench.History, suite census, group *Group) bool {
	if len(group.Changes) < leastSuite {
		return false
	}
	changed := map[string]int{}
	for _, k := range group.Changes {
		changed[history.Series[r.Changes[k].Series].Metric]++
	}
	for _, metric := range suite.heldBack[int32(group.Run)] {
		changed[metric]++
	}
	for metric, count := range changed {
		if count >= leastSuite && float64(count) >= suiteShare*float64(suite.running(metric, group.Run)) {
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
