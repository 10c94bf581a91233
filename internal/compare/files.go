package compare

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// fixedAlpha takes the place of falseChangeAlpha where no more can be measured and there is one look.
const fixedAlpha = 0.02

// Options are for results that are already measured.
type Options struct {
	Policy policy.Policy
	// Paired says that the n-th samples of the two sides were measured together.
	Paired bool
}

// Results compares two finished sets of results. It fails only if they should be paired and are not.
func Results(base, head []bench.Result, options Options) (*Result, error) {
	base, head = options.Policy.WithoutIgnored(base), options.Policy.WithoutIgnored(head)
	result := &Result{Threshold: options.Policy.Default().Threshold, Comparisons: make([]Comparison, 0, len(base))}
	unmatched := make(map[bench.Key]*bench.Result, len(head))
	for i := range head {
		unmatched[head[i].Key] = &head[i]
	}
	oneProcess := false
	for i := range base {
		before, after := &base[i], unmatched[base[i].Key]
		if after == nil {
			result.OnlyBase = append(result.OnlyBase, before.Key)
			continue
		}
		delete(unmatched, before.Key)
		c := ruleFor(options.Policy, after.Measure).comparison()
		c.BaseSamples, c.HeadSamples = evidence(before), evidence(after)
		if options.Paired && len(c.BaseSamples) != len(c.HeadSamples) {
			return nil, fmt.Errorf("%s cannot be paired: base has %d samples and head has %d", c.Benchmark, len(c.BaseSamples), len(c.HeadSamples))
		}
		if !options.Paired {
			oneProcess = oneProcess || withinProcess(before) || withinProcess(after)
		}
		result.Comparisons = append(result.Comparisons, c)
	}
	for i := range head {
		if unmatched[head[i].Key] != nil {
			result.addNew(head[i].Measure, head[i].Value)
		}
	}
	judgeFixed(result.Comparisons, options)
	markSecondary(result.Comparisons)
	result.Summarise()
	result.Cautions = cautions(result.Comparisons, oneProcess)
	return result, nil
}

func withinProcess(result *bench.Result) bool {
	return len(result.ProcessSizes) < 2 && len(result.Samples) > 1
}

// evidence is a value for each process, or failing that the repeats, or the headline figure alone.
func evidence(result *bench.Result) []float64 {
	switch {
	case len(result.Samples) < 2:
		return []float64{result.Value}
	case withinProcess(result):
		return result.Samples
	}
	means := make([]float64, 0, len(result.ProcessSizes))
	rest := result.Samples
	for _, size := range result.ProcessSizes {
		if size > 0 && size <= len(rest) {
			means, rest = append(means, stats.Mean(rest[:size])), rest[size:]
		}
	}
	if len(means) < 2 {
		return result.Samples
	}
	return means
}

func judgeFixed(comparisons []Comparison, options Options) {
	estimates := make([]estimate, len(comparisons))
	for i := range comparisons {
		c := &comparisons[i]
		if options.Paired {
			estimates[i] = estimatePaired(c.BaseSamples, c.HeadSamples)
			c.Pairs, c.MeanPairChange = len(c.BaseSamples), meanPairChange(c.BaseSamples, c.HeadSamples)
		} else {
			estimates[i] = estimateUnpaired(c.BaseSamples, c.HeadSamples)
		}
	}
	differ, tests := holm(estimates)
	critical := criticalValues{}
	for i, e := range estimates {
		c, rule := &comparisons[i], ruleFor(options.Policy, comparisons[i].Measure)
		if e.Degrees == 0 {
			e.describe(c, math.NaN())
			c.Verdict = rule.judgeSingle(e, c)
			continue
		}
		margin := e.Error * critical.at(intervalAlpha, e.Degrees)
		e.describe(c, margin)
		if c.Verdict = rule.judge(e, margin, differ[i]); c.Verdict == bench.Inconclusive {
			c.MorePairs = rule.morePairs(e, min(len(c.BaseSamples), len(c.HeadSamples)), func(e estimate, _ int) bool {
				differ := e.t() > critical.at(fixedAlpha/float64(tests), e.Degrees)
				return rule.judge(e, e.Error*critical.at(intervalAlpha, e.Degrees), differ) != bench.Inconclusive
			})
		}
	}
}

// criticalValues remembers Student's, which are slow to find. Degrees of
// freedom are rounded down to five binary digits, so that many comparisons share one.
type criticalValues map[[2]float64]float64

func (known criticalValues) at(alpha, degrees float64) float64 {
	fraction, exponent := math.Frexp(degrees + 1e-9)
	key := [2]float64{alpha, math.Ldexp(math.Floor(fraction*32)/32, exponent)}
	value, ok := known[key]
	if !ok {
		value = stats.StudentCritical(key[0], key[1])
		known[key] = value
	}
	return value
}

// holm says which estimates differ from zero, by Holm's step-down procedure,
// and how many were tests. One without any noise is no test, since it cannot err.
func holm(estimates []estimate) (differ []bool, tests int) {
	type test struct {
		at int
		p  float64
	}
	differ = make([]bool, len(estimates))
	var candidates []test
	for i, e := range estimates {
		if e.Degrees == 0 || e.Error == 0 {
			differ[i] = e.Centre != 0
			continue
		}
		tests++
		if e.t() > 2 { // no smaller t is significant
			candidates = append(candidates, test{i, stats.StudentTail(e.t(), e.Degrees)})
		}
	}
	slices.SortFunc(candidates, func(a, b test) int { return cmp.Compare(a.p, b.p) })
	for rank, candidate := range candidates {
		if candidate.p > fixedAlpha/float64(tests-rank) {
			break
		}
		differ[candidate.at] = true
	}
	return differ, max(1, tests)
}

// footprint matches the metrics of memory in use, which varies from run to run as a time does.
var footprint = regexp.MustCompile(`(?i)rss|resident|memory|peak.?mem|heap|working.?set`)

// judgeSingle is for a side with one sample, whose noise is unknown. That is
// enough only for what is counted and not timed, and for a move to or from zero.
func (r rule) judgeSingle(e estimate, c *Comparison) bench.Verdict {
	steady := slices.Min(c.BaseSamples) == slices.Max(c.BaseSamples) && slices.Min(c.HeadSamples) == slices.Max(c.HeadSamples)
	counted := (r.Unit == bench.Count || r.Unit == bench.Bytes) && !footprint.MatchString(r.Metric)
	if e.base == 0 || steady && (counted || e.head == 0) {
		return r.judge(e, 0, true)
	}
	return bench.Inconclusive
}

func cautions(comparisons []Comparison, oneProcess bool) []string {
	var notes []string
	if oneProcess {
		notes = append(notes, "These samples are the harness's own repeats, which may all come from one process a side. "+
			"They hide what varies between processes and over time, so a small change may be the machine's. "+
			"Comparing revisions or commands alternates the sides and does not have this fault.")
	}
	if slices.ContainsFunc(comparisons, func(c Comparison) bool {
		return c.Verdict == bench.Inconclusive && !c.Low.Known() && min(len(c.BaseSamples), len(c.HeadSamples)) == 1
	}) {
		notes = append(notes, "A single sample says nothing of its noise. Three repeats a side can show a large change, and ten a small one.")
	}
	return notes
}
