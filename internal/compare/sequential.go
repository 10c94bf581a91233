package compare

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

const (
	// minPairs is the fewest pairs that can end an experiment early.
	minPairs = 6
	// suspicionAlpha is how significant a secondary metric's change must look to keep an experiment going.
	suspicionAlpha = 0.01
	// signAlpha bounds the chance of a false change where the noise is nothing like normal.
	signAlpha = 0.02
	// lookSpacing makes a long experiment look again only when it has grown by this fraction.
	lookSpacing = 25
)

// Sequential gathers pairs, and may be asked for its verdicts after each without making them less valid.
type Sequential struct {
	threshold float64
	// allMain makes every metric keep the experiment going.
	allMain  bool
	tracks   []*track
	byKey    map[bench.Key]*track
	cases    map[string]bool
	boundary stats.Boundary
	// trimmable counts the series that are tested twice, whole and trimmed.
	trimmable    int
	trustTrimmed bool
	// typicalNoise is by metric, and worked out at the end.
	typicalNoise map[string]float64
}

// track is one series.
type track struct {
	// Comparison is the last decisive judgement, or else the latest.
	Comparison
	base, head                []float64
	trimmedBase, trimmedHead  []float64
	inBase, inHead, trimmable bool
	// looked is the number of pairs at the last look.
	looked  int
	suspect bool
}

// NewSequential starts an experiment. Unless allMain is set, a case ends once its time is decided.
func NewSequential(threshold float64, allMain bool) *Sequential {
	return &Sequential{threshold: threshold, allMain: allMain, byKey: map[bench.Key]*track{}, cases: map[string]bool{}}
}

// Announce notes what each side has, without taking its values: those of a warm-up, say.
func (s *Sequential) Announce(base, head []bench.Result) {
	known := len(s.tracks)
	for i := range base {
		s.track(base[i].Measure).inBase = true
	}
	for i := range head {
		s.track(head[i].Measure).inHead = true
	}
	if len(s.tracks) > known && !s.allMain {
		s.markSecondary()
	}
}

func (s *Sequential) track(measure bench.Measure) *track {
	found := s.byKey[measure.Key]
	if found == nil {
		found = &track{Comparison: Comparison{Measure: measure, Verdict: bench.Inconclusive}}
		s.byKey[measure.Key], s.cases[measure.Benchmark] = found, true
		s.tracks = append(s.tracks, found)
	}
	return found
}

func (s *Sequential) markSecondary() {
	comparisons := make([]Comparison, len(s.tracks))
	for i, t := range s.tracks {
		comparisons[i] = t.Comparison
	}
	markSecondary(comparisons)
	for i, t := range s.tracks {
		t.Secondary = comparisons[i].Secondary
	}
}

// Add takes the results of one process on each side.
func (s *Sequential) Add(base, head []bench.Result) {
	s.Announce(base, head)
	before := make(map[bench.Key]*bench.Result, len(base))
	for i := range base {
		before[base[i].Key] = &base[i]
	}
	for i := range head {
		partner, paired := before[head[i].Key]
		if !paired {
			continue
		}
		t := s.byKey[head[i].Key]
		s.addPair(t, partner, &head[i])
		if pairs := len(t.base); pairs >= minPairs && pairs > t.looked+t.looked/lookSpacing {
			s.look(t, false)
		}
	}
}

// Open lists the series that need more pairs. The experiment is over when there are none.
func (s *Sequential) Open() []bench.Measure {
	var open []bench.Measure
	for _, t := range s.tracks {
		if t.inBase && t.inHead && t.Verdict == bench.Inconclusive && (!t.Secondary || t.suspect) {
			open = append(open, t.Measure)
		}
	}
	return open
}

// Changes reports whether any series has changed, and whether one that is still open looks like the first regression.
func (s *Sequential) Changes() (changed, worsePending bool) {
	for _, t := range s.tracks {
		if t.Verdict == bench.Regression {
			return true, false
		}
		changed = changed || t.Changed()
		worsePending = worsePending || t.suspect && t.Better.Judge(t.Base, t.Head) == bench.Regression
	}
	return changed, worsePending
}

// judgement is what one set of pairs says.
type judgement struct {
	estimate
	bases, heads []float64
	margin       float64
	verdict      bench.Verdict
	trimmed      bool
}

