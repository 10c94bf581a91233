package cijob

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// Identify works out which commit the job's result files are of.
func (j *Job) Identify(ctx context.Context, files []string) (git.Identity, error) {
	given := git.Given{MainBranch: j.Settings.Project.Branch, ResultFiles: files}
	identity, err := git.Identify(ctx, ".", j.Event.CI, given)
	j.branch.MainBranch = cmp.Or(j.branch.MainBranch, identity.MainBranch)
	return identity, err
}

// Measure runs a suite at a commit of a branch. The run is nil for a shard to which nothing falls.
func (j *Job) Measure(ctx context.Context, suite, commit, branch string) (*bench.Run, error) {
	if err := j.weighShards(ctx, commit); err != nil {
		return nil, err
	}
	spec := job.Spec{Kind: job.Run, Head: commit, Branch: branch, SuiteName: suite, Shard: j.Shard}
	outcome, err := j.execute(ctx, "run", spec)
	if err != nil {
		return nil, err
	}
	if outcome.Failure != nil {
		return nil, fmt.Errorf("%s\n%s", outcome.Failure.Message, outcome.Failure.Output)
	}
	return outcome.Run, nil
}

// Followed is where the job left the history.
type Followed struct {
	// Recorded is nil for a job without a run.
	Recorded *lab.Recorded
	Open     []alert.Alert
}

// Follow records a suite's run, if there is one, and takes in people's triage; then it confirms,
// files and closes what is due. It tells what the run showed even if a later part failed.
func (j *Job) Follow(ctx context.Context, suite string, run *bench.Run) (Followed, error) {
	const message = "Update alerts"
	f := filer.Filer{
		Settings: j.Settings, Dir: j.Dir, Runner: j.runner, Origin: j.origin(), Forge: j.Forge, Notifier: j.notifier,
		Owner: "job " + rand.Text(), Share: j.share(suite, run), Links: filer.Links{Files: j.Event.URL},
	}
	j.branch.Scope = &databranch.Scope{}
	if run != nil {
		j.branch.Scope = &databranch.Scope{
			Configs: []bench.Config{run.Config}, Branches: []string{run.Branch}, Commits: []string{run.Commit.Hash},
		}
	}
	var followed Followed
	var failure error
	err := j.branch.Update(ctx, message, func(c *databranch.Copy) (err error) {
		// What a copy that pushes nothing has recorded is gone at the next try.
		if run != nil && (followed.Recorded == nil || j.branch.ReadOnly) {
			if followed.Recorded, err = j.record(ctx, c, run); err != nil {
				return err
			}
		}
		f.Project, f.Saved = c.Project, func(ctx context.Context) error { return c.Push(ctx, message) }
		if failure = j.followAlerts(ctx, c, &f); errors.Is(failure, filer.ErrStale) {
			return failure
		}
		if followed.Recorded != nil { // the experiments may have found the culprit
			if err := followed.Recorded.Revise(ctx, c.Project); err != nil {
				return err
			}
		}
		followed.Open, err = c.Project.Alerts(ctx, store.AlertFilter{States: []alert.State{alert.Open}})
		return err
	})
	return followed, cmp.Or(err, failure)
}

func (j *Job) followAlerts(ctx context.Context, c *databranch.Copy, f *filer.Filer) error {
	if j.Forge == nil {
		return nil
	}
	unheard := j.triage(ctx, c.Project)
	due, err := f.Due(ctx)
	if err != nil {
		return err
	}
	var needed databranch.Scope // an issue shows its alert's history
	for _, number := range due {
		a, err := c.Project.Alert(ctx, number)
		if err != nil {
			return err
		}
		needed.Configs = append(needed.Configs, a.Configs...)
		needed.Commits = append(needed.Commits, a.Good, a.Bad, a.Lead.Estimate().Commit.Hash)
	}
	if err := c.Require(needed); err != nil {
		return err
	}
	return errors.Join(unheard, f.Step(ctx))
}

// record pushes the run at once, before any long experiment could be cut short.
func (j *Job) record(ctx context.Context, c *databranch.Copy, run *bench.Run) (*lab.Recorded, error) {
	options := lab.RecordOptions{Settings: j.Settings, MainBranch: j.branch.MainBranch}
	recorded, err := lab.Record(ctx, c.Project, run, options)
	if err == nil {
		err = c.Push(ctx, "Record "+bench.ShortHash(run.Commit.Hash))
	}
	if err != nil {
		return nil, err
	}
	return recorded, nil
}

func (j *Job) share(suite string, run *bench.Run) *filer.Share {
	share := &filer.Share{Config: j.Config, Suite: suite}
	if run != nil {
		share.Config, share.Benchmarks = run.Config, map[string]bool{}
		for _, result := range run.Results {
			share.Benchmarks[result.Benchmark] = true
		}
	}
	return share
}
