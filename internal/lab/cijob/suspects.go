package cijob

import (
	"context"
	"errors"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/text"
)

// CheckSuspects measures in pairs whatever the history alone would fail the job for.
// Where there is no suite, or the paired run comes to nothing, the history's verdict stands.
func (j *Job) CheckSuspects(ctx context.Context, suite string, recorded *lab.Recorded) error {
	if len(j.Settings.Suites) == 0 {
		return nil
	}
	type span struct{ good, bad string }
	var spans []span
	cases := map[span][]string{}
	for i := range recorded.Changes {
		if c := &recorded.Changes[i]; c.Suspect() {
			at := span{c.Good, c.Bad}
			if cases[at] == nil {
				spans = append(spans, at)
			}
			cases[at] = append(cases[at], c.Benchmark)
		}
	}
	for _, at := range spans {
		spec := job.Spec{Kind: job.Compare, Base: at.good, Head: at.bad, SuiteName: suite, DropBuilds: true}
		spec.Cases = slices.Compact(slices.Sorted(slices.Values(cases[at])))
		j.logf("measuring %s in pairs: %s", text.Counted(len(spec.Cases), "suspect"), text.FirstFew(spec.Cases))
		outcome, err := j.execute(ctx, "suspects-"+bench.ShortHash(at.good)+"-"+bench.ShortHash(at.bad), spec)
		switch {
		case errors.Is(err, job.ErrInvalid):
			j.logf("the suspects get no paired run: %v", err)
			return nil
		case err != nil:
			return err
		case outcome.Failure != nil:
			j.logf("the paired run failed, so the history's verdict stands: %s", outcome.Failure.Message)
		default:
			recorded.Weigh(at.good, at.bad, outcome.Comparison.Evidence().Findings)
		}
	}
	return nil
}
