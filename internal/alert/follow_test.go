package alert

import (
	"slices"
	"strings"
	"testing"
)

// Each history starts with 22 runs at 1000, so that its first change is at c45, and first measured at c46.
func TestHistories(t *testing.T) {
	for name, play := range map[string]func(p *project){
		"accepting a small step hides no larger one": func(p *project) {
			p.push(3, costs{"A": 1180})
			p.judge(1, Accepted)
			p.push(12, costs{"A": 3000})
			p.expectLast("open c52 A ×2.")
			p.expectFirst("accepted c46 A ×1.2")
		},
		"calling a blip noise hides no later step": func(p *project) {
			p.push(2, costs{"A": 1800})
			p.judge(1, Noise)
			p.push(4, costs{"A": 1000})
			p.push(12, costs{"A": 1800})
			p.expectLast("open c58 A ×1.8")
			p.expectFirst("noise c46 A ×1.8")
		},
		"an accepted step stays accepted, and its fix is no news": func(p *project) {
			p.push(2, costs{"A": 1500})
			p.judge(1, Accepted)
			p.push(20, nil)
			p.push(6, costs{"A": 1000})
			p.expect("accepted c46 A ×1.5 fixed c90")
			p.judge(1, Open)
			p.expect("recovered c46 A ×1.5 fixed c90")
		},
		"a machine that slows after a real step does not clear it": func(p *project) {
			p.push(1, costs{"A": 2000})
			for _, slower := range []float64{1.3, 1.8, 2.4, 3, 3, 3, 3, 3, 3, 3, 3, 3} {
				p.machine = slower
				p.push(1, nil)
			}
			p.investigate()
			p.expectAmong("open c45 A ×2.0")
		},
		"a slower machine is cleared": func(p *project) {
			p.machine = 1.5
			p.push(6, nil)
			p.investigate()
			p.expect("machine c46 A,B,C ×1.5")
		},
		"the culprit and its figure stand": func(p *project) {
			p.push(3, costs{"A": 1500, "B": 1300})
			p.investigate()
			p.machine = 1.04
			p.push(3, nil)
			p.expectFirst("open c45 A,B ×1.5")
			for _, change := range p.alerts[0].Changes {
				if change.Range() != (Range{"c44", "c45"}) || change.Commit.Hash != "c45" || change.Before != 1000 {
					p.Errorf("%+v", change)
				}
			}
		},
		"a confirmed step hides no larger one": func(p *project) {
			p.push(3, costs{"A": 1180})
			p.investigate()
			p.push(12, costs{"A": 3000})
			p.investigate()
			p.expect("open c45 A ×1.2", "open c51 A ×2.5")
		},
		"a second cause in the range gets its own alert": func(p *project) {
			p.push(1, costs{"A": 2000, "B": 1500})
			p.code["B"][45] = 1000
			p.push(5, nil)
			p.investigate()
			p.expect("open c45 A ×2.0", "open c46 B ×1.5")
		},
		"a benchmark that only the machine moved leaves a confirmed alert": func(p *project) {
			p.push(6, costs{"A": 2000, "B": 1500})
			p.code["B"] = slices.Repeat([]float64{1500}, len(p.code["B"]))
			p.investigate()
			p.expect("open c45 A ×2.0", "machine c46 B ×1.5")
		},
		"an unmeasured benchmark does not outlast the fix": func(p *project) {
			p.push(6, costs{"A": 2000, "B": 1500})
			p.confirmAlone("A")
			p.push(6, costs{"A": 1000})
			p.expect("recovered c45 A ×2.0 fixed c58", "open c46 B ×1.5")
			p.push(6, costs{"B": 1000})
			p.expect("recovered c45 A ×2.0 fixed c58", "recovered c46 B ×1.5 fixed c70")
		},
		"an unmeasured benchmark recovers with the fix": func(p *project) {
			p.push(6, costs{"A": 2000, "B": 1500})
			p.confirmAlone("A")
			p.push(6, costs{"A": 1000, "B": 1000})
			p.expect("recovered c45 A,B ×2.0 fixed c58")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(3) {
				p := newProject(t, seed, "A", "B", "C")
				p.push(22, nil)
				play(p)
			}
		})
	}
}

// confirmAlone finds the first alert's culprit, as if no other benchmark had joined it yet.
func (p *project) confirmAlone(benchmark string) {
	p.Helper()
	for range 2 {
		e := p.alerts[0].Needs()[0]
		e.Keys = append(e.Keys[:0], timeOf(benchmark).Key)
		if err := p.step(1, p.measure(e)); err != nil {
			p.Fatal(err)
		}
	}
	for _, change := range p.alerts[0].Changes {
		if change.Confirmed != (change.Benchmark == benchmark) {
			p.Fatalf("%s counts as confirmed: %v", change.Benchmark, change.Confirmed)
		}
	}
}

func (p *project) expectFirst(start string) {
	p.Helper()
	p.expectIn(p.described()[:1], start)
}

func (p *project) expectLast(start string) {
	p.Helper()
	p.expectIn(p.described()[len(p.alerts)-1:], start)
}

func (p *project) expectAmong(start string) {
	p.Helper()
	p.expectIn(p.described(), start)
}

func (p *project) expectIn(alerts []string, start string) {
	p.Helper()
	if !slices.ContainsFunc(alerts, func(words string) bool { return strings.HasPrefix(words, start) }) {
		p.Fatalf("want %q, but the alerts are %q", start, p.described())
	}
}
