package cijob

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
)

// Options say what a job is for.
type Options struct {
	// Save is where a job that posts nothing puts its checks, and Post where one that measures nothing finds them.
	Save, Post string
	// Artifacts is the folder for the files of experiments.
	Artifacts string
	// DryRun, if set, gets what would be posted.
	DryRun io.Writer
}

// Open connects the job to its forge and its clone, and takes the forge's tokens out of the builds' reach.
// Finish puts back what it took from the clone, and must be called even after an error.
func (j *Job) Open(ctx context.Context, options Options) (finish func() error, err error) {
	finish = func() error { return nil }
	if j.repo, err = git.Open(ctx, j.Settings.Dir); err != nil {
		return finish, err
	}
	if j.Dir, err = measure.DirWithin(ctx, j.repo, j.Settings.Dir); err != nil {
		return finish, err
	}
	var credentials []git.Setting
	if jobToken := os.Getenv("CI_JOB_TOKEN"); jobToken != "" && j.Event.onGitLab() {
		credentials = serverWide(os.Getenv("CI_SERVER_URL"), forge.GitHeader("gitlab-ci-token", jobToken))
	}
	if err := j.connect(options); err != nil {
		return finish, err
	}
	if j.Forge != nil {
		remote, err := j.Forge.Remote(ctx)
		if err != nil {
			return finish, err
		}
		j.Event.DefaultBranch = cmp.Or(j.Event.DefaultBranch, remote.DefaultBranch)
		credentials = serverWide(remote.Server, remote.Header)
	}
	if j.Event.InCI() && options.Post == "" {
		var taken []git.Setting
		if taken, finish, err = j.repo.TakeCredentials(ctx); err != nil {
			return finish, err
		}
		for _, setting := range taken { // these come last, since they may open submodules that the token does not
			credentials = append(credentials, git.Setting{Key: setting.Key}, setting)
		}
		if err := j.findSetUp(ctx, options); err != nil {
			return finish, err
		}
	}
	j.repo.Env = []string{git.SettingsVariable(credentials)}
	j.locate(ctx)
	j.runner = &filer.Here{
		Executor: &job.Executor{Unconfined: true, Workspace: j.repo}, Log: j.Log, Artifacts: options.Artifacts,
	}
	if j.Instructions {
		j.runner = counting{j.runner}
	}
	if options.DryRun != nil {
		j.Forge, j.notifier, j.branch.ReadOnly = forge.DryRun(j.Forge, options.DryRun), nil, true
	}
	return finish, nil
}

// serverWide has git send a header, and no other, to every repository on a server.
func serverWide(server, header string) []git.Setting {
	key := "http." + strings.TrimRight(server, "/") + "/.extraheader"
	return []git.Setting{{Key: key}, {Key: key, Value: header}}
}

// connect does without a forge where there is no token, as in a fork's job on GitLab, and in a dry run.
func (j *Job) connect(options Options) (err error) {
	secrets := forge.Secrets{Project: j.Settings.Project.Name}
	if j.notifier, err = forge.NewNotifier(secrets); err != nil {
		return err
	}
	access, err := forge.FromCI(j.Settings, secrets)
	// Where one job both runs a request's code and posts, its token can write under any name.
	var copies []string
	if j.Event.Number != 0 && options.Save == "" {
		copies = []string{access.Token}
	}
	if withheld := forge.ForgetSecrets(copies...); len(withheld) > 0 && options.Post == "" {
		j.logf("withheld from builds and benchmarks, as the forge's tokens: %s", strings.Join(withheld, ", "))
	}
	if err == nil {
		j.Settings.Project.URL = cmp.Or(j.Settings.Project.URL, access.URL())
		j.Forge, err = forge.Open(access)
	}
	switch {
	case j.Event.InCI() && errors.Is(err, forge.ErrNoToken):
		if options.Save == "" {
			j.logf("warning: this job posts and stores nothing, since %v", err)
		}
	case !j.Event.InCI() && options.DryRun != nil:
	default:
		return err
	}
	return nil
}

func (j *Job) findSetUp(ctx context.Context, options Options) (err error) {
	cache, _ := measure.DefaultCacheDir()
	var own []string
	for _, path := range []string{options.Save, options.Artifacts, cache} {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			own = append(own, absolute)
		}
	}
	j.repo.SetUp, err = j.repo.FindSetUp(ctx, own...)
	return err
}

// locate finds the commits and the data branch on the forge, or else wherever the clone came from.
func (j *Job) locate(ctx context.Context) {
	if j.Forge != nil {
		j.source = job.SourceOn(j.Forge)
		j.branch = databranch.For(j.Settings, j.Forge.Remote, j.Event.DefaultBranch)
		return
	}
	name := "origin"
	address, err := j.repo.Run(ctx, "remote", "get-url", name)
	if err == nil && !j.Event.InCI() { // a laptop may be offline
		_, err = j.repo.Run(ctx, "ls-remote", name, "HEAD")
	}
	if err != nil {
		name, address = j.repo.Dir, j.repo.Dir
	}
	j.source = func(context.Context) (job.Source, error) { return job.Source{URL: name}, nil }
	remote := func(context.Context) (forge.Remote, error) { return forge.Remote{URL: address, Env: j.repo.Env}, nil }
	j.branch = databranch.For(j.Settings, remote, cmp.Or(j.Event.DefaultBranch, j.repo.MainBranch(ctx)))
	j.branch.ReadOnly = true
}
