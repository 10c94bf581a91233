package measure

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/policy"
)

// The default budgets.
const (
	CommandBudget = time.Minute
	SuiteBudget   = 10 * time.Minute
)

const (
	// leastPatience is the time that a first run gets however small the budget is.
	leastPatience = 2 * time.Second
	// warmUpShare: a first pair that takes more than one part in this many of the budget is too dear to discard.
	warmUpShare = 10
	// maxBarrenRounds is how often a part may run without the cases that it once had.
	maxBarrenRounds = 3
	// hangFactor is how many times longer than any before a run must take to be called a hang.
	hangFactor = 10
)

// Stop says why measuring ended.
type Stop string

// The reasons.
const (
	Decided     Stop = "decided"
	OutOfBudget Stop = "budget"
	// Interrupted stands for a cancelled context: Ctrl-C or a time-out.
	Interrupted Stop = "interrupted"
)

var errBudget = errors.New("the budget ran out")

func (w Workload) budget(given time.Duration) time.Duration {
	switch {
	case given > 0:
		return given
	case w.Command != "":
		return CommandBudget
	}
	return SuiteBudget
}

// experiment runs two built sides in pairs, each in random order, until the verdicts are known.
type experiment struct {
	sides  [2]*Built
	policy policy.Policy
	budget time.Duration
	// maxPairs ends it sooner than the budget; 0 means no limit.
	maxPairs int
	// anyChange ends it once a change is sure, and the other cases have had as long again.
	anyChange bool
	// trimmed follows a change that only trimmed times have shown.
	trimmed bool
	// only narrows the workload to some series, all of which must be decided.
	only []bench.Measure
	// title starts each line of progress.
	title string

	judge    *compare.Sequential
	started  time.Time
	longest  time.Duration
	rounds   int
	cautions []string
}

// station is a part of the workload, and what the experiment has learnt of it.
type station struct {
	part
	order compare.Order
	// cases are those that it has produced.
	cases map[string]bool
	// unfiltered is set once the harness's filter has lost a case.
	unfiltered bool
	barren     int
}

// run returns what was measured even with the error of a cancelled context.
func (x *experiment) run(ctx context.Context) (*compare.Result, Stop, error) {
	equalise(x.sides)
	x.judge = compare.NewSequential(x.policy, len(x.only) > 0 || len(x.sides[1].workload.Metrics) > 0)
	if x.trimmed {
		x.judge.TrustTrimmed()
	}
	x.started = time.Now()
	stations := x.stations()
	stop, err := Decided, x.warmUp(ctx, stations)
	if err == nil {
		budgeted, cancel := context.WithDeadlineCause(ctx, x.started.Add(x.budget), errBudget)
		defer cancel()
		err = x.alternate(budgeted, stations)
	}
	switch {
	case ctx.Err() != nil:
		stop, err = Interrupted, context.Cause(ctx)
	case err == errBudget:
		stop, err = OutOfBudget, nil
	case err != nil:
		return nil, "", err
	}
	result := x.judge.Finish()
	result.Cautions = append(result.Cautions, x.cautions...)
	return result, stop, err
}

func (x *experiment) stations() []*station {
	var stations []*station
	seen := map[part]bool{}
	for _, p := range slices.Concat(x.sides[0].parts(), x.sides[1].parts()) {
		if !seen[p] && (len(x.only) == 0 || slices.ContainsFunc(x.only, func(m bench.Measure) bool { return p.holds(m.Benchmark) })) {
			seen[p], stations = true, append(stations, &station{part: p, cases: map[string]bool{}})
		}
	}
	return stations
}

// warmUp runs each part once on both sides, which also tells what cases there are.
func (x *experiment) warmUp(ctx context.Context, stations []*station) error {
	var pairs [][2][]bench.Result
	var err error
	for i, s := range stations {
		if i > 0 && time.Since(x.started) > max(x.budget, leastPatience) {
			x.cautions = append(x.cautions, fmt.Sprintf("The budget ran out before %d of the %d benchmark functions had run at all.", len(stations)-i, len(stations)))
			err = errBudget
			break
		}
		cases := s.named(x.sides[1].workload.Cases)
		if len(x.only) > 0 {
			cases = slices.DeleteFunc(slices.Clone(x.only), func(m bench.Measure) bool { return !s.holds(m.Benchmark) })
		}
		stop := x.sides[1].engine.ticking(fmt.Sprintf("%swarming up, %d of %d", x.title, i+1, len(stations)))
		var pair [2][]bench.Result
		if pair, err = x.pair(ctx, s, cases); err == nil && len(cases) > 0 && len(pair[0])+len(pair[1]) == 0 {
			s.unfiltered = true
			pair, err = x.pair(ctx, s, nil)
		}
		if stop(); err != nil {
			break
		}
		pairs = append(pairs, pair)
	}
	dear := err != nil || time.Since(x.started) > x.budget/warmUpShare
	for _, pair := range pairs {
		if x.judge.Announce(pair[0], pair[1]); dear {
			x.judge.Add(pair[0], pair[1])
		}
	}
	return err
}

