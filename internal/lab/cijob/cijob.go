// Package cijob is the lab inside one CI job, for projects with no server.
package cijob

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/bot"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// Job is one CI job.
type Job struct {
	Settings *config.Config
	// Dir is the folder of the settings in the repository, and Suite the name of the suite to run.
	Dir, Suite string
	Labels     map[string]string
	Forge      forge.Forge
	Notifier   *forge.Notifier
	Branch     *databranch.Branch
	Runner     *filer.Here
	// URL is the address of the job's own page, which holds its artifacts.
	URL string
	Log io.Writer
}

// spec describes an experiment with the job's suite. The code runs with the job's own rights in any case, so it counts as trusted.
func (j *Job) spec(kind job.Kind, base, head string) (job.Spec, error) {
	name, suite, err := j.Settings.Suite(j.Suite)
	return job.Spec{
		Project: j.Branch.Project, Kind: kind, Base: base, Head: head, Dir: j.Dir, SuiteName: name, Suite: suite, Labels: j.Labels,
		Threshold: j.Settings.Detect.Threshold.Or(0), Budget: j.Settings.Alerts.Budget.Duration, Trusted: true,
	}, err
}

func (j *Job) execute(ctx context.Context, key string, spec job.Spec) (*job.Outcome, error) {
	attempt, err := j.Runner.Run(ctx, key, spec)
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

// Record adds a run to the data branch. It is pushed at once, before any long experiment could be cut short.
func (j *Job) Record(ctx context.Context, run *bench.Run) (recorded *lab.Recorded, err error) {
	err = j.Branch.Update(ctx, "Record "+report.ShortHash(run.Commit.Hash), func(c *databranch.Copy) error {
		recorded, err = lab.Record(ctx, c.Project, run, lab.RecordOptions{Settings: j.Settings, MainBranch: j.Branch.MainBranch})
		return err
	})
	return recorded, err
}

// Follow takes in people's triage, then confirms, files and closes what is due. It returns the open alerts.
// The job's run, if any, is recorded again where the branch is read-only, so that a dry run shows what follows from it.
func (j *Job) Follow(ctx context.Context, run *bench.Run) (open []store.Alert, err error) {
	const message = "Update alerts"
	owner := "job " + rand.Text()
	err = j.Branch.Update(ctx, message, func(c *databranch.Copy) error {
		if run != nil && j.Branch.ReadOnly {
			if _, err := lab.Record(ctx, c.Project, run, lab.RecordOptions{Settings: j.Settings, MainBranch: j.Branch.MainBranch}); err != nil {
				return err
			}
		}
		if err := j.triage(ctx, c.Project); err != nil {
			return err
		}
		f := filer.Filer{
			Project: c.Project, Settings: j.Settings, Dir: j.Dir, Runner: j.Runner, Forge: j.Forge, Notifier: j.Notifier, Owner: owner,
			Links: filer.Links{Files: j.URL}, Saved: func(ctx context.Context) error { return c.Push(ctx, message) },
		}
		if err := f.Step(ctx); err != nil {
			return err
		}
		open, err = c.Project.Alerts(ctx, store.AlertFilter{States: []store.AlertState{store.AlertOpen}})
		return err
	})
	return open, err
}

// triageWindow is how far back comments are read. Each is acted on once.
const triageWindow = 14 * 24 * time.Hour

func (j *Job) triage(ctx context.Context, project *store.Project) error {
	filings, err := project.Filings(ctx)
	if err != nil || len(filings) == 0 {
		return err
	}
	comments, err := j.Forge.RecentComments(ctx, time.Now().Add(-triageWindow))
	if err != nil {
		return err
	}
	for _, comment := range comments {
		action := command.Triage(comment.Body)
		if action == "" || comment.Edited || comment.Thread.Pull || forge.MarkerOf(comment.Body) != "" {
			continue
		}
		number, err := filer.AlertOf(ctx, project, comment.Thread.Number)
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
		if err := filer.Act(ctx, project, number, action, comment.Author.Login, fmt.Sprint("in comment ", comment.ID)); err != nil {
			return err
		}
	}
	return nil
}
