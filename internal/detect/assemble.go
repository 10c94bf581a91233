package detect

import (
	"runtime"
	"slices"

	"stepwatch/internal/bench"
)

// assemble turns the tracks' steps into a result.
func assemble(history *bench.History, tracks []*track) *Result {
	result := &Result{Series: make([]Summary, len(tracks))}
	changes := make([][]Change, len(tracks))
	inParallel(runtime.GOMAXPROCS(0), len(tracks), func(i int) {
		result.Series[tracks[i].index] = tracks[i].summary(len(history.Runs))
		changes[i] = tracks[i].changes()
	})
	result.Changes = slices.Concat(changes...)
	slices.SortStableFunc(result.Changes, func(a, b Change) int { return a.Run - b.Run })
	for i, change := range result.Changes {
		summary := &result.Series[change.Series]
		summary.Changes = append(summary.Changes, i)
	}
	for i := range result.Series {
		result.linkUndone(result.Series[i].Changes)
	}
	result.group(history, tracks)
	return result
}

// linkUndone pairs each of one series' steps with a later one that returns to
// the level before it. Pairs nest like brackets.
func (r *Result) linkUndone(changes []int) {
	var open []int
	for _, index := range changes {
		if len(open) == 0 || !takesBack(r.Changes[index].Change, r.Changes[open[len(open)-1]].Change) {
			open = append(open, index)
			continue
		}
		earlier := open[len(open)-1]
		open = open[:len(open)-1]
		r.Changes[earlier].UndoneBy, r.Changes[earlier].Kind = index, Undone
		r.Changes[index].Undoes, r.Changes[index].Kind = earlier, Undoing
	}
}
