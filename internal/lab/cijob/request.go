package cijob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"stepwatch/internal/forge"
	"stepwatch/internal/measure"
)

// Request is a change that is yet to be merged.
type Request struct {
	// Number is 0 for a branch that has no pull request yet.
	Number int
	// Head is the commit to judge, against its merge base with Base.
	Head, Base string
	Labels     []string
	// Queued says that Head is a merge queue's commit, and not the pull request's own.
	Queued bool

	ref string
	// outdated says that the pull request has moved on from Head.
	outdated bool
}

func (r *Request) thread() forge.Thread { return forge.Thread{Number: r.Number, Pull: true} }

// Request finds the change that the job is to judge. It is nil for a commit that is to be recorded.
func (j *Job) Request(ctx context.Context, options Options) (*Request, error) {
	request := j.Event.Request
	switch {
	case request.Number != 0 || request.Queued:
		if err := j.refresh(ctx, &request); err != nil {
			return nil, err
		}
	case !j.Event.InCI() && options.DryRun != nil:
		return j.localRequest(ctx, options)
	case !j.Event.onGitLab() || j.Event.Branch == j.Event.DefaultBranch || options.Save+options.Post == "":
		return nil, nil
	}
	if request.Base != "" || options.Post != "" {
		return &request, nil
	}
	// A branch's pipeline knows of no base.
	source, err := j.source(ctx)
	if err != nil {
		return nil, err
	}
	branch := cmp.Or(j.Event.BaseBranch, j.branch.MainBranch)
	listed, err := j.repo.Run(ctx, "ls-remote", "--", source.URL, "refs/heads/"+branch)
	request.Base, _, _ = strings.Cut(listed, "\t")
	if err == nil && request.Base == "" {
		err = fmt.Errorf("there is no branch %q to compare with", branch)
	}
	return &request, err
}

// refresh asks the forge for the labels and the head as they are now.
func (j *Job) refresh(ctx context.Context, request *Request) error {
	if j.Forge == nil || request.Number == 0 {
		return nil
	}
	pull, err := j.Forge.PullRequest(ctx, request.Number)
	if errors.Is(err, forge.ErrNotFound) && request.Base != "" {
		return nil // as in a dry run without a token
	}
	if err != nil {
		return err
	}
	request.Labels = pull.Labels
	if !request.Queued {
		request.Head = cmp.Or(request.Head, pull.Head)
		request.Base, request.ref, request.outdated = pull.Base, pull.Ref, pull.Head != request.Head
	}
	return nil
}

// localRequest takes the commits that the main branch lacks for a pull request.
func (j *Job) localRequest(ctx context.Context, options Options) (*Request, error) {
	main := cmp.Or(j.branch.MainBranch, j.repo.MainBranch(ctx))
	if main == "" || j.repo.Branch(ctx) == main {
		return nil, nil
	}
	base, err := measure.MergeBase(ctx, j.repo, main, "")
	if err != nil {
		return nil, err
	}
	if dirty, _ := j.repo.Dirty(ctx); dirty {
		j.logf("warning: a CI job sees only commits, so the uncommitted changes are left out")
	}
	j.Forge = forge.DryRun(nil, options.DryRun)
	head, err := j.repo.Resolve(ctx, "HEAD")
	return &Request{Head: head, Base: base.Revision}, err
}
