package lab

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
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
	// Judged counts the results that had history enough.
	Judged int `json:"judged"`
	// OtherConfigs names configurations that do have a history, when this one has none.
	OtherConfigs []bench.Config `json:"other_configs,omitempty"`
	// Changes are those that this commit caused or revealed. Recording the same results again gives them again.
	Changes []RecordedChange `json:"changes"`
	// Alerts are those that this recording opened or changed.
	Alerts []AlertNews `json:"alerts"`
	// Renames pairs benchmarks that vanished with similar ones that appeared.
	Renames []store.Rename `json:"suggested_renames"`
}

// RecordedChange is a change that recording reports.
type RecordedChange struct {
	alert.Change
	// Alert is the number of its alert, and 0 for a result that stands out in this run alone.
	Alert int64 `json:"alert,omitempty"`
	// Tentative marks the first sign of a change at an earlier commit, which fails no gate.
	Tentative bool `json:"tentative,omitempty"`
}

// Regressions counts the changes that should fail a gate.
func (r *Recorded) Regressions() int {
	count := 0
	for _, change := range r.Changes {
		if change.Verdict == bench.Regression && !change.Tentative {
			count++
		}
	}
	return count
}

// Record is the one way by which a run enters the history. It stores the run,
// judges it against the runs before it and, on the main branch, brings
// the alerts up to date. It is safe to repeat, whatever came of the
// last attempt, and its cost does not grow with the history.
func Record(ctx context.Context, project *store.Project, run *bench.Run, options RecordOptions) (*Recorded, error) {
	settings := cmp.Or(options.Settings, &config.Config{})
	mainBranch := cmp.Or(settings.Project.Branch, options.MainBranch)
	added, err := project.Add(ctx, run, store.AddOptions{MainBranch: mainBranch, Imported: options.Backfill})
	if err != nil {
		return nil, err
	}
	r := recording{project, run, settings, options, &Recorded{
		Project: project.Name, Run: *added, Changes: []RecordedChange{}, Alerts: []AlertNews{}, Renames: []store.Rename{},
	}}
	if err := r.examine(ctx); err != nil {
		return nil, fmt.Errorf("run %d is stored, but looking for changes failed; record it again to retry: %w", added.Number, err)
	}
	return r.Recorded, nil
}

type recording struct {
	project  *store.Project
	run      *bench.Run
	settings *config.Config
	options  RecordOptions
	*Recorded
}

func (r recording) examine(ctx context.Context) error {
	main, err := r.project.MainBranch(ctx)
	if err != nil {
		return err
	}
	hash := r.run.Commit.Hash
	var recent *window
	var triaged map[bench.Key]bool
	if !r.run.Aside() && (r.run.Branch == "" || r.run.Branch == main) {
		timeline, err := r.project.Timeline(ctx, r.run.Config, "")
		if err != nil {
			return err
		}
		if recent, err = openWindow(ctx, r.project, timeline, r.settings, store.Selection{Last: windowCommits}); err != nil {
			return err
		}
		if r.Alerts, err = recent.assess(ctx, hash); err != nil {
			return err
		}
		if triaged, err = r.collectAlerted(ctx); err != nil {
			return err
		}
	}
	if recent == nil || recent.place(hash) < recent.firstSure() {
		if recent, err = r.baseline(ctx); err != nil {
			return err
		}
	}
	r.Against = cmp.Or(recent.timeline.Branch, main)
	return r.judge(ctx, recent, triaged)
}

// collectAlerted lists the changes of open alerts that this commit caused or
// revealed, and returns the series of all alerts about it, triaged ones too.
func (r recording) collectAlerted(ctx context.Context) (map[bench.Key]bool, error) {
	numbers, err := r.project.AlertsAt(ctx, r.run.Commit.Hash)
	if err != nil {
		return nil, err
	}
	covered := map[bench.Key]bool{}
	for _, number := range numbers {
		stored, err := r.project.Alert(ctx, number)
		if err != nil {
			return nil, err
		}
		for _, change := range stored.Changes {
			if change.Config != r.run.Config || stored.State == alert.Withdrawn {
				continue
			}
			hash, fixed := r.run.Commit.Hash, change.FixedBy.Hash
			if !slices.Contains([]string{change.Commit.Hash, change.RevealedBy, fixed, stored.ConvincedBy}, hash) {
				continue
			}
			tentative := change.Commit.Hash != hash && stored.ConvincedBy != hash && !change.IsClear(2)
			if stored.State == alert.Open && fixed == "" {
				r.Changes = append(r.Changes, RecordedChange{change, number, tentative})
			}
			covered[change.Key] = covered[change.Key] || change.Verdict == bench.Regression || fixed == ""
		}
	}
	return covered, nil
}

// baseline opens the history that a run outside the main branch's newest stretch is judged by.
func (r recording) baseline(ctx context.Context) (*window, error) {
	// A branch is its own yardstick once it has this many commits; until then the main branch is.
	const longBranch = 20
	timeline, err := r.project.Timeline(ctx, r.run.Config, cmp.Or(r.options.BaseBranch, r.run.Branch))
	if err != nil {
		return nil, err
	}
	least := longBranch
	if r.options.BaseBranch != "" {
		least = leastHistory
	}
	if len(timeline.Commits) < least || r.run.PullRequest != 0 && r.options.BaseBranch == "" {
		if timeline, err = r.project.Timeline(ctx, r.run.Config, ""); err != nil {
			return nil, err
		}
	}
	line := append([]string{r.run.Commit.Hash, r.run.Commit.Parent}, r.run.Ancestors...)
	if r.options.BaseCommit != "" {
		line = []string{r.options.BaseCommit}
	}
	selection := store.Selection{Last: windowCommits}
	if nearest := slices.IndexFunc(line, func(hash string) bool { return timeline.Index(hash) >= 0 }); nearest >= 0 {
		selection.Through = line[nearest]
	}
	return openWindow(ctx, r.project, timeline, r.settings, selection)
}

func (r recording) judge(ctx context.Context, w *window, covered map[bench.Key]bool) error {
	currentKey, err := r.project.CurrentKeys(ctx)
	if err != nil {
		return err
	}
	values := make(map[bench.Key]float64, len(r.run.Results))
	for _, result := range r.run.Results {
		values[currentKey(result.Key)] = result.Value
	}
	before := w.place(r.run.Commit.Hash)
	if before < 0 || r.run.Aside() {
		before = len(w.history.Runs)
	}
	r.Commits = w.start + before
	var outliers []alert.Change
	outliers, r.Judged = w.judgeRun(r.run.Commit, values, before)
	for _, change := range outliers {
		if !covered[change.Key] {
			r.Changes = append(r.Changes, RecordedChange{Change: change})
		}
	}
	slices.SortStableFunc(r.Changes, func(a, b RecordedChange) int { // regressions first, then by size
		return cmp.Or(cmp.Compare(b.Verdict, a.Verdict), cmp.Compare(stepSize(b.Before, b.After), stepSize(a.Before, a.After)))
	})
	r.Renames = append(r.Renames, suggestRenames(w.history, values, before)...)
	if r.Commits > 0 {
		return nil
	}
	lines, err := r.project.Lines(ctx)
	for _, line := range lines {
		if line.Main && line.Config != r.run.Config {
			r.OtherConfigs = append(r.OtherConfigs, line.Config)
		}
	}
	return err
}
