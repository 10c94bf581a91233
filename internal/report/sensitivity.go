package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

// Sensitivity says what a verdict could have seen.
type Sensitivity struct {
	// A slowdown of Visible, as a share, would have shown in any one of that many Benchmarks.
	Visible    float64 `json:"visible"`
	Benchmarks int     `json:"benchmarks"`
	// Noisy lists the others, in which it takes more than a gate should rule out; the noisiest is last.
	Noisy []VisibleChange `json:"noisy,omitempty"`
}

// VisibleChange is the least slowdown, as a share, that would have shown in a series.
type VisibleChange struct {
	bench.Key
	Visible float64 `json:"visible"`
}

// NewSensitivity sums up some series. A benchmark counts as noisy as its noisiest metric.
func NewSensitivity(series []VisibleChange, p policy.Policy) (s Sensitivity) {
	const beyondMeaning = 1000
	noisiest := map[string]VisibleChange{}
	for _, one := range series {
		one.Visible = min(one.Visible, beyondMeaning)
		if one.Visible >= noisiest[one.Benchmark].Visible {
			noisiest[one.Benchmark] = one
		}
	}
	for _, one := range noisiest {
		if p.For(one.Key).RulesOut(math.Log1p(one.Visible)) {
			s.Visible = max(s.Visible, one.Visible)
			s.Benchmarks++
		} else {
			s.Noisy = append(s.Noisy, one)
		}
	}
	slices.SortFunc(s.Noisy, func(a, b VisibleChange) int {
		return cmp.Or(cmp.Compare(a.Visible, b.Visible), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	return s
}

// Sentence is "No change above about 12% in 40 benchmarks; 6 are too noisy to show less than 50%.",
// for the lead "No change above" and the noun "benchmark". It is empty if there is no benchmark.
func (s Sensitivity) Sentence(lead, noun string) string {
	sharp := fmt.Sprintf("%s about %s in %s", lead, roundedUp(s.Visible), text.Counted(s.Benchmarks, noun))
	switch {
	case len(s.Noisy) > 0 && s.Benchmarks > 0:
		return fmt.Sprintf("%s; %d %s.", sharp, len(s.Noisy), s.tooNoisy())
	case len(s.Noisy) > 0:
		return fmt.Sprintf("%s %s.", text.Counted(len(s.Noisy), noun), s.tooNoisy())
	case s.Benchmarks > 0:
		return sharp + "."
	}
	return ""
}

func (s Sensitivity) tooNoisy() string {
	verb := "are"
	if len(s.Noisy) == 1 {
		verb = "is"
	}
	least, most := roundedUp(s.Noisy[0].Visible), roundedUp(s.Noisy[len(s.Noisy)-1].Visible)
	if least != most {
		least += " to " + most
	}
	return verb + " too noisy to show less than " + least
}

// roundedUp shows a share in whole percent, and never promises more than was seen.
func roundedUp(share float64) string {
	const rounding = 1e-6
	return fmt.Sprintf("%d%%", int(math.Ceil(100*share-rounding)))
}
