package compare

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// leastLayouts judge a difference that one of them showed.
	leastLayouts = 4
	// Layout alone moves a small benchmark by about mostSpread. That counts as spreadWeight more layouts, so that
	// a few which happen to agree do not look exact. A lower threshold lowers it too, or nothing could reach that.
	leastSpread, mostSpread = 0.005, 0.025
	spreadWeight            = 2
	// layoutAlpha is the chance that layout passes for a change at one look, shared among the contenders.
	layoutAlpha = 0.005
	// beyondLayout is a size that no layout explains: a doubling.
	beyondLayout = math.Ln2
	// layoutSlack is how many thresholds the interval of a difference that is put down to layout may reach.
	layoutSlack = 3
	// A further layout gets the pairs that bring its own error down to half that spread, within these bounds.
	leastLayoutPairs, mostLayoutPairs = 4, 16
	// stuckPairs is when a small, sure difference is given up as one that more pairs will not settle.
	stuckPairs = 24
)

// ExpectLayouts says that the sides can be laid out anew, so that no time or rate is judged changed by one layout.
// A series gets at most so many, or twice that while its interval excludes no change.
func (s *Sequential) ExpectLayouts(most int) {
	s.contenders = map[string]bool{}
	s.mostLayouts = most
}

// EndLayout judges the series that have had pairs in a further layout.
func (s *Sequential) EndLayout() {
	for _, t := range s.tracks {
		if len(t.base) > t.looked {
			s.look(t, false)
		}
	}
}

// PairsInLayout is how many pairs a contender needs in each further layout.
func (s *Sequential) PairsInLayout(benchmark string) int {
	most := leastLayoutPairs
	for _, t := range s.cases[benchmark] {
		if s.need(t) == NeedsLayouts {
			e := estimatePaired(t.base, t.head)
			wanted := max(t.layoutSpread()/2, math.Abs(e.Centre)/8) // a large difference needs less precision
			excess := e.Error / wanted
			most = max(most, int(float64(len(t.base))*excess*excess))
		}
	}
	return min(most, mostLayoutPairs)
}

// timed reports whether a unit's values depend on the machine's speed.
func timed(unit bench.Unit) bool { return unit != bench.Count && unit != bench.Bytes }

// judgeLayouts takes over from the pairs once they show a difference. Pairs cannot tell it from one that comes
// with where the code lies in memory, however many there are. So each layout then counts as one observation.
func (s *Sequential) judgeLayouts(t *track, pairs judgement) judgement {
	if s.contenders == nil || !timed(t.Unit) {
		return pairs
	}
	if !pairs.logarithmic || math.Abs(pairs.Centre)-pairs.margin > beyondLayout {
		t.contender = false
		return pairs
	}
	if !t.contender && !t.differsIn(pairs) {
		return pairs
	}
	t.contender = true
	s.contenders[t.Benchmark] = true
	pairs.verdict = bench.Inconclusive
	centres := t.centresByLayout(pairs)
	if len(centres) < 2 {
		return pairs
	}
	across := pairs
	across.layouts = len(centres)
	across.pairs = len(t.base)
	across.Location = acrossLayouts(centres, t.layoutSpread())
	across.margin = across.Error * stats.StudentCritical(intervalAlpha, across.Degrees)
	if len(centres) < leastLayouts {
		return across
	}
	differ := stats.StudentTail(across.t(), across.Degrees) < layoutAlpha/float64(len(s.contenders))
	across.verdict = t.rule.judge(across.estimate, across.margin, differ)
	if across.verdict == bench.Unchanged || across.verdict == bench.Inconclusive && t.refuted(across, centres) {
		across.verdict, across.reason = bench.Unchanged, OnlyLayout
	}
	return across
}

// differsIn reports whether the pairs have shown a difference that needs explaining.
func (t *track) differsIn(j judgement) bool {
	if j.verdict != bench.Inconclusive {
		return j.verdict != bench.Unchanged
	}
	sure := len(t.base) >= minPairs && math.Abs(j.Centre) > j.margin
	return sure && (t.rule.matters(j.estimate) || len(t.base) >= stuckPairs)
}

// refuted reports whether the other layouts show nothing that counts, and all of them rule out both
// what the first one showed and anything well past the threshold.
func (t *track) refuted(across judgement, centres []float64) bool {
	farthest := math.Abs(across.Centre) + across.margin
	if !t.rule.RulesOut(t.Better.Cost(across.Centre) + across.margin) { // a gate would take "unchanged" for that
		return false
	}
	return !t.rule.Counts(stats.Mean(centres[1:])) && farthest < max(math.Abs(centres[0]), layoutSlack*t.rule.LeastSize())
}

// centresByLayout estimates each layout's difference in the way that all pairs together called for.
func (t *track) centresByLayout(all judgement) []float64 {
	var order []int
	sides := map[int][2][]float64{}
	for i, layout := range t.layouts {
		values, known := sides[layout]
		if !known {
			order = append(order, layout)
		}
		sides[layout] = [2][]float64{append(values[0], all.bases[i]), append(values[1], all.heads[i])}
	}
	estimate := estimatePaired
	if all.intermittent {
		estimate = estimateMean
	}
	var centres []float64
	for _, layout := range order {
		if values := sides[layout]; len(values[0]) >= firstLook {
			centres = append(centres, estimate(values[0], values[1]).Centre)
		}
	}
	return centres
}

func (t *track) layoutSpread() float64 {
	return min(max(mostSpread*t.rule.Threshold/bench.DefaultThreshold, leastSpread), mostSpread)
}

func acrossLayouts(centres []float64, spread float64) stats.Location {
	mean := stats.Average(centres)
	count := float64(len(centres))
	squares := mean.Degrees*count*mean.Error*mean.Error + spreadWeight*spread*spread
	mean.Degrees += spreadWeight
	mean.Error = math.Sqrt(squares / mean.Degrees / count)
	return mean
}
