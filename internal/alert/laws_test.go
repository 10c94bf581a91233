package alert

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
)

var histories = flag.Int("histories", 40, "how many random histories to hold the laws against")

var rareSeeds = []uint64{
	214, 858, 2193, 1319, 1684, 2929, // two alerts come to hold one step: by a reopening, or by their bisections
	137, 1598, // a change's step lies outside the range that its alert's lead blames
	1054, 1819, // a change is mostly made after its alert's culprit
	2945, // the detector takes a later step for the one that was measured
}

// referee holds every step to the first three laws. It keeps its own record, and trusts nothing
// that an alert says of its past.
type referee struct {
	*project
	// blamed is every commit that an alert has named since its last relapse, and unchanged what paired runs ruled out.
	blamed    map[int64][2]int
	unchanged map[bench.Key][][2]int
}

func (r *referee) check(was *Alert, evidence Evidence, now *Alert) {
	fail := func(law string) {
		r.Fatalf("%s: after %d runs %T takes\n%+v to\n%+v", law, len(r.history.Runs), evidence, was, now)
	}
	_, byHistory := evidence.(Observation)
	sameRound := was.Number != 0 && was.Relapses == now.Relapses
	if byHistory && was.Judged() && (now.State != was.State || now.Span != was.Span || now.Lead.Ratio != was.Lead.Ratio) {
		fail("the history changed what a person judged")
	}
	if byHistory && sameRound && was.Confirmed() && !keepsMeasured(was, now) {
		fail("the history overruled a measurement")
	}
	if len(now.Culprits) > 0 && !namesOnly(now, now.Culprits[0].Span) {
		fail("a commit other than the culprit is named")
	}
	r.note(evidence, now, sameRound)
	if now.State == Machine && !r.allRuledOut(now) {
		fail("it is cleared without a measurement of all that it blamed")
	}
}

// checkApart is the fourth law: no series has two open alerts for one step, which is known by its culprit
// where both have measured one, and else by its place in the history.
func (p *project) checkApart() {
	p.Helper()
	for i, a := range p.alerts {
		for _, older := range p.alerts[:i] {
			if a.State == Open && older.State == Open && shareAStep(a, older) {
				p.Fatalf("after %d runs, alerts %d and %d have one step: %q",
					len(p.history.Runs), older.Number, a.Number, p.described())
			}
		}
	}
}

func shareAStep(a, b *Alert) bool {
	for _, x := range a.Changes {
		for _, y := range b.Changes {
			same := x.Estimate().Commit == y.Estimate().Commit
			if a.pinned(&x) && b.pinned(&y) {
				same = x.Commit == y.Commit
			}
			if same && x.Key == y.Key && x.Verdict == y.Verdict && !x.fixed() && !y.fixed() {
				return true
			}
		}
	}
	return false
}

func keepsMeasured(was, now *Alert) bool {
	for _, measured := range was.Changes {
		kept := func(c Change) bool {
			return c.Confirmed && c.Key == measured.Key && c.Span == measured.Span && c.Ratio == measured.Ratio
		}
		if measured.Confirmed && !slices.ContainsFunc(now.Changes, kept) {
			return false
		}
	}
	return now.State != Withdrawn && now.State != Machine
}

func namesOnly(a *Alert, culprit Span) bool {
	return a.Span == culprit && !slices.ContainsFunc(a.Changes, func(c Change) bool { return c.Span != culprit })
}

func (r *referee) note(evidence Evidence, now *Alert, sameRound bool) {
	blamed := [2]int{numberOf(now.Good), numberOf(now.Bad)}
	if earlier := r.blamed[now.Number]; sameRound {
		blamed = [2]int{min(blamed[0], earlier[0]), max(blamed[1], earlier[1])}
	}
	r.blamed[now.Number] = blamed
	m, _ := evidence.(Measurement)
	for key, result := range m.Results {
		if result.Verdict == bench.Unchanged && m.Purpose == Confirm && !m.Foreign {
			r.unchanged[key] = append(r.unchanged[key], [2]int{numberOf(m.Good), numberOf(m.Bad)})
		}
	}
}

func (r *referee) allRuledOut(a *Alert) bool {
	blamed := r.blamed[a.Number]
	holds := func(measured [2]int) bool { return measured[0] <= blamed[0] && blamed[1] <= measured[1] }
	return !slices.ContainsFunc(a.Changes, func(c Change) bool { return !slices.ContainsFunc(r.unchanged[c.Key], holds) })
}

// play makes a history in which code and machine change, people judge, and experiments end late and in any order.
func (p *project) play(pushes int) {
	running := map[int]Experiment{}
	for range pushes {
		changed := costs{}
		for _, series := range p.history.Series {
			if p.random.IntN(16) == 0 {
				changed[series.Benchmark] = []float64{1000, 1000, 1150, 1800, 3000}[p.random.IntN(5)]
			}
		}
		if p.random.IntN(12) == 0 {
			p.machine = []float64{1, 1, 1.1, 1.4}[p.random.IntN(4)]
		}
		p.push(1, changed)
		for number := 1; number <= len(p.alerts); number++ {
			p.meddle(number, running)
		}
	}
}

func (p *project) meddle(number int, running map[int]Experiment) {
	var evidence Evidence
	started, isRunning := running[number]
	needs := p.alerts[number-1].Needs()
	switch dice := p.random.IntN(24); {
	case dice < 3:
		evidence = Judgement{State: []State{Accepted, Noise, Open}[dice], Actor: "maintainer"}
	case dice == 3:
		evidence = Request{Purpose: []Purpose{Confirm, Bisect}[p.random.IntN(2)]}
	case dice < 14 && isRunning:
		m := p.measure(started)
		if m.Foreign = dice == 4; dice == 5 {
			m.Results, m.Steps = nil, nil
		}
		evidence = m
		delete(running, number)
	case !isRunning && len(needs) > 0:
		running[number] = needs[0]
	}
	if evidence == nil {
		return
	}
	if err := p.step(number, evidence); err != nil && !errors.Is(err, ErrRefused) {
		p.Fatal(err)
	}
}

func TestTheLawsHoldInRandomHistories(t *testing.T) {
	seeds := slices.Clone(rareSeeds)
	for seed := range uint64(*histories) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, seed, "A", "B", "C")
			p.observe = (&referee{p, map[int64][2]int{}, map[bench.Key][][2]int{}}).check
			p.push(15, nil)
			p.play(25)

			// Whatever was judged, measured or cleared before, a large new step that the
			// detector sees at all, wherever it puts it, must end in an open alert that names its commit.
			culprit := commitAt(len(p.code["A"])).Hash
			p.push(12, costs{"A": 12000})
			p.investigate()
			namesIt := func(a *Alert) bool {
				return a.State == Open && a.Commit.Hash == culprit && a.Lead.Size() > math.Log(3)
			}
			seesIt := func(c detect.Change) bool { return c.Verdict == bench.Regression && c.After > 10000 }
			seen := slices.ContainsFunc(detect.Detect(&p.history, policy.Policy{}).Changes, seesIt)
			if seen && !slices.ContainsFunc(p.alerts, namesIt) {
				t.Errorf("no open alert names %s: %q", culprit, p.described())
			}
		})
	}
}
