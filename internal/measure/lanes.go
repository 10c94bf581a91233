package measure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/bench"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/text"
)

const (
	// maxLanes bounds the runs at once, which share memory and its caches.
	maxLanes = 8
	// jitter varies the work from pair to pair, so that no fixed length falls just short of a collection.
	jitter = 0.25
	// hangFactor is how many times longer than any before a pair must take to be called a hang.
	hangFactor = 10
)

func lanesFor(b *Built) int {
	if b.driver == nil {
		return 1
	}
	return min(max(1, len(process.Cores())), maxLanes)
}

// runLanes runs pairs until no station has a turn, each core a station at a time.
func (x *experiment) runLanes(ctx context.Context, in layouts, next turns) error {
	lanes, ctx := errgroup.WithContext(ctx)
	for lane := range lanesFor(x.sides[1]) {
		core := harness.AllCores
		if cores := process.Cores(); len(cores) > 0 {
			core = harness.Core(cores[lane])
		}
		lanes.Go(func() error {
			var last *station
			for {
				p := x.take(next, last)
				if p == nil {
					return nil
				}
				last = p.station
				x.runPair(ctx, in, p, core)
				if err := x.give(ctx, in, p); err != nil {
					return err
				}
			}
		})
	}
	return lanes.Wait()
}

// pair is one run on each side.
type pair struct {
	station    *station
	wanted     []bench.Measure
	first      int
	iterations int

	results [2][]bench.Result
	took    time.Duration
	err     error
	failed  *Built
}

func (x *experiment) take(next turns, last *station) *pair {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	s := next(last)
	if s == nil {
		return nil
	}
	s.running = true
	x.showProgress()
	work := float64(s.iterations) * (1 + jitter*(2*rand.Float64()-1))
	p := &pair{station: s, first: s.order.First(rand.IntN(2)), iterations: int(math.Round(work))}
	_, p.wanted = x.needOf(s)
	return p
}

func (x *experiment) runPair(ctx context.Context, in layouts, p *pair, core harness.Core) {
	if p.station.alone {
		x.sharing.Lock()
		defer x.sharing.Unlock()
	} else {
		x.sharing.RLock()
		defer x.sharing.RUnlock()
	}
	if p.station.free {
		core = harness.AllCores
	}
	defer x.sides[1].engine.Turns.Measure(ctx)()
	started := time.Now()
	defer func() { p.took = time.Since(started) }()
	var failures [2]error
	var running sync.WaitGroup
	for _, side := range []int{p.first, 1 - p.first} {
		running.Go(func() { p.results[side], failures[side] = x.runSide(ctx, in, p, side, core) })
		if p.station.runsTogether() {
			continue
		}
		running.Wait()
		if failures[side] != nil {
			break
		}
	}
	running.Wait()
	for side, err := range failures {
		if err != nil {
			p.failed, p.err = x.sides[side], x.sides[side].blame(ctx, StepRun, err)
		}
	}
}

func (x *experiment) runSide(ctx context.Context, in layouts, p *pair, side int, core harness.Core) ([]bench.Result, error) {
	c := p.station.cases[side]
	if x.sides[side].driver == nil {
		c.Results = nil
		for _, measure := range p.wanted {
			c.Results = append(c.Results, bench.Result{Measure: measure})
		}
	}
	return in.sides[side].Run(ctx, c, p.iterations, core)
}

// give hands a pair to the judge, and returns an error only if the experiment cannot go on.
func (x *experiment) give(ctx context.Context, in layouts, p *pair) error {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	s := p.station
	s.running = false
	s.charge(p.took)
	driven := x.sides[1].driver != nil
	if p.err != nil && (ctx.Err() != nil || !driven) {
		x.noteHang(p)
		return p.err
	}
	base, head := x.wanted(x.sides[0], p.results[0]), x.wanted(x.sides[1], p.results[1])
	barren := len(p.wanted) > 0 && min(countFound(p.wanted, base), countFound(p.wanted, head)) == 0
	switch {
	case barren && !s.alone: // another run may have had its port or its file
		s.alone = true
		if p.err != nil {
			x.cautions = append(x.cautions, s.cases[1].Name+" failed once beside another benchmark, and was then run alone.")
		}
	case barren && !s.free && s.pairs == 0: // or it may refuse a single core
		s.free = true
	case p.err != nil && len(x.only) > 0:
		return p.err
	case p.err != nil:
		x.fail(s, p.err)
	case barren:
		if s.barren++; s.barren == maxBarrenPairs {
			s.failed = true
			x.cautions = append(x.cautions, "The harness stopped reporting "+p.wanted[0].Benchmark+", so it was given up.")
		}
	case s.secondChances > 0:
		s.secondChances--
		s.settled = x.settleUnreached(p.results, base, head)
	default:
		s.barren = 0
		s.pairs++
		x.pairs++
		x.longest = max(x.longest, p.took)
		x.judge.AddIn(in.number, base, head)
	}
	return nil
}

func (x *experiment) noteHang(p *pair) {
	if errors.Is(p.err, errBudget) && x.longest > 0 && p.took > max(hangFactor*x.longest, time.Second) {
		const caution = "A run of %s seems to have hung: it was ended after %s, and no other pair took more than %s."
		took, longest := p.took.Round(time.Second), x.longest.Round(time.Millisecond)
		x.cautions = append(x.cautions, fmt.Sprintf(caution, p.failed.Label, took, longest))
	}
}

// showProgress says what has been found so far, the worst last since a terminal may cut it off.
func (x *experiment) showProgress() {
	engine := x.sides[1].engine
	if engine.Progress == nil {
		return
	}
	standing := x.judge.Standing()
	parts := []string{time.Since(x.started).Round(time.Second).String(), fmt.Sprintf("%d undecided", standing.Open)}
	if standing.Suspects > 0 {
		parts = append(parts, text.Counted(standing.Suspects, "suspect"))
	}
	if standing.Improved > 0 {
		parts = append(parts, text.Counted(standing.Improved, "improvement"))
	}
	if worst := standing.Worst; worst != nil {
		name := strings.TrimPrefix(worst.Benchmark, worst.Class+".")
		parts = append(parts, fmt.Sprintf("%s: ×%.2f %s", text.Counted(standing.Regressed, "regression"), worst.Ratio, name))
	}
	engine.progress("%s%s", x.title, strings.Join(parts, ", "))
}
