// Package databranch keeps a project's history and alerts on a git branch, for
// teams with no server.
//
// Files are numbered in order and never change. Two jobs that act on the same
// state therefore pick the same name, and the one that pushes second starts
// again from what the first has pushed. Nothing is merged, and nothing is lost.
package databranch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/store"
)

// Branch is a data branch on a remote.
type Branch struct {
	Name string
	// Remote is asked before each use of the network, since credentials expire.
	Remote func(context.Context) (forge.Remote, error)
	// Project and MainBranch describe the history that the branch holds.
	Project, MainBranch string
	// ReadOnly leaves the remote as it is.
	ReadOnly bool
	// Scope is nil for the whole history. A copy of less may add runs and change alerts, but not earlier runs.
	Scope *Scope
}

// For is the data branch that a project's settings name.
func For(settings *config.Config, remote func(context.Context) (forge.Remote, error), defaultBranch string) *Branch {
	return &Branch{
		Name: settings.Alerts.WithDefaults().DataBranch, Remote: remote,
		Project:    cmp.Or(settings.Project.Name, store.DefaultProject),
		MainBranch: cmp.Or(settings.Project.Branch, defaultBranch),
	}
}

// Copy is the branch's content in a temporary database.
type Copy struct {
	Project *store.Project
	// Database is the database's path.
	Database string

	branch *Branch
	repo   *git.Repo
	// tip is the remote's newest commit as last seen, and "" while the branch does not exist.
	tip string
	// taken are the paths at a tip that other jobs had moved, whose files the ledger does not know.
	taken  map[string]string
	ledger ledger
	marks  marksFile
	index  []indexEntry
	// blamed are the commits that open alerts name, and chosen the indexed runs' files that the copy holds.
	blamed map[string]bool
	chosen map[int]bool
}

// mostTries allows for far more jobs at once than a project's CI runs.
const mostTries = 50

// Update runs work on a copy and pushes what it changed. If another job got in
// the way, work is run again on a fresh copy, so it must be safe to repeat.
func (b *Branch) Update(ctx context.Context, message string, work func(*Copy) error) error {
	scratch, err := os.MkdirTemp("", "stepwatch-data-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	repo := &git.Repo{Dir: scratch}
	if _, err := repo.Run(ctx, "check-ref-format", b.ref()); err != nil {
		return fmt.Errorf("%q is no name for a data branch", b.Name)
	}
	if _, err := repo.Run(ctx, "init", "--quiet", "--bare"); err != nil {
		return err
	}
	try := 0
	attempt := func() (struct{}, error) {
		try++
		c := &Copy{branch: b, repo: repo, Database: filepath.Join(scratch, fmt.Sprintf("history-%d.db", try))}
		err := c.use(ctx, message, work)
		if !errors.Is(err, filer.ErrStale) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	// The pauses are random, so that rivals fall out of step.
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: time.Second, Multiplier: 1.5, RandomizationFactor: 1,
	}
	_, err = backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses), backoff.WithMaxTries(mostTries), backoff.WithMaxElapsedTime(0))
	return err
}

func (b *Branch) ref() string { return "refs/heads/" + b.Name }

func (c *Copy) use(ctx context.Context, message string, work func(*Copy) error) error {
	if err := c.fetch(ctx); err != nil {
		return err
	}
	db, err := store.Open(ctx, c.Database, store.Create)
	if err != nil {
		return err
	}
	defer db.Close()
	// The copy is thrown away after a crash in any case, so no run need wait for the disk.
	if _, err := db.DB().ExecContext(ctx, "PRAGMA synchronous = OFF"); err != nil {
		return err
	}
	c.Project = db.Project(c.branch.Project)
	if err := c.load(ctx); err != nil {
		return fmt.Errorf("reading the branch %s: %w", c.branch.Name, err)
	}
	if err := work(c); err != nil {
		return err
	}
	return c.Push(ctx, message)
}