// alternate goes round the parts that have undecided cases.
func (x *experiment) alternate(ctx context.Context, stations []*station) error {
	unsure := 0 // the last round that began with no change known
	for x.rounds = 1; ; x.rounds++ {
		open, busy := x.judge.Open(), false
		if changed, worsePending := x.judge.Changes(); !changed {
			unsure = x.rounds
		} else if x.anyChange && x.rounds > 2*unsure && !worsePending {
			return nil
		}
		if len(open) > 0 && x.maxPairs > 0 && x.rounds > x.maxPairs {
			return errBudget
		}
		for _, s := range stations {
			wanted := slices.DeleteFunc(slices.Clone(open), func(m bench.Measure) bool { return !s.cases[m.Benchmark] })
			if len(wanted) == 0 || s.barren >= maxBarrenRounds {
				continue
			}
			busy = true
			x.sides[1].engine.progress("%spair %d, %d undecided, %s of %s", x.title, x.rounds, len(open), time.Since(x.started).Round(time.Second), x.budget)
			if err := x.visit(ctx, s, wanted); err != nil {
				return err
			}
		}
		if !busy {
			return nil
		}
	}
}

func (x *experiment) visit(ctx context.Context, s *station, wanted []bench.Measure) error {
	filter := wanted
	if s.unfiltered {
		filter = nil
	}
	pair, err := x.pair(ctx, s, filter)
	if err != nil {
		return err
	}
	x.judge.Add(pair[0], pair[1])
	switch found := min(countFound(wanted, pair[0]), countFound(wanted, pair[1])); {
	case found < len(wanted) && !s.unfiltered:
		s.unfiltered = true
	case found > 0:
		s.barren = 0
	default:
		if s.barren++; s.barren == maxBarrenRounds {
			x.cautions = append(x.cautions, fmt.Sprintf("The harness stopped reporting %s, so it was given up.", wanted[0].Benchmark))
		}
	}
	return nil
}

func countFound(wanted []bench.Measure, results []bench.Result) int {
	present, found := make(map[bench.Key]bool, len(results)), 0
	for i := range results {
		present[results[i].Key] = true
	}
	for i := range wanted {
		if present[wanted[i].Key] {
			found++
		}
	}
	return found
}

func (x *experiment) pair(ctx context.Context, s *station, cases []bench.Measure) (pair [2][]bench.Result, err error) {
	first := s.order.First(rand.IntN(2))
	for _, side := range []int{first, 1 - first} {
		if pair[side], err = x.sample(ctx, x.sides[side], order{s.part, cases, x.rounds}); err != nil {
			return pair, err
		}
		if len(x.only) > 0 {
			pair[side] = slices.DeleteFunc(pair[side], func(r bench.Result) bool {
				return !slices.ContainsFunc(x.only, func(m bench.Measure) bool { return m.Key == r.Key })
			})
		}
		for i := range pair[side] {
			s.cases[pair[side][i].Benchmark] = true
		}
	}
	return pair, nil
}

func (x *experiment) sample(ctx context.Context, b *Built, order order) ([]bench.Result, error) {
	started := time.Now()
	if order.round == 0 {
		results, err := b.firstSample(ctx, x.name(), order, x.budget)
		x.longest = max(x.longest, time.Since(started))
		return results, err
	}
	results, err := b.sample(ctx, x.name(), order)
	took := time.Since(started)
	if err == errBudget && took > max(hangFactor*x.longest, time.Second) {
		x.cautions = append(x.cautions, fmt.Sprintf("A run of %s seems to have hung: it was ended after %s, and no other took more than %s.",
			b.Label, took.Round(time.Second), x.longest.Round(time.Millisecond)))
	}
	x.longest = max(x.longest, took)
	return results, err
}

// name is that of the case, where commands are timed.
func (x *experiment) name() string {
	base, head := x.sides[0].workload.Command, x.sides[1].workload.Command
	if base == head {
		return head
	}
	return base + " vs " + head
}

// firstSample may take the whole budget. If that is not enough, nothing can be measured.
func (b *Built) firstSample(ctx context.Context, name string, order order, budget time.Duration) ([]bench.Result, error) {
	limited, cancel := context.WithTimeoutCause(ctx, max(budget, leastPatience), errBudget)
	defer cancel()
	results, err := b.sample(limited, name, order)
	if err == errBudget {
		what := "one process"
		if order.part.function != "" {
			what = order.part.function
		}
		err = &StepError{Kind: StepRun, Side: b.Label, Err: fmt.Errorf("%s did not end within the budget of %s: it hangs, or needs a larger budget", what, budget)}
	}
	return results, err
}
