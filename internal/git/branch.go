package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// Branch is the branch that is checked out, and empty on a detached head.
func (r *Repo) Branch(ctx context.Context) string {
	ref, _ := r.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/")
}

// MainBranch is the remote's default branch, or the first of the usual names that exists, or empty.
func (r *Repo) MainBranch(ctx context.Context) string {
	if ref, err := r.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(ref, "refs/remotes/origin/")
	}
	for _, name := range []string{"main", "master", "trunk"} {
		if refs, _ := r.Run(ctx, "for-each-ref", "refs/heads/"+name, "refs/remotes/origin/"+name); refs != "" {
			return name
		}
	}
	return ""
}

// BranchOf finds a branch whose first-parent line has a commit, as is needed
// on a detached head. It tries the preferred ones first, and is empty if none does.
func (r *Repo) BranchOf(ctx context.Context, hash string, preferred ...string) string {
	output, _ := r.Run(ctx, "for-each-ref", "--contains", hash, "--sort=-committerdate", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
	refs := strings.Fields(output)
	name := func(ref string) string {
		return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/remotes/origin/")
	}
	rank := func(ref string) uint { return uint(slices.Index(preferred, name(ref))) } // -1 sorts last
	slices.SortStableFunc(refs, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	const mostTried = 8
	for _, ref := range refs[:min(len(refs), mostTried)] {
		line, _ := r.Run(ctx, "rev-list", "--first-parent", ref, "--not", hash+"^@", "--")
		if name(ref) != "HEAD" && strings.Contains(line, hash) {
			return name(ref)
		}
	}
	return ""
}
