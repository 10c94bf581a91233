// Package compare turns the samples of two sides into verdicts, and says when
// an experiment has measured enough. It starts no process and reads no file.
package compare

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// Reason is why a series is unchanged, whatever its figures.
type Reason string

// The reasons.
const (
	SameContent Reason = "same content"
	Unaffected  Reason = "unaffected"
	OnlyLayout  Reason = "layout"
)

// Method is how a benchmark was timed.
type Method string

// The methods.
const (
	OneCore          Method = "one core"
	OneCoreWallClock Method = "one core, wall clock"
	AllCores         Method = "all cores, wall clock"
)

// Comparison is one metric of one case on both sides.
type Comparison struct {
	bench.Measure
	// Base and Head are each side's typical value.
	Base float64 `json:"base"`
	Head float64 `json:"head"`
	// Ratio is head over base, and Low and High bound it with 95% confidence.
	Ratio   bench.Optional `json:"ratio"`
	Low     bench.Optional `json:"low"`
	High    bench.Optional `json:"high"`
	Verdict bench.Verdict  `json:"verdict"`
	// Threshold is the series' own, and ReportOnly says that it fails no gate.
	Threshold  float64 `json:"threshold"`
	ReportOnly bool    `json:"report_only,omitempty"`
	// Reason is set where a series is unchanged on other grounds than its interval.
	Reason Reason `json:"reason,omitempty"`
	// Suspect marks an inconclusive comparison that looks like a change.
	Suspect bool `json:"suspect,omitempty"`
	// Method says how a benchmark of a harness that stepwatch drives was measured.
	Method Method `json:"method,omitempty"`
	// Layouts is set where the figures are the mean of so many layouts.
	Layouts int `json:"layouts,omitempty"`
	// OwnCodeChanged says that the benchmark itself was edited, so the sides may not do the same work.
	OwnCodeChanged bool `json:"own_code_changed,omitempty"`
	// Secondary marks a metric that is measured along with its case's main
	// one. A change in it counts, but its being inconclusive does not.
	Secondary bool `json:"secondary,omitempty"`
	// Trimmed says that the figures leave out the slowest rounds of each process.
	Trimmed bool `json:"trimmed,omitempty"`
	// CalmPairs is set where the figures are from only so many of the pairs, the fastest.
	CalmPairs int `json:"calm_pairs,omitempty"`
	// Intermittent says that the figures are plain means, since only some runs seem to differ.
	Intermittent bool `json:"intermittent,omitempty"`
	// MorePairs estimates how many more pairs would settle an inconclusive comparison of given samples.
	MorePairs int `json:"more_pairs,omitempty"`
	// Pairs is 0 where the samples are not paired, and MeanPairChange is the mean of head/base - 1 over them.
	Pairs          int            `json:"pairs,omitempty"`
	MeanPairChange bench.Optional `json:"mean_pair_change"`
	// BaseSamples and HeadSamples are the units of evidence, in order.
	BaseSamples []float64 `json:"base_samples,omitempty"`
	HeadSamples []float64 `json:"head_samples,omitempty"`
}

// Changed reports whether the verdict is a regression or an improvement.
func (c Comparison) Changed() bool {
	return c.Verdict == bench.Regression || c.Verdict == bench.Improvement
}

// Undecided reports whether a main metric is inconclusive.
func (c Comparison) Undecided() bool { return c.Verdict == bench.Inconclusive && !c.Secondary }

// Overall is the geometric mean of one metric's ratios over the cases that both sides have.
type Overall struct {
	Metric string         `json:"metric"`
	Unit   bench.Unit     `json:"unit"`
	Cases  int            `json:"cases"`
	Ratio  bench.Optional `json:"ratio"`
	Low    bench.Optional `json:"low"`
	High   bench.Optional `json:"high"`
}

