package lab

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
)

// Standing is a verdict with its doubts, in the words of a recording's report.
type Standing string

// The standings.
const (
	Regressed Standing = "regression"
	// Suspected stands out on a CPU that the history has not seen.
	Suspected Standing = "suspect"
	// PossiblyRegressed only takes back what a single run had gained.
	PossiblyRegressed Standing = "possible regression"
	Improved          Standing = "improvement"
	TooNew            Standing = "too new"
	Steady            Standing = "unchanged"
)

// Standings has the gravest first.
var Standings = []Standing{Regressed, Suspected, PossiblyRegressed, Improved, TooNew, Steady}

func standingOf(verdict bench.Verdict, tentative bool) Standing {
	switch {
	case verdict == "":
		return TooNew
	case verdict == bench.Inconclusive:
		return Suspected
	case tentative:
		return "possible " + Standing(verdict)
	}
	return Standing(verdict)
}

// Row is one series of a Comparison. Its Base is what the history expects of the head.
type Row struct {
	compare.Comparison
	Standing Standing `json:"standing"`
	// Visible is the least slowdown that would have been a regression, as a share.
	Visible bench.Optional `json:"visible"`
}

// Crowded reports whether a row is unchanged although the same move would have counted had it come alone.
// The gate allows for what a run's results have in common, which may be the machine.
func (r Row) Crowded() bool {
	return r.Standing == Steady && r.Visible > 0 && r.Change().Size() > math.Log1p(float64(r.Visible))
}

// newRow needs the base's result only where there is no verdict.
func newRow(base, head *bench.Result, j detect.Judgement, rule policy.Rule) Row {
	row := Row{Standing: standingOf(j.Verdict, j.Tentative)}
	if row.Standing == TooNew {
		j.Change, j.Verdict, j.Visible = bench.NewChange(base.Value, head.Value), bench.Inconclusive, bench.None()
	}
	row.Visible = j.Visible
	row.Comparison = compare.Comparison{
		Measure: head.Measure, Base: j.Before, Head: j.After, Ratio: j.Ratio, Low: j.Low, High: j.High,
		Verdict: j.Verdict, Threshold: rule.Threshold, ReportOnly: rule.ReportOnly,
		MeanPairChange: bench.None(), BaseSamples: samplesOf(base), HeadSamples: samplesOf(head),
	}
	return row
}

func samplesOf(result *bench.Result) []float64 {
	switch {
	case result == nil:
		return nil
	case len(result.Samples) == 0:
		return []float64{result.Value}
	}
	return result.Samples
}
