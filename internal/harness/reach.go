package harness

import (
	"context"
	"time"

	"stepwatch/internal/bench"
)

// Reacher is a Driver that can tell which cases a change leaves alone.
type Reacher interface {
	// Reach is asked of the head side, with the files that differ as slashed paths within the worktree.
	// It gives an answer for each case by name, and a case that it leaves out is measured.
	Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error)
}

// Reach is how a change bears on a case.
type Reach int

const (
	// Reached cases run changed code, or may.
	Reached Reach = iota
	// OwnCode cases run benchmark code that changed, so the two sides may not do the same work.
	OwnCode
	// Unreached cases run the same code on the same data.
	Unreached
)

// probeIterations is the length of a run that looks for changed code. No measured run is longer, so none reaches more.
func probeIterations(c Case) int { return c.Iterations + c.Iterations/2 }

// probePatience ends a probe that a trap has left waiting for ever. It then counts as having reached changed code.
func probePatience(c Case) time.Duration {
	const least, factor = 10 * time.Second, 10
	for _, result := range c.Results {
		if result.Metric == bench.MetricTime {
			return least + factor*time.Duration(result.Value*float64(c.Iterations))
		}
	}
	return least
}
