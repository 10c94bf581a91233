package job

import (
	"context"
	"maps"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/measure"
)

func (x *execution) experiment(ctx context.Context) error {
	spec := x.spec
	workload := measure.Workload{
		Suite: spec.Suite, Dir: spec.Dir, Cases: spec.Cases, Args: spec.Args, Files: spec.Files,
		Shard: spec.Shard, Instructions: spec.Instructions,
	}
	switch spec.Kind {
	case Run:
		return x.measure(ctx, workload)
	case Compare:
		return x.compare(ctx, workload)
	case Bisect:
		return x.bisect(ctx, workload)
	}
	return x.profile(ctx, workload)
}

func (x *execution) side(commit bench.Commit) measure.Side {
	return measure.Side{Revision: commit.Hash, Variants: x.spec.Variants}
}

func (x *execution) measure(ctx context.Context, workload measure.Workload) error {
	measured, err := x.engine.Measure(ctx, measure.MeasureRequest{Workload: workload, Side: x.side(x.outcome.Head), Budget: x.spec.Budget})
	if err != nil {
		return err
	}
	info, err := x.engine.Repo.Describe(ctx, x.spec.Head)
	if err != nil {
		return passing{err}
	}
	info.Time, info.Context = time.Now().UTC(), x.outcome.Machine.Context()
	if measured.Toolchain != "" {
		info.Context[bench.ContextToolchain] = measured.Toolchain
	}
	x.outcome.Run, x.outcome.Warnings = &bench.Run{RunInfo: info, Results: measured.Results}, measured.Warnings
	x.spec.Place(x.outcome.Run, x.outcome.Machine)
	return nil
}

// Place sets where in the history a run of this job belongs, whatever the run said of itself.
func (s *Spec) Place(run *bench.Run, machine Machine) {
	labels := map[string]string{bench.LabelOS: machine.OS, bench.LabelArch: machine.Arch}
	maps.Copy(labels, s.Labels)
	run.Commit.Hash, run.Branch, run.PullRequest, run.Dirty, run.Config = s.Head, s.Branch, s.PullRequest, false, bench.NewConfig(labels)
}

func (x *execution) compare(ctx context.Context, workload measure.Workload) (err error) {
	x.outcome.Comparison, err = x.engine.Compare(ctx, measure.CompareRequest{
		Workload: workload, Base: x.side(x.outcome.Base), Head: x.side(x.outcome.Head),
		Policy: x.spec.policy(), Budget: x.spec.Budget,
		Inspect: func(ctx context.Context, base, head *measure.Built, compared *measure.Outcome) error {
			if !x.spec.DropBuilds {
				x.attachBuild(ctx, BaseBuildName, base)
				x.attachBuild(ctx, HeadBuildName, head)
			}
			x.explain(ctx, base, head, compared)
			return nil
		},
	})
	return err
}

func (x *execution) bisect(ctx context.Context, workload measure.Workload) (err error) {
	if key := x.spec.Key; key.Benchmark != "" {
		workload.Cases = []string{key.Benchmark}
		if key.Metric != "" {
			workload.Metrics = []string{key.Metric}
		}
	}
	x.outcome.Bisection, err = x.engine.Bisect(ctx, measure.BisectRequest{
		Workload: workload, Good: x.outcome.Base.Hash, Bad: x.spec.Head, Variants: x.spec.Variants,
		Policy: x.spec.policy(), Budget: x.spec.Budget,
	})
	return err
}
