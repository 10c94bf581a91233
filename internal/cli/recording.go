package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/bench"
	"stepwatch/internal/bench/machine"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/policy"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/client"
)

// recordOptions are the flags of the commands that record a run.
type recordOptions struct {
	database               *database
	labels, context        namedValues
	format, failOn, server string
	allowNoHistory         bool
	// backfill says that the runs are of old commits, and so history that raises no alert.
	backfill bool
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

// newRun makes a run of results that were measured on this machine.
func (o *recordOptions) newRun(a *app, identity git.Identity, results []bench.Result, failures []bench.Failure) *bench.Run {
	run := &bench.Run{RunInfo: identity.RunInfo, Results: results, Failures: failures}
	run.Config, run.Context, run.Time = o.labels.here(), machine.This().Context(), cmp.Or(run.Time, time.Now()).UTC().Truncate(time.Millisecond)
	maps.Copy(run.Context, identity.Context)
	maps.Copy(run.Context, o.context)
	if len(identity.Changed) > 0 {
		a.warn("uncommitted changes keep this run out of the history: %s\n"+
			"Commit them, or pass --allow-dirty if they have no bearing on the results.",
			text.FirstFew(identity.Changed))
	}
	return run
}

// record stores such a run, prints what is new and applies the gate.
func (o *recordOptions) record(ctx context.Context, a *app, settings *config.Config, identity git.Identity, results []bench.Result, failures ...bench.Failure) error {
	recorded, err := o.store(ctx, a, o.newRun(a, identity, results, failures), lab.RecordOptions{
		Settings: settings, MainBranch: identity.MainBranch, BaseBranch: identity.BaseBranch, BaseCommit: identity.BaseCommit,
		Backfill: o.backfill,
	})
	if err != nil {
		return err
	}
	err = a.print(o.format, recorded, func() *document.Document {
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

// runs lists those of a configuration, from wherever store puts them.
func (o *recordOptions) runs(ctx context.Context, a *app, settings *config.Config, configuration bench.Config) ([]store.RunHeader, error) {
	if o.server != "" {
		server, err := o.connect(a)
		if err != nil {
			return nil, err
		}
		return server.Runs(ctx, o.database.projectName(settings), configuration)
	}
	project, err := o.database.openProject(ctx, settings, store.Create)
	if err != nil {
		return nil, err
	}
	defer project.Store().Close()
	return project.Runs(ctx, store.RunFilter{Config: &configuration})
}

func (o *recordOptions) connect(a *app) (*client.Client, error) {
	server, err := client.New(o.server, os.Getenv(client.TokenVariable))
	if err != nil {
		return nil, err
	}
	server.Retrying = func(err error, pause time.Duration) {
		a.warn("%v; trying again in %v", err, pause.Round(100*time.Millisecond))
	}
	return server, nil
}

func (o *recordOptions) upload(ctx context.Context, a *app, run *bench.Run, options lab.RecordOptions) (*lab.Recorded, error) {
	server, err := o.connect(a)
	if err != nil {
		return nil, err
	}
	upload := &client.Upload{
		Run: *run, MainBranch: cmp.Or(options.Settings.Project.Branch, options.MainBranch), BaseBranch: options.BaseBranch, BaseCommit: options.BaseCommit,
		Backfill: options.Backfill,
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
		return nil
	case recorded.Gate.Status == "":
		return errors.New("the run is recorded, but the server is too old to answer --fail-on; upgrade it")
	case !recorded.Gate.NoBaseline:
		return recorded.Gate.Err()
	case o.allowNoHistory:
		a.warn("--fail-on has no history to judge by, so this run passes unjudged")
		return nil
	}
	reason := "the run is recorded, but --fail-on has no history to judge it by\n" +
		"If the history should be there, check --db, the labels and the CI's cache. " +
		"If it is just starting, pass --allow-no-history"
	return policy.Decision{Status: policy.Unjudged, Reasons: []string{reason}}.Err()
}
