package detect

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// machineKinds numbers the CPU models of some runs. The commonest is 0, as is any that is unknown or seldom visited.
type machineKinds struct {
	numbers map[string]int
	// ofRun has an entry for each run, and 0 in a spare slot at the end.
	ofRun []int
}

// kindsOf gives a number of its own to each model that the runs come to that many times.
func kindsOf(runs []bench.RunInfo, leastVisits int) machineKinds {
	visits, uses := map[string]int{}, map[string]int{}
	usual, last := "", ""
	for i := range runs {
		cpu := runs[i].Context[bench.ContextCPU]
		if cpu == "" {
			continue
		}
		if cpu != last {
			visits[cpu]++
		}
		last = cpu
		uses[cpu]++
		if uses[cpu] > uses[usual] {
			usual = cpu
		}
	}
	kinds := machineKinds{map[string]int{usual: 0}, make([]int, len(runs)+1)}
	for i := range runs {
		cpu := runs[i].Context[bench.ContextCPU]
		_, numbered := kinds.numbers[cpu]
		if !numbered && visits[cpu] >= leastVisits {
			kinds.numbers[cpu] = len(kinds.numbers)
		}
		kinds.ofRun[i] = kinds.numbers[cpu]
	}
	return kinds
}

// removeKinds takes from each point what its kind of machine adds, as measured
// against the closest runs of the line's usual kind, which steps seldom come between.
func (l *line) removeKinds(kinds machineKinds) {
	uses := make([]int, len(kinds.numbers))
	for _, slot := range l.slot {
		uses[kinds.ofRun[slot]]++
	}
	usualKind := slices.Index(uses, slices.Max(uses))
	var usual []float64
	for i, slot := range l.slot {
		if kinds.ofRun[slot] == usualKind {
			usual = append(usual, l.x[i])
		}
	}
	gaps, passed := make([][]float64, len(uses)), 0
	for i, slot := range l.slot {
		kind := kinds.ofRun[slot]
		if kind == usualKind {
			passed++
			continue
		}
		from := max(0, min(passed-referenceRuns/2, len(usual)-referenceRuns))
		gaps[kind] = append(gaps[kind], l.x[i]-roughMedian(usual[from:min(len(usual), from+referenceRuns)]))
	}
	l.offsets = make([]float64, len(uses))
	for kind := range gaps {
		if len(gaps[kind]) > 0 {
			l.offsets[kind] = stats.Median(gaps[kind])
		}
	}
	for i, slot := range l.slot {
		l.x[i] -= l.offsets[kinds.ofRun[slot]]
	}
}

// onCPU gives what a CPU model adds to the line, and how many of its points were measured there.
// Where either the run or the history names no model, they are taken to have the usual one.
func (l *line) onCPU(kinds machineKinds, cpu string) (offset float64, visits int) {
	kind, known := kinds.numbers[cpu]
	_, unnamed := kinds.numbers[""]
	if !known && !unnamed && cpu != "" {
		return 0, 0
	}
	for _, slot := range l.slot {
		visits += index(kinds.ofRun[slot] == kind)
	}
	if l.offsets != nil {
		offset = l.offsets[kind]
	}
	return offset, visits
}
