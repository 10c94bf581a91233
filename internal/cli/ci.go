package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/format"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/cijob"
	"stepwatch/internal/measure"
)

// ciCommand is the flags of `stepwatch ci`, and the job that they describe.
type ciCommand struct {
	*app
	cijob.Job
	options       cijob.Options
	failOn, shard string
	dryRun        *bool
}

func newCICommand(a *app) *cobra.Command {
	c := &ciCommand{app: a}
	cmd := &cobra.Command{
		Use:   "ci [FILE...]",
		Short: "Do the lab's work inside a CI job, with no server",
		Long: `On a push, ci records the result files (or runs the suite) on the data branch,
then confirms, bisects, files and closes alerts. On a pull request or in a merge
queue it compares the head with its merge base, or else the result files with
the history, and posts the verdict. On a comment it carries out triage.

'stepwatch init --ci' writes a workflow that runs it.`,
		Example: `  stepwatch ci --dry-run                  # on your own machine: what would be posted
  stepwatch ci results.json --label pool=large
  stepwatch ci --shard 2/4 --save checks  # in a job that runs the request's code
  stepwatch ci --post checks              # in the one job that may write`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.Suites, "suite", nil, "`names` of the suites to run (default: the default one, or all)")
	flags.StringVar(&c.shard, "shard", "", "measure only this `part` of each suite, such as 2/4")
	flags.BoolVar(&c.Instructions, "instructions", false,
		"also count instructions, by hardware counters or else cachegrind")
	flags.StringVar(&c.options.Save, "save", "",
		"write a pull request's checks to this `folder` or .json file, and post nothing")
	flags.StringVar(&c.options.Post, "post", "", "post the checks in this `folder` or file as one, and measure nothing")
	flags.StringVar(&c.options.Artifacts, "artifacts", "", "`folder` for the builds, profiles and logs of experiments")
	choiceFlag(cmd, &c.failOn, "fail-on", "exit with status 1 on a", string(bench.Regression))
	c.Labels, c.dryRun = labelFlag(cmd), dryRunFlag(cmd)
	return cmd
}

func (c *ciCommand) run(cmd *cobra.Command, files []string) (err error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	if err := c.describe(); err != nil {
		return err
	}
	finish, err := c.Open(ctx, c.options)
	defer func() { err = errors.Join(err, finish()) }()
	if err != nil {
		return err
	}
	request, err := c.Request(ctx, c.options)
	switch {
	case err != nil:
		return err
	case c.Event.Relabel:
		return c.relabel(ctx, request)
	case c.options.Post != "":
		return c.postSaved(ctx, request)
	case c.Event.Comment:
		return c.follow(ctx, c.onlySuite(), nil)
	case request != nil:
		return c.check(ctx, request, files)
	}
	return c.push(ctx, files)
}

func (c *ciCommand) describe() error {
	settings, err := c.settings()
	if err != nil {
		return err
	}
	c.Settings, c.Event, c.Log = rootedSettings(settings), cijob.ReadEvent(os.Getenv), c.stderr
	c.Config = namedValues(c.Labels).here()
	if *c.dryRun {
		c.options.DryRun = c.stdout
	}
	switch {
	case c.options.Save != "" && c.options.Post != "":
		return errors.New("--save and --post are for different jobs")
	case c.Event.Unsafe != "" && c.options.Post == "" && !c.Event.Relabel:
		return fmt.Errorf("a %s job has the repository's secrets, so it must not run a pull request's code; "+
			"see docs/add-to-ci.md for forks", c.Event.Unsafe)
	}
	c.Shard, err = measure.ParseShard(c.shard)
	return err
}

// onlySuite is the one that follows up results which the job did not measure itself.
func (c *ciCommand) onlySuite() string {
	if len(c.Suites) == 0 {
		return ""
	}
	return c.Suites[0]
}