func (s *Sequential) judge(t *track, base, head []float64, last bool) judgement {
	j := judgement{estimate: estimatePaired(base, head), bases: base, heads: head, margin: math.NaN(), verdict: bench.Inconclusive}
	e := j.estimate
	if e.Degrees > 0 {
		j.margin = e.Error * s.boundary.Critical(intervalAlpha, e.Degrees)
	}
	if len(base) >= 3 {
		j.verdict = rule{t.Measure, s.threshold}.judge(e, j.margin, s.differs(e) && (s.signsAgree(e) || last && s.unanimous(t, e)))
	}
	return j
}

// look judges a series anew. A verdict stands until another replaces it, so that cases can finish one by one.
func (s *Sequential) look(t *track, last bool) {
	j := s.preferTrimmed(t, s.judge(t, t.base, t.head, last), last)
	e, margin, verdict, pairs, rule := j.estimate, j.margin, j.verdict, len(t.base), rule{t.Measure, s.threshold}
	t.looked = pairs
	t.suspect = verdict == bench.Inconclusive && e.Degrees > 0 && rule.matters(e) && stats.StudentTail(e.t(), e.Degrees) < suspicionAlpha
	if verdict == bench.Inconclusive && t.Verdict != bench.Inconclusive {
		return
	}
	e.describe(&t.Comparison, margin)
	t.Verdict, t.Pairs, t.BaseSamples, t.HeadSamples, t.Trimmed = verdict, pairs, j.bases, j.heads, j.trimmed
	t.MeanPairChange, t.MorePairs = meanPairChange(j.bases, j.heads), 0
	if last && verdict == bench.Inconclusive {
		t.MorePairs = max(minPairs-pairs, rule.morePairs(e, pairs, func(e estimate, pairs int) bool {
			margin := e.Error * s.boundary.Critical(intervalAlpha, e.Degrees)
			return pairs >= minPairs && rule.judge(e, margin, s.differs(e)) != bench.Inconclusive
		}))
	}
}

// differs shares the chance of a false change equally among all series.
func (s *Sequential) differs(e estimate) bool {
	return e.t() > s.boundary.Critical(falseChangeAlpha/float64(len(s.tracks)+s.trimmable), e.Degrees)
}

// signsAgree is a second test, which rests only on the random order within
// pairs. It catches what fools a t test: a few pairs of a benchmark with two
// modes, or of a coarse counter, that happen to fall the same way.
func (s *Sequential) signsAgree(e estimate) bool {
	return (e.above > e.below) == (e.Centre > 0) && stats.SignEvidence(e.above, e.below) >= float64(len(s.cases)+s.trimmable)/signAlpha
}

// unanimous stands in for signsAgree when the budget allowed too few pairs for it. All
// pairs must agree, and the change must stand out from the noise that the other cases show.
func (s *Sequential) unanimous(t *track, e estimate) bool {
	if max(e.above, e.below) < len(t.base) {
		return false
	}
	if s.typicalNoise == nil {
		s.typicalNoise = map[string]float64{}
	}
	noise, known := s.typicalNoise[t.Metric]
	if !known {
		var spreads []float64
		for _, other := range s.tracks {
			if other.Metric == t.Metric && len(other.base) > 1 && positive(other.base) && positive(other.head) {
				spreads = append(spreads, estimatePaired(other.base, other.head).Error*math.Sqrt(float64(len(other.base))))
			}
		}
		noise = stats.Median(spreads)
		s.typicalNoise[t.Metric] = noise
	}
	if e.logarithmic && noise > 0 {
		e.Error = max(e.Error, noise/math.Sqrt(float64(len(t.base))))
	}
	return s.differs(e)
}

// Finish gives the verdicts when no more pairs will come.
func (s *Sequential) Finish() *Result {
	result := &Result{Threshold: s.threshold, Comparisons: []Comparison{}}
	for _, t := range s.tracks {
		switch {
		case len(t.base) > 0:
			s.look(t, true)
			result.Comparisons = append(result.Comparisons, t.Comparison)
		case !t.inHead:
			result.OnlyBase = append(result.OnlyBase, t.Key)
		case !t.inBase:
			result.OnlyHead = append(result.OnlyHead, t.Key)
		}
	}
	result.Summarise()
	result.Cautions = append(result.Cautions, trimmedCautions(result.Comparisons)...)
	return result
}
