package measure

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/profile"
	"stepwatch/internal/profile/patch"
)

const (
	// maxExplained bounds the changes that one comparison profiles.
	maxExplained = 3
	// explainedWait is how much of the added wall time a profile of waiting has to show.
	explainedWait = 0.25
)

// memoryEvents has the event that explains each metric of memory.
var memoryEvents = map[string]string{
	bench.MetricAllocs:     profile.EventAllocations,
	bench.MetricAllocBytes: profile.EventBytes,
	bench.MetricMaxRSS:     profile.EventPeak,
}

// Explanation says where one benchmark's time or memory went between two sides.
type Explanation struct {
	Benchmark string `json:"benchmark"`
	Metric    string `json:"metric"`
	*profile.Difference
	BaseProfile *profile.Profile `json:"-"`
	HeadProfile *profile.Profile `json:"-"`
}

// explainer profiles the two sides of one comparison.
type explainer struct {
	base, head *Built
	commits    *profile.Commits
	options    profile.Options
}

// Explain profiles both sides of a finished comparison; call it from CompareRequest.Inspect. It takes the benchmarks
// whose time or memory changed most, regressions first, or else the one that came nearest to changing.
func Explain(ctx context.Context, base, head *Built, outcome *Outcome, options profile.Options) ([]Explanation, error) {
	return explain(ctx, base, head, worthExplaining(outcome.Comparisons), options)
}

// ExplainRegressions is Explain for what regressed, and does nothing if nothing did.
func ExplainRegressions(ctx context.Context, base, head *Built, outcome *Outcome) ([]Explanation, error) {
	regressed := slices.DeleteFunc(worthExplaining(outcome.Comparisons), func(c compare.Comparison) bool {
		return c.Verdict != bench.Regression
	})
	return explain(ctx, base, head, regressed, profile.Options{})
}

func explain(
	ctx context.Context,
	base, head *Built,
	changes []compare.Comparison,
	options profile.Options,
) ([]Explanation, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	commits, err := commitsOf(ctx, base, head)
	if err != nil {
		return nil, err
	}
	x := explainer{base, head, commits, options.ForComparison()}
	var explanations []Explanation
	var failures error
	for _, change := range changes {
		explanation, err := x.explain(ctx, change)
		switch {
		case ctx.Err() != nil:
			return explanations, ctx.Err()
		case errors.Is(err, profile.ErrNoProfiler) && options.Event == "":
			head.engine.logf("no profile of %s: %v", change.Metric, err)
		case err != nil:
			failures = cmp.Or(failures, err)
		default:
			explanations = append(explanations, explanation)
		}
	}
	return explanations, failures
}

func (x explainer) explain(ctx context.Context, change compare.Comparison) (Explanation, error) {
	measured := measuredIn(change)
	event, runs := cmp.Or(x.options.Event, memoryEvents[change.Metric]), 1
	if isTime(change) {
		runs = int(min(math.Ceil(float64(profileTime)/max(min(measured.Base, measured.Head), 1)), maxProfileRuns))
	}
	found, err := x.record(ctx, change, event, runs)
	if err != nil {
		return found, err
	}
	// A profile may hold another figure than the one that was measured, as the heap is a part of the resident memory.
	sameFigure := found.HeadProfile.Event == memoryEvents[change.Metric] && change.Metric != bench.MetricMaxRSS
	if isTime(change) {
		sameFigure = found.HeadProfile.Resource == profile.Time
	}
	if !sameFigure {
		measured = profile.Measured{}
	}
	x.account(ctx, &found, measured)
	if found.OffCPU && change.Changed() {
		found = x.whereItWaits(ctx, change, found)
	}
	if !change.Changed() {
		headline := "The timed runs show no certain change, so no function is blamed."
		if change.Verdict == bench.Inconclusive && found.Culprit != "" {
			headline = "The timed runs are inconclusive, so this is only a hint: " + found.Headline
		} else {
			found.Cause = nil
		}
		found.Culprit, found.Headline = "", headline
	}
	return found, nil
}

func (x explainer) record(
	ctx context.Context,
	change compare.Comparison,
	event string,
	runs int,
) (found Explanation, err error) {
	x.options.Event = event
	found = Explanation{Benchmark: change.Benchmark, Metric: change.Metric}
	if found.BaseProfile, err = x.base.profile(ctx, change.Benchmark, runs, x.options); err != nil {
		return found, err
	}
	found.HeadProfile, err = x.head.profile(ctx, change.Benchmark, runs, x.options)
	return found, err
}

