package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// RecordOptions is what recording needs beyond the run. All of it is optional.
type RecordOptions struct {
	Settings *config.Config
	// MainBranch is used where the settings name none.
	MainBranch string
	// BaseBranch and BaseCommit say what a pull request is to be judged against.
	BaseBranch, BaseCommit string
	// Backfill marks a run of an old commit, which is history like an import and raises no alert.
	Backfill bool
}

// Recorded is what became of a run, and what it showed.
type Recorded struct {
	Project string      `json:"project"`
	Run     store.Added `json:"run"`
	// Against is the branch whose history the run was judged by, and Commits how many of that history came before it.
	Against string `json:"against"`
	Commits int    `json:"commits"`
	// Judged counts the results that had history enough, and TooNew the others. Ignored ones are in neither.
	Judged int `json:"judged"`
	TooNew int `json:"too_new"`
	// Sensitivity is that of the benchmarks that were judged and did not change.
	Sensitivity report.Sensitivity `json:"sensitivity"`
	// NewCPU is the run's CPU model, if the history has no result from it.
	NewCPU string `json:"new_cpu,omitempty"`
	// OtherConfigs names configurations that do have a history, when this one has none.
	OtherConfigs []bench.Config `json:"other_configs,omitempty"`
	// Changes are those that this commit caused or revealed. Recording the same results again gives them again.
	Changes []RecordedChange `json:"changes"`
	// Failures are the benchmarks that gave no usable result.
	Failures []bench.Failure `json:"failures,omitempty"`
	// Vanished and Appeared name benchmarks, and Renames pairs those of them that are alike.
	Vanished []string       `json:"vanished,omitempty"`
	Appeared []string       `json:"appeared,omitempty"`
	Renames  []store.Rename `json:"suggested_renames"`
	// Alerts are those that this recording opened or changed.
	Alerts []AlertNews `json:"alerts"`
	// Gate is what --fail-on regression makes of the run.
	Gate policy.Decision `json:"gate"`

	policy policy.Policy
	// findings has an entry for each result, with the verdict unchanged if it was judged.
	findings []policy.Finding
}

// Record is the one way by which a run enters the history. It stores the run,
// judges it against the runs before it and, on the main branch, brings
// the alerts up to date. It is safe to repeat, whatever came of the
// last attempt, and its cost does not grow with the history.
func Record(ctx context.Context, project *store.Project, run *bench.Run, options RecordOptions) (*Recorded, error) {
	settings := cmp.Or(options.Settings, &config.Config{})
	run = withoutImpossibleTimes(run)
	if len(run.Results) == 0 && len(run.Failures) > 0 {
		return nil, fmt.Errorf("%w: the run has no usable result: %s", store.ErrInvalid, run.Failures[0])
	}
	mainBranch := cmp.Or(settings.Project.Branch, options.MainBranch)
	added, err := project.Add(ctx, run, store.AddOptions{MainBranch: mainBranch, Imported: options.Backfill})
	if err != nil {
		return nil, err
	}
	r := &recording{project, run, settings, options, &Recorded{
		Project: project.Name, Run: *added, Failures: run.Failures, policy: policy.Of(settings),
		Changes: []RecordedChange{}, Alerts: []AlertNews{}, Renames: []store.Rename{},
	}}
	if err := r.examine(ctx); err != nil {
		const advice = "run %d is stored, but looking for changes failed; record it again to retry: %w"
		return nil, fmt.Errorf(advice, added.Number, err)
	}
	return r.Recorded, nil
}

// withoutImpossibleTimes turns results into failures. The readers do the same, but not every run comes from a file.
func withoutImpossibleTimes(run *bench.Run) *bench.Run {
	kept := bench.Run{RunInfo: run.RunInfo, Failures: slices.Clone(run.Failures)}
	kept.Results = slices.DeleteFunc(slices.Clone(run.Results), func(result bench.Result) bool {
		if result.Possible(result.Value) {
			return false
		}
		reason := fmt.Sprintf("gave %s for %s", result.Unit.Format(result.Value), result.Metric)
		kept.Failures = append(kept.Failures, bench.Failure{Benchmark: result.Benchmark, Reason: reason})
		return true
	})
	return &kept
}

type recording struct {
	project  *store.Project
	run      *bench.Run
	settings *config.Config
	options  RecordOptions
	*Recorded
}

func (r *recording) examine(ctx context.Context) error {
	main, err := r.project.MainBranch(ctx)
	if err != nil {
		return err
	}
	hash := r.run.Commit.Hash
	var recent *window
	var found alerted
	if !r.run.Aside() && (r.run.Branch == "" || r.run.Branch == main) {
		timeline, err := r.project.Timeline(ctx, r.run.Config, "")
		if err != nil {
			return err
		}
		recent, err = openWindow(ctx, r.project, timeline, r.settings, store.Selection{Last: windowCommits})
		if err != nil {
			return err
		}
		if r.Alerts, err = recent.assess(ctx, hash); err != nil {
			return err
		}
		if found, err = r.collectAlerted(ctx, recent); err != nil {
			return err
		}
	}
	if recent == nil || recent.place(hash) < recent.firstSure() {
		if recent, err = r.openBaseline(ctx); err != nil {
			return err
		}
	}
	r.Against = cmp.Or(recent.timeline.Branch, main)
	return r.judge(ctx, recent, found)
}

// openBaseline opens the history that a run outside the main branch's newest stretch is judged by.
func (r *recording) openBaseline(ctx context.Context) (*window, error) {
	b, err := baselineOf(ctx, r.project, r.run.RunInfo, r.options.BaseBranch, r.options.BaseCommit)
	if err != nil {
		return nil, err
	}
	if r.run.PullRequest != 0 {
		r.Run.Request = &store.Request{
			BaseBranch: b.timeline.Branch, BaseCommit: b.base().Commit.Hash, Assumed: b.assumed(), Failures: r.Failures,
		}
		if err := r.project.SetRequest(ctx, r.Run.Number, r.Run.Request); err != nil {
			return nil, err
		}
	}
	return b.load(ctx, r.project)
}
