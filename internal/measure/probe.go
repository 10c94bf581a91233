package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stepwatch/internal/compare"
)

// experiment builds two commits, unless they are built, for a comparison.
func (b *bisector) experiment(ctx context.Context, base, head, purpose string) (*experiment, error) {
	x := &experiment{policy: b.request.Policy, budget: b.request.Budget, title: b.title(purpose), groups: b.groups}
	x.trimmed = b.found.Followed != nil && b.found.Followed.Trimmed
	for i, commit := range []string{base, head} {
		if b.built[commit] == nil {
			b.found.Builds++
			built, err := b.Build(ctx, b.request.Workload, Side{Revision: commit, Variants: b.request.Variants})
			if err != nil {
				return nil, blame(commit, err)
			}
			b.built[commit] = built
		}
		x.sides[i] = b.built[commit]
	}
	return x, nil
}

// title starts each line of progress with the range that is left.
func (b *bisector) title(purpose string) string {
	if b.search == nil {
		return purpose + ": "
	}
	left := b.search.left()
	return fmt.Sprintf("%d left in %.7s..%.7s, %s: ", len(left)-1, left[0], left[len(left)-1], purpose)
}

func (b *bisector) isBuilt(commit string) bool { return b.built[commit] != nil }

// unusable is the error of a commit that cannot be measured.
type unusable struct {
	Skipped
	error
}

func (u unusable) Unwrap() error { return u.error }

func blame(commit string, err error) error {
	if skipped, ok := skippable(commit, err); ok {
		return unusable{skipped, err}
	}
	return err
}

// measure compares two commits in the followed series.
func (b *bisector) measure(ctx context.Context, q question) (_ *compare.Comparison, err error) {
	defer func() {
		if failure, ok := errors.AsType[unusable](err); ok {
			b.found.Skipped = append(b.found.Skipped, failure.Skipped)
			b.logf("skipping %s: %s", failure.Commit, failure.Reason)
		}
	}()
	x, err := b.experiment(ctx, q.base, q.head, q.purpose)
	if err != nil {
		return nil, err
	}
	x.only, x.policy, x.maxPairs = b.changed[:1], q.policy, q.maxPairs
	result, _, err := x.run(ctx)
	if failure, ok := errors.AsType[*StepError](err); ok && failure.Side == x.sides[0].Label {
		return nil, blame(q.base, err)
	} else if err != nil {
		return nil, blame(q.head, err)
	}
	key := b.changed[0].Key
	followed, measured := result.Find(key)
	if !measured {
		lacking := q.head
		if slices.Contains(result.OnlyHead, key) {
			lacking = q.base
		}
		return nil, blame(lacking, fmt.Errorf("%w: it lacks %s", ErrNothingMeasured, key.Benchmark))
	}
	b.found.Probes = append(b.found.Probes, Probe{q.base, q.head, q.purpose, followed.Ratio, followed.Low, followed.High, followed.Pairs})
	b.logf("%s: %.10s against %.10s is %.3f after %d pairs", q.purpose, q.head, q.base, followed.Ratio, followed.Pairs)
	return &followed, nil
}

// measureOthers finds which of the other series that differ between the ends changed at a step.
func (b *bisector) measureOthers(ctx context.Context, step *Change, maxPairs int) error {
	if len(b.changed) == 1 {
		return nil
	}
	x, err := b.experiment(ctx, step.Base, step.Commit.Hash, "measuring the other series")
	if err != nil {
		return err
	}
	x.only, x.maxPairs = b.changed[1:], maxPairs
	result, _, err := x.run(ctx)
	if result != nil {
		step.Others = slices.DeleteFunc(result.Comparisons, func(c compare.Comparison) bool { return !c.Changed() })
	}
	if _, broken := errors.AsType[*StepError](err); broken { // the step stands without them
		b.logf("%v", err)
		return nil
	}
	return err
}
