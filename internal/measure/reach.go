package measure

import (
	"context"
	"reflect"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/harness"
)

// secondChances is how many pairs may still show an unreached case's counts to agree. In a survey of few
// iterations, the runtime's own allocations can part them.
const secondChances = 2

const newCaseRuns = 5

// identical reports whether two sides have the same content, and are built and run in the same way.
func identical(sides [2]*Built) bool { return alike(sides) && sides[0].entry.key == sides[1].entry.key }

// alike reports whether two sides can differ only in their files.
func alike(sides [2]*Built) bool {
	base, head := sides[0], sides[1]
	return base.entry != nil && head.entry != nil && reflect.DeepEqual(base.workload, head.workload)
}

// announce tells the judge of the cases, and keeps the stations of those that need measuring.
func (x *experiment) announce(ctx context.Context, first layouts) error {
	reach, err := x.reach(ctx)
	x.ownCode = map[string]bool{}
	var measured []*station
	for _, s := range x.stations {
		base, head := s.cases[0].Results, s.cases[1].Results
		name := s.cases[1].Name
		x.ownCode[name] = reach[name] == harness.OwnCode
		switch {
		case x.identical && x.judge.Settle(base, head, compare.SameContent):
		case reach[name] == harness.Unreached && x.settleUnreached(s.surveyed, base, head):
		case reach[name] == harness.Unreached:
			s.secondChances = secondChances
			x.judge.Announce(base, head)
			measured = append(measured, s)
		case len(head) == 0:
			x.judge.Announce(base, nil)
		case len(base) == 0:
			x.judge.Announce(nil, x.measureNew(ctx, first, s))
		case x.surveyCounts() && !x.identical:
			x.judge.Add(base, head)
			measured = append(measured, s)
		default:
			x.judge.Announce(base, head)
			measured = append(measured, s)
		}
	}
	x.stations = measured
	return err
}

// settleUnreached first checks every count, chosen or not. Code that never runs can still make its caller allocate.
func (x *experiment) settleUnreached(all [2][]bench.Result, base, head []bench.Result) bool {
	counts := map[bench.Key]float64{}
	for _, result := range all[0] {
		counts[result.Key] = result.Value
	}
	for _, result := range all[1] {
		size := bench.NewChange(counts[result.Key], result.Value).Size()
		if result.Unit == bench.Count && x.policy.For(result.Key).Counts(size) {
			return false
		}
	}
	return x.judge.Settle(base, head, compare.Unaffected)
}

// measureNew gives the figures of a case that only head has. A driver's survey is too rough to hold to a limit.
func (x *experiment) measureNew(ctx context.Context, in layouts, s *station) []bench.Result {
	head, c := x.sides[1], s.cases[1]
	limited := slices.ContainsFunc(c.Results, func(r bench.Result) bool { return x.policy.For(r.Key).Limit != nil })
	if !limited || head.driver == nil {
		return c.Results
	}
	var rounds [][]bench.Result
	for range newCaseRuns {
		results, err := in.sides[1].Run(ctx, c, max(1, c.Iterations), s.firstCore())
		if err != nil {
			x.failCase(c.Name, head, head.blame(ctx, StepRun, err))
			return nil
		}
		rounds = append(rounds, x.wanted(head, results))
	}
	return pool(rounds)
}

// reach asks the driver which cases the change bears on. Where it cannot tell, it bears on all.
func (x *experiment) reach(ctx context.Context) (map[string]harness.Reach, error) {
	base, head := x.sides[0], x.sides[1]
	reacher, able := head.driver.(harness.Reacher)
	if !able || x.identical || x.measureAll || len(x.only) > 0 || !alike(x.sides) {
		return nil, nil
	}
	defer head.engine.ticking(x.title + "finding what the change reaches")()
	var cases []harness.Case
	for _, s := range x.stations {
		if len(s.cases[0].Results) > 0 && len(s.cases[1].Results) > 0 {
			cases = append(cases, s.cases[1])
		}
	}
	changed, err := head.driven.Differing(base.driven)
	var reach map[string]harness.Reach
	if err == nil {
		reach, err = reacher.Reach(ctx, base.driver, changed, cases)
	}
	if err != nil {
		head.engine.logf("measuring all cases: %v", err)
		return nil, context.Cause(ctx)
	}
	return reach, nil
}
