package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
)

// BisectRequest asks which commit after Good, up to Bad, changed the workload's performance.
type BisectRequest struct {
	Workload
	Good, Bad string
	Variants  []config.Variant
	// FirstParent stops at a merge, and does not search the branch that it merged.
	FirstParent bool
	Policy      policy.Policy
	// Budget is as in CompareRequest, for each comparison.
	Budget time.Duration
}

// Bisection is what a search found.
type Bisection struct {
	// Culprit is the commit of the largest step. Where it is nil, Reason says why.
	Culprit *string `json:"culprit"`
	Reason  string  `json:"reason,omitempty"`
	Good    Subject `json:"good"`
	Bad     Subject `json:"bad"`
	// Ends compares Bad with Good, and Followed is the series of it that guided the search.
	Ends     *compare.Result     `json:"ends,omitempty"`
	Followed *compare.Comparison `json:"followed,omitempty"`
	// Steps are the confirmed changes, oldest first.
	Steps []Change `json:"steps"`
	// Left are the commits that an interrupted search had not cleared.
	Left    []string  `json:"left,omitempty"`
	Skipped []Skipped `json:"skipped,omitempty"`
	Probes  []Probe   `json:"probes"`
	// Builds counts the commits that were built or found in the cache.
	Builds int `json:"builds"`
}

// Unexplained are the series, beside the followed one, that differ between the ends in a way that no step showed.
func (b *Bisection) Unexplained() []compare.Comparison {
	if b.Followed == nil || b.Ends == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Ends.Comparisons), func(c compare.Comparison) bool {
		return !c.Changed() || c.Key == b.Followed.Key || slices.ContainsFunc(b.Steps, func(step Change) bool {
			return slices.ContainsFunc(step.Others, func(other compare.Comparison) bool { return other.Key == c.Key && other.Verdict == c.Verdict })
		})
	})
}

// Change is a step in performance, confirmed by a fresh comparison of Commit with Base.
type Change struct {
	Commit bench.Commit `json:"commit"`
	// Base is the parent, unless that was skipped.
	Base string `json:"base"`
	// Candidates are set where skipped commits lie between: the cause is any one of these.
	Candidates []string `json:"candidates,omitempty"`
	// Merge is the commit that brought Commit to the first-parent line, if it came on a branch.
	Merge string `json:"merge,omitempty"`
	// Comparison is that of the followed series, and Others are the further series that changed with it.
	Comparison compare.Comparison   `json:"comparison"`
	Others     []compare.Comparison `json:"others,omitempty"`
}

// Probe is one comparison made along the way.
type Probe struct {
	Base    string         `json:"base"`
	Head    string         `json:"head"`
	Purpose string         `json:"purpose"`
	Ratio   bench.Optional `json:"ratio"`
	Low     bench.Optional `json:"low"`
	High    bench.Optional `json:"high"`
	Pairs   int            `json:"pairs"`
}

// bisector makes the builds and measurements that a search asks for.
type bisector struct {
	*Engine
	request BisectRequest
	found   *Bisection
	built   map[string]*Built
	// search is that of the first-parent line, once the ends are known to differ.
	search *search
	// changed are the series that differ between the ends, the followed one first.
	changed []bench.Measure
	// groups has the group of each case that the ends share.
	groups map[string]string
}

