package compare

import (
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

const (
	// firstLook is the fewest pairs that give an estimate, and minPairs the fewest that can end an experiment early.
	firstLook = 3
	minPairs  = 6
	// suspicionAlpha is how significant a change must look for its series to be a suspect.
	suspicionAlpha = 0.01
	// lookSpacing makes a long experiment look again only when it has grown by this fraction.
	lookSpacing = 16
)

// Sequential gathers pairs, and may be asked for its verdicts after each without making them less valid.
type Sequential struct {
	policy policy.Policy
	// allMain makes every metric keep the experiment going.
	allMain bool
	tracks  []*track
	byKey   map[bench.Key]*track
	// cases are those that are measured, and settled counts the series that are not.
	cases    map[string][]*track
	settled  int
	boundary stats.Boundary
	// contenders are the cases that have been sent to other layouts. It is nil where there are no layouts.
	contenders  map[string]bool
	mostLayouts int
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
	// latest is the last value in head, and latestBase in base, for a series that gets no pair.
	latest, latestBase        float64
	base, head                []float64
	trimmedBase, trimmedHead  []float64
	inBase, inHead, trimmable bool
	// layouts has the number of each pair's layout.
	layouts []int
	// looked is the number of pairs at the last look.
	looked int
	// contender says that it differed in one layout, so that only several can judge it.
	contender bool
	// precise says that its interval is no wider than the threshold on either side.
	precise bool
}

// NewSequential starts an experiment. Unless allMain is set, a case ends once its time is decided.
func NewSequential(rules policy.Policy, allMain bool) *Sequential {
	return &Sequential{policy: rules, allMain: allMain, byKey: map[bench.Key]*track{}, cases: map[string][]*track{}}
}

// Announce notes what each side has, without taking its values: those of a warm-up, say.
func (s *Sequential) Announce(base, head []bench.Result) {
	base, head = s.policy.WithoutIgnored(base), s.policy.WithoutIgnored(head)
	for i := range base {
		t := s.track(base[i].Measure)
		t.inBase, t.latestBase = true, base[i].Value
	}
	for i := range head {
		t := s.track(head[i].Measure)
		t.inHead, t.latest = true, head[i].Value
	}
}

func (s *Sequential) track(measure bench.Measure) *track {
	found := s.byKey[measure.Key]
	if found == nil {
		rule := ruleFor(s.policy, measure)
		found = &track{Comparison: rule.comparison(), rule: rule}
		s.byKey[measure.Key] = found
		s.cases[measure.Benchmark] = append(s.cases[measure.Benchmark], found)
		s.tracks = append(s.tracks, found)
		if !s.allMain {
			markSecondaryTracks(s.cases[measure.Benchmark])
		}
	}
	return found
}

func markSecondaryTracks(tracks []*track) {
	comparisons := make([]Comparison, len(tracks))
	for i, t := range tracks {
		comparisons[i] = t.Comparison
	}
	markSecondary(comparisons)
	for i, t := range tracks {
		t.Secondary = comparisons[i].Secondary
	}
}

// Settle calls the cases of these results unchanged without measuring them, and reports whether it did.
// A series that has a limit needs a good figure of its own.
func (s *Sequential) Settle(base, head []bench.Result, reason Reason) bool {
	if len(base) != len(head) {
		return false
	}
	for i, result := range head {
		if base[i].Key != result.Key || s.policy.For(result.Key).Limit != nil {
			return false
		}
	}
	s.Announce(base, head)
	for _, result := range s.policy.WithoutIgnored(head) {
		t := s.byKey[result.Key]
		t.Base, t.Head = result.Value, result.Value
		t.Ratio, t.Low, t.High = 1, 1, 1
		t.Verdict, t.Reason = bench.Unchanged, reason
		s.settled++
		delete(s.cases, result.Benchmark)
	}
	return true
}

// Forget drops a case that has failed.
func (s *Sequential) Forget(benchmark string) {
	for _, t := range s.cases[benchmark] {
		delete(s.byKey, t.Key)
	}
	s.tracks = slices.DeleteFunc(s.tracks, func(t *track) bool { return s.byKey[t.Key] == nil })
	delete(s.cases, benchmark)
}

// Add takes the results of one run on each side, in the sides' first layout.
func (s *Sequential) Add(base, head []bench.Result) { s.AddIn(0, base, head) }

// AddIn takes a pair from any layout. Those after the first are judged at EndLayout.
func (s *Sequential) AddIn(layout int, base, head []bench.Result) {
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
		t.layouts = append(t.layouts, layout)
		pairs := len(t.base)
		if layout == 0 && pairs >= firstLook && pairs > t.looked+t.looked/lookSpacing {
			s.look(t, false)
		}
	}
}

// look judges a series anew. A verdict stands until another replaces it, so that cases can finish one by one.
func (s *Sequential) look(t *track, last bool) {
	pairs := len(t.base)
	t.looked = pairs
	j := s.preferTrimmed(t, s.judgePairs(t, t.base, t.head, last), last)
	if pairs < minPairs && !last {
		j.verdict = bench.Inconclusive
	}
	j = s.judgeLayouts(t, j)
	if j.verdict == bench.Inconclusive && t.Verdict != bench.Inconclusive && !t.contender {
		return
	}
	j.describe(&t.Comparison, j.margin)
	t.Verdict, t.Reason, t.Layouts = j.verdict, j.reason, j.layouts
	t.Pairs, t.BaseSamples, t.HeadSamples = pairs, j.bases, j.heads
	t.Trimmed, t.Intermittent = j.trimmed, j.intermittent
	t.MeanPairChange = meanPairChange(j.bases, j.heads)
	t.CalmPairs = 0
	if j.pairs < pairs {
		t.CalmPairs = j.pairs
	}
	t.precise = math.Abs(t.rule.cost(j.estimate, j.margin)) <= t.rule.LeastSize()
	t.Suspect = j.verdict == bench.Inconclusive && j.Degrees > 0 && t.rule.matters(j.estimate) &&
		(t.contender || j.intermittent || stats.StudentTail(j.t(), j.Degrees) < suspicionAlpha)
}

// Finish gives the verdicts when no more pairs will come.
func (s *Sequential) Finish() *Result {
	result := &Result{Threshold: s.policy.Default().Threshold, Comparisons: []Comparison{}}
	for _, t := range s.tracks {
		switch {
		case !t.inHead:
			result.OnlyBase = append(result.OnlyBase, t.Key)
			continue
		case !t.inBase:
			result.addNew(t.Measure, t.latest)
			continue
		case t.Layouts > 0 && t.looked == len(t.base): // later contenders must not take back its verdict
		case len(t.base) > 0:
			s.look(t, true)
		case t.Reason == "": // the budget never reached it
			t.Base, t.Head = t.latestBase, t.latest
		}
		result.Comparisons = append(result.Comparisons, t.Comparison)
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
