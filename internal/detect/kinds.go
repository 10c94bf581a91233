package detect

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// leastVisits is how often a pool must come back to a kind of machine. Fewer visits are a move to another machine, which is reported.
	leastVisits = 3
	// referenceRuns is how many runs of the usual kind each other run is compared with.
	referenceRuns = 5
)

// machineKinds numbers the CPU models among which the runs alternate. The
// commonest is 0, as is any that is unknown or seldom visited. It also returns how many numbers are in use.
func machineKinds(runs []bench.RunInfo) (kinds []int, count int) {
	visits, uses, usual := map[string]int{}, map[string]int{}, ""
	for i := range runs {
		cpu := runs[i].Context[bench.ContextCPU]
		if i == 0 || cpu != runs[i-1].Context[bench.ContextCPU] {
			visits[cpu]++
		}
		if uses[cpu]++; uses[cpu] > uses[usual] {
			usual = cpu
		}
	}
	numbers := map[string]int{usual: 0}
	kinds = make([]int, len(runs)+1)
	for i := range runs {
		cpu := runs[i].Context[bench.ContextCPU]
		if _, seen := numbers[cpu]; !seen && visits[cpu] >= leastVisits {
			numbers[cpu] = len(numbers)
		}
		kinds[i] = numbers[cpu]
	}
	return kinds, len(numbers)
}

// removeKinds takes from each point what its kind of machine adds, as measured
// against the closest runs of the usual kind, which steps seldom come between.
func (l *line) removeKinds(kinds []int, count int) {
	var usual []float64
	for i, slot := range l.slot {
		if kinds[slot] == 0 {
			usual = append(usual, l.x[i])
		}
	}
	if len(usual) < shortest {
		return
	}
	gaps, passed := make([][]float64, count), 0
	for i, slot := range l.slot {
		kind := kinds[slot]
		if kind == 0 {
			passed++
			continue
		}
		from := max(0, min(passed-referenceRuns/2, len(usual)-referenceRuns))
		gaps[kind] = append(gaps[kind], l.x[i]-roughMedian(usual[from:min(len(usual), from+referenceRuns)]))
	}
	offsets := make([]float64, count)
	for kind := 1; kind < count; kind++ {
		offsets[kind] = stats.Median(gaps[kind])
	}
	for i, slot := range l.slot {
		l.x[i] -= offsets[kinds[slot]]
	}
}

// readErrors takes the points' standard errors from their repeats, on the line's scale.
func (l *line) readErrors() {
	t := l.track
	l.errors = make([]float64, len(l.x))
	for i := range l.errors {
		l.errors[i] = min(1, float64(t.errors[l.offset+i])/math.Hypot(t.values[l.offset+i], t.pivot))
	}
	l.usualError = stats.Median(l.errors)
}
