// Package backfill measures a range of commits into a history, and goes on where an earlier attempt stopped.
package backfill

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/store"
)

// ContextWorkload is the key under which a run's context says what was measured, so that resuming tells suites apart.
const ContextWorkload = "workload"

// IsOld reports whether a commit is so much older than the one checked out that a run of it is history, and no news.
func IsOld(ctx context.Context, repo *git.Repo, commit bench.Commit) bool {
	const recent = 30 * 24 * time.Hour
	head, err := repo.Commit(ctx, "HEAD")
	return err == nil && head.Time.Sub(commit.Time) > recent
}

// Request asks for a range to be measured.
type Request struct {
	measure.MeasureRequest
	// Range is like v1.0..main, and Limit the most commits of it to try; 0 means all.
	Range string
	Limit int
	// Given is what the user says of the range's branch.
	Given git.Given
	// Config and WorkloadName are those that the runs are recorded under.
	Config       bench.Config
	WorkloadName string
	// Earlier are the runs that the history has. Their commits are not measured again.
	Earlier []store.RunHeader
	// Record is given each measurement at once, so that an interruption loses at most one.
	Record func(context.Context, git.Identity, *measure.Measurement) error
}

// Run measures the commits that are missing. Once it has begun, it says what became of them even with an error.
func Run(ctx context.Context, engine *measure.Engine, request Request) (*measure.Backfilled, error) {
	commits, err := measure.Commits(ctx, engine.Repo, request.Range)
	if err != nil {
		return nil, err
	}
	if len(commits) == 0 {
		return nil, fmt.Errorf("the range %s has no commits", request.Range)
	}
	request.Given.Commit = commits[len(commits)-1]
	newest, err := git.Identify(ctx, ".", git.CI{}, request.Given)
	if err != nil {
		return nil, err
	}
	record := func(ctx context.Context, measured *measure.Measurement) error {
		info, err := engine.Repo.Describe(ctx, measured.Commit.Hash)
		if err != nil {
			return err
		}
		identity := newest
		identity.RunInfo = info
		identity.Branch = newest.Branch
		return request.Record(ctx, identity, measured)
	}
	done, err := engine.Backfill(ctx, measure.BackfillRequest{
		MeasureRequest: request.MeasureRequest, Commits: commits, Limit: request.Limit,
		Done: request.recorded(newest.Branch), Record: record,
	})
	if err == nil && len(done.Measured)+done.Earlier == 0 {
		err = fmt.Errorf("no commit could be measured: %s\n%s", done.Skipped[0].Reason, done.Skipped[0].Output)
	}
	return done, err
}

// recorded finds the commits that have a run of this workload. One that names no branch or workload counts too.
func (r *Request) recorded(branch string) map[string]bool {
	done := map[string]bool{}
	for _, run := range r.Earlier {
		inHistory := run.Config == r.Config && !run.Hidden && !run.Aside() && cmp.Or(run.Branch, branch) == branch
		if inHistory && cmp.Or(run.Context[ContextWorkload], r.WorkloadName) == r.WorkloadName {
			done[run.Commit.Hash] = true
		}
	}
	return done
}
