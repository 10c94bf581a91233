package compare

import (
	"fmt"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

const (
	// minPairs is the fewest pairs that can end an experiment early.
	minPairs = 6
	// suspicionAlpha is how significant a secondary metric's change must look to keep an experiment going.
	suspicionAlpha = 0.01
	// lookSpacing makes a long experiment look again only when it has grown by this fraction.
	lookSpacing = 16
)

// Sequential gathers pairs, and may be asked for its verdicts after each without making them less valid.
type Sequential struct {
	policy policy.Policy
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
	rule rule
	// latest is the last value in head, for a series that base lacks.
	latest                    float64
	base, head                []float64
	trimmedBase, trimmedHead  []float64
	inBase, inHead, trimmable bool
	// looked is the number of pairs at the last look.
	looked  int
	suspect bool
}

// NewSequential starts an experiment. Unless allMain is set, a case ends once its time is decided.
func NewSequential(rules policy.Policy, allMain bool) *Sequential {
	return &Sequential{policy: rules, allMain: allMain, byKey: map[bench.Key]*track{}, cases: map[string]bool{}}
}

// Announce notes what each side has, without taking its values: those of a warm-up, say.
func (s *Sequential) Announce(base, head []bench.Result) {
	base, head = s.policy.WithoutIgnored(base), s.policy.WithoutIgnored(head)
	known := len(s.tracks)
	for i := range base {
		s.track(base[i].Measure).inBase = true
	}
	for i := range head {
		t := s.track(head[i].Measure)
		t.inHead, t.latest = true, head[i].Value
	}
	if len(s.tracks) > known && !s.allMain {
		s.markSecondary()
	}
}

func (s *Sequential) track(measure bench.Measure) *track {
	found := s.byKey[measure.Key]
	if found == nil {
		rule := ruleFor(s.policy, measure)
		found = &track{Comparison: rule.comparison(), rule: rule}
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
		t := s.byKey[head[i].Key]
		if !paired || t == nil {
			continue
		}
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

// look judges a series anew. A verdict stands until another replaces it, so that cases can finish one by one.
func (s *Sequential) look(t *track, last bool) {
	j := s.preferTrimmed(t, s.judgePairs(t, t.base, t.head, last), last)
	e, pairs, rule := j.estimate, len(t.base), t.rule
	t.looked = pairs
	t.suspect = j.verdict == bench.Inconclusive && e.Degrees > 0 && rule.matters(e) && stats.StudentTail(e.t(), e.Degrees) < suspicionAlpha
	if j.verdict == bench.Inconclusive && t.Verdict != bench.Inconclusive {
		return
	}
	e.describe(&t.Comparison, j.margin)
	t.Verdict, t.Pairs, t.BaseSamples, t.HeadSamples = j.verdict, pairs, j.bases, j.heads
	t.Trimmed, t.Intermittent = j.trimmed, j.intermittent
	t.MeanPairChange, t.MorePairs, t.CalmPairs = meanPairChange(j.bases, j.heads), 0, 0
	if e.pairs < pairs {
		t.CalmPairs = e.pairs
	}
	if last && j.verdict == bench.Inconclusive {
		t.MorePairs = max(minPairs-pairs, rule.morePairs(e, pairs, func(e estimate, pairs int) bool {
			return pairs >= minPairs && rule.judge(e, s.margin(e, j.share), s.differs(e, j.share)) != bench.Inconclusive
		}))
	}
}

// Finish gives the verdicts when no more pairs will come.
func (s *Sequential) Finish() *Result {
	result := &Result{Threshold: s.policy.Default().Threshold, Comparisons: []Comparison{}}
	for _, t := range s.tracks {
		switch {
		case len(t.base) > 0:
			s.look(t, true)
			result.Comparisons = append(result.Comparisons, t.Comparison)
		case !t.inHead:
			result.OnlyBase = append(result.OnlyBase, t.Key)
		case !t.inBase:
			result.addNew(t.Measure, t.latest)
		}
	}
	result.Summarise()
	result.Cautions = append(result.Cautions, methodCautions(result.Comparisons)...)
	return result
}

// methodCautions tell of figures that are not those of the typical whole run.
func methodCautions(comparisons []Comparison) (cautions []string) {
	var trimmed, intermittent int
	for i := range comparisons {
		if comparisons[i].Trimmed {
			trimmed++
		}
		if comparisons[i].Intermittent && comparisons[i].Changed() {
			intermittent++
		}
	}
	if trimmed > 0 {
		cautions = append(cautions, fmt.Sprintf("The harness's means were too noisy, so the slowest %d%% of its rounds are left out of %d of the results.", 100/trimmedShare, trimmed))
	}
	if intermittent > 0 {
		cautions = append(cautions, fmt.Sprintf("Only some runs changed in %d of the results, so their figures are the mean of all runs, and not the typical one.", intermittent))
	}
	return cautions
}
