package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/report"
)

const runHelp = `Build, measure and record a commit (HEAD by default) or a range of commits.

A range is measured from coarse to fine: its ends, its middle, its quarters and
so on. Stop it at any time; the same command goes on where it stopped. Commits
that do not build are skipped. Your checkout is never touched.`

const runExamples = `  stepwatch run
  stepwatch run v1.4.0..main
  stepwatch run HEAD~200.. --limit 20 --variant pgo
  stepwatch run HEAD~30.. --build make --cmd './parse big.json'`

// contextWorkload is the key under which a run's context says what was measured, so that resuming tells suites apart.
const contextWorkload = "workload"

// runOptions are the flags of run, and what follows from them.
type runOptions struct {
	*experimentOptions
	recording           *recordOptions
	given               git.Given
	processes, limit    int
	again, instructions bool

	settings *config.Config
	request  measure.MeasureRequest
	workload string
}

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [REV | RANGE] [-- HARNESS_ARG...]",
		Short:   "Measure commits and add them to the history",
		Long:    runHelp,
		Example: runExamples,
		Args:    ownArgs(1),
	}
	o, flags := &runOptions{experimentOptions: experimentFlags(cmd, "each commit"), recording: recordFlags(cmd)}, cmd.Flags()
	flags.StringVar(&o.given.Branch, "branch", "", "`name` of the branch whose history the runs belong to")
	flags.IntVar(&o.processes, "processes", measure.DefaultProcesses, "how many times to run each commit's benchmarks, within the budget")
	flags.IntVar(&o.limit, "limit", 0, "measure at most this many commits, spread over the range")
	flags.BoolVar(&o.again, "again", false, "also measure the commits of a range that are already recorded")
	flags.BoolVar(&o.instructions, "instructions", false, "also count a command's instructions, by hardware counters or else cachegrind")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		own, extra := harnessArgs(cmd, args)
		span := strings.Join(own, "")
		if o.processes < 1 || o.limit < 0 {
			return errors.New("--processes and --limit must be at least 1")
		}
		return a.experiment(cmd, o.experimentOptions, func(ctx context.Context, engine *measure.Engine) error {
			if err := o.prepare(ctx, a, engine, extra); err != nil {
				return err
			}
			if strings.Contains(span, "..") {
				return o.runRange(ctx, a, engine, span)
			}
			return o.runOne(ctx, a, engine, span)
		})
	}
	return cmd
}

func (o *runOptions) prepare(ctx context.Context, a *app, engine *measure.Engine, extra []string) (err error) {
	var suite string
	if o.settings, o.request.Workload, suite, err = a.inRepository(ctx, engine, o.experimentOptions, extra); err != nil {
		return err
	}
	o.request.Processes, o.request.Budget, o.request.Instructions = o.processes, o.budget, o.instructions
	o.request.KeepGoing = o.recording.failOn == "" // a gate must not pass on what it could not measure
	o.workload = strings.Join(slices.Concat([]string{cmp.Or(o.command, o.run, suite)}, o.cases, o.metrics, extra), " ")
	o.given.MainBranch, o.given.Clean = o.settings.Project.Branch, true
	if len(o.variants) > 0 { // a variant's results never share a series with the plain ones
		o.recording.labels["variant"] = strings.Join(o.variants, "+")
	}
	return nil
}

// facts is the context of a run, after any warnings about it.
func (o *runOptions) facts(a *app, engine *measure.Engine, measured *measure.Measurement) bench.Context {
	clearProgress(engine)
	for _, warning := range measured.Warnings {
		a.warn("%s: %s", measured.Label, warning)
	}
	facts := bench.Context{contextWorkload: o.workload}
	if measured.Toolchain != "" {
		facts[bench.ContextToolchain] = measured.Toolchain
	}
	return facts
}

func (o *runOptions) runOne(ctx context.Context, a *app, engine *measure.Engine, revision string) error {
	if dirty, _ := engine.Repo.Dirty(ctx); dirty && revision == "" {
		a.note("Measuring HEAD, without the uncommitted changes; 'stepwatch compare' measures those.")
	}
	o.given.Commit, o.request.Side.Revision = revision, cmp.Or(revision, "HEAD")
	identity, err := git.Identify(ctx, ".", git.FromCI(os.Getenv), o.given)
	if err != nil {
		return err
	}
	measured, err := engine.Measure(ctx, o.request)
	if err != nil && measured != nil {
		clearProgress(engine)
		return cmp.Or(a.printScores(o.recording.format, measured), err)
	} else if err != nil {
		return err
	}
	identity.Context = o.facts(a, engine, measured)
	return o.recording.record(ctx, a, o.settings, identity, measured.Results)
}

func (o *runOptions) runRange(ctx context.Context, a *app, engine *measure.Engine, span string) error {
	if o.recording.failOn != "" {
		return errors.New("--fail-on judges one commit; after a range, use 'stepwatch detect'")
	}
	commits, err := measure.Commits(ctx, engine.Repo, span)
	if err != nil || len(commits) == 0 {
		return cmp.Or(err, fmt.Errorf("the range %s has no commits", span))
	}
	o.given.Commit = commits[len(commits)-1]
	newest, err := git.Identify(ctx, ".", git.CI{}, o.given)
	if err != nil {
		return err
	}
	request := measure.BackfillRequest{MeasureRequest: o.request, Commits: commits, Limit: o.limit}
	if request.Done, err = o.recorded(ctx, a, newest); err != nil {
		return err
	}
	request.Record = func(ctx context.Context, measured *measure.Measurement) (err error) {
		identity := newest
		if identity.RunInfo, err = engine.Repo.Describe(ctx, measured.Commit.Hash); err != nil {
			return err
		}
		identity.Branch, identity.Context = newest.Branch, o.facts(a, engine, measured)
		// Each commit's own news is left out: neighbours that are measured later will change it.
		quiet := *a
		quiet.stdout = io.Discard
		return o.recording.record(ctx, &quiet, o.settings, identity, measured.Results)
	}
	done, err := engine.Backfill(ctx, request)
	if err == nil && len(done.Measured)+done.Earlier == 0 {
		err = fmt.Errorf("no commit could be measured: %s\n%s", done.Skipped[0].Reason, done.Skipped[0].Output)
	}
	clearProgress(engine)
	return cmp.Or(a.print(o.recording.format, done, func() *document.Document { return report.Backfill(done) }), err)
}

// recorded finds the commits that have a run of this workload here, or one that came from elsewhere.
func (o *runOptions) recorded(ctx context.Context, a *app, newest git.Identity) (map[string]bool, error) {
	if o.again {
		return nil, nil
	}
	configuration := o.recording.labels.here()
	runs, err := o.recording.runs(ctx, a, o.settings, configuration)
	done := map[string]bool{}
	for _, run := range runs {
		if run.Config == configuration && !run.Hidden && !run.Aside() && cmp.Or(run.Branch, newest.Branch) == newest.Branch && cmp.Or(run.Context[contextWorkload], o.workload) == o.workload {
			done[run.Commit.Hash] = true
		}
	}
	return done, err
}
