// Package policy decides what counts as a change in each series, and whether
// an outcome passes a gate. It is pure.
package policy

import (
	"encoding/json"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

const (
	// DefaultRuleOut is the slowdown that a comparison must exclude to pass a gate.
	DefaultRuleOut = 0.20
	// autofilerThreshold is the default of .NET's performance auto-filer.
	autofilerThreshold = 0.05
	// rounding is how far arithmetic may leave a change of just the threshold short of it.
	rounding = 1e-9
)

// Policy is a project's settings for what counts. The zero value means the defaults. It can be stored as JSON.
type Policy config.Detect

// Of is the policy in a project's settings.
func Of(settings *config.Config) Policy { return Policy(settings.Detect) }

// Uniform has one threshold for all series, and no other rule.
func Uniform(threshold float64) Policy {
	return Policy{Threshold: config.Percent{Fraction: threshold, Given: true}}
}

// String is the same for equal policies, so it can key a cache.
func (p Policy) String() string {
	encoded, _ := json.Marshal(p) // every field is text, a number or a boolean
	return string(encoded)
}

// Heeding is the policy for a run on benchmarks or metrics that the user has named. What was
// named is shown even if the settings ignore it, though it still fails no gate. Metrics
// that were left out lose their limits.
func (p Policy) Heeding(benchmarks, metrics []string) Policy {
	p.Overrides = slices.Clone(p.Overrides)
	for i, override := range p.Overrides {
		named := slices.Contains(metrics, override.Metric) || override.Metric == "" && len(benchmarks) > 0
		if named && override.Ignore != nil && *override.Ignore {
			p.Overrides[i].Ignore = new(false)
			p.Overrides[i].ReportOnly = new(true)
		}
		if len(metrics) > 0 && !named {
			p.Overrides[i].Limit = nil
		}
	}
	return p
}

// WithoutIgnored returns the results that are to be judged, and leaves those given as they are.
func (p Policy) WithoutIgnored(results []bench.Result) []bench.Result {
	ignored := func(result bench.Result) bool { return p.For(result.Key).Ignore }
	if len(p.Overrides) == 0 || !slices.ContainsFunc(results, ignored) {
		return results
	}
	return slices.DeleteFunc(slices.Clone(results), ignored)
}

// Default is the rule of a series that no override matches.
func (p Policy) Default() Rule {
	threshold := bench.DefaultThreshold
	if p.Rules.Autofiler {
		threshold = autofilerThreshold
	}
	return Rule{Threshold: p.Threshold.Or(threshold), RuleOut: p.RuleOut.Or(DefaultRuleOut)}
}

// For resolves the rule of one series.
func (p Policy) For(key bench.Key) Rule {
	rule := p.Default()
	for _, override := range p.Overrides {
		if !matches(override, key) {
			continue
		}
		rule.Threshold = override.Threshold.Or(rule.Threshold)
		if override.Ignore != nil {
			rule.Ignore = *override.Ignore
		}
		if override.ReportOnly != nil {
			rule.ReportOnly = *override.ReportOnly
		}
		if override.Limit != nil {
			rule.Limit = override.Limit
		}
	}
	return rule
}

func matches(override config.Override, key bench.Key) bool {
	if override.Metric != "" && override.Metric != key.Metric {
		return false
	}
	return override.Benchmark == nil || override.Benchmark.MatchString(key.Benchmark)
}

// Rule is the policy for one series. Its methods take sizes as bench.Change gives them.
type Rule struct {
	// Threshold is the least change that counts: at 0.02, the larger level is 1.02 times the smaller.
	Threshold float64
	// RuleOut is the slowdown that a comparison must exclude, in the same terms.
	RuleOut float64
	// Ignore leaves the series unjudged and unreported. ReportOnly only keeps it from failing a gate.
	Ignore, ReportOnly bool
	// Limit is the worst value that passes a gate, if there is one.
	Limit *config.Limit
}

// Gated reports whether the series has a say in a gate.
func (r Rule) Gated() bool { return !r.Ignore && !r.ReportOnly }

// LeastSize is the threshold as a size.
func (r Rule) LeastSize() float64 { return math.Log1p(r.Threshold) * (1 - rounding) }

// Counts reports whether a move of this size, in either direction, reaches the threshold.
func (r Rule) Counts(size float64) bool { return size != 0 && math.Abs(size) >= r.LeastSize() }

// Estimate is the cost of a change, with the ends of its interval. They are NaN where there is none.
type Estimate struct{ Least, Cost, Most float64 }

// Judge gives the verdict on an estimate. The caller's own test says whether the two levels differ at all.
//
// A change must be estimated to reach the threshold, and be surely beyond half
// of it, so that a small steady bias is never called one.
func (r Rule) Judge(e Estimate, differ bool) bench.Verdict {
	half := r.LeastSize() / 2
	switch {
	case math.IsNaN(e.Least) || math.IsNaN(e.Most):
		return bench.Inconclusive
	case !r.Counts(e.Least) && !r.Counts(e.Most):
		return bench.Unchanged
	case differ && r.Counts(e.Cost) && e.Least > half:
		return bench.Regression
	case differ && r.Counts(e.Cost) && e.Most < -half:
		return bench.Improvement
	}
	return bench.Inconclusive
}

// RulesOut reports whether a change that costs at most this much is harmless enough for a gate to pass it.
func (r Rule) RulesOut(worstCost float64) bool { return worstCost <= math.Log1p(r.tolerated()) }

func (r Rule) tolerated() float64 { return max(r.RuleOut, r.Threshold) }
