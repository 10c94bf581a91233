// Package cijob is the lab inside one CI job, for projects with no server.
package cijob

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
)

// Job is one CI job. The caller describes it, and Open fills in the rest.
type Job struct {
	Settings *config.Config
	// Suites are the names of those to run. None means the default one, or all where there is none.
	Suites []string
	Labels map[string]string
	// Config is that of the job's runs: the labels, with the machine's own.
	Config       bench.Config
	Shard        measure.Shard
	Instructions bool
	Event        Event
	Log          io.Writer

	// Dir is the folder of the settings in the repository.
	Dir string
	// Forge is nil in a job without a token.
	Forge forge.Forge

	notifier *forge.Notifier
	repo     *git.Repo
	source   func(context.Context) (job.Source, error)
	branch   *databranch.Branch
	runner   filer.Runner
}

func (j *Job) logf(format string, args ...any) { _, _ = fmt.Fprintf(j.Log, format+"\n", args...) }

// SuiteNames lists the suites that the job runs. It fails with config.ErrNoSuite if the project has none.
func (j *Job) SuiteNames() ([]string, error) {
	names := slices.Clone(j.Suites)
	if len(names) == 0 {
		names = []string{j.Labels[job.LabelSuite]}
		if _, hasDefault := j.Settings.Suites["default"]; names[0] == "" && !hasDefault && len(j.Settings.Suites) > 1 {
			names = slices.Sorted(maps.Keys(j.Settings.Suites))
		}
	}
	var err error
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], _, err = harness.Choose(j.Settings, names[i])
	}
	return names, err
}

// HasSuite reports whether the project is set up for paired runs. One that is merely
// found in its files does not count, since a job with results of its own may be unable to build that.
func (j *Job) HasSuite() bool {
	_, err := os.Stat(filepath.Join(j.Settings.Dir, "go.mod"))
	return len(j.Settings.Suites) > 0 || err == nil
}

// origin trusts the code, since that runs with the job's own rights in any case.
func (j *Job) origin() job.Origin { return job.Origin{Source: j.source, SameRights: true} }

// execute runs an experiment with the job's labels and budget, once for each key.
func (j *Job) execute(ctx context.Context, key string, spec job.Spec) (*job.Outcome, error) {
	spec.Labels, spec.Budget = j.Labels, j.Settings.Alerts.Budget.Duration
	if len(j.Settings.Suites) > 1 {
		key += "-" + fileName(spec.SuiteName)
	}
	builder := job.Builder{Project: j.branch.Project, Settings: j.Settings, Dir: j.Dir, Origin: j.origin()}
	attempt, err := j.runner.Run(ctx, key, func() (job.Spec, error) { return builder.Build(ctx, spec) })
	return attempt.Outcome, err
}

// counting has every experiment count instructions, so that an alert on those can be confirmed too.
type counting struct{ filer.Runner }

func (c counting) Run(ctx context.Context, key string, build func() (job.Spec, error)) (filer.Attempt, error) {
	return c.Runner.Run(ctx, key, func() (job.Spec, error) {
		spec, err := build()
		spec.Instructions = spec.Kind == job.Run || spec.Kind == job.Compare
		return spec, err
	})
}
