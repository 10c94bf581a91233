package measure

import (
	"errors"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
)

// station is what one run measures: a case of a driven suite, or else the whole suite or command.
type station struct {
	// cases has each side's own account of it, and names are the benchmarks in its results.
	cases      [2]harness.Case
	names      []string
	iterations int
	// surveyed are the survey's results on each side, wanted or not.
	surveyed [2][]bench.Result
	// alone keeps other runs off the machine, and free leaves it all cores.
	alone, free bool

	order   compare.Order
	running bool
	pairs   int
	spent   time.Duration
	stay    stay
	// barren counts the latest pairs that gave nothing that was wanted.
	barren int
	failed bool
	// secondChances are the pairs that may yet settle it as unaffected.
	secondChances int
	settled       bool
}

func newStation(base, head harness.Case) *station {
	s := &station{cases: [2]harness.Case{base, head}, iterations: max(1, min(base.Iterations, head.Iterations))}
	s.free = base.Parallel || head.Parallel || len(process.Cores()) == 0
	s.alone = s.free
	seen := map[string]bool{}
	for _, result := range slices.Concat(base.Results, head.Results) {
		if !seen[result.Benchmark] {
			seen[result.Benchmark] = true
			s.names = append(s.names, result.Benchmark)
		}
	}
	return s
}

func (s *station) method() compare.Method {
	switch {
	case s.free:
		return compare.AllCores
	case s.cases[0].WallClock || s.cases[1].WallClock:
		return compare.OneCoreWallClock
	}
	return compare.OneCore
}

// runsTogether reports whether both sides run at once. The system then swaps them on their core every few
// milliseconds, so that what other machines on the host do to that core falls on both.
func (s *station) runsTogether() bool { return s.cases[0].Busy && s.cases[1].Busy && !s.alone }

// firstCore is where the station runs while no other does.
func (s *station) firstCore() harness.Core {
	if s.free {
		return harness.AllCores
	}
	return harness.Core(process.Cores()[0])
}

// needOf gives the greatest need of a station's cases, and the series of those that are next in line.
// A suite that runs whole is so narrowed to its suspects, while it has any.
func (x *experiment) needOf(s *station) (compare.Need, []bench.Measure) {
	greatest := compare.NeedsNothing
	var urgent, rest []bench.Measure
	for _, name := range s.names {
		need, open := x.judge.NeedOf(name)
		greatest = max(greatest, need)
		if need >= compare.NeedsSettling {
			urgent = append(urgent, open...)
		} else {
			rest = append(rest, open...)
		}
	}
	if len(urgent) > 0 {
		return greatest, urgent
	}
	return greatest, rest
}

// wanted drops the results that were not asked for. A driver has chosen its cases itself.
func (x *experiment) wanted(b *Built, results []bench.Result) []bench.Result {
	w := b.workload
	return slices.DeleteFunc(slices.Clone(results), func(result bench.Result) bool {
		if len(x.only) > 0 {
			return !slices.ContainsFunc(x.only, func(m bench.Measure) bool { return m.Key == result.Key })
		}
		if b.elsewhere != nil && b.elsewhere(result.Benchmark) {
			return true
		}
		chosen := w.Command != "" || b.driver != nil || len(w.Cases) == 0 || slices.Contains(w.Cases, result.Benchmark)
		if chosen && w.wantsMetric(result.Metric) {
			return false
		}
		b.unwanted[result.Key] = true
		return true
	})
}

// fail takes a station out of the experiment.
func (x *experiment) fail(s *station, err error) {
	x.stations = slices.DeleteFunc(x.stations, func(other *station) bool { return other == s })
	s.failed = true
	// It ran on both sides before, so whichever has failed now, it goes unjudged.
	x.failCase(s.cases[1].Name, x.sides[1], err)
}

func (x *experiment) failCase(name string, b *Built, err error) {
	if x.firstFailure == nil {
		x.firstFailure = err
	}
	b.engine.logf("%s: %v", name, err)
	if errors.Is(err, errUnreached) { // it has a baseline, which went unmeasured
		b = x.sides[1]
	}
	reason := err.Error()
	if failure, ok := errors.AsType[*StepError](err); ok {
		reason = failure.Err.Error()
		if x.failureOutput == nil {
			x.failureOutput = map[string]string{}
		}
		x.failureOutput[name] = failure.Output
	}
	reason, _, _ = strings.Cut(reason, "\n")
	x.noteFailure(b, bench.Failure{Benchmark: name, Reason: "failed (" + reason + ")"})
}

// noteFailure names each case once. What fails only in base is not head's fault, and is new in head.
func (x *experiment) noteFailure(b *Built, failure bench.Failure) {
	if b != x.sides[1] {
		x.baseFailures = append(x.baseFailures, failure)
		return
	}
	if x.judge != nil {
		x.judge.Forget(failure.Benchmark)
	}
	if !x.hasFailed(failure.Benchmark) {
		x.failures = append(x.failures, failure)
	}
}

func (x *experiment) hasFailed(benchmark string) bool {
	return slices.ContainsFunc(x.failures, func(failure bench.Failure) bool { return failure.Benchmark == benchmark })
}
