package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure"
	"stepwatch/internal/measure/process"
)

// experimentOptions are the flags that compare, bisect and run share.
type experimentOptions struct {
	suite, build, run, command string
	variants, cases, metrics   []string
	budget, timeout            time.Duration
	verbose                    bool
}

func experimentFlags(cmd *cobra.Command, budgetOf string) *experimentOptions {
	o, flags := &experimentOptions{}, cmd.Flags()
	flags.StringVar(&o.suite, "suite", "", "`name` of the suite in the settings (default: the only one)")
	flags.StringVar(&o.build, "build", "", "`command` that builds a revision, in place of the suite's")
	flags.StringVar(&o.run, "run", "", "`command` that prints a harness's results, in place of a suite")
	flags.StringVar(&o.command, "cmd", "", "`command` to time as a whole in each revision, in place of a suite")
	flags.StringArrayVar(&o.variants, "variant", nil, "`name` of a variant in the settings to apply throughout (repeatable)")
	flags.StringArrayVar(&o.cases, "case", nil, "full `name` of a benchmark to measure (repeatable; default: all)")
	flags.StringArrayVar(&o.metrics, "metric", nil, "`name` of a metric to measure (repeatable; default: all)")
	flags.DurationVar(&o.budget, "budget", 0, "most time to spend measuring "+budgetOf+", builds aside (default: 1m for a command, 10m for a suite)")
	flags.DurationVar(&o.timeout, "timeout", 0, "end everything after this long, builds included, and print what was measured")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "show the output of builds")
	cmd.MarkFlagsMutuallyExclusive("run", "cmd")
	return o
}

// harnessArgs splits a command line at "--".
func harnessArgs(cmd *cobra.Command, args []string) (own, harness []string) {
	if at := cmd.ArgsLenAtDash(); at >= 0 {
		return args[:at], args[at:]
	}
	return args, nil
}

// ownArgs allows at most so many arguments before "--".
func ownArgs(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		own, _ := harnessArgs(cmd, args)
		return cobra.MaximumNArgs(most)(cmd, own)
	}
}

// workload is the suite or the command that the flags choose, with the suite's name if it is one.
func (o *experimentOptions) workload(ctx context.Context, settings *config.Config, repo *git.Repo, args []string) (measure.Workload, string, error) {
	workload := measure.Workload{Command: o.command, Cases: o.cases, Metrics: o.metrics, Args: args}
	dir, name := ".", ""
	var err error
	if o.suite != "" || o.command == "" && o.run == "" {
		rooted := rootedSettings(settings)
		name, workload.Suite, err = harness.Choose(rooted, o.suite)
		if errors.Is(err, config.ErrNoSuite) {
			err = fmt.Errorf("%w, or --cmd names a command to time", err)
		}
		if dir = rooted.Dir; err != nil {
			return workload, "", err
		}
	}
	if o.command != "" {
		workload.Suite.Args = nil // they are the harness's
	}
	variants, err := namedVariants(settings, o.variants)
	if err != nil {
		return workload, "", err
	}
	workload.Suite = workload.Suite.With(variants...).With(config.Variant{Build: o.build, Run: o.run})
	workload.Dir, err = measure.DirWithin(ctx, repo, dir)
	return workload, name, err
}

func namedVariants(settings *config.Config, names []string) ([]config.Variant, error) {
	variants := make([]config.Variant, len(names))
	for i, name := range names {
		var err error
		if variants[i], err = settings.Variant(name); err != nil {
			return nil, err
		}
	}
	return variants, nil
}

// experiment does work with an engine that shows progress. Ctrl-C and the time-out
// cancel it, and no process that it started outlives it.
func (a *app) experiment(cmd *cobra.Command, o *experimentOptions, work func(context.Context, *measure.Engine) error) error {
	if o.budget < 0 || o.timeout < 0 {
		return errors.New("--budget and --timeout cannot be negative")
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.timeout)
		defer cancel()
	}
	cache, err := measure.DefaultCacheDir()
	if err != nil { // with no home folder, builds last only for this command
		if cache, err = os.MkdirTemp("", "stepwatch-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(cache) }()
	}
	defer process.AdoptOrphans()()
	progress := a.progress()
	defer progress.clear()
	engine := &measure.Engine{CacheDir: cache, Progress: func(state string) {
		if state == "" {
			progress.clear()
		} else {
			progress.update(state)
		}
	}}
	if o.verbose {
		engine.Log, progress.terminal = a.stderr, false // whole lines, among those of the builds
	}
	switch err := work(ctx, engine); {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("timed out after %s", o.timeout)
	}
	return errors.New("interrupted")
}

// clearProgress makes room for output in the midst of an experiment.
func clearProgress(engine *measure.Engine) {
	if engine.Progress != nil {
		engine.Progress("")
	}
}

// inRepository gives the engine the repository here, and returns the settings and the workload.
func (a *app) inRepository(ctx context.Context, engine *measure.Engine, o *experimentOptions, args []string) (*config.Config, measure.Workload, string, error) {
	settings, err := a.settings()
	repo, repoErr := git.Open(ctx, ".")
	if err = cmp.Or(err, repoErr); err != nil {
		return nil, measure.Workload{}, "", err
	}
	engine.Repo = repo
	workload, suite, err := o.workload(ctx, settings, repo, args)
	return settings, workload, suite, err
}
