package lab

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

// Sensitivity says what a verdict could have seen, in the benchmarks that were judged and did not change.
type Sensitivity struct {
	// A slowdown of Visible, as a share, would have shown in any one of that many Benchmarks.
	Visible    float64 `json:"visible"`
	Benchmarks int     `json:"benchmarks"`
	// Noisy lists the others, in which it takes more than a gate should rule out; the noisiest is last.
	Noisy []Blur `json:"noisy,omitempty"`
}

// Blur is the least slowdown that would have shown in a benchmark's noisiest metric.
type Blur struct {
	bench.Key
	Visible float64 `json:"visible"`
}

func sensitivityOf(results []bench.Result, judgements []detect.Judgement, p policy.Policy) (s Sensitivity) {
	const beyondMeaning = 1000
	blurs, changed := map[string]Blur{}, map[string]bool{}
	for i, j := range judgements {
		key, visible := results[i].Key, min(float64(j.Visible), beyondMeaning)
		switch {
		case j.Verdict == "" || p.For(key).Ignore:
		case j.Verdict != bench.Unchanged:
			changed[key.Benchmark] = true
		case visible >= blurs[key.Benchmark].Visible:
			blurs[key.Benchmark] = Blur{key, visible}
		}
	}
	for _, blur := range blurs {
		switch {
		case changed[blur.Benchmark]:
		case p.For(blur.Key).RulesOut(math.Log1p(blur.Visible)):
			s.Visible = max(s.Visible, blur.Visible)
			s.Benchmarks++
		default:
			s.Noisy = append(s.Noisy, blur)
		}
	}
	slices.SortFunc(s.Noisy, func(a, b Blur) int {
		return cmp.Or(cmp.Compare(a.Visible, b.Visible), cmp.Compare(a.Benchmark, b.Benchmark))
	})
	return s
}

// sentence is "No change above about 12% in 40 benchmarks; 6 are too noisy to show less than 50%."
// The noun is the word for a benchmark.
func (s Sensitivity) sentence(noun string) string {
	sharp := fmt.Sprintf("No change above about %s in %s", roundedUp(s.Visible), text.Counted(s.Benchmarks, noun))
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
	return fmt.Sprintf("%.0f%%", math.Abs(math.Ceil(100*share-rounding)))
}
