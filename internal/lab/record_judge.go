package lab

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
)

// RecordedChange is a change that recording reports.
type RecordedChange struct {
	alert.Change
	// Alert is the number of its alert, and 0 for a result that stands out in this run alone.
	Alert int64 `json:"alert,omitempty"`
	// Tentative marks a first sign, which fails no gate: of a change at an
	// earlier commit, or of the loss of a gain that only one run had shown.
	Tentative bool `json:"tentative,omitempty"`
	// Excuse is any other reason why a regression fails no gate.
	Excuse Excuse `json:"excuse,omitempty"`
	// Paired is what a paired run made of it, if there was one.
	Paired *bench.Change `json:"paired,omitempty"`
}

// Excuse is a reason why a regression fails no gate.
type Excuse string

// The excuses.
const (
	FailedBefore Excuse = "failed the gate before"
	ReportOnly   Excuse = "report only"
	Cleared      Excuse = "cleared by a paired run"
)

// Suspect reports whether the change keeps a gate from passing, or may.
func (c *RecordedChange) Suspect() bool {
	return (c.Verdict == bench.Regression || c.Verdict == bench.Inconclusive) && !c.Tentative && c.Excuse == ""
}

// judge holds the run against the commits before it, and puts it to the gate.
func (r *recording) judge(ctx context.Context, w *window, alerted alerted) error {
	currentKey, err := r.project.CurrentKeys(ctx)
	if err != nil {
		return err
	}
	run := *r.run
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		run.Results[i].Key = currentKey(run.Results[i].Key)
	}
	before := w.place(run.Commit.Hash)
	if before < 0 || run.Aside() {
		before = len(w.history.Runs)
	}
	r.Commits = w.start + before

	r.conclude(w.history, &run, detect.JudgeRun(w.history, before, &run, r.policy), alerted)
	return r.takeRoll(ctx, w, &run, before)
}

// conclude draws the changes and the gate's answer from the judgement of each of a run's results.
func (r *Recorded) conclude(history *bench.History, run *bench.Run, judgements []detect.Judgement, alerted alerted) {
	for i, j := range judgements {
		r.note(history, run.RunInfo, run.Results[i].Measure, j, alerted)
	}
	for _, change := range alerted.changes {
		r.addChange(change)
	}
	slices.SortFunc(r.Changes, func(a, b RecordedChange) int { // regressions first, then by size
		return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), cmp.Compare(b.Size(), a.Size()),
			cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.Metric, b.Metric), cmp.Compare(a.Alert, b.Alert))
	})
	r.Sensitivity = r.sensitivity(run.Results, judgements)
	r.decide()
}

// note takes in the judgement of one result.
func (r *Recorded) note(
	history *bench.History, run bench.RunInfo, measure bench.Measure, j detect.Judgement, alerted alerted,
) {
	if r.policy.For(measure.Key).Ignore {
		return
	}
	finding := policy.Finding{Measure: measure, Change: j.Change}
	if j.Verdict == "" {
		r.TooNew++
		r.findings = append(r.findings, finding)
		return
	}
	r.Judged++
	finding.Verdict = bench.Unchanged // until decide sees what is left of the changes
	r.findings = append(r.findings, finding)
	if j.NewCPU {
		r.NewCPU = run.Context[bench.ContextCPU]
	}
	if j.Verdict == bench.Unchanged || alerted.settled[measure.Key] {
		return
	}
	commit := run.Commit
	span := alert.Span{Commit: commit, Good: history.Runs[j.Previous].Commit.Hash, Bad: commit.Hash}
	r.addChange(RecordedChange{Tentative: j.Tentative, Change: alert.Change{
		Config: run.Config, Measure: measure, Span: span, Verdict: j.Verdict, Change: j.Change, Noise: j.Noise,
	}})
}

func (r *Recorded) addChange(change RecordedChange) {
	if change.Verdict != bench.Improvement && !r.policy.For(change.Key).Gated() {
		change.Excuse = ReportOnly
	}
	r.Changes = append(r.Changes, change)
}

func (r *Recorded) sensitivity(results []bench.Result, judgements []detect.Judgement) report.Sensitivity {
	changed := map[string]bool{}
	for i := range r.Changes {
		changed[r.Changes[i].Benchmark] = true
	}
	var steady []report.VisibleChange
	for i, j := range judgements {
		key := results[i].Key
		if j.Verdict == bench.Unchanged && !changed[key.Benchmark] && !r.policy.For(key).Ignore {
			steady = append(steady, report.VisibleChange{Key: key, Visible: float64(j.Visible)})
		}
	}
	return report.NewSensitivity(steady, r.policy)
}

// decide puts the results to the gate, with the verdicts of the changes that are still suspect.
func (r *Recorded) decide() {
	evidence := policy.Evidence{Findings: slices.Clip(r.findings), Failures: r.Failures}
	for i := range r.Changes {
		if c := &r.Changes[i]; c.Suspect() {
			finding := policy.Finding{Measure: c.Measure, Change: c.Change.Change, Verdict: c.Verdict}
			// An alert's level is not this run's value, which alone is held to a limit.
			finding.After = float64(bench.None())
			evidence.Findings = append(evidence.Findings, finding)
		}
	}
	r.Gate = r.policy.Gate(policy.OnRegression, evidence)
	if len(r.Gate.Undecided) > 0 {
		r.Gate.Reasons = append(r.Gate.Reasons, "the history has no run on "+r.NewCPU+", which may be the cause")
	}
}

// Weigh takes in a paired run of suspects from their good commit to their bad one, and asks the gate
// again. A suspect is cleared only if that run rules out half of what the history showed.
func (r *Recorded) Weigh(good, bad string, paired []policy.Finding) {
	byKey := make(map[bench.Key]policy.Finding, len(paired))
	for _, finding := range paired {
		byKey[finding.Key] = finding
	}
	for i := range r.Changes {
		c := &r.Changes[i]
		finding := byKey[c.Key]
		if !c.Suspect() || c.Good != good || c.Bad != bad || finding.Verdict == "" {
			continue
		}
		if finding.Ratio.Known() && bench.Optional(finding.After).Known() { // one that the commit cannot reach is not measured
			c.Paired = &finding.Change
		}
		switch {
		case finding.Verdict == bench.Regression:
			c.Verdict = bench.Regression
		case finding.Verdict != bench.Inconclusive, r.rulesOut(c, finding.WorstCost(c.Better)):
			c.Excuse = Cleared
		}
	}
	r.decide()
}

func (r *Recorded) rulesOut(suspect *RecordedChange, worstCost float64) bool {
	return worstCost < suspect.Size()/2 && r.policy.For(suspect.Key).RulesOut(worstCost)
}
