package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"stepwatch/internal/bench"
)

// served is a Layout whose cases run in helpers that stay alive, since to start one costs more than a run.
type served struct {
	*Checkout
	// command starts a helper that can run a case, or list its group.
	command func(c Case) Command
	// cases are known beforehand. If they are nil, a helper lists them.
	cases   []Case
	results func(c Case, answer reply) ([]bench.Result, error)
	// warmUp is how long a case runs in a process before it is measured there.
	warmUp time.Duration
	// isolated gives each case a process of its own.
	isolated bool
	// selfPaced says that the helper warms up by itself, and decides how long a run is.
	selfPaced bool
	// renewed replaces a process as soon as it has repaid its start, so that a layout is the mean of many.
	renewed bool

	life context.Context
	end  context.CancelFunc
	// mutex guards which lanes there are: one for each core, and the free ones of isolated cases.
	mutex sync.Mutex
	lanes map[Core]*lane
	free  []*lane
}

// open starts the life of the layout's processes, which lasts until Close.
func (s *served) open(ctx context.Context) Layout {
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.lanes = map[Core]*lane{}
	return s
}

func (s *served) newLane() *lane { return &lane{runner: s.Runner, life: s.life} }

func identityOf(command Command) string { return fmt.Sprint(command.Args) }

func (s *served) Survey(ctx context.Context, group string) ([]Case, error) {
	lane := s.newLane()
	defer lane.close()
	cases := s.cases
	if cases == nil {
		command := s.command(Case{Group: group})
		listed, err := lane.list(ctx, command, identityOf(command), group)
		if err != nil {
			return nil, err
		}
		cases = numberNamesakes(listed)
	}
	var surveyed []Case
	for _, c := range inGroup(choose(cases, s.Chosen), group) {
		if c.Err == nil {
			command := s.command(c)
			c.Err = lane.use(command, identityOf(command), func(helper *server) error { return s.try(ctx, helper, &c) })
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if !errors.Is(c.Err, errSkipped) {
			surveyed = append(surveyed, c)
		}
	}
	return surveyed, nil
}

var errSkipped = errors.New("the benchmark skipped itself")

const (
	// maxGrowth bounds one step of the search for a good number of iterations, since the first runs are cold.
	maxGrowth     = 100
	maxIterations = 1 << 30
	// maxWithSetUp bounds a run in which each iteration has a set-up that takes longer than itself.
	maxWithSetUp = 4 * SliceTime
	// The first cautiousRuns cannot tell such a set-up from one that a run has once, so they grow only by so much.
	cautiousRuns, cautiousGrowth = 2, 3
)

// try finds how a case is best run, and its rough results.
func (s *served) try(ctx context.Context, helper *server, c *Case) error {
	answer, err := s.calibrate(ctx, helper, c)
	if err != nil {
		return err
	}
	c.Resident, c.WallClock = true, answer.Queued == nil || answer.Value != nil
	c.Busy = !c.WallClock && !answer.Blocked && !s.selfPaced
	results, err := s.results(*c, answer)
	if err != nil {
		return err
	}
	c.Results = renamed(results, c.Name)
	_, err = helper.ask(ctx, request{verb: verbEnd})
	return err
}

// calibrate runs a case ever longer, until it is warm and a run tells how many iterations fill a slice.
func (s *served) calibrate(ctx context.Context, helper *server, c *Case) (reply, error) {
	var previous reply
	c.Iterations = 1
	for runs, spent := 0, 0.0; ; runs++ {
		asked, first := c.Iterations, runs == 0
		answer, err := runCase(ctx, helper, request{verbTry, asked, c.ID})
		if err != nil || s.selfPaced || answer.Iterations == 0 { // the last is a figure such as a size
			c.Parallel = answer.parallel()
			return answer, err
		}
		took, whole := answer.took(), answer.Whole.CPU
		spent += took
		// Threads that work in just one of the longer runs are a compiler's or a collector's.
		c.Parallel = answer.parallel() && (c.Parallel || previous.took() < float64(SliceTime)/10)
		growth := min(float64(SliceTime)/max(took, 1), maxGrowth)
		if runs < cautiousRuns {
			growth = min(growth, max(cautiousGrowth, float64(maxWithSetUp)/max(whole, 1)))
		}
		c.Iterations = int(min(max(math.Round(float64(asked)*growth), 1), maxIterations))
		long := took >= float64(SliceTime)/3
		switch {
		case first && took < float64(time.Second): // it may be long only because it is the first
		case !first && whole > max(float64(maxWithSetUp), 2*took, 2*previous.Whole.CPU):
			c.Iterations = max(int(float64(asked)*float64(maxWithSetUp)/whole), 1)
			return answer, nil
		case long && spent >= float64(s.warmUp), asked == maxIterations:
			return answer, nil
		}
		previous = answer
	}
}

// took is the time of all its iterations.
func (r reply) took() float64 {
	switch {
	case r.Iterations == 0:
		return 0
	case r.Value != nil:
		r.Timed = r.Whole
	}
	return r.time(false) * r.Iterations
}

func runCase(ctx context.Context, helper *server, question request) (reply, error) {
	answer, err := helper.ask(ctx, question)
	if err == nil && answer.Skipped {
		err = errSkipped
	}
	return answer, err
}

const (
	// repayment is how many times as long as its start a process runs before it is renewed.
	repayment    = 3
	maxFreeLanes = 8
)

func (s *served) Run(ctx context.Context, c Case, iterations int, core Core) ([]bench.Result, error) {
	lane := s.laneFor(c, core)
	if s.renewed && lane.server != nil && time.Since(lane.server.ready) > repayment*lane.server.startUp {
		lane.close()
	}
	command := s.command(c)
	command.Core = core
	identity := identityOf(command)
	if s.isolated {
		identity += c.ID
	}
	var answer reply
	err := lane.use(command, identity, func(helper *server) (err error) {
		if err := s.warm(ctx, helper, c); err != nil {
			return err
		}
		answer, err = runCase(ctx, helper, request{verbRun, iterations, c.ID})
		return err
	})
	if err != nil {
		return nil, err
	}
	results, err := s.results(c, answer)
	return renamed(results, c.Name), err
}

// laneFor gives a core's lane. Cases that need all cores take turns on them, one from each core, so as many
// of those are kept.
func (s *served) laneFor(c Case, core Core) *lane {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if core != AllCores || !s.isolated {
		if s.lanes[core] == nil {
			s.lanes[core] = s.newLane()
		}
		return s.lanes[core]
	}
	at := slices.IndexFunc(s.free, func(l *lane) bool { return l.server != nil && l.server.current == c.ID })
	if at < 0 && len(s.free) < min(runtime.NumCPU(), maxFreeLanes) {
		s.free = slices.Insert(s.free, 0, s.newLane())
	}
	at = max(at, 0) // the one that has been idle longest
	chosen := s.free[at]
	s.free = append(slices.Delete(s.free, at, at+1), chosen)
	return chosen
}

// warm runs a case that has just been set up. The first time in a process, it goes on for the time to warm up.
func (s *served) warm(ctx context.Context, helper *server, c Case) error {
	if helper.current == c.ID || s.selfPaced {
		helper.current = c.ID
		return nil
	}
	for spent := 0.0; ; {
		answer, err := runCase(ctx, helper, request{verbRun, max(c.Iterations/4, 1), c.ID})
		if err != nil {
			return err
		}
		spent += max(answer.took(), float64(time.Millisecond))
		if helper.warm[c.ID] || spent >= float64(s.warmUp) {
			helper.current, helper.warm[c.ID] = c.ID, true
			return nil
		}
	}
}

// Prepare does ahead of time whatever it takes to have the command, such as linking.
func (s *served) Prepare(_ context.Context, c Case) error {
	s.command(c)
	return nil
}

func (s *served) Close() error {
	for _, lane := range slices.AppendSeq(s.free, maps.Values(s.lanes)) {
		lane.close()
	}
	s.end()
	return nil
}
