package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"stepwatch/internal/bench"
)

// RunHeader is a stored run without its results.
type RunHeader struct {
	// Number counts a project's runs from 1, as they arrived.
	Number int64 `json:"number"`
	bench.RunInfo
	// Imported runs came with a whole history, and raise no alerts.
	Imported bool `json:"imported,omitempty"`
	// Hidden runs are kept, but are in no history.
	Hidden      bool `json:"hidden,omitempty"`
	ResultCount int  `json:"result_count"`
	// Request is nil for a run of no pull request, and for one that an earlier release stored.
	Request *Request `json:"request,omitempty"`

	id     int64
	digest []byte
}

const runColumns = `id, number, digest, config, branch, pull_request, dirty, imported, hidden,
	commit_hash, ancestors, subject, committed, measured, context, results, request`

// selectRuns reads the project's runs that meet a condition, which may end in ORDER BY and LIMIT.
func (v *view) selectRuns(ctx context.Context, condition string, args ...any) ([]RunHeader, error) {
	contexts := map[string]bench.Context{"": nil} // most runs share a few
	return All(ctx, v.q, func(row Scanner, r *RunHeader) error {
		var ancestors, encoded, request string
		err := row.Scan(&r.id, &r.Number, &r.digest, (*string)(&r.Config), &r.Branch, &r.PullRequest, &r.Dirty,
			&r.Imported, &r.Hidden, &r.Commit.Hash, &ancestors, &r.Commit.Subject, (*Time)(&r.Commit.Time),
			(*Time)(&r.Time), &encoded, &r.ResultCount, &request)
		if err == nil && request != "" {
			err = json.Unmarshal([]byte(request), &r.Request)
		}
		if err != nil {
			return err
		}
		if r.Commit.Parent, ancestors, _ = strings.Cut(ancestors, "\n"); ancestors != "" {
			r.Ancestors = strings.Split(ancestors, "\n")
		}
		var known bool
		if r.Context, known = contexts[encoded]; !known {
			err = json.Unmarshal([]byte(encoded), &r.Context)
			contexts[encoded] = r.Context
		}
		return err
	}, "SELECT "+runColumns+" FROM runs WHERE project = ? AND "+condition, append([]any{v.name}, args...)...)
}

// RunFilter picks runs; its zero value picks all.
type RunFilter struct {
	// Commit is a hash, or at least four characters of its start.
	Commit      string
	Branch      string
	Config      *bench.Config
	PullRequest int
	// OnlyHidden picks the hidden runs, which are otherwise listed among the rest.
	OnlyHidden bool
	// Before picks runs with lower numbers, for paging.
	Before int64
	Limit  int
}

const shortestHash = 4

// Runs lists runs, the last to arrive first.
func (p *Project) Runs(ctx context.Context, filter RunFilter) ([]RunHeader, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, err
	}
	conditions, args := []string{"TRUE"}, []any{}
	where := func(applies bool, condition string, values ...any) {
		if applies {
			conditions, args = append(conditions, condition), append(args, values...)
		}
	}
	if filter.Commit != "" {
		hash, err := v.resolve(ctx, Text(filter.Commit))
		if err != nil {
			return nil, err
		}
		where(true, "commit_hash = ?", hash)
	}
	if filter.Branch != "" {
		main, err := v.mainBranch(ctx)
		if err != nil {
			return nil, err
		}
		where(true, "branch IN (?, ?)", branchNames(Text(filter.Branch), main)...)
	}
	if filter.Config != nil {
		where(true, "config = ?", Text(string(*filter.Config)))
	}
	where(filter.PullRequest != 0, "pull_request = ?", filter.PullRequest)
	where(filter.OnlyHidden, "hidden")
	where(filter.Before != 0, "number < ?", filter.Before)
	if filter.Limit <= 0 {
		filter.Limit = math.MaxInt32
	}
	return v.selectRuns(ctx, strings.Join(conditions, " AND ")+" ORDER BY number DESC LIMIT ?", append(args, filter.Limit)...)
}

// branchNames are the two names that a branch's runs may have: the main branch's also go without one.
func branchNames(branch, main string) []any {
	if branch == "" || branch == main {
		return []any{main, ""}
	}
	return []any{branch, branch}
}

// resolve completes the start of a measured commit's hash, in either case. It returns any other text as it is.
func (v *view) resolve(ctx context.Context, start string) (string, error) {
	hashes, err := All(ctx, v.q, Column[string], "SELECT commit_hash FROM runs WHERE project = ? AND commit_hash = ? LIMIT 1", v.name, start)
	if err == nil && len(hashes) == 0 && len(start) >= shortestHash {
		const byStart = `SELECT DISTINCT commit_hash FROM runs
			WHERE project = ? AND lower(substr(commit_hash, 1, ?)) = lower(?) LIMIT 2`
		hashes, err = All(ctx, v.q, Column[string], byStart, v.name, utf8.RuneCountInString(start), start)
	}
	switch {
	case err != nil || len(hashes) == 0:
		return start, err
	case len(hashes) > 1:
		return "", fmt.Errorf("commit %s is %w: several commits start so", start, ErrNotFound)
	}
	return hashes[0], nil
}

// Run returns one run with all its results, under today's names.
func (p *Project) Run(ctx context.Context, number int64) (*RunHeader, []bench.Result, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, nil, err
	}
	runs, err := v.selectRuns(ctx, "number = ?", number)
	if err != nil {
		return nil, nil, err
	}
	if len(runs) == 0 {
		return nil, nil, fmt.Errorf("run %d is %w", number, ErrNotFound)
	}
	_, c, err := p.open(ctx) // after the run, so that it has the run's measures
	if err != nil {
		return nil, nil, err
	}
	points, err := v.pointsOf(ctx, runs[0], len(c.recorded))
	results := make([]bench.Result, len(points))
	for i, p := range points {
		c.convert(&p)
		results[i] = bench.Result{Measure: c.shown[p.measure], Value: p.value, Samples: p.samples, ProcessSizes: p.processes}
	}
	return &runs[0], results, err
}

// SetHidden hides runs or restores them, all or none.
func (p *Project) SetHidden(ctx context.Context, hidden bool, numbers ...int64) error {
	return p.write(ctx, func(w *writer) error {
		for _, number := range numbers {
			found, err := w.tx.Exec(ctx, "UPDATE runs SET hidden = ? WHERE project = ? AND number = ?", hidden, w.name, number)
			if err != nil {
				return err
			}
			if found == 0 {
				return fmt.Errorf("run %d is %w", number, ErrNotFound)
			}
		}
		w.changed = true
		return nil
	})
}