func (x explainer) account(ctx context.Context, found *Explanation, measured profile.Measured) {
	d := profile.Compare(found.BaseProfile, found.HeadProfile, measured, x.commits)
	d.BaseCommit = profile.Revision{Commit: x.base.Commit, Uncommitted: x.base.Uncommitted}
	d.HeadCommit = profile.Revision{Commit: x.head.Commit, Uncommitted: x.head.Uncommitted}
	if x.commits != nil {
		d.Address = x.head.engine.Repo.Origin(ctx)
	}
	found.Difference = d
}

// whereItWaits replaces a profile of the CPU by one of waiting, where the runtime has one that accounts for the change.
// Who waits is tried first; if no change leads there, who holds the lock.
func (x explainer) whereItWaits(ctx context.Context, change compare.Comparison, onCPU Explanation) Explanation {
	best := onCPU
	for _, event := range []string{profile.EventBlocked, profile.EventContention} {
		found, err := x.record(ctx, change, event, 1)
		if err != nil {
			break
		}
		x.account(ctx, &found, profile.Measured{})
		if found.Culprit == "" || (found.Head-found.Base)/(onCPU.Head-onCPU.Base) < explainedWait {
			continue
		}
		if found.Cause != nil {
			return found
		}
		if best.OffCPU && best.Cause == nil {
			best = found
		}
	}
	return best
}

// commitsOf is nil unless the sides are checkouts whose files differ.
func commitsOf(ctx context.Context, base, head *Built) (*profile.Commits, error) {
	if base.Root == "" || head.Root == "" || base.Uncommitted {
		return nil, nil
	}
	// Git runs in our own repository, since measured code can write to a checkout's.
	args := []string{"diff-tree", "-r", base.Commit.Hash, head.Commit.Hash}
	if head.Uncommitted {
		args = []string{"--work-tree=" + head.Root, "diff-index", base.Commit.Hash}
	}
	repo := head.engine.Repo
	args = append(args, "--patch", "--unified=0", "--no-prefix", "--find-renames", "--histogram")
	diff, err := repo.Run(ctx, args...)
	if err != nil || diff == "" {
		return nil, err
	}
	listing, err := repo.Run(ctx, "ls-tree", "-r", "-z", "--name-only", head.Commit.Hash)
	commits := &profile.Commits{
		BaseRoot: base.Root,
		HeadRoot: head.Root,
		Files:    strings.Split(listing, "\x00"),
		Diff:     patch.Parse(diff),
	}
	for _, file := range commits.Diff {
		commits.Files = append(commits.Files, file.BasePath, file.HeadPath)
	}
	return commits, err
}

func isTime(c compare.Comparison) bool {
	return (c.Metric == bench.MetricTime || c.Metric == bench.MetricThroughput) &&
		profile.OperationTime(c.Unit, c.Base) > 0
}

func measuredIn(c compare.Comparison) profile.Measured {
	cost := func(value float64) float64 {
		if isTime(c) {
			return profile.OperationTime(c.Unit, value)
		}
		return value
	}
	measured := profile.Measured{Base: cost(c.Base), Head: cost(c.Head), Differs: c.Changed()}
	// The paired ratio is steadier than the two levels' own. That of a rate is the inverse of the time's.
	growth := func(ratio bench.Optional) float64 { return cost(c.Base*float64(ratio)) / measured.Base }
	if c.Ratio.Known() && c.Ratio > 0 {
		measured.Head = measured.Base * growth(c.Ratio)
	}
	if c.Low.Known() && c.High.Known() && c.Low > 0 {
		measured.Low, measured.High = min(growth(c.Low), growth(c.High)), max(growth(c.Low), growth(c.High))
	}
	return measured
}

// worthExplaining takes a benchmark's time and its memory once each, times first.
func worthExplaining(comparisons []compare.Comparison) []compare.Comparison {
	rank := func(c compare.Comparison) int {
		rank := 2 * slices.Index([]bench.Verdict{bench.Improvement, bench.Regression}, c.Verdict)
		if isTime(c) {
			rank++
		}
		return rank
	}
	size := func(c compare.Comparison) float64 { return bench.NewChange(c.Base, c.Head).Size() }
	candidates := slices.DeleteFunc(slices.Clone(comparisons), func(c compare.Comparison) bool {
		return !isTime(c) && (memoryEvents[c.Metric] == "" || c.Base+c.Head == 0)
	})
	slices.SortStableFunc(
		candidates,
		func(a, b compare.Comparison) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(size(b), size(a))) },
	)
	var chosen []compare.Comparison
	for _, c := range candidates {
		known := slices.ContainsFunc(chosen, func(other compare.Comparison) bool {
			return other.Benchmark == c.Benchmark && isTime(other) == isTime(c)
		})
		if len(chosen) == 0 || c.Changed() && !known && len(chosen) < maxExplained {
			chosen = append(chosen, c)
		}
	}
	return chosen
}
