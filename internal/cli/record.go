package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/bench/machine"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/client"
)

func init() { register(newRecordCommand) }

// recordOptions are the flags of the commands that record a run.
type recordOptions struct {
	database               *database
	labels, context        namedValues
	format, failOn, server string
	allowNoHistory         bool
}

func recordFlags(cmd *cobra.Command) *recordOptions {
	o := &recordOptions{database: databaseFlags(cmd), labels: labelFlag(cmd), context: namedValues{}}
	formatFlag(cmd, &o.format)
	choiceFlag(cmd, &o.failOn, "fail-on", "exit with status 1 on this verdict", string(bench.Regression))
	cmd.Flags().Var(o.context, "context", "a fact to keep with the run, such as toolchain=gcc-14; it does not split the history")
	cmd.Flags().BoolVar(&o.allowNoHistory, "allow-no-history", false, "let --fail-on pass, with a warning, while there is no history to judge by")
	cmd.Flags().StringVar(&o.server, "server", "", "upload to the stepwatch server at this `URL`, with the token in $"+client.TokenVariable)
	cmd.MarkFlagsMutuallyExclusive("server", "db")
	return o
}

func newRecordCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "record [FILE...]",
		GroupID: groupHistory,
		Short:   "Add a run to the history, and say what is new",
		Long: `Record adds the results in the files, or on standard input, as one run.

The commit, branch and pull request come from git or the CI's variables. A run of
a pull request or of a tree with uncommitted changes is judged against the
history, but stays out of it. Recording the same results again adds nothing, and
a fresh run of the same commit adds samples to that commit.`,
		Example: `  go test -bench=. -count=5 | stepwatch record
  stepwatch record jmh-result.json --label jdk=21 --fail-on regression
  stepwatch record old.json --commit v1.2
  stepwatch record results.json --server https://perf.example.org`,
	}
	o := recordFlags(cmd)
	var input format.Options
	var given git.Given
	var measured string
	flags := cmd.Flags()
	inputFormatFlag(cmd, &input.Format)
	flags.StringVar(&given.Commit, "commit", "", "the `revision` that was measured, or any label outside a repository")
	flags.StringVar(&given.Branch, "branch", "", "`name` of the branch whose history the run belongs to")
	flags.IntVar(&given.PullRequest, "pr", 0, "`number` of the pull request that was measured")
	flags.BoolVar(&given.Clean, "allow-dirty", false, "count the run as the commit's although tracked files have changed")
	flags.StringVar(&measured, "time", "", "when it was measured, as a `date` such as "+text.DateExamples+" (default: now)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		when, err := measuredAt(measured)
		if err != nil {
			return err
		}
		results, facts, err := a.readRun(paths, input)
		if err != nil {
			return err
		}
		given.MainBranch, given.ResultFiles = settings.Project.Branch, paths
		identity, err := git.Identify(cmd.Context(), ".", git.FromCI(os.Getenv), given)
		if err != nil {
			return err
		}
		identity.Time, identity.Context = when, facts
		return o.record(cmd.Context(), a, settings, identity, results)
	}
	return cmd
}

func measuredAt(typed string) (time.Time, error) {
	if typed == "" {
		return time.Now(), nil
	}
	if when, ok := text.Date(typed); ok {
		return when, nil
	}
	return time.Time{}, fmt.Errorf("--time %q is not a date such as %s", typed, text.DateExamples)
}

// readRun reads all the files before anything is stored.
func (a *app) readRun(paths []string, input format.Options) ([]bench.Result, bench.Context, error) {
	if len(paths) == 0 && isTerminal(a.stdin) {
		return nil, nil, errors.New("name a result file, or pipe a harness's output in\nSee 'stepwatch record --help'")
	} else if len(paths) == 0 {
		paths = []string{"-"}
	}
	var lists [][]bench.Result
	facts := bench.Context{}
	for _, path := range paths {
		file, err := a.openResultFile(path, input)
		if err != nil {
			return nil, nil, err
		}
		lists = append(lists, file.Results)
		maps.Copy(facts, file.Context)
	}
	results, repeated := bench.Combine(lists)
	if repeated > 0 {
		a.note("Taken as repeats, since several files have them: %s.", report.Counted(repeated, "result"))
	}
	return results, facts, nil
}

// newRun makes a run of results that were measured on this machine.
func (o *recordOptions) newRun(a *app, identity git.Identity, results []bench.Result) *bench.Run {
	run := &bench.Run{RunInfo: identity.RunInfo, Results: results}
	run.Config, run.Context, run.Time = o.labels.here(), machine.This().Context(), cmp.Or(run.Time, time.Now()).UTC().Truncate(time.Millisecond)
	maps.Copy(run.Context, identity.Context)
	maps.Copy(run.Context, o.context)
	if len(identity.Changed) > 0 {
		a.warn("uncommitted changes keep this run out of the history: %s\nCommit them, or pass --allow-dirty if they have no bearing on the results.", firstFew(identity.Changed))
	}
	return run
}

// record stores such a run, prints what is new and applies the gate.
func (o *recordOptions) record(ctx context.Context, a *app, settings *config.Config, identity git.Identity, results []bench.Result) error {
	recorded, err := o.store(ctx, a, o.newRun(a, identity, results), lab.RecordOptions{
		Settings: settings, MainBranch: identity.MainBranch, BaseBranch: identity.BaseBranch, BaseCommit: identity.BaseCommit,
	})
	if err != nil {
		return err
	}
	err = a.print(o.format, recorded, func() *report.Document {
		linkToOrigin(ctx, settings, identity.RunInfo)
		return recorded.Document(settings)
	})
	if err != nil {
		return err
	}
	return o.gate(a, recorded)
}

func (o *recordOptions) store(ctx context.Context, a *app, run *bench.Run, options lab.RecordOptions) (*lab.Recorded, error) {
	if o.server != "" {
		return o.upload(ctx, a, run, options)
	}
	project, err := o.database.openProject(ctx, options.Settings, store.Create)
	if err != nil {
		return nil, err
	}
	defer project.Store().Close()
	return lab.Record(ctx, project, run, options)
}

func (o *recordOptions) upload(ctx context.Context, a *app, run *bench.Run, options lab.RecordOptions) (*lab.Recorded, error) {
	server, err := client.New(o.server, os.Getenv(client.TokenVariable))
	if err != nil {
		return nil, err
	}
	server.Retrying = func(err error, pause time.Duration) {
		a.warn("%v; trying again in %v", err, pause.Round(100*time.Millisecond))
	}
	upload := &client.Upload{
		Run: *run, MainBranch: cmp.Or(options.Settings.Project.Branch, options.MainBranch), BaseBranch: options.BaseBranch, BaseCommit: options.BaseCommit,
	}
	if repo, err := git.Open(ctx, "."); err == nil && !run.Aside() {
		const newestTags = 5
		upload.Releases, _ = repo.Tags(ctx, run.Commit.Hash, newestTags) // a commit given by hand may not be in the clone
	}
	return server.Record(ctx, o.database.projectName(options.Settings), upload)
}

func (o *recordOptions) gate(a *app, recorded *lab.Recorded) error {
	switch {
	case o.failOn == "":
	case recorded.Regressions() > 0:
		return gateError{report.Counted(recorded.Regressions(), "regression")}
	case recorded.Judged > 0:
	case o.allowNoHistory:
		a.warn("--fail-on has no history to judge by, so this run passes unjudged")
	default:
		return errors.New("the run is recorded, but --fail-on has no history to judge it by\n" +
			"If the history should be there, check --db, the labels and the CI's cache. If it is just starting, pass --allow-no-history")
	}
	return nil
}

func firstFew(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
