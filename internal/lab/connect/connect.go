// Package connect ties a server's projects to their repositories on forges.
package connect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
)

const fetchTimeout = 30 * time.Minute

// Project is a project with a forge.
type Project struct {
	Name     string
	Forge    forge.Forge
	Options  forge.Options
	Notifier *forge.Notifier
	// Own is the operator's settings file. It alone says where the forge is.
	Own *config.Config

	mirror *git.Repo
	latest atomic.Pointer[config.Config]
	// mutex makes fetches take turns, and guards defaultBranch.
	mutex         sync.Mutex
	defaultBranch string
}

// Open connects a project without using the network yet. Its clone is kept below cacheDir.
func Open(own *config.Config, secrets forge.Secrets, cacheDir string) (*Project, error) {
	options, err := forge.Configure(own, secrets)
	if err != nil {
		return nil, err
	}
	if options.Token == "" && options.AppID == 0 {
		return nil, fmt.Errorf("there is no token for %s: set %s", options.URL(), secrets.TokenName())
	}
	project := &Project{Name: secrets.Project, Options: options, Own: own}
	project.latest.Store(own)
	if project.Forge, err = forge.Open(options); err != nil {
		return nil, err
	}
	if project.Notifier, err = forge.NewNotifier(secrets); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(project.Name + " " + options.URL()))
	dir, err := filepath.Abs(filepath.Join(cacheDir, "forges", fmt.Sprintf("%x.git", digest[:6])))
	project.mirror = &git.Repo{Dir: dir}
	return project, err
}

// Mirror brings the server's bare clone up to date: all branches and tags, and any further refs
// that still exist. The clone holds no credentials, and no worker sees it.
func (p *Project) Mirror(ctx context.Context, refs ...string) (*git.Repo, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	remote, err := p.Forge.Remote(ctx)
	if err != nil {
		return nil, err
	}
	p.defaultBranch = remote.DefaultBranch
	run := func(args ...string) error {
		command := p.mirror.Command(ctx, args...)
		command.Env, command.WaitDelay = append(command.Env, remote.Env...), time.Second
		if output, err := command.CombinedOutput(); err != nil {
			return &git.Error{Subcommand: args[0], Stderr: strings.TrimSpace(string(output)), Err: err}
		}
		return nil
	}
	if _, err := os.Stat(filepath.Join(p.mirror.Dir, "HEAD")); err != nil {
		if err := os.MkdirAll(p.mirror.Dir, 0o700); err != nil {
			return nil, err
		}
		if err := run("init", "--quiet", "--bare"); err != nil {
			return nil, err
		}
	}
	args := []string{"fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", remote.URL, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
	for _, ref := range refs {
		args = append(args, "+"+ref+"*:"+ref+"*") // as a pattern, it may be missing
	}
	return p.mirror, run(args...)
}

// Branch is the main branch. Unless the operator names one, it is known after the first Mirror.
func (p *Project) Branch() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return cmp.Or(p.Own.Project.Branch, p.defaultBranch)
}

// Settings fetches, and reads the settings on the main branch.
func (p *Project) Settings(ctx context.Context) (*config.Config, error) {
	if _, err := p.Mirror(ctx); err != nil {
		return nil, err
	}
	settings, err := p.SettingsOn(ctx, p.Branch())
	if err == nil {
		p.latest.Store(settings)
	}
	return settings, err
}

// ErrSettings marks a mistake in the repository's stepwatch.toml, which trying again will not mend.
var ErrSettings = errors.New("the settings cannot be used")

// SettingsOn reads the settings on a branch as the last Mirror saw it. Where the
// repository has none, the operator's stand in. The project's identity is always the operator's.
func (p *Project) SettingsOn(ctx context.Context, branch string) (*config.Config, error) {
	commit, err := p.mirror.Resolve(ctx, "refs/heads/"+branch)
	if err != nil {
		return nil, fmt.Errorf("the branch %s: %w", branch, err)
	}
	dir := p.Own.Forge.Dir
	settingsFile, moduleFile := path.Join(dir, config.FileName), path.Join(dir, "go.mod")
	listed, err := p.mirror.Run(ctx, "ls-tree", "-z", "--name-only", commit, "--", settingsFile, moduleFile)
	if err != nil {
		return nil, err
	}
	settings := new(*p.Own)
	if strings.Contains(listed, settingsFile+"\x00") {
		content, err := p.mirror.Command(ctx, "cat-file", "blob", commit+":"+settingsFile).Output()
		if err != nil {
			return nil, err
		}
		if settings, err = config.Parse(settingsFile, content); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrSettings, err)
		}
	}
	if len(settings.Suites) == 0 && strings.Contains(listed, moduleFile+"\x00") {
		settings.Suites = map[string]config.Suite{"default": {Harness: config.HarnessGo}}
	}
	settings.Dir, settings.Forge = p.mirror.Dir, p.Own.Forge
	settings.Project.Name, settings.Project.URL, settings.Project.Branch = p.Name, p.Options.URL(), p.Branch()
	return settings, nil
}
