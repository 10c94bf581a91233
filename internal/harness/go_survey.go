package harness

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

const (
	goSurveyTime = 3 * time.Millisecond
	// goLongestSlice bounds how far a run is lengthened to outweigh its set-up, or to meet the collector.
	goLongestSlice = 250 * time.Millisecond
	// goLeastHeap is how far the heap grows before the first collection.
	goLeastHeap = 4 << 20
	// goCostlyGarbage, in bytes a nanosecond, makes the collector cost a few percent of a run once the heap is large.
	goCostlyGarbage = 0.02
	// goUntimedFactor is how many slices a run may cost in all, where a benchmark stops its timer in each iteration.
	goUntimedFactor = 4
)

// goTraits is what go_clock.go.txt reports of a case's last run, by name. Times are in nanoseconds.
type goTraits map[string]float64

func (l *goLayout) Survey(ctx context.Context, group string) ([]Case, error) {
	pkg, function, err := l.locate(group)
	if err != nil {
		return nil, err
	}
	if pkg.err != nil {
		return nil, pkg.err
	}
	var filter []string
	if chosen := l.chosenIn(pkg, function); len(chosen) > 0 {
		filter = goFilter(chosen)
	} else if function != "" {
		filter = goFilter([]bench.Measure{pkg.measure(function)})
	}
	cases, err := l.survey(ctx, pkg, group, filter, goSurveyTime)
	for i, c := range cases {
		if !c.Parallel || c.WallClock {
			continue
		}
		// In so short a run, the runtime's own threads can look like parallel work.
		again, _ := l.survey(ctx, pkg, group, goFilter([]bench.Measure{pkg.measure(c.ID)}), SliceTime)
		if len(again) == 1 && again[0].Err == nil {
			cases[i].Parallel = again[0].Parallel
		}
	}
	return cases, err
}

// survey gives an error only if no case is left to carry it.
func (l *goLayout) survey(
	ctx context.Context, pkg *goPackage, group string, filter []string, length time.Duration,
) ([]Case, error) {
	if !l.flags.fixesIterations() {
		filter = append(filter, "-benchtime="+length.String())
	}
	command := l.testCommand(l.build.name, pkg, append(filter, "-count=1"))
	command.Env = []string{"STEPWATCH_CLOCK=survey"}
	output, failure := l.Checkout.Run(ctx, command)
	file, err := readGoOutput(output)
	if err != nil || len(file.Results) == 0 || ctx.Err() != nil {
		return nil, cmp.Or(failure, err)
	}
	cases := l.casesOf(file.Results, pkg, group)
	if failure != nil {
		name := group
		if len(file.Failures) > 0 && strings.HasPrefix(file.Failures[0].Benchmark, group) {
			name = file.Failures[0].Benchmark
		}
		cases = append(cases, Case{Name: name, Group: group, Err: failure})
	}
	return cases, nil
}

func (l *goLayout) casesOf(results []bench.Result, pkg *goPackage, group string) []Case {
	var cases []Case
	traits := map[string]goTraits{}
	for _, result := range results {
		if traits[result.Benchmark] == nil {
			traits[result.Benchmark] = goTraits{}
			id := strings.TrimPrefix(result.Benchmark, pkg.ImportPath+".")
			cases = append(cases, Case{Name: result.Benchmark, Group: group, ID: id})
		}
		if trait, ours := strings.CutPrefix(result.Metric, "stepwatch-"); ours {
			traits[result.Benchmark][trait] = result.Value
			continue
		}
		at := len(cases) - 1
		if cases[at].Name != result.Benchmark {
			at = slices.IndexFunc(cases, func(c Case) bool { return c.Name == result.Benchmark })
		}
		cases[at].Results = append(cases[at].Results, result)
	}
	for i := range cases {
		l.plan(&cases[i], traits[cases[i].Name])
	}
	return cases
}

// plan decides how a case is to be run.
func (l *goLayout) plan(c *Case, traits goTraits) {
	if len(traits) == 0 { // without our clock, nothing says that one core would do
		c.WallClock = true
		c.Parallel = true
		traits = goTraits{"iterations": 1, "timed": float64(SliceTime)}
		for _, result := range c.Results {
			if result.Metric == bench.MetricTime {
				traits["timed"] = result.Value
			}
		}
	}
	c.Parallel = c.Parallel || traits.parallel()
	slice := cmp.Or(float64(l.flags.slice()), traits.slice())
	c.Iterations = int(min(math.Ceil(traits["iterations"]*slice/max(1, traits["timed"])), 1e9))
}

// parallel asks for more of the other threads' share where the benchmark never waited for them.
func (t goTraits) parallel() bool {
	others := t["everyone"] - t["own"]
	return others > 0.3*t["everyone"] || t["blocks"] > 0 && others > 0.1*t["everyone"]
}

// slice is the timed part of a good run.
func (t goTraits) slice() float64 {
	usual := float64(SliceTime)
	if t["starts"] > t["iterations"]/2 && t["iterations"] > goUntimedFactor {
		return usual * min(1, goUntimedFactor*t["timed"]/(t["timed"]+max(0, t["untimed"])))
	}
	slice := max(usual, t["untimed"])
	// A run must hold a few collections, or more work for the collector would not show in it.
	garbage := t["garbage"] / max(1, t["timed"])
	if t["heap"] > goLeastHeap && garbage > goCostlyGarbage {
		slice = max(slice, 2*t["heap"]/garbage)
	}
	return min(slice, float64(goLongestSlice))
}
