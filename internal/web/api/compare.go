package api

import (
	"cmp"
	"context"
	"errors"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/source"
)

func (s *service) mountCompare() {
	route(s, store.ScopeRead, "compare", "GET /compare",
		"Judge a recorded commit against another as the gate does, the clearest changes first", s.compare)
	route(s, store.ScopeRead, "list-pull-requests", "GET /pulls",
		"List pull requests with the gate's answers, the last measured first", s.pulls)
}

type compareInput struct {
	OnLine
	Paging
	Head       string `query:"head" required:"true" doc:"A commit, a branch, a release, or a pull request as #12."`
	Base       string `query:"base" doc:"By default the head's own. A branch that the head left means where it left."`
	HeadConfig string `query:"head_config" doc:"By default the same as config."`
}

type comparisonPage struct {
	Base        bench.RunInfo      `json:"base"`
	Head        bench.RunInfo      `json:"head"`
	OwnBase     string             `json:"own_base,omitempty" doc:"The commit that the gate holds the head against."`
	Gate        *policy.Decision   `json:"gate,omitempty" doc:"For a pull request against its own base."`
	Verdict     bench.Verdict      `json:"verdict"`
	Overall     []compare.Overall  `json:"overall"`
	Sensitivity report.Sensitivity `json:"sensitivity"`
	Comparisons page[lab.Row]      `json:"comparisons"`
	Cautions    []string           `json:"cautions,omitempty"`
}

func (s *service) compare(ctx context.Context, in *compareInput) (*comparisonPage, error) {
	project, line, err := s.line(ctx, &in.OnLine)
	if errors.Is(err, store.ErrNotFound) && project != nil && in.config != nil { // it may have only pull requests
		line.Config, err = *in.config, nil
	}
	if err != nil {
		return nil, err
	}
	base := source.Side{Revision: in.Base, Config: line.Config}
	head := source.Side{Revision: in.Head, Config: cmp.Or(bench.Config(in.HeadConfig), line.Config)}
	c, err := s.source.Compare(ctx, project, base, head)
	if err != nil {
		return nil, err
	}
	return &comparisonPage{
		Base: c.Base, Head: c.Head, OwnBase: c.OwnBase.Commit.Hash, Gate: c.Gate, Verdict: c.Verdict,
		Overall: c.Overall, Sensitivity: c.Sensitivity, Comparisons: cut(c.Rows, in.Paging, itself),
		Cautions: c.Cautions(),
	}, nil
}

func (s *service) pulls(ctx context.Context, in *listInput) (none page[source.PullRequest], _ error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return none, err
	}
	pulls, err := s.source.PullRequests(ctx, project, in.Cursor, in.Limit+1)
	return numbered(pulls, in.Paging, func(pull source.PullRequest) int64 { return pull.LastRun }), err
}
