// Package git asks the git program about commits, branches and working trees.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// ErrNoRepository says that a folder is in no repository, or that git is not installed.
var ErrNoRepository = errors.New("not in a git repository")

// Repo is a repository.
type Repo struct {
	// Dir is the top of the working tree, or the repository itself if it is bare.
	Dir string
	// Env is added for git alone, and may hold credentials.
	Env []string
	// SetUp is set for a CI job's own clone.
	SetUp *SetUp
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	here := &Repo{Dir: dir}
	top, err := here.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil && strings.Contains(err.Error(), "must be run in a work tree") {
		top, err = here.Run(ctx, "rev-parse", "--absolute-git-dir")
	}
	switch {
	case err == nil:
		return &Repo{Dir: filepath.FromSlash(top)}, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w: git is not installed", ErrNoRepository)
	case strings.Contains(err.Error(), "not a git repository"):
		return nil, ErrNoRepository
	}
	return nil, err
}

// Command prepares git in the repository. It never prompts, and its messages are in English.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	if r.inCIWorkspace() { // in a container, that belongs to another user
		args = append([]string{"-c", "safe.directory=*"}, args...)
	}
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.Dir
	command.Env = append(os.Environ(), "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0")
	command.Env = append(command.Env, r.Env...)
	return command
}

// Run runs git and returns its output without the last line break.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	return outputOf(ctx, r.Command(ctx, args...), args[0])
}

func outputOf(ctx context.Context, command *exec.Cmd, subcommand string) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return "", &Error{Subcommand: subcommand, Stderr: strings.TrimSpace(stderr.String()), Err: err}
	}
	return strings.TrimRight(string(output), "\r\n"), nil
}

// Error is a git command that failed.
type Error struct {
	Subcommand, Stderr string
	Err                error
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: %v", e.Subcommand, e.Err)
	}
	return fmt.Sprintf("git %s: %s", e.Subcommand, strings.TrimPrefix(e.Stderr, "fatal: "))
}

func (e *Error) Unwrap() error { return e.Err }

// Changed lists the tracked files that differ from HEAD, relative to the top.
// Untracked files do not count, since result files and build output are among
// them; nor does the folder .stepwatch.
func (r *Repo) Changed(ctx context.Context) ([]string, error) {
	output, err := r.Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no",
		"--ignore-submodules=untracked", "--", ".", ":(exclude,glob)**/.stepwatch/**")
	var files []string
	for entry := range strings.SplitSeq(output, "\x00") {
		if len(entry) > len("XY ") {
			files = append(files, entry[len("XY "):])
		}
	}
	return files, err
}

// Dirty reports whether any tracked file has changed.
func (r *Repo) Dirty(ctx context.Context) (bool, error) {
	files, err := r.Changed(ctx)
	return len(files) > 0, err
}

// Shallow reports whether the clone lacks older history.
func (r *Repo) Shallow(ctx context.Context) bool {
	answer, _ := r.Run(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}
