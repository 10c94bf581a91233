// Package harness knows each benchmark harness that stepwatch can drive: how to find it in a project, build it,
// list its cases, and run one case for a short, fixed amount of work.
package harness

import (
	"context"
	"time"

	"stepwatch/internal/bench"
)

// SliceTime is about how long the timed part of one run should be. Short runs keep the two of a pair close in
// time, and the evidence is in their number. Much shorter ones scatter by how many timer ticks they happen to meet.
const SliceTime = 12 * time.Millisecond

// Driver runs the benchmarks of one checkout.
type Driver interface {
	// Build runs once, after the suite's own commands. The cache keeps the checkout, so a later Driver may
	// skip it, and must then find what it needs in the checkout's scratch folder.
	Build(ctx context.Context) error
	// Groups names the parts of the suite that may hold chosen cases, and can be surveyed apart and at once.
	Groups(ctx context.Context) ([]string, error)
	// Open prepares a layout. Number 0 is the build as it is.
	Open(ctx context.Context, number int) (Layout, error)
	// Command is a process of its own that runs one case so many times, for a profiler or a counter to watch.
	Command(c Case, iterations int) (Command, error)
}

// Layout is one throw of the dice that decide a program's speed and then stay put: a link order, or a running
// interpreter with its addresses and compiled code. A change has to show in several before it is believed.
// Its methods are called from several goroutines, but never at once for one core.
type Layout interface {
	// Survey runs each chosen case of a group briefly, with every core allowed.
	Survey(ctx context.Context, group string) ([]Case, error)
	// Run gives one value of each of a case's metrics. On one core, a time should leave out the wait for
	// that core and nothing else, and the Case says so where it cannot.
	Run(ctx context.Context, c Case, iterations int, core Core) ([]bench.Result, error)
	Close() error
}

// Preparer is a Layout with work to do before a case's first run, which would disturb other cases' runs.
type Preparer interface {
	Prepare(ctx context.Context, c Case) error
}

// Case is one benchmark, as a survey found it.
type Case struct {
	// Name is the one that the harness's results have when they are read from a file.
	Name  string
	Group string
	// ID is the harness's own name for it, where that differs.
	ID string
	// Results are the survey's rough figures.
	Results []bench.Result
	// Iterations is the work that makes a good run. Both sides get the smaller of their two.
	Iterations int
	// Parallel says that it works on several threads at once, so one core would hide a loss of parallelism.
	Parallel bool
	// WallClock says that its time includes the wait for a core.
	WallClock bool
	// Busy says that it does fixed work without ever waiting, so its time is the same if it shares its core.
	Busy bool
	// Resident says that it is dear to set up on a core, so its runs should follow each other there.
	Resident bool
	// Err is why it failed. The other cases go on.
	Err error
}

// Namer is a Driver that knows the names of benchmarks that were not chosen, to suggest one for a misspelt choice.
type Namer interface{ Names() []string }

// Sustainer is a Driver whose harness can itself keep a benchmark running for a time.
type Sustainer interface {
	// Sustain takes the full name of a case or a group, or none for the whole suite.
	Sustain(name string, length time.Duration) (Command, error)
}
