package measure

import (
	"context"
	"errors"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/policy"
)

const (
	// maxMisses is how many suspects may be cleared before the search gives up.
	maxMisses = 4
	// maxSteps is the most that one search reports.
	maxSteps = 8
	// A probe may take patienceFactor times the pairs that the ends took, and at least leastProbePairs.
	patienceFactor  = 3
	leastProbePairs = 40
)

// question is a comparison that the search wants made.
type question struct {
	base, head, purpose string
	policy              policy.Policy
	// maxPairs is 0 where only the budget limits it.
	maxPairs int
}

// measurer stands between the search and the machine.
type measurer interface {
	// measure fails with an unusable if either commit cannot be measured.
	measure(context.Context, question) (*compare.Comparison, error)
	isBuilt(commit string) bool
}

// search bisects with cheap probes, and trusts none of them: a suspect is
// confirmed by a fresh comparison, and the stretches on either side of it are
// checked too. That corrects a wrong turn and finds a second step alike, and
// needs no new builds unless there is one.
type search struct {
	measurer
	// total is the change between the ends.
	total  compare.Comparison
	policy policy.Policy

	steps   []Change
	skipped map[string]bool
	misses  int
	// line is the whole range, and sure has the verdict of each decisive probe of a commit against its first.
	line []string
	sure map[string]bench.Verdict
}

// left is the part of the line that must hold a change. Only sure answers narrow it, where the search itself
// follows mere leanings. The first changed commit ends it, since later answers may be about a second step.
func (s *search) left() []string {
	end := slices.IndexFunc(s.line, func(commit string) bool { return s.sure[commit] == s.total.Verdict })
	if end < 0 {
		end = len(s.line) - 1
	}
	start := end - 1
	for start > 0 && s.sure[s.line[start]] != bench.Unchanged {
		start--
	}
	return s.line[start : end+1]
}

func (s *search) noteSure(q question, answer *compare.Comparison) {
	if answer == nil || answer.Verdict == bench.Inconclusive || len(s.line) == 0 || q.base != s.line[0] {
		return
	}
	if s.sure == nil {
		s.sure = map[string]bench.Verdict{}
	}
	if s.sure[q.head] != s.total.Verdict { // a commit that was once seen changed stays a suspect
		s.sure[q.head] = answer.Verdict
	}
}

// halfOf is the policy of a probe, in which only half of a change counts. One to or from zero stands as a doubling.
func halfOf(c compare.Comparison) policy.Policy {
	size := c.Change().Size()
	if math.IsInf(size, 0) {
		size = math.Ln2
	}
	return policy.Uniform(math.Expm1(size / 2))
}

// usable is the line without the commits that have been skipped.
func (s *search) usable(line []string) []string {
	return slices.DeleteFunc(slices.Clone(line), func(commit string) bool { return s.skipped[commit] })
}

// ask notes a commit that turns out to be unusable, and then returns nil.
func (s *search) ask(ctx context.Context, q question) (*compare.Comparison, error) {
	comparison, err := s.measure(ctx, q)
	if failure, ok := errors.AsType[unusable](err); ok {
		s.skip(failure.Commit)
		return nil, nil
	}
	s.noteSure(q, comparison)
	return comparison, err
}

func (s *search) skip(commit string) {
	if s.skipped == nil {
		s.skipped = map[string]bool{}
	}
	s.skipped[commit] = true
}

func (s *search) patience() int { return max(leastProbePairs, patienceFactor*s.total.Pairs) }

// explore finds the steps in a line whose ends differ by change.
func (s *search) explore(ctx context.Context, line []string, change compare.Comparison) error {
	for s.misses < maxMisses && len(s.steps) < maxSteps && len(s.usable(line)) > 1 {
		base, head, err := s.narrow(ctx, line, change)
		if err != nil {
			return err
		}
		found := len(s.steps)
		if err := s.confirm(ctx, line, base, head); err != nil {
			return err
		}
		if s.skipped[base] || s.skipped[head] {
			continue
		}
		if err := s.exploreIfChanged(ctx, line[:slices.Index(line, base)+1], "checking the commits before"); err != nil {
			return err
		}
		if err := s.exploreIfChanged(ctx, line[slices.Index(line, head):], "checking the commits after"); err != nil {
			return err
		}
		if len(s.steps) > found || s.misses >= maxMisses {
			return nil
		}
		// The change is nowhere else, so it may have been the confirmation that misled.
		return s.confirm(ctx, line, base, head)
	}
	return nil
}

