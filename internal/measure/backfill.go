package measure

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"stepwatch/internal/git"
)

// BackfillRequest asks for many commits to be measured. The Side's revision is set to each in turn.
type BackfillRequest struct {
	MeasureRequest
	// Commits are full hashes, oldest first.
	Commits []string
	// Done holds those that need no measuring, such as the ones recorded before an interruption.
	Done map[string]bool
	// Limit is the most to try; 0 means all.
	Limit int
	// Record is given each measurement at once, so that an interruption loses at most one.
	Record func(context.Context, *Measurement) error
}

// Backfilled says what became of the commits.
type Backfilled struct {
	Measured []string  `json:"measured"`
	Earlier  int       `json:"already_recorded"`
	Skipped  []Skipped `json:"skipped,omitempty"`
	// Left counts those that were not reached.
	Left int `json:"left,omitempty"`
}

// Skipped is a commit that could not be built or run.
type Skipped struct {
	Commit string `json:"commit"`
	Reason string `json:"reason"`
	Output string `json:"output,omitempty"`
}

// skippable reports whether an error is the commit's own fault.
func skippable(commit string, err error) (Skipped, bool) {
	if failure, ok := errors.AsType[*StepError](err); ok {
		return Skipped{commit, failure.Summary(), failure.Output}, true
	}
	return Skipped{Commit: commit, Reason: fmt.Sprint(err)}, errors.Is(err, ErrNothingMeasured)
}

// Backfill measures commits from coarse to fine, so that whenever it stops the whole range is evenly covered.
func (e *Engine) Backfill(ctx context.Context, request BackfillRequest) (*Backfilled, error) {
	done := &Backfilled{Measured: []string{}}
	var pending []string
	for _, at := range coarseToFine(len(request.Commits)) {
		if commit := request.Commits[at]; request.Done[commit] {
			done.Earlier++
		} else {
			pending = append(pending, commit)
		}
	}
	done.Left = len(pending)
	if request.Limit > 0 {
		pending = pending[:min(len(pending), request.Limit)]
	}
	for i, commit := range pending {
		inner := *e
		if e.Progress != nil {
			inner.Progress = func(state string) { e.progress("commit %d of %d: %s", i+1, len(pending), state) }
		}
		request.Side.Revision = commit
		measurement, err := inner.Measure(ctx, request.MeasureRequest)
		if skipped, ok := skippable(commit, err); ok {
			done.Skipped, done.Left = append(done.Skipped, skipped), done.Left-1
			e.logf("skipping %s: %s", commit, skipped.Reason)
			continue
		}
		if err == nil {
			err = request.Record(ctx, measurement)
		}
		if err != nil {
			return done, err
		}
		done.Measured, done.Left = append(done.Measured, commit), done.Left-1
	}
	return done, nil
}

// coarseToFine orders positions: the newest, the oldest, the middle, the quarters and so on.
func coarseToFine(count int) []int {
	if count < 2 {
		return make([]int, count)
	}
	positions := []int{count - 1, 0}
	for gaps := [][2]int{{0, count - 1}}; len(gaps) > 0; gaps = gaps[1:] {
		if low, high := gaps[0][0], gaps[0][1]; high-low > 1 {
			middle := (low + high) / 2
			positions, gaps = append(positions, middle), append(gaps, [2]int{middle, high}, [2]int{low, middle})
		}
	}
	return positions
}

// Commits lists a range such as v1.0..main along first parents, oldest first. A single revision is that commit alone.
func Commits(ctx context.Context, repo *git.Repo, span string) ([]string, error) {
	from, to, isRange := strings.Cut(span, "..")
	if !isRange {
		hash, err := repo.Resolve(ctx, span)
		return []string{hash}, err
	}
	if to = strings.TrimPrefix(to, "."); to == "" {
		to = "HEAD"
	}
	last, err := repo.Resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", "--reverse", last}
	if from != "" {
		first, err := repo.Resolve(ctx, from)
		if err != nil {
			return nil, err
		}
		args = append(args, "^"+first)
	}
	listing, err := repo.Run(ctx, append(args, "--")...)
	return strings.Fields(listing), err
}
