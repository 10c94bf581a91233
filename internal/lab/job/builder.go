package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"stepwatch/internal/config"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/policy"
)

// Labels whose meaning a job honours.
const (
	LabelSuite   = "suite"
	LabelVariant = "variant"
)

// Origin is where a project's commits are, and what shows that they are the project's own.
type Origin struct {
	// Source is asked for each job, since its credentials expire.
	Source func(context.Context) (Source, error)
	// Branches has the project's own branches. An upload or a comment can name any commit that
	// the source serves, such as a fork's, so without this nothing is trusted.
	Branches func(context.Context) (*git.Repo, error)
	// SameRights says that the code has the caller's rights in any case, as in a CI job.
	SameRights bool
}

// InCheckout is the origin of commits in a repository on this machine.
func InCheckout(repo *git.Repo) Origin {
	return Origin{
		Source:   func(context.Context) (Source, error) { return Source{URL: repo.Dir}, nil },
		Branches: func(context.Context) (*git.Repo, error) { return repo, nil },
	}
}

// OnForge is the origin of a server's project, whose clone tells its own commits from those of forks.
func OnForge(project *connect.Project) Origin {
	mirror := func(ctx context.Context) (*git.Repo, error) { return project.Mirror(ctx) }
	return Origin{Source: SourceOn(project.Forge), Branches: mirror}
}

// SourceOn says where a forge's commits are.
func SourceOn(f forge.Forge) func(context.Context) (Source, error) {
	return func(ctx context.Context) (Source, error) {
		remote, err := f.Remote(ctx)
		return Source{URL: remote.URL, Env: remote.Env}, err
	}
}

// Builder makes the jobs of one project. It alone decides whether a job's code is trusted.
type Builder struct {
	Project  string
	Settings *config.Config
	// Dir is the folder of the settings in the repository, with slashes; empty for the top.
	Dir    string
	Origin Origin
}

// ErrInvalid marks a job that could not be carried out, however often it was tried.
var ErrInvalid = errors.New("invalid job")

type invalid struct{ error }

func (invalid) Is(target error) bool { return target == ErrInvalid }

// Build completes a job of which the caller has said what to measure, and at which commits. The project,
// the source, the policy and the trust come from the builder, whatever was asked. So does the suite, which
// SuiteName or a label picks, unless the job brings files of its own.
func (b Builder) Build(ctx context.Context, spec Spec) (Spec, error) {
	spec.Project, spec.Dir, spec.Policy, spec.Trusted = b.Project, b.Dir, policy.Of(b.Settings), false
	var err error
	if len(spec.Files) == 0 {
		spec.SuiteName, spec.Suite, err = harness.Choose(b.Settings, cmp.Or(spec.SuiteName, spec.Labels[LabelSuite]))
		if err != nil {
			return spec, invalid{err}
		}
	}
	if spec.Variants == nil {
		spec.Variants, _ = VariantsOf(b.Settings, spec.Labels) // any other name is a mere label
	}
	source, err := b.Origin.Source(ctx)
	if err != nil {
		return spec, err
	}
	spec.Source.URL, spec.Source.Env = source.URL, source.Env
	if err := spec.Check(); err != nil {
		return spec, invalid{err}
	}
	spec.Trusted, err = b.Origin.vouchesFor(ctx, &spec)
	return spec, err
}

func (o Origin) vouchesFor(ctx context.Context, spec *Spec) (bool, error) {
	switch {
	case spec.PullRequest != 0 || len(spec.Files) > 0 || len(spec.Args) > 0:
		return false, nil
	case o.SameRights:
		return true, nil
	case o.Branches == nil:
		return false, nil
	}
	repo, err := o.Branches(ctx)
	if err != nil {
		return false, err
	}
	// A clone may also fetch the forge's pull requests, by custom as origin/pr/N.
	ownRefs := []string{"--branches", "--exclude=origin/pr/*", "--exclude=origin/pull/*",
		"--exclude=origin/merge-requests/*", "--remotes=origin"}
	args := slices.Concat([]string{"rev-list", "--max-count=1"}, spec.commits(), []string{"--not"}, ownRefs)
	strays, err := repo.Run(ctx, append(args, "--")...)
	return err == nil && strays == "", ctx.Err() // git also fails on a commit that it lacks
}

// VariantsOf finds the variants that labels name, and reports whether the settings have them all.
func VariantsOf(settings *config.Config, labels map[string]string) (variants []config.Variant, known bool) {
	for _, name := range strings.FieldsFunc(labels[LabelVariant], func(r rune) bool { return r == ',' || r == '+' }) {
		variant, err := settings.Variant(name)
		if err != nil {
			return variants, false
		}
		variants = append(variants, variant)
	}
	return variants, true
}
