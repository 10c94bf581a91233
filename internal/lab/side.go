package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
)

// Side is the recorded results of one commit in one configuration.
type Side struct {
	bench.RunInfo
	request store.Request
	// A commit of a history has its pooled results. A pull request has the numbers of its runs, the newest first.
	pooled *bench.Run
	runs   []int64
}

// SideAt finds a commit, or a branch's newest.
func SideAt(ctx context.Context, project *store.Project, at store.Point) (*Side, error) {
	run, err := project.At(ctx, at)
	if err != nil {
		return nil, err
	}
	if run.PullRequest == 0 {
		return &Side{RunInfo: run.RunInfo, pooled: run}, nil
	}
	filter := store.RunFilter{PullRequest: run.PullRequest, Commit: run.Commit.Hash, Config: &at.Config}
	sides, err := RequestSides(ctx, project, filter)
	if err != nil {
		return nil, err
	}
	return sides[0], nil
}

// RequestSides finds the newest commit among a pull request's runs, and gives
// a side for each configuration that has measured it. There is at least one.
func RequestSides(ctx context.Context, project *store.Project, filter store.RunFilter) ([]*Side, error) {
	runs, err := project.Runs(ctx, filter)
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run store.RunHeader) bool { return run.Hidden })
	if len(runs) == 0 && filter.Config != nil {
		const missing = "a run of pull request #%d is %w in the configuration %q"
		return nil, fmt.Errorf(missing, filter.PullRequest, store.ErrNotFound, filter.Config.Title())
	}
	if len(runs) == 0 {
		return nil, fmt.Errorf("a run of pull request #%d is %w", filter.PullRequest, store.ErrNotFound)
	}
	// A slow job of an earlier push may be the last to arrive.
	newest := slices.MaxFunc(runs, func(a, b store.RunHeader) int {
		return cmp.Or(a.Commit.Time.Compare(b.Commit.Time), cmp.Compare(a.Number, b.Number))
	})
	var sides []*Side
	for _, run := range runs {
		if run.Commit.Hash != newest.Commit.Hash {
			continue
		}
		at := slices.IndexFunc(sides, func(side *Side) bool { return side.Config == run.Config })
		if at < 0 {
			at = len(sides)
			sides = append(sides, &Side{RunInfo: run.RunInfo, request: *cmp.Or(run.Request, &store.Request{})})
		}
		sides[at].runs = append(sides[at].runs, run.Number)
	}
	slices.SortFunc(sides, func(a, b *Side) int { return cmp.Compare(a.Config, b.Config) })
	return sides, nil
}

// Key tells a side, which may be nil, from the others of a project at one revision.
func (s *Side) Key() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf("%q %q %q %v %#v", s.Commit.Hash, s.Branch, s.Config, s.runs, s.request)
}

func (s *Side) is(other bench.RunInfo) bool {
	return s.Commit.Hash == other.Commit.Hash && s.Config == other.Config && s.PullRequest == other.PullRequest
}

func (s *Side) baseline(ctx context.Context, project *store.Project) (baseline, error) {
	return baselineOf(ctx, project, s.RunInfo, s.request.BaseBranch, s.request.BaseCommit)
}

// ForkFrom is the commit of a branch that the side is based on. It is empty if that is unknown, or the side is on it.
func (s *Side) ForkFrom(ctx context.Context, project *store.Project, branch string) (string, error) {
	timeline, err := project.Timeline(ctx, s.Config, branch)
	if err != nil || !s.Aside() && timeline.Index(s.Commit.Hash) >= 0 {
		return "", err
	}
	line, err := lineOf(ctx, project, s.RunInfo)
	return place(s.RunInfo, timeline, slices.Insert(line, 0, s.request.BaseCommit)).through, err
}

// Fingerprint differs whenever comparing a pull request's side with its own base would have other results to go by.
func (s *Side) Fingerprint(ctx context.Context, project *store.Project) (string, error) {
	own, err := s.baseline(ctx, project)
	if err != nil {
		return "", err
	}
	history, err := project.FingerprintOfFirst(ctx, own.timeline, own.commits)
	return s.Key() + history, err
}

// load gives the runs that have the side's newest result of some series, and the failures that stand.
func (s *Side) load(ctx context.Context, project *store.Project) (*measured, error) {
	m := &measured{Run: bench.Run{RunInfo: s.RunInfo}, seen: map[bench.Key]bool{}, settled: map[string]bool{}}
	if s.pooled != nil {
		m.add(s.pooled)
	}
	for _, number := range s.runs {
		header, results, err := project.Run(ctx, number)
		if err != nil {
			return nil, err
		}
		failures := cmp.Or(header.Request, &store.Request{}).Failures
		m.add(&bench.Run{RunInfo: header.RunInfo, Results: results, Failures: failures})
	}
	return m, nil
}

// measured is a side's results. The gate sees one run at a time, so each is judged within the run that it came from.
type measured struct {
	bench.Run
	parts []part
	// seen has the series of Results, and settled the benchmarks of which a run has the last word.
	seen    map[bench.Key]bool
	settled map[string]bool
}

// part is a run, and the indexes of its results that no newer run has replaced.
type part struct {
	run  *bench.Run
	kept []int
}

// add takes in a run that is older than those before it.
func (m *measured) add(run *bench.Run) {
	added := part{run: run}
	failed := map[string]bool{}
	for _, failure := range m.Failures {
		failed[failure.Benchmark] = true
	}
	for _, failure := range run.Failures {
		if !m.settled[failure.Benchmark] && !failed[failure.Benchmark] {
			m.Failures = append(m.Failures, failure)
		}
	}
	for i, result := range run.Results {
		if !m.seen[result.Key] && !failed[result.Benchmark] {
			m.seen[result.Key], m.settled[result.Benchmark] = true, true
			m.Results, added.kept = append(m.Results, result), append(added.kept, i)
		}
	}
	if len(added.kept) > 0 {
		m.parts = append(m.parts, added)
	}
}
