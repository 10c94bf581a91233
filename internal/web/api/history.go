package api

import (
	"context"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/view"
)

func (s *service) mountHistory() {
	route(s, store.ScopeRead, "list-projects", "GET /projects", "List the projects that the asker may read", s.projects)
	route(s, store.ScopeRead, "list-lines", "GET /lines", "List the branches and configurations that have a history", s.lines)
	route(s, store.ScopeRead, "list-runs", "GET /runs", "List runs, the last to arrive first", s.runs)
	route(s, store.ScopeRead, "get-run", "GET /runs/{number}", "Get a run, with a page of its results", s.run)
	route(s, store.ScopeRead, "list-series", "GET /series", "Search the series of a history", s.series)
	route(s, store.ScopeRead, "list-points", "GET /points", "List the values of one series, oldest first", s.points)
	route(s, store.ScopeRead, "list-changes", "GET /changes", "List the changes found in a history, newest first", s.changes)
}

func (s *service) projects(ctx context.Context, in *Paging) (page[string], error) {
	names, err := s.source.Projects(ctx)
	return cut(names, *in, itself), err
}

type listInput struct {
	InProject
	Paging
}

func (s *service) lines(ctx context.Context, in *listInput) (none page[store.Line], _ error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return none, err
	}
	lines, err := project.Lines(ctx)
	return cut(lines, in.Paging, itself), err
}

type runsInput struct {
	InProject
	Paging
	Commit      string `query:"commit"`
	Branch      string `query:"branch"`
	Config      string `query:"config" doc:"As /lines gives it. By default all."`
	PullRequest int    `query:"pull_request" minimum:"0"`
}

func (s *service) runs(ctx context.Context, in *runsInput) (none page[store.RunHeader], _ error) {
	// An uploader resumes by this list, so it must not get another project's while its own is empty.
	if own := s.destination(ctx, in.InProject).Name; auth.From(ctx).May(store.ScopeWrite, own) {
		in.Project = own
	}
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return none, err
	}
	filter := store.RunFilter{Commit: in.Commit, Branch: in.Branch, PullRequest: in.PullRequest, Before: in.Cursor, Limit: in.Limit + 1}
	if in.Config != "" {
		filter.Config = new(bench.Config(in.Config))
	}
	runs, err := project.Runs(ctx, filter)
	return numbered(runs, in.Paging, func(run store.RunHeader) int64 { return run.Number }), err
}

type runInput struct {
	InProject
	Paging
	Number int64 `path:"number"`
}

type runDetail struct {
	store.RunHeader
	Results page[bench.Result] `json:"results"`
}

func (s *service) run(ctx context.Context, in *runInput) (*runDetail, error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return nil, err
	}
	header, results, err := project.Run(ctx, in.Number)
	if err != nil {
		return nil, err
	}
	return &runDetail{*header, cut(results, in.Paging, itself)}, nil
}

type seriesInput struct {
	OnLine
	Paging
	Words  string `query:"q" doc:"Words that must all occur in the name or metric."`
	Metric string `query:"metric"`
	State  string `query:"show" enum:"regressed,improved,noisy,bimodal,stopped"`
	Order  string `query:"sort" enum:"name,recent,change,noise"`
}

type seriesSummary struct {
	bench.Measure
	Runs   int            `json:"runs"`
	Latest float64        `json:"latest"`
	Noise  bench.Optional `json:"noise"`
	States []view.State   `json:"states"`
}

func (s *service) series(ctx context.Context, in *seriesInput) (found page[seriesSummary], _ error) {
	snapshot, current, err := s.snapshot(ctx, &in.OnLine)
	if err != nil {
		return found, err
	}
	query := view.Query{Words: in.Words, Metric: in.Metric, State: view.State(in.State), Order: view.Order(in.Order)}
	matches := snapshot.Search(query)
	snapshot, err = snapshot.With(ctx, cut(matches, in.Paging, itself).Items...)
	if err != nil {
		return found, err
	}
	found = cut(matches, in.Paging, func(index int) seriesSummary {
		series := &snapshot.Series[index]
		return seriesSummary{series.Measure, len(series.At), series.Values[len(series.At)-1], snapshot.Found.Series[index].Noise, snapshot.States(index)}
	})
	found.Behind = !current
	return found, nil
}

type pointsInput struct {
	OnLine
	Paging
	Benchmark string `query:"name" required:"true"`
	Metric    string `query:"metric" doc:"By default time, or else the benchmark's first."`
	Unit      string `query:"unit"`
}

type point struct {
	Commit bench.Commit `json:"commit"`
	Value  float64      `json:"value"`
}

func (s *service) points(ctx context.Context, in *pointsInput) (found page[point], _ error) {
	snapshot, current, err := s.snapshot(ctx, &in.OnLine)
	if err != nil {
		return found, err
	}
	project, _, err := s.line(ctx, &in.OnLine)
	if err != nil {
		return found, err
	}
	key := bench.Key{Benchmark: in.Benchmark, Metric: in.Metric, Unit: bench.Unit(in.Unit)}
	index, err := s.source.Series(ctx, project, snapshot, key)
	if err != nil {
		return found, err
	}
	snapshot, err = snapshot.With(ctx, index)
	if err != nil {
		return found, err
	}
	series := &snapshot.Series[index]
	found = cut(series.At, in.Paging, func(run int32) point {
		value, _ := series.ValueAt(int(run))
		return point{snapshot.Runs[run].Commit, value}
	})
	found.Behind = !current
	return found, nil
}

type changesInput struct {
	OnLine
	Paging
}

type change struct {
	bench.Key
	Commit  string         `json:"commit" doc:"The likeliest first commit at the new level."`
	Before  float64        `json:"before"`
	After   float64        `json:"after"`
	Ratio   bench.Optional `json:"ratio"`
	Low     bench.Optional `json:"low"`
	High    bench.Optional `json:"high"`
	Verdict bench.Verdict  `json:"verdict"`
	Kind    detect.Kind    `json:"kind"`
	Group   int            `json:"group" doc:"Shared by changes with one likely cause."`
}

func (s *service) changes(ctx context.Context, in *changesInput) (found page[change], _ error) {
	snapshot, current, err := s.snapshot(ctx, &in.OnLine)
	if err != nil {
		return found, err
	}
	changes := slices.Clone(snapshot.Found.Changes)
	slices.Reverse(changes)
	found = cut(changes, in.Paging, func(c detect.Change) change {
		return change{snapshot.Series[c.Series].Key, snapshot.Runs[c.Run].Commit.Hash, c.Before, c.After, c.Ratio, c.Low, c.High, c.Verdict, c.Kind, c.Group + 1}
	})
	found.Behind = !current
	return found, nil
}
