package source

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
	"stepwatch/internal/web/view"
)

// noiseRuns is about how many runs the detector's figure for noise rests on.
const noiseRuns = 30

// Side names recorded results.
type Side struct {
	// Revision is a branch, a release, a pull request as "#12", or a commit.
	Revision string
	Config   bench.Config
}

// Comparison is two recorded commits side by side, with the clearest changes first.
type Comparison struct {
	Base bench.RunInfo `json:"base"`
	Head bench.RunInfo `json:"head"`
	compare.Result
}

// Compare judges two sides by the noise that the history of the base's configuration has shown.
func (s *Source) Compare(ctx context.Context, project *store.Project, base, head Side) (*Comparison, error) {
	lines, err := project.Lines(ctx)
	if err != nil {
		return nil, err
	}
	options := compare.Options{Policy: policy.Of(s.SettingsOf(project.Name))}
	var releases []Release
	var snapshot *view.Snapshot
	if line, err := Line(lines, "", &base.Config); err == nil { // a configuration may have only pull requests' runs
		if snapshot, _, err = s.Snapshot(ctx, project, line); err != nil {
			return nil, err
		}
		if releases, err = s.Releases(ctx, project, snapshot); err != nil {
			return nil, err
		}
		options.Noise = noiseIn(snapshot)
	}
	var runs [2]*bench.Run
	for i, side := range []Side{base, head} {
		side.Revision = strings.TrimSpace(side.Revision)
		if at := slices.IndexFunc(releases, func(r Release) bool { return r.Name == side.Revision }); at >= 0 {
			side.Revision = snapshot.Runs[releases[at].Run].Commit.Hash
		}
		if runs[i], err = recorded(ctx, project, lines, side); err != nil {
			return nil, err
		}
	}
	result, err := compare.Results(runs[0].Results, runs[1].Results, options)
	if err != nil {
		return nil, err
	}
	result.Comparisons = clearestFirst(result.Comparisons)
	return &Comparison{runs[0].RunInfo, runs[1].RunInfo, *result}, nil
}

func noiseIn(snapshot *view.Snapshot) func(bench.Key) (float64, int) {
	return func(key bench.Key) (float64, int) {
		index, ok := snapshot.SeriesOf(key)
		if !ok || !snapshot.Found.Series[index].Noise.Known() {
			return 0, 0
		}
		return float64(snapshot.Found.Series[index].Noise), min(noiseRuns, len(snapshot.Series[index].At))
	}
}

func recorded(ctx context.Context, project *store.Project, lines []store.Line, side Side) (*bench.Run, error) {
	if slices.ContainsFunc(lines, func(line store.Line) bool { return line.Branch == side.Revision }) {
		return project.At(ctx, store.Point{Config: side.Config, Branch: side.Revision})
	}
	digits, marked := strings.CutPrefix(side.Revision, "#")
	if number, err := strconv.Atoi(digits); marked && err == nil && number > 0 {
		runs, err := project.Runs(ctx, store.RunFilter{PullRequest: number, Config: &side.Config, Limit: 1})
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 {
			side.Revision = runs[0].Commit.Hash
		}
	}
	return project.At(ctx, store.Point{Config: side.Config, Commit: side.Revision})
}

// clearestFirst sorts indexes, since a Comparison is large.
func clearestFirst(comparisons []compare.Comparison) []compare.Comparison {
	verdicts := []bench.Verdict{bench.Regression, bench.Improvement, bench.Inconclusive, bench.Unchanged}
	order, rank, size := make([]int, len(comparisons)), make([]int, len(comparisons)), make([]float64, len(comparisons))
	for i := range comparisons {
		order[i], rank[i], size[i] = i, slices.Index(verdicts, comparisons[i].Verdict), comparisons[i].Change().Size()
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(size[b], size[a]), a-b) })
	sorted := make([]compare.Comparison, len(order))
	for i, at := range order {
		sorted[i] = comparisons[at]
	}
	return sorted
}
