package harness

import (
	"bytes"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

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

// These are for a helper that probes in an interpreter.
const (
	probeVariable      = "STEPWATCH_PROBE"
	changedSourcesFile = "changed.json"
	// maxProbedSources is far more than a change to a project has. An upgrade of its dependencies may have more.
	maxProbedSources = 1000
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

// lacksAny reports whether some changed file is one that only the other side could open.
func (c *Checkout) lacksAny(changed []string) bool {
	return slices.ContainsFunc(changed, func(name string) bool { return !c.exists(filepath.Join(c.Root, name)) })
}

// unshared are the changed files that one side lacks, which the list of a folder would show.
func (c *Checkout) unshared(other *Checkout, changed []string) []string {
	return slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
		return c.exists(filepath.Join(c.Root, name)) && other.exists(filepath.Join(other.Root, name))
	})
}

// A trap prints its mark and ends the process. Nothing else is needed of a probe once it has reached changed code.
const (
	codeMark      = "stepwatch: changed code"
	benchmarkMark = "stepwatch: changed benchmark"
)

// probeEach runs each case once in a program with traps. It also watches some files for being opened, and the
// folders of those in listed. It cannot tell which case did that, so then none is unreached.
func (c *Checkout) probeEach(
	ctx context.Context, cases []Case, opened, listed []string, command func(Case) (Command, error),
) map[string]Reach {
	watch, err := watchFiles(c.Root, opened, listed)
	if err != nil {
		return nil
	}
	defer watch.Close()
	found := make([]Reach, len(cases))
	var probing errgroup.Group
	probing.SetLimit(runtime.GOMAXPROCS(0))
	for i, probed := range cases {
		probing.Go(func() error {
			if command, err := command(probed); err == nil {
				found[i] = c.runProbe(ctx, command, probePatience(probed))
			}
			return nil
		})
	}
	_ = probing.Wait()
	sawFiles := watch.opened()
	reach := map[string]Reach{}
	for i, probed := range cases {
		if found[i] != Unreached || !sawFiles {
			reach[probed.Name] = found[i]
		}
	}
	return reach
}

func (c *Checkout) runProbe(ctx context.Context, command Command, patience time.Duration) Reach {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	output, err := c.Run(ctx, command)
	switch {
	case bytes.Contains(output.Stderr, []byte(benchmarkMark)):
		return OwnCode
	case err != nil || bytes.Contains(output.Stderr, []byte(codeMark)):
		return Reached
	}
	return Unreached
}

func unreachedOf(cases []Case, reach map[string]Reach) []Case {
	return slices.DeleteFunc(cases, func(c Case) bool { return reach[c.Name] != Unreached })
}