// Bisect checks that the ends differ, and then searches between them. If ctx
// ends, it returns what it has found along with the error.
func (e *Engine) Bisect(ctx context.Context, request BisectRequest) (found *Bisection, err error) {
	b := &bisector{Engine: e, request: request, found: &Bisection{Steps: []Change{}, Probes: []Probe{}}, built: map[string]*Built{}}
	defer func() {
		for _, built := range b.built {
			err = errors.Join(err, built.Close())
		}
	}()
	line, err := b.line(ctx, request.Good, request.Bad)
	if err != nil {
		return nil, err
	}
	if err := b.compareEnds(ctx, line[0], line[len(line)-1]); err != nil && b.found.Ends == nil {
		return nil, err
	} else if err != nil || b.found.Followed == nil {
		return b.found, err
	}
	s := &search{measurer: b, total: *b.found.Followed, policy: request.Policy, line: line}
	b.search = s
	err = s.explore(ctx, line, s.total)
	b.found.Steps = append(b.found.Steps, s.steps...)
	slices.SortFunc(b.found.Steps, func(x, y Change) int { return slices.Index(line, x.Commit.Hash) - slices.Index(line, y.Commit.Hash) })
	for i := range b.found.Steps {
		step := &b.found.Steps[i]
		if step.Commit = b.built[step.Commit.Hash].Commit; err == nil {
			err = b.descend(ctx, step)
		}
		if err == nil {
			err = b.measureOthers(ctx, step, s.patience())
		}
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	b.conclude(s, err != nil)
	return b.found, err
}

// line lists good and then the first-parent line up to bad.
func (b *bisector) line(ctx context.Context, good, bad string) ([]string, error) {
	if b.Repo == nil {
		return nil, errors.New("bisecting needs a git repository")
	}
	first, err := b.Repo.Resolve(ctx, good)
	if err != nil {
		return nil, err
	}
	last, err := b.Repo.Resolve(ctx, bad)
	if err != nil {
		return nil, err
	}
	if _, err := b.Repo.Run(ctx, "merge-base", "--is-ancestor", first, last); err != nil || first == last {
		hint := ""
		if b.Repo.Shallow(ctx) {
			hint = " in this shallow clone ('git fetch --unshallow' gets the rest)"
		}
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the good revision %s must be an ancestor of the bad one, %s, and is not%s", good, bad, hint))
	}
	commits, err := Commits(ctx, b.Repo, first+".."+last)
	return append([]string{first}, commits...), err
}

func (b *bisector) compareEnds(ctx context.Context, good, bad string) error {
	x, err := b.experiment(ctx, good, bad, "comparing the ends")
	if err != nil {
		return err
	}
	b.found.Good, b.found.Bad = x.sides[0].Subject, x.sides[1].Subject
	x.anyChange = true
	ends, _, err := x.run(ctx)
	if ends == nil || len(ends.Comparisons) == 0 {
		return cmp.Or(err, fmt.Errorf("%w at both ends", ErrNothingMeasured))
	}
	b.found.Ends = ends
	b.groups = map[string]string{}
	for _, s := range x.stations {
		b.groups[s.cases[0].Name] = s.cases[0].Group
	}
	changed := slices.DeleteFunc(slices.Clone(ends.Comparisons), func(c compare.Comparison) bool { return !c.Changed() })
	switch {
	case err != nil:
		b.found.Reason = "the search was interrupted while it compared the ends"
	case ends.Verdict == bench.Unchanged:
		b.found.Reason = "the two ends do not differ by more than " + thresholdOf(ends)
	case len(changed) == 0:
		b.found.Reason = fmt.Sprintf("the two ends could not be shown to differ in %d pairs: a larger --budget may tell", mostPairs(ends.Comparisons))
	default:
		slices.SortStableFunc(changed, func(a, b compare.Comparison) int { return slices.Compare(guidance(b), guidance(a)) })
		b.found.Followed = &changed[0]
		for _, c := range changed {
			b.changed = append(b.changed, c.Measure)
		}
	}
	return err
}

// thresholdOf names the threshold that a result was judged by.
func thresholdOf(result *compare.Result) string {
	first := result.Comparisons[0].Threshold
	if slices.ContainsFunc(result.Comparisons, func(c compare.Comparison) bool { return c.Threshold != first }) {
		return "each series' threshold"
	}
	return fmt.Sprintf("the threshold of %.3g%%", 100*first)
}

// guidance ranks a series as a guide: a regression first, then a main metric, then the surest large change.
func guidance(c compare.Comparison) []float64 {
	rank := []float64{0, 1, math.Inf(1)}
	if c.Verdict == bench.Regression {
		rank[0] = 1
	}
	if c.Secondary {
		rank[1] = 0
	}
	if c.Low > 0 && c.High.Known() {
		rank[2] = min(math.Abs(math.Log(float64(c.Low))), math.Abs(math.Log(float64(c.High))))
	}
	return rank
}

// descend looks for a merge's step on the branch that it merged.
func (b *bisector) descend(ctx context.Context, step *Change) error {
	merge := step.Commit.Hash
	if _, err := b.Repo.Resolve(ctx, merge+"^2"); err != nil || b.request.FirstParent || len(step.Candidates) > 0 {
		return ctx.Err()
	}
	branch, err := Commits(ctx, b.Repo, merge+"^1.."+merge+"^2")
	if err != nil || len(branch) == 0 {
		return err
	}
	fork, err := b.Repo.Resolve(ctx, branch[0]+"^")
	if err != nil { // an unrelated history
		return ctx.Err()
	}
	s := &search{measurer: b, total: step.Comparison, policy: b.request.Policy}
	if err := s.exploreIfChanged(ctx, append([]string{fork}, branch...), "checking the merged branch"); err != nil {
		return err
	}
	if len(s.steps) != 1 || len(s.steps[0].Candidates) > 0 {
		return nil // the merge is the one commit that explains it
	}
	*step = s.steps[0]
	step.Commit = b.built[step.Commit.Hash].Commit
	err = b.descend(ctx, step)
	step.Merge = merge
	return err
}

func (b *bisector) conclude(s *search, interrupted bool) {
	found := b.found
	switch {
	case len(found.Steps) == 0 && interrupted:
		left := s.left()
		found.Left = left[1:]
		found.Reason = fmt.Sprintf("the search was interrupted; the change lies in %.10s..%.10s", left[0], left[len(left)-1])
		return
	case len(found.Steps) == 0:
		found.Reason = "the ends differ, but no single commit could be confirmed: the change may be gradual, or too small for this machine's noise"
		return
	}
	largest := slices.MaxFunc(found.Steps, func(a, b Change) int {
		return cmp.Compare(a.Comparison.Change().Size(), b.Comparison.Change().Size())
	})
	if len(largest.Candidates) == 0 {
		found.Culprit = &largest.Commit.Hash
		return
	}
	found.Reason = "commits that could not be measured hide the culprit, which is one of " + strings.Join(largest.Candidates, ", ")
}
