package policy

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// FailOn is what fails a gate, beside a value beyond its limit.
type FailOn string

// A regression fails each of them.
const (
	OnRegression   FailOn = "regression"
	OnInconclusive FailOn = "inconclusive"
	OnChange       FailOn = "change"
)

// Evidence is all that a gate is shown.
type Evidence struct {
	Findings []Finding
	Failures []bench.Failure
	// Accepted says that a person has called a slowdown intended. That lifts no limit and excuses no failure.
	Accepted bool
}

// Finding is what became of one series.
type Finding struct {
	bench.Measure
	// Change has the value that is held to a limit in After, which is NaN if it was not measured.
	bench.Change
	// Verdict is empty where there was nothing to compare with. An inconclusive
	// finding passes only if its interval rules out a large slowdown.
	Verdict bench.Verdict
	// Secondary marks a metric beside its benchmark's main one, which may stay inconclusive.
	Secondary bool
}

// Status is a gate's answer.
type Status string

// The three answers.
const (
	Pass     Status = "pass"
	Fail     Status = "fail"
	Unjudged Status = "could not judge"
)

// Decision is a gate's answer with its grounds.
type Decision struct {
	Status Status `json:"status"`
	// Reasons name each cause, those for failing first. A pass has none.
	Reasons []string `json:"reasons,omitempty"`
	// Regressed are the gated benchmarks that regressed, accepted or not.
	Regressed []string `json:"regressed,omitempty"`
	// Undecided are those in which a large slowdown is not ruled out.
	Undecided []string `json:"undecided,omitempty"`
	// NoBaseline says that the only obstacle is that there was nothing to compare with.
	NoBaseline bool `json:"no_baseline,omitempty"`
}

// Err is nil for a pass, and otherwise a *Refusal.
func (d Decision) Err() error {
	if d.Status == Pass {
		return nil
	}
	return &Refusal{d}
}

// Refusal is the error of a gate that did not pass.
type Refusal struct{ Decision }

func (r *Refusal) Error() string {
	reasons := strings.Join(r.Reasons, "; ")
	if r.Status == Unjudged {
		return string(Unjudged) + ": " + reasons
	}
	return reasons
}

// Gate decides whether an outcome passes. It never passes what was not judged.
func (p Policy) Gate(failOn FailOn, evidence Evidence) Decision {
	t := p.tally(evidence)
	var faults, doubts []string
	if !evidence.Accepted {
		faults = appendCounted(faults, t.regressed, "found", "regression")
	}
	faults = appendCounted(faults, t.overLimit, "broke", "limit")
	switch failOn {
	case OnChange:
		faults = appendCounted(faults, t.improved, "found", "improvement")
	case OnInconclusive:
		faults = appendCounted(faults, t.inconclusive, "the comparison is inconclusive for", "benchmark")
	}
	doubts = appendCounted(doubts, t.failed, "there is no usable result for", "benchmark")
	doubts = appendCounted(doubts, t.misfits, "the unit is wrong in", "limit")
	doubts = appendCounted(doubts, t.unchecked, "nothing was measured for", "limit")
	if !evidence.Accepted {
		lead := fmt.Sprintf("a slowdown above %.4g%% is not ruled out for", 100*p.Default().RuleOut)
		doubts = appendCounted(doubts, t.undecided, lead, "benchmark")
	}
	decision := Decision{Status: Pass, Regressed: t.regressed.names, Undecided: t.undecided.names}
	if !t.compared {
		decision.NoBaseline = len(faults)+len(doubts) == 0
		doubts = append(doubts, "there is no benchmark in common with the baseline")
	}
	decision.Reasons = slices.Concat(faults, doubts)
	switch {
	case len(faults) > 0:
		decision.Status = Fail
	case len(doubts) > 0:
		decision.Status = Unjudged
	}
	return decision
}

