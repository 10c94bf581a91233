package filer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/profile"
	"stepwatch/internal/store"
)

// fill keeps what reports need of an outcome, which is too large to store whole.
func (t *trial) fill(outcome *job.Outcome, keys []bench.Key) {
	t.Machine, t.Failure = outcome.Machine, outcome.Failure
	if outcome.Comparison != nil {
		byKey := map[bench.Key]compare.Comparison{}
		for _, comparison := range outcome.Comparison.Comparisons {
			byKey[comparison.Key] = withoutSamples(comparison)
		}
		for _, key := range keys {
			if comparison, found := byKey[key]; found {
				t.Comparisons = append(t.Comparisons, comparison)
			}
		}
	}
	if bisection := outcome.Bisection; bisection != nil {
		t.Doubt = bisection.Reason
		for _, step := range bisection.Steps {
			step.Comparison, step.Others = withoutSamples(step.Comparison), nil
			t.Steps = append(t.Steps, step)
		}
	}
	if len(outcome.Profiles) > 0 && outcome.Profiles[0].Difference != nil {
		const keptFunctions = 10
		d := outcome.Profiles[0].Difference
		t.Profile = &profile.Difference{Title: d.Title, Headline: d.Headline, Culprit: d.Culprit, Event: d.Event, Unit: d.Unit, Per: d.Per,
			Base: d.Base, Head: d.Head, Functions: d.Functions[:min(len(d.Functions), keptFunctions)], Notes: d.Notes}
	}
	for _, artifact := range outcome.Artifacts {
		t.Artifacts = append(t.Artifacts, artifact.Name)
	}
	if t.Failure != nil {
		t.Doubt = t.Failure.Message
	}
}

func withoutSamples(comparison compare.Comparison) compare.Comparison {
	comparison.BaseSamples, comparison.HeadSamples = nil, nil
	return comparison
}

// verdictOn is the expected verdict if any series has it, and unchanged only if every one of them is.
func verdictOn(t *trial, keys []bench.Key, expected bench.Verdict) bench.Verdict {
	verdicts := map[bench.Key]bench.Verdict{}
	for _, comparison := range t.Comparisons {
		verdicts[comparison.Key] = comparison.Verdict
	}
	verdict := bench.Unchanged
	for _, key := range keys {
		if verdicts[key] == expected {
			return expected
		}
		if verdicts[key] != bench.Unchanged || t.Failure != nil {
			verdict = bench.Inconclusive
		}
	}
	return verdict
}

// judge gives a confirmation its verdict.
func (c *openCase) judge(ctx context.Context, t *trial, s subject) {
	switch t.Verdict = verdictOn(t, s.keys, c.alert.Verdict); t.Verdict {
	case bench.Inconclusive:
		t.Doubt = cmp.Or(t.Doubt, "the paired run was inconclusive")
	case bench.Unchanged:
		if difference := c.foreign(ctx, s, t.Machine); difference != "" {
			t.Verdict, t.Doubt = bench.Inconclusive, "a paired run found no change, but "+difference
		}
	}
}

// markConfirmed tells the history which of the alert's changes a paired run has shown.
func (c *openCase) markConfirmed(ctx context.Context, t *trial) error {
	if t.Verdict != c.alert.Verdict || c.Rehearsal != nil {
		return nil
	}
	shown := map[bench.Key]bool{}
	for _, comparison := range t.Comparisons {
		shown[comparison.Key] = comparison.Verdict == t.Verdict
	}
	return c.Project.UpdateAlerts(ctx, func(alerts *store.AlertTx) error {
		alert, err := alerts.Get(ctx, c.alert.Number)
		if err != nil || alert.Relapses != t.Round {
			return err
		}
		for i, change := range alert.Changes {
			alert.Changes[i].Confirmed = change.Confirmed || change.Config == t.Config && shown[change.Key]
		}
		return alerts.Save(ctx, alert, nil)
	})
}

// summary is the trial in a line, for the alert's log.
func (t *trial) summary() string {
	switch {
	case len(t.Steps) > 0:
		return fmt.Sprintf("found %s", bench.ShortHash(t.Steps[0].Commit.Hash))
	case t.Profile != nil:
		return t.Profile.Headline
	}
	return cmp.Or(t.Doubt, string(t.Verdict), "no result")
}

// latest is the newest trial of a kind since the last relapse.
func (c *openCase) latest(why purpose, config bench.Config) *trial {
	return c.newest(func(t *trial) bool { return t.Purpose == why && t.Config == config })
}

func (c *openCase) newest(matches func(*trial) bool) *trial {
	for i := range slices.Backward(c.Trials) {
		if t := &c.Trials[i]; t.Round == c.alert.Relapses && matches(t) {
			return t
		}
	}
	return nil
}

// confirmed is the paired run that showed the change, unless a later one has contradicted it.
func (c *openCase) confirmed() *trial {
	for _, config := range c.configs() {
		decisive := c.newest(func(t *trial) bool {
			return t.Purpose == confirming && t.Config == config && t.Verdict != bench.Inconclusive
		})
		if decisive != nil && decisive.Verdict == c.alert.Verdict {
			return decisive
		}
	}
	return nil
}

// culprits are the commits that paired runs have shown to be the cause, the largest step first.
func (c *openCase) culprits() []measure.Change {
	if bisected := c.newest(func(t *trial) bool { return len(t.Steps) > 0 }); bisected != nil {
		steps := slices.DeleteFunc(slices.Clone(bisected.Steps), func(step measure.Change) bool { return step.Comparison.Verdict != c.alert.Verdict })
		size := func(step measure.Change) float64 { return math.Abs(step.Comparison.Head - step.Comparison.Base) }
		slices.SortStableFunc(steps, func(a, b measure.Change) int { return cmp.Compare(size(b), size(a)) })
		return steps
	}
	confirmed, commit := c.confirmed(), c.alert.Commit
	if confirmed == nil || confirmed.Head != commit.Hash || confirmed.Base != commit.Parent {
		return nil
	}
	at := slices.IndexFunc(confirmed.Comparisons, func(comparison compare.Comparison) bool { return comparison.Verdict == confirmed.Verdict })
	return []measure.Change{{Commit: commit, Base: commit.Parent, Comparison: confirmed.Comparisons[at]}}
}
