package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/format"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/cijob"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
)

// ciCommand is the flags of `stepwatch ci`, and the job that they describe.
type ciCommand struct {
	*app
	cijob.Job
	save, post, failOn, artifacts string
	dryRun                        *bool
	ci                            git.CI
}

func newCICommand(a *app) *cobra.Command {
	c := &ciCommand{app: a}
	cmd := &cobra.Command{
		Use:   "ci [FILE...]",
		Short: "Do the lab's work inside a CI job, with no server",
		Long: `On a push, ci records the result files (or runs the suite) on the data branch,
then confirms, bisects, files and closes alerts. On a pull request it compares
the head with its merge base, and posts one comment and a status. On a comment
it carries out triage.`,
		Example: `  stepwatch ci
  stepwatch ci results.json --label pool=large --dry-run
  stepwatch ci --save check.json   # in a fork's job, which cannot post
  stepwatch ci --post check.json   # in the job that follows it`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Suite, "suite", "", "`name` of the suite in the settings (default: the only one)")
	flags.StringVar(&c.save, "save", "", "write a pull request's check to this `file`, and post nothing")
	flags.StringVar(&c.post, "post", "", "post the check in this `file`, and measure nothing")
	flags.StringVar(&c.artifacts, "artifacts", "", "`folder` for the builds, profiles and logs of experiments")
	choiceFlag(cmd, &c.failOn, "fail-on", "exit with status 1 on a", string(bench.Regression))
	c.Labels, c.dryRun = labelFlag(cmd), dryRunFlag(cmd)
	return cmd
}

func (c *ciCommand) run(cmd *cobra.Command, files []string) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	if err := c.prepare(ctx); err != nil {
		return err
	}
	switch event := cijob.ReadEvent(os.Getenv); {
	case c.post != "":
		check, err := c.Load(ctx, c.post, event.FollowsCommit)
		if err != nil {
			return err
		}
		return c.conclude(ctx, check)
	case event.Unsafe != "":
		return fmt.Errorf("a %s job has the repository's secrets, so it must not run a pull request's code; see docs/ci.md for forks", event.Unsafe)
	case event.Comment:
		return c.follow(ctx, nil)
	case c.ci.PullRequest != 0:
		check, err := c.Compare(ctx, c.ci.PullRequest, c.ci.Commit)
		if err != nil {
			return err
		}
		return c.conclude(ctx, check)
	}
	return c.push(ctx, files)
}

func (c *ciCommand) prepare(ctx context.Context) error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	c.Settings, c.ci, c.URL, c.Log = rootedSettings(settings), git.FromCI(os.Getenv), cijob.ReadEvent(os.Getenv).URL, c.stderr
	repo, err := git.Open(ctx, c.Settings.Dir)
	if err != nil {
		return err
	}
	if c.Dir, err = measure.DirWithin(ctx, repo, c.Settings.Dir); err != nil {
		return err
	}
	if c.Forge, c.Notifier, err = connectForge(c.Settings, c.Settings.Project.Name); err != nil {
		return err
	}
	c.Config = namedValues(c.Labels).here()
	c.Branch = databranch.For(c.Settings, c.Forge.Remote, c.ci.DefaultBranch)
	c.Runner = &filer.Here{Executor: &job.Executor{Unconfined: true}, Log: c.stderr, Artifacts: c.artifacts}
	if *c.dryRun {
		c.Forge, c.Notifier, c.Branch.ReadOnly = forge.DryRun(c.Forge, c.stdout), nil, true
	}
	return nil
}

// push records this commit's run, and follows up the alerts.
func (c *ciCommand) push(ctx context.Context, files []string) error {
	identity, err := git.Identify(ctx, ".", c.ci, git.Given{MainBranch: c.Settings.Project.Branch, ResultFiles: files})
	if err != nil {
		return err
	}
	c.Branch.MainBranch = cmp.Or(c.Branch.MainBranch, identity.MainBranch)
	if len(files) == 0 {
		run, err := c.Measure(ctx, identity.Commit.Hash, identity.Branch)
		if err != nil {
			return err
		}
		return c.follow(ctx, run)
	}
	file, err := c.readRun(files, format.Options{})
	if err != nil {
		return err
	}
	identity.Context = file.Context
	return c.follow(ctx, (&recordOptions{labels: c.Labels}).newRun(c.app, identity, file.Results, file.Failures))
}

// follow takes a run, or nil for a job that has none.
func (c *ciCommand) follow(ctx context.Context, run *bench.Run) error {
	recorded, open, err := c.Follow(ctx, run)
	if err == nil && recorded != nil && c.failOn != "" {
		err = c.CheckSuspects(ctx, recorded)
	}
	if recorded != nil {
		err = errors.Join(err, c.summarise(recorded.Document(c.Settings)))
	}
	if err != nil {
		return err
	}
	if err := c.summarise(lab.AlertList(open, c.Settings)); err != nil || recorded == nil {
		return err
	}
	return (&recordOptions{failOn: c.failOn, allowNoHistory: true}).gate(c.app, recorded)
}

// conclude shows a pull request's check, and saves or posts it.
func (c *ciCommand) conclude(ctx context.Context, check *cijob.Check) error {
	judgement, err := c.Judge(ctx, check)
	if err != nil {
		return err
	}
	if err := c.summarise(judgement.Document); err != nil {
		return err
	}
	if c.save != "" {
		return check.Save(c.save)
	}
	if err := c.Post(ctx, judgement); errors.Is(err, forge.ErrForbidden) && c.post == "" {
		c.warn("this job may not post, as is usual for a fork, so the result is in its log and summary alone: %v", err)
	} else if err != nil {
		return err
	}
	switch {
	case check.Failure != nil:
		return errors.New(check.Failure.Message)
	case c.failOn != "":
		return judgement.Decision.Err()
	}
	return nil
}

// summarise prints a report, and adds it to the job's summary page where the CI has one.
func (c *ciCommand) summarise(doc *document.Document) error {
	return errors.Join(doc.Write(c.stdout, document.FormatText, c.colour()), cijob.Summarise(os.Getenv, doc))
}
