package compare

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
)

// Change is the move from base to head.
func (c Comparison) Change() bench.Change {
	return bench.Change{Before: c.Base, After: c.Head, Ratio: c.Ratio, Low: c.Low, High: c.High}
}

// Evidence is what a gate needs to know of the comparison.
func (r *Result) Evidence() policy.Evidence {
	evidence := policy.Evidence{Failures: r.Failures}
	for i := range r.Comparisons {
		c := &r.Comparisons[i]
		finding := policy.Finding{Measure: c.Measure, Change: c.Change(), Verdict: c.Verdict, Secondary: c.Secondary}
		evidence.Findings = append(evidence.Findings, finding)
	}
	for _, result := range r.NewResults {
		finding := policy.Finding{Measure: result.Measure, Change: bench.Change{After: result.Value}}
		evidence.Findings = append(evidence.Findings, finding)
	}
	return evidence
}

// addNew notes a series that only head has.
func (r *Result) addNew(measure bench.Measure, value float64) {
	r.OnlyHead = append(r.OnlyHead, measure.Key)
	r.NewResults = append(r.NewResults, bench.Result{Measure: measure, Value: value})
}