// Result is a whole comparison.
type Result struct {
	// Verdict is the gravest of the comparisons': regression, improvement, inconclusive, unchanged.
	Verdict     bench.Verdict `json:"verdict"`
	Threshold   float64       `json:"threshold"`
	Comparisons []Comparison  `json:"comparisons"`
	Overall     []Overall     `json:"overall"`
	// Overridden says that some series have another threshold than that.
	Overridden bool `json:"overridden,omitempty"`
	// OnlyBase and OnlyHead are what the other side lacks.
	OnlyBase []bench.Key `json:"only_base,omitempty"`
	OnlyHead []bench.Key `json:"only_head,omitempty"`
	// NewResults are the values of OnlyHead, which a limit applies to.
	NewResults []bench.Result `json:"new_results,omitempty"`
	// Failures are the benchmarks that gave no usable result on a side.
	Failures []bench.Failure `json:"failures,omitempty"`
	// Gate is set where the comparison was put to one.
	Gate *policy.Decision `json:"gate,omitempty"`
	// MorePairs is the most that any inconclusive main metric still needs.
	MorePairs int      `json:"more_pairs,omitempty"`
	Cautions  []string `json:"cautions,omitempty"`
}

// Count is the number of comparisons with a verdict.
func (r *Result) Count(verdict bench.Verdict) int {
	count := 0
	for i := range r.Comparisons {
		if r.Comparisons[i].Verdict == verdict {
			count++
		}
	}
	return count
}

// Undecided reports whether any main metric is inconclusive, or nothing was compared.
func (r *Result) Undecided() bool {
	return len(r.Comparisons) == 0 || slices.ContainsFunc(r.Comparisons, Comparison.Undecided)
}

// Find returns the comparison of a series.
func (r *Result) Find(key bench.Key) (Comparison, bool) {
	at := slices.IndexFunc(r.Comparisons, func(c Comparison) bool { return c.Key == key })
	if at < 0 {
		return Comparison{}, false
	}
	return r.Comparisons[at], true
}

// Summarise derives the verdict and the overall figures from the comparisons.
func (r *Result) Summarise() {
	r.MorePairs = 0
	for i := range r.Comparisons {
		if c := &r.Comparisons[i]; c.Undecided() {
			r.MorePairs = max(r.MorePairs, c.MorePairs)
		}
	}
	switch {
	case r.Count(bench.Regression) > 0:
		r.Verdict = bench.Regression
	case r.Count(bench.Improvement) > 0:
		r.Verdict = bench.Improvement
	case r.Undecided():
		r.Verdict = bench.Inconclusive
	default:
		r.Verdict = bench.Unchanged
	}
	r.Overall = overall(r.Comparisons)
	r.Overridden = slices.ContainsFunc(r.Comparisons, func(c Comparison) bool { return c.Threshold != r.Threshold })
}

// overall averages the bounds as it does the ratios. That holds even if all
// cases err together, as cases that share a process do.
func overall(comparisons []Comparison) []Overall {
	figures := []Overall{}
	position := map[bench.Key]int{}
	for i := range comparisons {
		c := &comparisons[i]
		if !c.Ratio.Known() || c.Ratio <= 0 {
			continue
		}
		kind := bench.Key{Metric: c.Metric, Unit: c.Unit}
		at, seen := position[kind]
		if !seen {
			at, position[kind] = len(figures), len(figures)
			figures = append(figures, Overall{Metric: c.Metric, Unit: c.Unit})
		}
		sum := &figures[at]
		sum.Cases++
		sum.Ratio += bench.Optional(math.Log(float64(c.Ratio)))
		sum.Low += bench.Optional(math.Log(float64(c.Low)))
		sum.High += bench.Optional(math.Log(float64(c.High)))
	}
	for i := range figures {
		for _, sum := range []*bench.Optional{&figures[i].Ratio, &figures[i].Low, &figures[i].High} {
			*sum = bench.Optional(math.Exp(float64(*sum) / float64(figures[i].Cases)))
		}
	}
	return figures
}

// markSecondary marks the other metrics of each case that has a time or a throughput.
func markSecondary(comparisons []Comparison) {
	main := make(map[string]string, len(comparisons))
	for i := range comparisons {
		if c := &comparisons[i]; c.Metric == bench.MetricTime || c.Metric == bench.MetricThroughput && main[c.Benchmark] == "" {
			main[c.Benchmark] = c.Metric
		}
	}
	for i := range comparisons {
		c := &comparisons[i]
		c.Secondary = main[c.Benchmark] != "" && main[c.Benchmark] != c.Metric
	}
}
