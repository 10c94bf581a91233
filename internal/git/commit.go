package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"stepwatch/internal/bench"
)

// ErrNoCommit says that a revision names no commit of this clone.
var ErrNoCommit = errors.New("no such commit")

// maxAncestors is the longest stretch of unmeasured commits that Describe can order a run across.
const maxAncestors = 250

// Resolve returns the full hash of the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	hash, err := r.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() == 1 {
		if r.Shallow(ctx) {
			return "", fmt.Errorf("%w: %q (this clone is shallow; 'git fetch --unshallow' gets the rest)", ErrNoCommit, revision)
		}
		return "", fmt.Errorf("%w: %q", ErrNoCommit, revision)
	}
	return hash, err
}

// Commit describes the commit that a revision names. Its time is the committer's.
func (r *Repo) Commit(ctx context.Context, revision string) (bench.Commit, error) {
	hash, err := r.Resolve(ctx, revision)
	if err != nil {
		return bench.Commit{}, err
	}
	// The raw object names its parent even at the edge of a shallow clone, where git log hides it.
	object, err := r.Run(ctx, "cat-file", "commit", hash)
	if err != nil {
		return bench.Commit{}, err
	}
	header, message, _ := strings.Cut(object, "\n\n")
	subject, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	commit := bench.Commit{Hash: hash, Subject: strings.ToValidUTF8(strings.TrimSpace(subject), "\uFFFD")}
	for line := range strings.Lines(header) {
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, "parent ") && commit.Parent == "":
			commit.Parent = fields[len(fields)-1]
		case strings.HasPrefix(line, "committer ") && len(fields) > 2:
			if seconds, err := strconv.ParseInt(fields[len(fields)-2], 10, 64); err == nil {
				commit.Time = time.Unix(seconds, 0).UTC()
			}
		}
	}
	return commit, nil
}

// Describe fills the commit and the ancestors of a run that measured a revision.
func (r *Repo) Describe(ctx context.Context, revision string) (bench.RunInfo, error) {
	commit, err := r.Commit(ctx, revision)
	if err != nil {
		return bench.RunInfo{}, err
	}
	line, err := r.Run(ctx, "rev-list", "--first-parent", "--skip=2", "--max-count="+strconv.Itoa(maxAncestors), commit.Hash, "--")
	return bench.RunInfo{Commit: commit, Ancestors: strings.Fields(line)}, err
}