// tally sorts the gated benchmarks by what became of them.
type tally struct {
	compared                                     bool
	regressed, improved, inconclusive, undecided nameSet
	overLimit, misfits, unchecked, failed        nameSet
}

func (p Policy) tally(evidence Evidence) *tally {
	t := &tally{}
	// Where a benchmark's main metric is exempt, its other metrics are all that the gate has.
	exempt := map[string]bool{}
	for _, finding := range evidence.Findings {
		if !finding.Secondary && !p.For(finding.Key).Gated() {
			exempt[finding.Benchmark] = true
		}
	}
	for _, finding := range evidence.Findings {
		t.compared = t.compared || finding.Verdict != ""
		rule := p.For(finding.Key)
		if rule.Gated() {
			finding.Secondary = finding.Secondary && !exempt[finding.Benchmark]
			t.addVerdict(rule, finding)
			t.addLimit(rule, finding)
		}
	}
	for _, override := range p.Overrides {
		if name, lacks := p.lacksMetric(override, evidence.Findings); lacks {
			t.unchecked.add(fmt.Sprintf("%s has no metric %q", name, override.Metric))
		}
	}
	for _, failure := range evidence.Failures {
		if failure.Benchmark == "" {
			t.failed.add(failure.Reason)
		} else if p.For(bench.Key{Benchmark: failure.Benchmark}).Gated() {
			t.failed.add(failure.String())
		}
	}
	return t
}

// lacksMetric reports whether a limit names benchmarks that ran, though none of them has its
// metric. That is a misspelling, or a harness that was not asked to count allocations.
func (p Policy) lacksMetric(override config.Override, findings []Finding) (benchmark string, lacks bool) {
	if override.Limit == nil || override.Benchmark == nil {
		return "", false
	}
	for _, finding := range findings {
		if !override.Benchmark.MatchString(finding.Benchmark) {
			continue
		}
		if finding.Metric == override.Metric || math.IsNaN(finding.After) {
			return "", false
		}
		if p.For(bench.Key{Benchmark: finding.Benchmark, Metric: override.Metric}).Gated() {
			benchmark = finding.Benchmark
		}
	}
	return benchmark, benchmark != ""
}

func (t *tally) addVerdict(rule Rule, finding Finding) {
	switch {
	case finding.Verdict == bench.Regression:
		t.regressed.add(finding.Benchmark)
	case finding.Verdict == bench.Improvement:
		t.improved.add(finding.Benchmark)
	case finding.Verdict == bench.Inconclusive && !finding.Secondary:
		t.inconclusive.add(finding.Benchmark)
		if !rule.RulesOut(finding.WorstCost(finding.Better)) {
			t.undecided.add(finding.Benchmark)
		}
	}
}

func (t *tally) addLimit(rule Rule, finding Finding) {
	if rule.Limit == nil || math.IsNaN(finding.After) {
		return
	}
	limit, fits := rule.Limit.In(finding.Unit)
	if fits && finding.Better.Cost(finding.After-limit) <= 0 {
		return
	}
	value := finding.Unit.Format(finding.After)
	account := fmt.Sprintf("%s (%s is %s, and the limit is %s)", finding.Benchmark, finding.Metric, value, rule.Limit)
	if fits {
		t.overLimit.add(account)
	} else {
		t.misfits.add(account)
	}
}

// nameSet holds names once each, in order. So a time and its own bandwidth are one regression.
type nameSet struct {
	names []string
	seen  map[string]bool
}

func (s *nameSet) add(name string) {
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	if !s.seen[name] {
		s.seen[name] = true
		s.names = append(s.names, name)
	}
}

// appendCounted adds a reason such as "found 2 regressions: A, B", unless there are no names.
func appendCounted(reasons []string, set nameSet, lead, noun string) []string {
	if len(set.names) == 0 {
		return reasons
	}
	return append(reasons, lead+" "+text.Counted(len(set.names), noun)+": "+text.FirstFew(set.names))
}
