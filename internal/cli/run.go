package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/backfill"
	"stepwatch/internal/measure"
	"stepwatch/internal/report"
)

const runHelp = `Build, measure and record a commit (HEAD by default) or a range of commits.

A range is measured from coarse to fine: its ends, its middle, its quarters and
so on. Stop it at any time; the same command goes on where it stopped. Commits
that do not build are skipped. Your checkout is never touched.

A range, or a commit more than 30 days older than HEAD, is history like an
import: 'stepwatch detect' shows its changes, and it raises no alert.`

const runExamples = `  stepwatch run
  stepwatch run v1.4.0..main
  stepwatch run HEAD~200.. --limit 20 --variant pgo
  stepwatch run HEAD~30.. --build make --cmd './parse big.json'`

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
	flags.BoolVar(&o.instructions, "instructions", false, "also count instructions, by hardware counters or else cachegrind")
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
	facts := bench.Context{backfill.ContextWorkload: o.workload}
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
	o.recording.backfill = backfill.IsOld(ctx, engine.Repo, identity.Commit)
	return o.recording.record(ctx, a, o.settings, identity, measured.Results)
}

func (o *runOptions) runRange(ctx context.Context, a *app, engine *measure.Engine, span string) error {
	if o.recording.failOn != "" {
		return errors.New("--fail-on judges one commit; after a range, use 'stepwatch detect'")
	}
	o.recording.backfill = true
	request := backfill.Request{
		MeasureRequest: o.request, Range: span, Limit: o.limit,
		Given: o.given, Config: o.recording.labels.here(), WorkloadName: o.workload,
	}
	if !o.again {
		earlier, err := o.recording.runs(ctx, a, o.settings, request.Config)
		if err != nil {
			return err
		}
		request.Earlier = earlier
	}
	request.Record = func(ctx context.Context, identity git.Identity, measured *measure.Measurement) error {
		identity.Context = o.facts(a, engine, measured)
		// Each commit's own news is left out: neighbours that are measured later will change it.
		quiet := *a
		quiet.stdout = io.Discard
		return o.recording.record(ctx, &quiet, o.settings, identity, measured.Results)
	}
	done, err := backfill.Run(ctx, engine, request)
	if done == nil {
		return err
	}
	clearProgress(engine)
	return cmp.Or(a.print(o.recording.format, done, func() *document.Document { return report.Backfill(done) }), err)
}