func (s *search) exploreIfChanged(ctx context.Context, line []string, purpose string) error {
	usable := s.usable(line)
	if len(usable) < 2 || s.misses >= maxMisses {
		return nil
	}
	q := question{base: usable[0], head: usable[len(usable)-1], purpose: purpose, policy: s.policy, maxPairs: s.patience()}
	ends, err := s.ask(ctx, q)
	if ends == nil || ends.Verdict != s.total.Verdict {
		return err
	}
	return s.explore(ctx, line, *ends)
}

// narrow halves a line until two neighbours are left. Each probe asks only whether half the change has happened.
func (s *search) narrow(ctx context.Context, line []string, change compare.Comparison) (base, head string, err error) {
	half := halfOf(change)
	line = s.usable(line)
	first := line[0]
	for len(line) > 2 && !s.skipped[first] {
		at := s.middle(line)
		probe, err := s.ask(ctx, question{base: first, head: line[at], purpose: "searching", policy: half, maxPairs: s.patience()})
		switch {
		case err != nil:
			return "", "", err
		case probe == nil:
			line = slices.Delete(line, at, at+1)
		case s.leans(*probe, half):
			line = line[:at+1]
		default:
			line = line[at:]
		}
	}
	if s.skipped[first] {
		return first, first, nil
	}
	return line[0], line[1], nil
}

// leans reports whether a comparison's estimate goes the way of the total, and far enough to count.
func (s *search) leans(c compare.Comparison, half policy.Policy) bool {
	cost := c.Change().Cost(c.Better)
	return half.Default().Counts(cost) && (cost > 0) == (s.total.Verdict == bench.Regression)
}

// middle prefers a commit that is already built, if one is near enough.
func (s *search) middle(line []string) int {
	centre := len(line) / 2
	for distance := 0; distance <= len(line)/4; distance++ {
		for _, at := range []int{centre - distance, centre + distance} {
			if at > 0 && at < len(line)-1 && s.isBuilt(line[at]) {
				return at
			}
		}
	}
	return centre
}

// confirm adds a step if head differs from base, unless it finds that either is to be skipped.
func (s *search) confirm(ctx context.Context, line []string, base, head string) error {
	if s.skipped[base] || s.skipped[head] {
		return nil
	}
	confirmed, err := s.ask(ctx, question{base: base, head: head, purpose: "confirming", policy: s.policy})
	if confirmed == nil {
		return err
	}
	if confirmed.Verdict != s.total.Verdict {
		s.misses++
		return nil
	}
	odd, err := s.oddOneOut(ctx, s.usable(line), base, head, halfOf(*confirmed))
	if odd != "" {
		s.skip(odd)
		s.misses++
		return nil
	}
	step := Change{Commit: bench.Commit{Hash: head}, Base: base, Comparison: *confirmed}
	if from, to := slices.Index(line, base), slices.Index(line, head); to > from+1 {
		step.Candidates = slices.Clone(line[from+1 : to+1])
	}
	s.steps = append(s.steps, step)
	return err
}

// oddOneOut checks that a step lasts. If it is gone one commit further out, then
// base or head is merely unlike its neighbours, and that commit is returned.
func (s *search) oddOneOut(ctx context.Context, line []string, base, head string, half policy.Policy) (string, error) {
	before, after := line[max(0, slices.Index(line, base)-1)], line[min(len(line)-1, slices.Index(line, head)+1)]
	for _, wider := range []struct{ base, head, odd string }{{base, after, head}, {before, head, base}} {
		if wider.base == base && wider.head == head {
			continue
		}
		q := question{base: wider.base, head: wider.head, purpose: "checking that it lasts", policy: half, maxPairs: s.patience()}
		if gone, err := s.unchangedTwice(ctx, q); err != nil {
			return "", err
		} else if gone {
			return wider.odd, nil
		}
	}
	return "", nil
}

// unchangedTwice is for what overrules a confirmation, which one measurement must not.
func (s *search) unchangedTwice(ctx context.Context, q question) (bool, error) {
	for range 2 {
		if answer, err := s.ask(ctx, q); answer == nil || answer.Verdict != bench.Unchanged {
			return false, err
		}
	}
	return true, nil
}
