package measure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/harness"
	"stepwatch/internal/policy"
)

// The default budgets.
const (
	CommandBudget = time.Minute
	SuiteBudget   = 10 * time.Minute
)

// Stop says why measuring ended.
type Stop string

// The reasons.
const (
	Decided Stop = "decided"
	// Screened says that a large slowdown is ruled out in the undecided cases, and that each had its share of time.
	Screened    Stop = "screened"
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
//
// It surveys the cases, and sets aside those that the change cannot affect. The rest run in the sides' first
// layout, the most urgent first. What differs there is then tried in further layouts.
type experiment struct {
	sides  [2]*Built
	policy policy.Policy
	// budget is 0 for the default one, of which a suite's undecided cases get only an allowance.
	budget time.Duration
	// identical says that both sides are one build.
	identical, measureAll bool
	// maxPairs ends it sooner than the budget; 0 means no limit.
	maxPairs int
	// anyChange ends it once a change is sure, and the other cases have had as long again.
	anyChange bool
	// trimmed follows a change that only trimmed times have shown.
	trimmed bool
	// only narrows the workload to some series, all of which must be decided, and groups has their cases' groups.
	only   []bench.Measure
	groups map[string]string
	// title starts each line of progress.
	title string

	started  time.Time
	rationed bool
	// sharing is held by each pair for reading, and for writing by one that needs the machine to itself.
	sharing sync.RWMutex

	// mutex guards the rest while lanes run.
	mutex    sync.Mutex
	judge    *compare.Sequential
	stations []*station
	ownCode  map[string]bool
	// firstFailure has the output of the first of the failures.
	failures, baseFailures []bench.Failure
	firstFailure           error
	failureOutput          map[string]string
	cautions               []string
	// pairs counts all, and unsure those before any change was known.
	pairs, unsure int
	layouts       int
	longest       time.Duration
}

// run returns what was measured even with the error of a cancelled context.
func (x *experiment) run(ctx context.Context) (*compare.Result, Stop, error) {
	head := x.sides[1]
	equalise(x.sides)
	x.rationed = x.budget == 0 && head.workload.Command == ""
	x.budget = head.workload.budget(x.budget)
	x.judge = compare.NewSequential(x.policy, len(x.only) > 0 || len(head.workload.Metrics) > 0)
	if x.trimmed {
		x.judge.TrustTrimmed()
	}
	if head.driver != nil {
		x.judge.ExpectLayouts(x.mostLayouts())
	}
	x.started = time.Now()
	stop, err := Decided, x.inLayout(ctx, 0, x.measure)
	switch {
	case ctx.Err() != nil:
		stop, err = Interrupted, context.Cause(ctx)
	case errors.Is(err, errBudget):
		stop, err = OutOfBudget, nil
	case err != nil:
		return nil, "", err
	}
	result := x.finish()
	if len(result.Comparisons) == 0 && x.firstFailure != nil {
		return nil, "", x.firstFailure
	}
	if stop == Decided && result.Undecided() {
		stop = Screened
	}
	return result, stop, err
}

func (x *experiment) measure(ctx context.Context, first layouts) error {
	if err := x.survey(ctx, first); err != nil {
		return err
	}
	ctx, cancel := context.WithDeadlineCause(ctx, x.started.Add(x.budget), errBudget)
	defer cancel()
	if err := x.announce(ctx, first); err != nil {
		return err
	}
	for {
		if err := x.runLanes(ctx, first, x.firstLayoutTurns()); err != nil {
			return err
		}
		if len(x.contenders()) == 0 || x.foundEnough() {
			return nil
		}
		for len(x.contenders()) > 0 {
			x.layouts++
			if err := x.inLayout(ctx, x.layouts, x.retry); err != nil {
				return err
			}
		}
	}
}

// retry gives each contender a few pairs in a further layout.
func (x *experiment) retry(ctx context.Context, in layouts) error {
	contenders := x.contenders()
	x.showProgress()
	if err := in.prepare(ctx, contenders); err != nil {
		return err
	}
	defer x.judge.EndLayout()
	return x.runLanes(ctx, in, x.furtherLayoutTurns(contenders))
}

func (x *experiment) contenders() []*station {
	return slices.DeleteFunc(slices.Clone(x.stations), func(s *station) bool {
		need, _ := x.needOf(s)
		return s.failed || need != compare.NeedsLayouts
	})
}

func (x *experiment) finish() *compare.Result {
	for _, b := range x.sides {
		for _, failure := range b.failures {
			x.noteFailure(b, failure)
		}
	}
	for _, failure := range x.baseFailures {
		if !x.hasFailed(failure.Benchmark) {
			x.cautions = append(x.cautions, failure.Benchmark+" has no baseline: there it "+failure.Reason+".")
		}
	}
	x.stations = slices.DeleteFunc(x.stations, func(s *station) bool { return s.settled })
	result := x.judge.Finish()
	methods := map[string]compare.Method{}
	for _, s := range x.stations {
		methods[s.cases[1].Name] = s.method()
	}
	for i := range result.Comparisons {
		c := &result.Comparisons[i]
		c.Method = methods[c.Benchmark]
		c.OwnCodeChanged = x.ownCode[c.Benchmark]
	}
	result.Failures = x.failures
	result.Cautions = append(result.Cautions, x.cautions...)
	return result
}

// layouts has the layout of one number on each side.
type layouts struct {
	number int
	sides  [2]harness.Layout
}

func (x *experiment) inLayout(ctx context.Context, number int, work func(context.Context, layouts) error) error {
	in := layouts{number: number}
	for side, b := range x.sides {
		layout, err := x.open(ctx, b, number)
		if err != nil {
			return err
		}
		defer func() { _ = layout.Close() }()
		in.sides[side] = layout
	}
	return work(ctx, in)
}

// open is the one place that tells a command, a suite with a run command and a driven suite apart.
func (x *experiment) open(ctx context.Context, b *Built, number int) (harness.Layout, error) {
	switch {
	case b.driver != nil:
		layout, err := b.driver.Open(ctx, number)
		return layout, b.blame(ctx, StepRun, err)
	case b.workload.Command != "":
		return &timedCommand{Built: b, name: x.commandName(), prepared: b.wholeCommand(nil)}, nil
	case len(x.only) > 0:
		return &wholeSuite{Built: b, first: x.only}, nil
	}
	return &wholeSuite{Built: b, first: named(b.workload.Cases)}, nil
}

// prepare readies both sides at once, before anything is timed.
func (in layouts) prepare(ctx context.Context, stations []*station) error {
	var preparing errgroup.Group
	for side, layout := range in.sides {
		preparer, needed := layout.(harness.Preparer)
		if !needed {
			continue
		}
		preparing.Go(func() error {
			for _, s := range stations {
				if err := preparer.Prepare(ctx, s.cases[side]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return preparing.Wait()
}

// commandName is that of the case, where commands are timed.
func (x *experiment) commandName() string {
	base, head := x.sides[0].workload.Command, x.sides[1].workload.Command
	if base == head {
		return head
	}
	return base + " vs " + head
}