// push records this commit's runs, and follows up the alerts.
func (c *ciCommand) push(ctx context.Context, files []string) error {
	if len(files) > 0 {
		run, err := c.runOf(ctx, files)
		if err != nil {
			return err
		}
		return c.follow(ctx, c.onlySuite(), run)
	}
	identity, err := c.Identify(ctx, nil)
	if err != nil {
		return err
	}
	suites, err := c.SuiteNames()
	if err != nil {
		return err
	}
	var failures []error // one suite's does not cost the others their runs
	for _, suite := range suites {
		run, err := c.Measure(ctx, suite, identity.Commit.Hash, identity.Branch)
		if run != nil {
			err = c.follow(ctx, suite, run)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (c *ciCommand) runOf(ctx context.Context, files []string) (*bench.Run, error) {
	identity, err := c.Identify(ctx, files)
	if err != nil {
		return nil, err
	}
	file, err := c.readRun(files, format.Options{})
	if err != nil {
		return nil, err
	}
	identity.Context = file.Context
	return (&recordOptions{labels: c.Labels}).newRun(c.app, identity, file.Results, file.Failures), nil
}

// follow takes a run, or nil for a job that has none.
func (c *ciCommand) follow(ctx context.Context, suite string, run *bench.Run) error {
	followed, err := c.Follow(ctx, suite, run)
	recorded := followed.Recorded
	if err == nil && recorded != nil && c.failOn != "" {
		err = c.CheckSuspects(ctx, suite, recorded)
	}
	if recorded != nil {
		err = errors.Join(err, c.summarise(recorded.Document(c.Settings)))
	}
	if err != nil {
		return err
	}
	if err := c.summarise(lab.AlertList(followed.Open, c.Settings)); err != nil || recorded == nil {
		return err
	}
	return (&recordOptions{failOn: c.failOn, allowNoHistory: true}).gate(c.app, recorded)
}

// check measures a request, and saves or posts what came of it.
func (c *ciCommand) check(ctx context.Context, request *cijob.Request, files []string) error {
	if c.options.Save == "" && c.Forge != nil && !*c.dryRun {
		c.warn("one job both runs this request's code and posts, so determined code could still find its token; " +
			"'stepwatch init --ci' writes a workflow that keeps the two apart")
	}
	checks, err := c.checksOf(ctx, request, files)
	if err != nil {
		return err
	}
	judgement, err := c.Judge(ctx, request, checks, false)
	if err != nil {
		return err
	}
	if c.options.Save != "" {
		return errors.Join(cijob.Save(c.options.Save, checks), c.summarise(judgement.Document()))
	}
	return c.announce(ctx, judgement)
}

func (c *ciCommand) checksOf(ctx context.Context, request *cijob.Request, files []string) ([]*cijob.Check, error) {
	if len(files) == 0 || c.HasSuite() {
		return c.Compare(ctx, request)
	}
	run, err := c.runOf(ctx, files)
	if err != nil {
		return nil, err
	}
	check, err := c.AgainstHistory(ctx, request, run)
	return []*cijob.Check{check}, err
}

func (c *ciCommand) postSaved(ctx context.Context, request *cijob.Request) error {
	checks, err := cijob.Load(c.options.Post)
	if err != nil {
		return err
	}
	if request, err = c.Vouch(ctx, request, checks); err != nil {
		return err
	}
	if request == nil && c.failOn != "" {
		return fmt.Errorf("could not judge: %s holds no check", c.options.Post)
	}
	if request == nil {
		c.note("%s holds no check, so nothing is posted.", c.options.Post)
		return nil
	}
	judgement, err := c.Judge(ctx, request, checks, true)
	if err != nil {
		return err
	}
	return c.announce(ctx, judgement)
}

func (c *ciCommand) relabel(ctx context.Context, request *cijob.Request) error {
	if c.options.Save != "" {
		c.note("A label measures nothing.")
		return nil
	}
	judgement, err := c.Relabel(ctx, request)
	if err = c.forgivingAFork(err); err != nil {
		return err
	}
	if judgement != nil {
		c.note("%s: %s", judgement.Status.State, judgement.Status.Description)
		return c.end(judgement)
	}
	c.note("No comment on this commit has a verdict that a label could change.")
	if c.failOn == "" {
		return nil
	}
	return c.Passed(ctx, request)
}

func (c *ciCommand) announce(ctx context.Context, judgement *cijob.Judgement) error {
	if err := c.summarise(judgement.Document()); err != nil {
		return err
	}
	if err := c.forgivingAFork(c.Post(ctx, judgement)); err != nil {
		return err
	}
	return c.end(judgement)
}

// forgivingAFork passes over a refusal, unless the job exists only to post for another workflow.
func (c *ciCommand) forgivingAFork(err error) error {
	if !errors.Is(err, forge.ErrForbidden) || c.Event.FollowsCommit != "" {
		return err
	}
	c.warn("this job may not post, as is usual for a fork, so the result is in its log and summary alone: %v", err)
	return nil
}

func (c *ciCommand) end(judgement *cijob.Judgement) error {
	if c.failOn != "" && judgement.Decision.Err() != nil {
		return judgement.Decision.Err()
	}
	return judgement.Unmeasured
}

// summarise prints a report, and adds it to the job's summary page where the CI has one.
func (c *ciCommand) summarise(doc *document.Document) error {
	return errors.Join(doc.Write(c.stdout, document.FormatText, c.colour()), cijob.Summarise(os.Getenv, doc))
}
