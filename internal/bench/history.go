package bench

import "slices"

// History is the runs of one configuration on one branch, held by series.
// As read from a file or a store it may be in any order and have several runs
// of a commit; Settle makes it the timeline that detection and charts expect.
type History struct {
	Config Config
	Runs   []RunInfo
	Series []Series
	// Repository is the web address of its commits' repository, where the file that it was read from says.
	Repository string
}

// Series is one measure through a history. Its slices are parallel, with an
// entry for each run that has a result, and its values are finite.
type Series struct {
	Measure
	// At holds indexes into History.Runs, ascending.
	At     []int32
	Values []float64
	// Errors holds each value's standard error, from its repeats, and 0 where
	// that is unknown. It is nil if no run has repeats.
	Errors []float32
	// Samples holds each value's repeats. It is nil if there are none, or if
	// the history was loaded without them.
	Samples [][]float64
}

// Search returns the position of the first point at or after a run.
func (s *Series) Search(run int) int {
	position, _ := slices.BinarySearch(s.At, int32(run))
	return position
}

// ValueAt returns the value in a run, if the series has one there.
func (s *Series) ValueAt(run int) (float64, bool) {
	position, found := slices.BinarySearch(s.At, int32(run))
	if !found {
		return 0, false
	}
	return s.Values[position], true
}
