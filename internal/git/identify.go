package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"stepwatch/internal/bench"
)

// Detached stands for the branch of a commit that is on none, which so stays out of every branch's history.
const Detached = "HEAD"

// Given is what the user says about a run; it overrides git and CI.
type Given struct {
	Commit, Branch string
	PullRequest    int
	// MainBranch is the project's setting.
	MainBranch string
	// Clean says that changes to tracked files have no bearing on the results.
	Clean bool
	// ResultFiles may be tracked and changed without making the tree dirty.
	ResultFiles []string
}

// Identity is the code that a run measured.
type Identity struct {
	// RunInfo has the commit, its ancestors, the branch, the pull request and the dirty mark.
	bench.RunInfo
	// BaseBranch is what a pull request is to be merged into, where CI says so.
	BaseBranch string
	// BaseCommit is what it was merged with, if the forge's made-up merge was measured in place of its head.
	BaseCommit string
	// MainBranch is the setting, or what CI or the clone takes for the default branch; it may be empty.
	MainBranch string
	// Changed lists the files that make the tree dirty.
	Changed []string
}

// Identify works out what was measured in dir from what is given, then the CI's variables, then git.
func Identify(ctx context.Context, dir string, ci CI, given Given) (Identity, error) {
	repo, err := Open(ctx, dir)
	if err != nil {
		hash := cmp.Or(given.Commit, ci.Commit)
		if hash == "" {
			return Identity{}, fmt.Errorf("cannot tell which commit was measured (give it with --commit): %w", err)
		}
		return identity(bench.RunInfo{Commit: bench.Commit{Hash: hash}}, ci, given), nil
	}
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil && !errors.Is(err, ErrNoCommit) {
		return Identity{}, err
	}
	revision := cmp.Or(given.Commit, head, ci.Commit)
	if given.Commit == "" && head == ci.Checkout && ci.Commit != "" {
		revision = ci.Commit // a pull request's head, in place of the made-up merge
	}
	if revision == "" {
		return Identity{}, errors.New("the repository has no commit yet: commit first, or give a label with --commit")
	}
	info, err := repo.Describe(ctx, revision)
	inClone := err == nil
	if errors.Is(err, ErrNoCommit) {
		info = bench.RunInfo{Commit: bench.Commit{Hash: revision}}
	} else if err != nil {
		return Identity{}, err
	}
	if ci.PullRequest == 0 && info.Commit.Hash != ci.Commit && inClone {
		ci.Branch = "" // the job checked out something else, so its branch says nothing
	}
	found := identity(info, ci, given)
	if given.Commit == "" && head != "" && head != info.Commit.Hash {
		merge, err := repo.Commit(ctx, head)
		if err != nil {
			return Identity{}, err
		}
		found.BaseCommit = merge.Parent
	}
	if found.MainBranch == "" {
		found.MainBranch = repo.MainBranch(ctx)
	}
	if found.Branch == "" {
		found.Branch = repo.Branch(ctx)
		if inClone && (found.Branch == "" || info.Commit.Hash != head) {
			found.Branch = cmp.Or(repo.BranchOf(ctx, info.Commit.Hash, found.MainBranch, found.Branch), Detached)
		}
	}
	if !given.Clean && head != "" && (given.Commit == "" || info.Commit.Hash == head) {
		if found.Changed, err = repo.Changed(ctx); err != nil {
			return Identity{}, err
		}
		found.Changed = slices.DeleteFunc(found.Changed, func(name string) bool {
			return repo.within(name, given.ResultFiles)
		})
		found.Dirty = len(found.Changed) > 0
	}
	return found, nil
}

func identity(info bench.RunInfo, ci CI, given Given) Identity {
	info.Branch, info.PullRequest = cmp.Or(given.Branch, ci.Branch), cmp.Or(given.PullRequest, ci.PullRequest)
	return Identity{RunInfo: info, BaseBranch: ci.BaseBranch, MainBranch: cmp.Or(given.MainBranch, ci.DefaultBranch)}
}

// within reports whether a file of the repository is one of the paths, or lies in one.
func (r *Repo) within(name string, paths []string) bool {
	for _, path := range paths {
		target, err := os.Stat(path)
		for at := filepath.FromSlash(name); err == nil && at != "."; at = filepath.Dir(at) {
			if info, err := os.Stat(filepath.Join(r.Dir, at)); err == nil && os.SameFile(info, target) {
				return true
			}
		}
	}
	return false
}