// Push adds the files for what has changed in the database. It fails with
// filer.ErrStale if another job has added a file of the same name.
func (c *Copy) Push(ctx context.Context, message string) error {
	if c.branch.ReadOnly {
		return nil
	}
	files, err := c.ledger.news(ctx, c.Project, c.branch.Scope == nil)
	if err != nil || len(files) == 0 {
		return err
	}
	for range mostTries {
		if slices.ContainsFunc(files, func(f file) bool { return c.taken[f.path()] != "" }) {
			break
		}
		commit, err := c.commit(ctx, message, files)
		if err != nil {
			return err
		}
		parent := c.tip
		_, refusal := c.network(ctx, "", "push", "--no-thin", remoteName, commit+":"+c.branch.ref())
		if refusal != nil {
			if err := c.fetch(ctx); err != nil {
				return errors.Join(refusal, err)
			}
		}
		switch {
		case refusal == nil || c.tip == commit: // only the answer was lost
			c.tip = commit
			c.ledger.enter(files)
			return nil
		case c.tip == parent:
			return fmt.Errorf("pushing to the branch %s, for which the token needs write access: %w",
				c.branch.Name, refusal)
		}
		if c.taken, err = c.list(ctx); err != nil {
			return err
		}
	}
	return filer.ErrStale
}

// remoteName stands for the remote's address, which may hold a password and so enters no file.
const remoteName = "data"

// network runs a git command that names the remote, with some standard input.
func (c *Copy) network(ctx context.Context, input, subcommand string, args ...string) (string, error) {
	remote, err := c.branch.Remote(ctx)
	if err != nil {
		return "", err
	}
	settings := []string{"-c", "remote." + remoteName + ".url=" + remote.URL, "-c", "gc.auto=0"}
	if input != "" { // asking for files by their hashes, there are no commits to compare
		settings = append(settings, "-c", "fetch.negotiationAlgorithm=noop")
	}
	command := c.repo.Command(ctx, slices.Concat(settings, []string{subcommand}, args)...)
	var stderr bytes.Buffer
	command.Env = append(command.Env, remote.Env...)
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		return "", &git.Error{Subcommand: subcommand, Stderr: string(bytes.TrimSpace(stderr.Bytes())), Err: err}
	}
	return string(output), nil
}

// withoutFiles fetches only the names of files. A server that cannot do so sends them all.
const withoutFiles = "--filter=blob:none"

func (c *Copy) fetch(ctx context.Context) error {
	listed, err := c.network(ctx, "", "ls-remote", remoteName, c.branch.ref())
	if c.tip = ""; err != nil || listed == "" {
		return err
	}
	args := []string{"--quiet", "--no-tags", "--depth=1", remoteName, "+" + c.branch.ref() + ":refs/fetched"}
	if c.branch.Scope != nil {
		args = append(args, withoutFiles)
	}
	if _, err := c.network(ctx, "", "fetch", args...); err != nil {
		return err
	}
	c.tip, err = c.repo.Resolve(ctx, "refs/fetched")
	return err
}

// commit makes a commit on the tip with the files added.
func (c *Copy) commit(ctx context.Context, message string, files []file) (string, error) {
	var script bytes.Buffer
	data := func(content []byte) { fmt.Fprintf(&script, "data %d\n%s\n", len(content), content) }
	fmt.Fprintf(&script, "commit refs/made\ncommitter stepwatch <stepwatch@example.invalid> %d +0000\n",
		time.Now().Unix())
	data([]byte(message + "\n\n[skip ci]"))
	if c.tip != "" {
		fmt.Fprintf(&script, "from %s\n", c.tip)
	}
	for _, file := range files {
		fmt.Fprintf(&script, "M 644 inline %s\n", file.path())
		data(file.content)
	}
	command := c.repo.Command(ctx, "fast-import", "--quiet", "--force")
	command.Stdin = &script
	if output, err := command.CombinedOutput(); err != nil {
		return "", &git.Error{Subcommand: "fast-import", Stderr: string(output), Err: err}
	}
	return c.repo.Resolve(ctx, "refs/made")
}
