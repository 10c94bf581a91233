// Package cijob is the lab inside one CI job, for projects with no server.
package cijob

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/harness"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
)

// Job is one CI job.
type Job struct {
	Settings *config.Config
	// Dir is the folder of the settings in the repository, and Suite the name of the suite to run.
	Dir, Suite string
	Labels     map[string]string
	// Config is that of the job's runs: the labels, with the machine's own.
	Config   bench.Config
	Forge    forge.Forge
	Notifier *forge.Notifier
	Branch   *databranch.Branch
	Runner   *filer.Here
	// URL is the address of the job's own page, which holds its artifacts.
	URL string
	Log io.Writer
}

// origin trusts the code, since that runs with the job's own rights in any case.
func (j *Job) origin() job.Origin { return job.Origin{Source: job.SourceOn(j.Forge), SameRights: true} }

// spec describes an experiment with the job's suite. It fails if there is none.
func (j *Job) spec(kind job.Kind, base, head string) (job.Spec, error) {
	name, _, err := harness.Choose(j.Settings, cmp.Or(j.Suite, j.Labels[job.LabelSuite]))
	budget := j.Settings.Alerts.Budget.Duration
	return job.Spec{Kind: kind, Base: base, Head: head, SuiteName: name, Labels: j.Labels, Budget: budget}, err
}

func (j *Job) execute(ctx context.Context, key string, spec job.Spec) (*job.Outcome, error) {
	builder := job.Builder{Project: j.Branch.Project, Settings: j.Settings, Dir: j.Dir, Origin: j.origin()}
	attempt, err := j.Runner.Run(ctx, key, func() (job.Spec, error) { return builder.Build(ctx, spec) })
	if err != nil {
		return nil, err
	}
	return attempt.Outcome, nil
}

// Measure runs the suite at a commit of a branch.
func (j *Job) Measure(ctx context.Context, commit, branch string) (*bench.Run, error) {
	spec, err := j.spec(job.Run, "", commit)
	if err != nil {
		return nil, err
	}
	spec.Branch = branch
	outcome, err := j.execute(ctx, "run", spec)
	if err != nil {
		return nil, err
	}
	if outcome.Failure != nil {
		return nil, fmt.Errorf("%s\n%s", outcome.Failure.Message, outcome.Failure.Output)
	}
	return outcome.Run, nil
}

// Follow records the job's run, if it has one, and takes in people's triage; then it confirms, files and
// closes what is due. It returns the open alerts, and what the run showed even if a later part failed.
func (j *Job) Follow(ctx context.Context, run *bench.Run) (recorded *lab.Recorded, open []alert.Alert, err error) {
	const message = "Update alerts"
	f := filer.Filer{
		Settings: j.Settings, Dir: j.Dir, Runner: j.Runner, Origin: j.origin(), Forge: j.Forge, Notifier: j.Notifier,
		Owner: "job " + rand.Text(), Share: j.share(run), Links: filer.Links{Files: j.URL},
	}
	var failure error
	err = j.Branch.Update(ctx, message, func(c *databranch.Copy) (err error) {
		if run != nil && recorded == nil {
			if recorded, err = j.record(ctx, c, run); err != nil {
				return err
			}
		}
		f.Project, f.Saved = c.Project, func(ctx context.Context) error { return c.Push(ctx, message) }
		if failure = errors.Join(j.triage(ctx, c.Project), f.Step(ctx)); errors.Is(failure, filer.ErrStale) {
			return failure
		}
		open, err = c.Project.Alerts(ctx, store.AlertFilter{States: []alert.State{alert.Open}})
		return err
	})
	return recorded, open, cmp.Or(err, failure)
}

// record pushes the run at once, before any long experiment could be cut short.
func (j *Job) record(ctx context.Context, c *databranch.Copy, run *bench.Run) (*lab.Recorded, error) {
	recorded, err := lab.Record(ctx, c.Project, run, lab.RecordOptions{Settings: j.Settings, MainBranch: j.Branch.MainBranch})
	if err == nil {
		err = c.Push(ctx, "Record "+bench.ShortHash(run.Commit.Hash))
	}
	if err != nil {
		return nil, err
	}
	return recorded, nil
}

func (j *Job) share(run *bench.Run) *filer.Share {
	share := &filer.Share{Config: j.Config, Suite: j.Suite}
	if run != nil {
		share.Config, share.Benchmarks = run.Config, map[string]bool{}
		for _, result := range run.Results {
			share.Benchmarks[result.Benchmark] = true
		}
	}
	return share
}

// triageWindow is how far back comments are read. Each is acted on once.
const triageWindow = 14 * 24 * time.Hour

func (j *Job) triage(ctx context.Context, project *store.Project) error {
	filings, err := project.Filings(ctx)
	if err != nil || !slices.ContainsFunc(filings, func(filing store.Filing) bool { return filing.Issue != 0 }) {
		return err
	}
	comments, err := j.Forge.RecentComments(ctx, time.Now().Add(-triageWindow))
	if err != nil {
		return err
	}
	for _, comment := range comments {
		action := command.Triage(comment.Body)
		if action == "" || comment.Edited || forge.MarkerOf(comment.Body) != "" {
			continue
		}
		number, err := filer.AlertOf(ctx, project, comment.Thread)
		if err != nil {
			return err
		}
		if number == 0 {
			continue
		}
		if permitted, err := bot.Permitted(ctx, j.Forge, j.Settings.Bot, comment.Author); !permitted || err != nil {
			fmt.Fprintf(j.Log, "ignoring a comment on issue %d by someone who is not known to have write access\n", comment.Thread.Number)
			continue
		}
		if _, err := filer.ActOn(ctx, project, comment, action); errors.Is(err, store.ErrInvalid) {
			fmt.Fprintf(j.Log, "ignoring a comment on issue %d: %v\n", comment.Thread.Number, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
