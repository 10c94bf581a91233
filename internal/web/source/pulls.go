package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
)

// keptChecks bounds the answers that are remembered, each of which took as much work as a recording.
const keptChecks = 2000

// PullRequest is how the newest measured commit of a pull request stands.
type PullRequest struct {
	Number int          `json:"number"`
	Commit bench.Commit `json:"commit"`
	Branch string       `json:"branch,omitempty"`
	Time   time.Time    `json:"time,omitzero"`
	// Checks has one for each configuration, the gravest first.
	Checks []Check `json:"checks"`
	// LastRun is the cursor of a list.
	LastRun int64 `json:"-"`
}

// Check is the gate's answer in one configuration.
type Check struct {
	Config bench.Config         `json:"config"`
	Base   string               `json:"base,omitempty" doc:"The commit that it was judged against."`
	Gate   policy.Decision      `json:"gate"`
	Tally  map[lab.Standing]int `json:"tally" doc:"How many series have each standing."`
}

// PullRequests lists those whose last run came before some run, or before none if that is 0, the latest first.
func (s *Source) PullRequests(
	ctx context.Context, project *store.Project, before int64, limit int,
) ([]PullRequest, error) {
	runs, err := project.PullRequests(ctx, before, limit)
	if err != nil {
		return nil, err
	}
	pulls := make([]PullRequest, len(runs))
	for i, run := range runs {
		pulls[i], err = s.PullRequest(ctx, project, run.PullRequest)
		if err != nil {
			return nil, err
		}
		pulls[i].LastRun = run.Number
	}
	return pulls, nil
}

// PullRequest puts a pull request's newest commit to the gate.
func (s *Source) PullRequest(ctx context.Context, project *store.Project, number int) (PullRequest, error) {
	if number <= 0 {
		return PullRequest{}, Missing("pull request #%d", number)
	}
	sides, err := lab.RequestSides(ctx, project, store.RunFilter{PullRequest: number})
	if err != nil {
		return PullRequest{}, err
	}
	pull := PullRequest{Number: number, Commit: sides[0].Commit, Branch: sides[0].Branch}
	for _, side := range sides {
		check, err := s.check(ctx, project, side)
		if err != nil {
			return pull, err
		}
		pull.Checks = append(pull.Checks, check)
		if side.Time.After(pull.Time) {
			pull.Time = side.Time
		}
	}
	gravity := []policy.Status{policy.Fail, policy.Unjudged, policy.Pass}
	slices.SortStableFunc(pull.Checks, func(a, b Check) int {
		return cmp.Compare(slices.Index(gravity, a.Gate.Status), slices.Index(gravity, b.Gate.Status))
	})
	return pull, nil
}

func (s *Source) check(ctx context.Context, project *store.Project, side *lab.Side) (Check, error) {
	fingerprint, err := side.Fingerprint(ctx, project)
	if err != nil {
		return Check{}, err
	}
	key := fmt.Sprintf("%q %s %s", project.Name, fingerprint, s.Policy(project.Name))
	return s.checks.get(key, func() (Check, error) {
		c, err := s.judge(ctx, project, nil, side)
		if err != nil {
			return Check{}, err
		}
		return Check{Config: side.Config, Base: c.Base.Commit.Hash, Gate: *c.Gate, Tally: c.Tally()}, nil
	})
}
