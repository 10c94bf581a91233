package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/compare"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

// CompareRequest asks whether head differs from base.
type CompareRequest struct {
	Workload
	Base, Head Side
	Policy     policy.Policy
	// Budget bounds the measuring, but not the builds. The default is CommandBudget or SuiteBudget, and
	// a suite then stops early once nothing looks changed.
	Budget time.Duration
	// MeasureAll also measures what the change cannot affect.
	MeasureAll bool
	// Inspect is called with the outcome while both sides are still built.
	Inspect func(ctx context.Context, base, head *Built, outcome *Outcome) error
}

// Outcome is a comparison, with what was compared and how it went.
type Outcome struct {
	compare.Result
	Base Subject `json:"base"`
	Head Subject `json:"head"`
	// Stopped is empty, and Seconds 0, for results that were measured elsewhere.
	Stopped Stop    `json:"stopped,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// FailureOutput has the end of what each failed benchmark printed.
	FailureOutput map[string]string `json:"-"`
	// Arguments are what a command line needs, beside the revisions and cases, to repeat the comparison.
	Arguments []string `json:"-"`
}

// ErrNothingMeasured says that a workload ran, but gave none of the wanted results.
var ErrNothingMeasured = errors.New("no benchmark was measured")

// Compare builds both sides and runs the paired experiment. If ctx ends while
// it measures, it returns what it has along with the error.
func (e *Engine) Compare(ctx context.Context, request CompareRequest) (outcome *Outcome, err error) {
	if err := checkInstructions(request.Workload); err != nil {
		return nil, err
	}
	var sides [2]*Built
	defer func() { err = errors.Join(err, sides[0].Close(), sides[1].Close()) }()
	for i, side := range []Side{request.Base, request.Head} {
		if sides[i], err = e.open(ctx, request.Workload, side); err != nil {
			return nil, err
		}
	}
	x := &experiment{sides: sides, policy: request.Policy, budget: request.Budget, measureAll: request.MeasureAll}
	if x.identical = !request.MeasureAll && identical(sides); x.identical {
		err = buildAll(ctx, sides[1])
		twin := *sides[1]
		twin.Label, twin.Commit, twin.Uncommitted = sides[0].Label, sides[0].Commit, sides[0].Uncommitted
		x.sides[0] = &twin
	} else {
		err = buildAll(ctx, sides[1], sides[0]) // head is the likelier to fail
	}
	if err != nil {
		return nil, err
	}
	result, stop, err := x.run(ctx)
	if result == nil || len(result.Comparisons)+len(result.OnlyBase)+len(result.OnlyHead) == 0 {
		return nil, cmp.Or(err, sides[1].nothingMeasured())
	}
	outcome = &Outcome{Result: *result, Base: x.sides[0].Subject, Head: x.sides[1].Subject, Stopped: stop}
	outcome.FailureOutput = x.failureOutput
	outcome.Seconds = time.Since(x.started).Seconds()
	outcome.Cautions = append(outcome.Cautions, warningsOf(sides)...)
	e.logf("%s against %s: %s after %d pairs", outcome.Head.Label, outcome.Base.Label, outcome.Verdict, outcome.Pairs())
	if err == nil && request.Instructions {
		err = outcome.addInstructions(ctx, x)
	}
	if err == nil && request.Inspect != nil {
		err = request.Inspect(ctx, x.sides[0], x.sides[1], outcome)
	}
	return outcome, err
}

// Pairs is the most pairs that any case ran.
func (o *Outcome) Pairs() int { return mostPairs(o.Comparisons) }

func mostPairs(comparisons []compare.Comparison) int {
	most := 0
	for i := range comparisons {
		most = max(most, comparisons[i].Pairs)
	}
	return most
}

// nothingMeasured suggests a name for one that was chosen and not found.
func (b *Built) nothingMeasured() error {
	cases, metrics := map[string]bool{}, map[string]bool{}
	if namer, able := b.driver.(harness.Namer); able {
		for _, name := range namer.Names() {
			cases[name] = true
		}
	}
	for key := range b.unwanted {
		cases[key.Benchmark], metrics[key.Metric] = true, true
	}
	chosen, known := b.workload.Cases, cases
	if len(chosen) == 0 || cases[chosen[0]] && len(b.workload.Metrics) > 0 {
		chosen, known = b.workload.Metrics, metrics
	}
	if len(chosen) == 0 {
		return fmt.Errorf("%w: the suite has none", ErrNothingMeasured)
	} else if len(known) == 0 {
		return fmt.Errorf("%w: nothing has the full name %s; 'stepwatch compare --list' shows the names", ErrNothingMeasured, chosen[0])
	}
	names := slices.Sorted(maps.Keys(known))
	nearest := text.Nearest(chosen[0], names)
	if at := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, chosen[0]) }); at >= 0 {
		nearest = names[at]
	}
	return fmt.Errorf("%w: nothing has the full name %s; did you mean %q?", ErrNothingMeasured, chosen[0], nearest)
}

func warningsOf(sides [2]*Built) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sides[0].warnings, sides[1].warnings))))
}

func (o *Outcome) addInstructions(ctx context.Context, x *experiment) error {
	counts, err := countInstructions(ctx, x.stations, x.sides[:]...)
	if err != nil {
		return err
	}
	counted, err := compare.Results(counts[0], counts[1], compare.Options{Policy: x.policy})
	if err != nil {
		return err
	}
	for _, c := range counted.Comparisons {
		c.Secondary = true
		o.Comparisons = append(o.Comparisons, c)
	}
	o.Summarise()
	return nil
}

// MergeBase is the side where a revision, or HEAD, left a branch: by default the main one.
func MergeBase(ctx context.Context, repo *git.Repo, branch, revision string) (Side, error) {
	if branch = cmp.Or(branch, repo.MainBranch(ctx)); branch == "" {
		return Side{}, errors.New("there is no main branch to compare with: name the base revision")
	}
	head, err := repo.Resolve(ctx, cmp.Or(revision, "HEAD"))
	if err != nil {
		return Side{}, err
	}
	// Given both the local and the remote branch, git finds the later fork.
	args := []string{"merge-base", head}
	for _, name := range []string{branch, "refs/remotes/origin/" + branch} {
		if hash, err := repo.Resolve(ctx, name); err == nil {
			args = append(args, hash)
		}
	}
	base, err := repo.Run(ctx, args...)
	switch {
	case err != nil && repo.Shallow(ctx):
		return Side{}, fmt.Errorf("this clone is too shallow to hold the merge base with %s: run 'git fetch --unshallow', or name the base revision", branch)
	case err != nil:
		return Side{}, cmp.Or(ctx.Err(), fmt.Errorf("there is no merge base with %s: name the base revision", branch))
	}
	return Side{Revision: base, Label: "the merge base with " + branch}, nil
}
