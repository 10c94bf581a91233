package alert

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
)

// project is a repository, its CI and a lab, in memory. Its commits are c0, c1 and so on, and the CI measures the even ones.
type project struct {
	*testing.T
	random *rand.Rand
	// code is each benchmark's true cost at each commit, and machine is how much slower the CI is just now.
	code    map[string][]float64
	machine float64
	history bench.History
	alerts  []*Alert
	// observe, if set, sees every step.
	observe func(was *Alert, evidence Evidence, now *Alert)
}

const config bench.Config = "os=linux"

func newProject(t *testing.T, seed uint64, benchmarks ...string) *project {
	p := &project{T: t, random: rand.New(rand.NewPCG(seed, 1)), code: map[string][]float64{}, machine: 1}
	for _, name := range benchmarks {
		p.code[name] = []float64{1000}
		p.history.Series = append(p.history.Series, bench.Series{Measure: timeOf(name)})
	}
	return p
}

func timeOf(name string) bench.Measure {
	return bench.Measure{Key: bench.Key{Benchmark: name, Metric: bench.MetricTime, Unit: bench.Nanoseconds}}
}

func commitAt(n int) bench.Commit {
	return bench.Commit{Hash: fmt.Sprint("c", n), Parent: fmt.Sprint("c", n-1)}
}

func numberOf(hash string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(hash, "c"))
	return n
}

func (p *project) Index(hash string) int {
	if n := numberOf(hash); hash != "" && n%2 == 0 && n/2 <= len(p.history.Runs) {
		return n/2 - 1
	}
	return -1
}

func (p *project) Locate(commit bench.Commit) int { return p.Index(commit.Hash) }

func (*project) Backfilled(int) bool { return false }

// costs are true costs by benchmark.
type costs map[string]float64

// push makes and records two commits, that many times. The very first, which is not measured, sets some costs.
func (p *project) push(times int, changed costs) {
	for range times {
		for name, line := range p.code {
			cost, isChanged := changed[name]
			if !isChanged {
				cost = line[len(line)-1]
			}
			p.code[name] = append(line, cost, cost)
		}
		p.record()
	}
}

func (p *project) record() {
	run := len(p.history.Runs)
	commit := 2 * (run + 1)
	p.history.Runs = append(p.history.Runs, bench.RunInfo{Commit: commitAt(commit)})
	for i := range p.history.Series {
		series := &p.history.Series[i]
		value := p.code[series.Benchmark][commit] * p.machine * (1 + 0.01*p.random.NormFloat64())
		series.At, series.Values = append(series.At, int32(run)), append(series.Values, value)
	}
	found := detect.Detect(&p.history, policy.Policy{})
	window := Window{Config: config, History: &p.history, Found: found, Line: p, Recorded: commitAt(commit).Hash}
	before := p.encoded()
	outcomes := Follow(p.alerts, window)
	if p.encoded() != before {
		p.Fatal("Follow changed the alerts that it was given")
	}
	for _, outcome := range outcomes {
		p.keep(outcome, Observation{})
	}
	p.separate()
}

// separate follows every step, as it does in the store.
func (p *project) separate() {
	p.Helper()
	for _, outcome := range Separate(p.alerts) {
		p.keep(outcome, handover{})
	}
	p.checkApart()
}

func (p *project) encoded() string {
	encoded, err := json.Marshal(p.alerts)
	if err != nil {
		p.Fatal(err)
	}
	return string(encoded)
}

// keep takes an outcome through JSON, as the store does.
func (p *project) keep(outcome Outcome, evidence Evidence) {
	encoded, err := json.Marshal(outcome.Alert)
	kept := &Alert{}
	if err != nil || json.Unmarshal(encoded, kept) != nil {
		p.Fatalf("%+v cannot be stored: %v", outcome.Alert, err)
	}
	if kept.Number == 0 {
		p.alerts = append(p.alerts, &Alert{})
		kept.Number = int64(len(p.alerts))
	}
	was := p.alerts[kept.Number-1]
	p.alerts[kept.Number-1] = kept
	if p.observe != nil {
		p.observe(was, evidence, kept)
	}
	if outcome.Split != nil {
		p.keep(*outcome.Split, evidence)
	}
}

func (p *project) step(number int, evidence Evidence) error {
	before := p.encoded()
	outcome, err := Step(p.alerts[number-1], evidence)
	if p.encoded() != before {
		p.Fatal("Step changed the alert that it was given")
	}
	if err == nil {
		p.keep(outcome, evidence)
		p.separate()
	}
	return err
}

func (p *project) judge(number int, state State) {
	p.Helper()
	if len(p.alerts) < number {
		p.Fatalf("there is no alert %d", number)
	}
	if err := p.step(number, Judgement{State: state, Actor: "maintainer"}); err != nil {
		p.Fatal(err)
	}
}

// measure is a perfect paired experiment.
func (p *project) measure(e Experiment) Measurement {
	good, bad := numberOf(e.Good), numberOf(e.Bad)
	m := Measurement{Experiment: e, Head: commitAt(bad), Results: map[bench.Key]Result{}}
	for _, key := range e.Keys {
		line := p.code[key.Benchmark]
		result := Result{bench.NewChange(line[good], line[bad]), bench.Unchanged}
		if line[good] != line[bad] {
			result.Verdict = bench.Lower.Judge(line[good], line[bad])
		}
		m.Results[key] = result
		for n := good + 1; n <= bad && e.Purpose == Bisect; n++ {
			if line[n] != line[n-1] {
				span := Span{commitAt(n), commitAt(n - 1).Hash, commitAt(n).Hash}
				reading := Reading{span, bench.NewChange(line[n-1], line[n])}
				m.Steps = append(m.Steps, Culprit{Reading: reading, Series: timeOf(key.Benchmark)})
			}
		}
	}
	return m
}

// investigate runs experiments until no alert needs one.
func (p *project) investigate() {
	p.Helper()
	for i := 0; i < len(p.alerts); i++ {
		for count := 0; len(p.alerts[i].Needs()) > 0; count++ {
			if err := p.step(i+1, p.measure(p.alerts[i].Needs()[0])); err != nil || count > 10 {
				p.Fatalf("alert %d needs %+v without end: %v", i+1, p.alerts[i].Needs(), err)
			}
		}
	}
}

// describe is "state commit benchmarks change [fixed commit]", with the change to the nearest 10%.
func describe(a *Alert) string {
	names := map[string]bool{}
	for _, change := range a.Changes {
		names[change.Benchmark] = true
	}
	benchmarks := strings.Join(slices.Sorted(maps.Keys(names)), ",")
	words := fmt.Sprintf("%s %s %s ×%.1f", a.State, a.Commit.Hash, benchmarks, a.Lead.Ratio)
	if a.FixedBy.Hash != "" {
		words += " fixed " + a.FixedBy.Hash
	}
	return words
}

func (p *project) described() []string {
	var all []string
	for _, a := range p.alerts {
		all = append(all, describe(a))
	}
	return all
}

func (p *project) expect(want ...string) {
	p.Helper()
	if got := p.described(); !slices.Equal(got, want) {
		p.Fatalf("after %d runs the alerts are\n%q, want\n%q", len(p.history.Runs), got, want)
	}
}
