package profile

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"stepwatch/internal/profile/sampler"
)

var (
	// measuringLoop matches the functions in which harnesses run a benchmark's iterations.
	measuringLoop = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`_jmhStub$|^testing\.\(\*B\)\.(runN|RunParallel\.func1)$|` +
			`^<?criterion::bencher::\w*Bencher.*::iter|` +
			`^test::bench::(iter|ns_iter_inner)|^benchmark::internal::BenchmarkInstance::Run$|` +
			`^Catch::Benchmark::Chronometer::measure|::WorkloadAction(No)?Unroll$|` +
			`\brunner \(fixture\.py\)$|\btimeit \(timeit\.py\)$|\btime \(stepwatch_server\.py\)$|` +
			`^(repeat\w*|measure) \(vitest_worker\.mjs\)$`)
	})
	goResult = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\t *(\d+)\t *([\d.]+) ns/op`) })
)

// firstIteration is what JMH prints when its warm-up is over.
const firstIteration = "\nIteration   1:"

// warmupWatch notes when a harness says that it starts to measure.
type warmupWatch struct {
	recent []byte
	ended  uint64
}

func (w *warmupWatch) Write(data []byte) (int, error) {
	if w.ended == 0 {
		w.recent = append(w.recent[max(len(w.recent)-len(firstIteration), 0):], data...)
		if bytes.Contains(w.recent, []byte(firstIteration)) {
			w.ended = sampler.Now()
		}
	}
	return len(data), nil
}

// heldSample waits until it is known whether it fell in the measured iterations.
type heldSample struct {
	time    uint64
	process *process
	leaf    *site
	node    int32
	weight  float64
}

// inMeasuringLoop says for each node whether it is below a harness's loop. It is nil if none is.
func (t *tree) inMeasuringLoop() []bool {
	verdicts := map[string]bool{}
	isLoop := func(frame Frame) bool {
		verdict, known := verdicts[frame.Name]
		if !known {
			verdict = measuringLoop().MatchString(frame.Name)
			verdicts[frame.Name] = verdict
		}
		return verdict
	}
	inside := make([]bool, len(t.Parent))
	for node, parent := range t.Parent {
		frame := t.Frame[node]
		inside[node] = parent >= 0 && inside[parent] || isLoop(t.Frames[frame]) ||
			slices.ContainsFunc(t.inlined[frame], isLoop)
	}
	if !slices.Contains(inside, true) {
		return nil
	}
	return inside
}

// keepMeasuredStacks serves the profilers whose samples have no times.
func (c *collector) keepMeasuredStacks() {
	if !c.options.MeasuredOnly {
		return
	}
	var all, kept float64
	for node, inside := range c.inMeasuringLoop() {
		all += c.Self[node]
		if !inside {
			c.Self[node] = 0
		}
		kept += c.Self[node]
	}
	if all > 0 {
		c.profile.Samples = int64(float64(c.profile.Samples) * kept / all)
		c.noteLeftOut(1 - kept/all)
	}
}

func (c *collector) noteLeftOut(share float64) {
	if share > noticeable {
		c.profile.note("Only the harness's measured iterations are counted, without its start-up, warm-up and analysis.")
	}
}

// countMeasured counts the held samples from the time in which the harness measured. It goes by time and not by
// stack, since the collector's threads and the benchmark's own work for it too.
func (s *perfSamples) countMeasured() {
	if len(s.held) == 0 {
		return
	}
	type window struct{ from, to uint64 }
	inside, windows := s.inMeasuringLoop(), map[*process]*window{}
	for _, sample := range s.held {
		if inside != nil && !inside[sample.node] || sample.time < s.warmupEnded {
			continue
		}
		if windows[sample.process] == nil {
			windows[sample.process] = &window{from: sample.time}
		}
		windows[sample.process].to = sample.time
	}
	if inside != nil {
		s.profile.Elapsed = 0
		for _, w := range windows {
			if s.measuredFor > 0 && w.to > w.from+s.measuredFor {
				w.from = w.to - s.measuredFor
			}
			s.profile.Elapsed += float64(max(w.to, w.from) - w.from)
		}
	}
	for _, sample := range s.held {
		if w := windows[sample.process]; w != nil && w.from <= sample.time && sample.time <= w.to {
			s.count(sample)
		}
	}
	s.noteLeftOut(1 - float64(s.profile.Samples)/float64(len(s.held)))
}

// lastGoRound is how long a Go benchmark's last round took, after those that only found its size.
// It is 0 unless the output has exactly one result.
func lastGoRound(output []byte) uint64 {
	results := goResult().FindAllSubmatch(output, 2)
	if len(results) != 1 {
		return 0
	}
	iterations, _ := strconv.ParseFloat(string(results[0][1]), 64)
	each, _ := strconv.ParseFloat(string(results[0][2]), 64)
	return uint64(iterations * each)
}
