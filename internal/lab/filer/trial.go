package filer

import (
	"cmp"
	"slices"
	"strings"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
)

// trial is one finished experiment, with what reports need of its outcome, which is too large to store whole.
type trial struct {
	Purpose alert.Purpose `json:"purpose"`
	// Round is the alert's count of relapses.
	Round int `json:"round"`
	// Asked is how often people had asked for this experiment, in a dossier of the first release.
	Asked  int          `json:"asked,omitempty"`
	Config bench.Config `json:"config"`
	Keys   []bench.Key  `json:"keys,omitempty"`
	Base   string       `json:"base"`
	Head   string       `json:"head"`
	// HeadCommit describes Head, if the job got as far as reading it.
	HeadCommit bench.Commit `json:"head_commit,omitzero"`
	Job        int64        `json:"job,omitempty"`
	// Verdict sums up a confirmation. Doubt says why an experiment settled nothing.
	Verdict bench.Verdict `json:"verdict,omitempty"`
	Doubt   string        `json:"doubt,omitempty"`
	// Foreign and Final are Foreign and Failed of alert.Measurement.
	Foreign bool `json:"foreign,omitempty"`
	Final   bool `json:"final,omitempty"`

	Machine     job.Machine          `json:"machine,omitzero"`
	Failure     *job.Failure         `json:"failure,omitempty"`
	Comparisons []compare.Comparison `json:"comparisons,omitempty"`
	Steps       []measure.Change     `json:"steps,omitempty"`
	Profile     *profile.Difference  `json:"profile,omitempty"`
	// Page is the artifact with the profile's flame graph.
	Page      string   `json:"page,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"`
	// Files is the page that holds the artifacts, where no server does.
	Files string `json:"files,omitempty"`
}

// newTrial goes by what the job was started with, since the alert may have moved or grown meanwhile.
func newTrial(e alert.Experiment, attempt Attempt) trial {
	spec, outcome := &attempt.Spec, attempt.Outcome
	t := trial{
		Purpose: e.Purpose, Round: e.Round, Config: e.Config, Base: spec.Base, Head: spec.Head, Job: attempt.Job,
		Machine: outcome.Machine, Failure: outcome.Failure,
	}
	t.Keys = slices.DeleteFunc(slices.Clone(e.Keys), func(key bench.Key) bool {
		return len(spec.Cases) > 0 && !slices.Contains(spec.Cases, key.Benchmark)
	})
	if outcome.Head.Hash == spec.Head {
		t.HeadCommit = outcome.Head
	}
	t.keepResults(outcome)
	for _, artifact := range outcome.Artifacts {
		t.Artifacts = append(t.Artifacts, artifact.Name)
	}
	if t.Failure != nil {
		t.Doubt, t.Final = t.Failure.Message, attempt.Cancelled || t.Failure.Output != ""
	}
	return t
}

func (t *trial) keepResults(outcome *job.Outcome) {
	if outcome.Comparison != nil {
		byKey := map[bench.Key]compare.Comparison{}
		for _, comparison := range outcome.Comparison.Comparisons {
			byKey[comparison.Key] = withoutSamples(comparison)
		}
		for _, key := range t.Keys {
			if comparison, found := byKey[key]; found {
				t.Comparisons = append(t.Comparisons, comparison)
			}
		}
	}
	if outcome.Bisection != nil {
		t.Doubt = outcome.Bisection.Reason
		for _, step := range outcome.Bisection.Steps {
			step.Comparison, step.Others = withoutSamples(step.Comparison), nil
			t.Steps = append(t.Steps, step)
		}
	}
	if len(outcome.Profiles) > 0 && outcome.Profiles[0].Difference != nil {
		t.Profile = outcome.Profiles[0].Difference.Brief()
		t.Page = outcome.Profiles[0].Page
	}
}

func withoutSamples(comparison compare.Comparison) compare.Comparison {
	comparison.BaseSamples, comparison.HeadSamples = nil, nil
	return comparison
}

// judge sums up a confirmation: the expected verdict if any series has it, and unchanged only if every one is.
// difference says how the machine differed from the history's, if it did.
func (t *trial) judge(expected bench.Verdict, difference string) {
	t.Foreign = difference != "" || t.Failure != nil
	counts := map[bench.Verdict]int{}
	for _, comparison := range t.Comparisons {
		counts[comparison.Verdict]++
	}
	switch {
	case counts[expected] > 0:
		t.Verdict = expected
	case counts[bench.Unchanged] < len(t.Keys) || t.Failure != nil:
		t.Verdict, t.Doubt = bench.Inconclusive, cmp.Or(t.Doubt, "the paired run was inconclusive")
	case t.Foreign:
		t.Verdict, t.Doubt = bench.Inconclusive, "a paired run found no change, but "+difference
	default:
		t.Verdict = bench.Unchanged
	}
}

// measurement is the trial as evidence for an alert.
func (t trial) measurement(a *alert.Alert) alert.Measurement {
	m := alert.Measurement{
		Experiment: alert.Experiment{
			Purpose: t.Purpose, Round: t.Round, Config: t.Config, Keys: t.Keys,
			Range: alert.Range{Good: t.Base, Bad: t.Head},
		},
		Head:    bench.Commit{Hash: t.Head},
		Results: map[bench.Key]alert.Result{},
		Foreign: t.Foreign, Failed: t.Final, Note: t.summary(),
	}
	if t.HeadCommit.Hash != "" {
		m.Head = t.HeadCommit
	} else if t.Head == a.Commit.Hash {
		m.Head = a.Commit
	}
	for _, comparison := range t.Comparisons {
		m.Results[comparison.Key] = alert.Result{Change: comparison.Change(), Verdict: comparison.Verdict}
	}
	for _, step := range t.Steps {
		span := alert.Span{Commit: step.Commit, Good: step.Base, Bad: step.Commit.Hash}
		m.Steps = append(m.Steps, alert.Culprit{
			Reading: alert.Reading{Span: span, Change: step.Comparison.Change()},
			Series:  step.Comparison.Measure, Candidates: step.Candidates, Merge: step.Merge,
		})
	}
	return m
}

// summary is the trial in a line, for the alert's log.
func (t *trial) summary() string {
	switch {
	case len(t.Steps) > 0:
		var found []string
		for _, step := range t.Steps {
			found = append(found, bench.ShortHash(step.Commit.Hash))
		}
		return "found " + strings.Join(found, ", ")
	case t.Profile != nil:
		return t.Profile.Headline
	}
	return cmp.Or(t.Doubt, string(t.Verdict), "no result")
}

// newest is the last trial since the last relapse that matches, or nil.
func (c *openCase) newest(matches func(*trial) bool) *trial {
	for i := range slices.Backward(c.Trials) {
		if t := &c.Trials[i]; t.Round == c.alert.Relapses && matches(t) {
			return t
		}
	}
	return nil
}

func (c *openCase) latest(purpose alert.Purpose) *trial {
	return c.newest(func(t *trial) bool { return t.Purpose == purpose })
}
