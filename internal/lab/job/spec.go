// Package job describes an experiment on pinned commits of a repository, and
// carries it out in a sandbox. It knows of no queue.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
)

// Kind is one of the command line's experiments.
type Kind string

// The kinds of job.
const (
	// Run measures Head once. Its results enter the history if the job is trusted and names a branch.
	Run Kind = "run"
	// Compare measures Base against Head in pairs.
	Compare Kind = "compare"
	// Bisect looks for the commit behind a change from Base to Head.
	Bisect Kind = "bisect"
	// Profile samples Head.
	Profile Kind = "profile"
)

// DefaultTimeout bounds a job that states no time-out of its own.
const DefaultTimeout = 2 * time.Hour

// Spec is all that a worker needs to know. The server writes it, and nothing
// in the measured commits can change it.
type Spec struct {
	Project string `json:"project"`
	Kind    Kind   `json:"kind"`
	// Target names the workers that may take the job. Empty means any.
	Target string `json:"target,omitempty"`
	// Title says in a line what the job is for.
	Title string `json:"title,omitempty"`

	Source Source `json:"source"`
	// Base and Head are full hashes. Run and Profile have no Base.
	Base string `json:"base,omitempty"`
	Head string `json:"head"`
	// MergeBase measures the merge base of Base and Head in place of Base.
	MergeBase bool `json:"merge_base,omitempty"`

	// Branch and PullRequest say where Head is from.
	Branch      string `json:"branch,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`
	// Labels join the worker's OS and architecture in the configuration of a Run.
	Labels map[string]string `json:"labels,omitempty"`

	// Dir is the folder of stepwatch.toml in the repository, with slashes; empty for the top.
	Dir string `json:"dir,omitempty"`
	// SuiteName and Suite come from the settings on the base branch.
	SuiteName string       `json:"suite_name,omitempty"`
	Suite     config.Suite `json:"suite"`
	// Variants apply to both sides, in order.
	Variants []config.Variant `json:"variants,omitempty"`
	// Cases are the full names of the benchmarks to measure. None means all.
	Cases []string `json:"cases,omitempty"`
	// Shard is the part of the suite to measure, and Instructions adds a count of those to each case.
	Shard        measure.Shard `json:"shard,omitzero"`
	Instructions bool          `json:"instructions,omitempty"`
	// Key is the series that Bisect follows.
	Key bench.Key `json:"key,omitzero"`
	// Files are written into each side before it is built. Names are relative to Dir, with slashes.
	Files map[string]string `json:"files,omitempty"`
	// Args are passed to the harness, each as one word.
	Args []string `json:"args,omitempty"`

	// Profiler adds a profile of both sides to a Compare. Events are the events to sample.
	Profiler bool     `json:"profiler,omitempty"`
	Events   []string `json:"events,omitempty"`
	// ExplainRegressions adds those profiles only for what regressed.
	ExplainRegressions bool `json:"explain_regressions,omitempty"`

	// DropBuilds leaves the built sides out of the artifacts.
	DropBuilds bool `json:"drop_builds,omitempty"`

	Policy policy.Policy `json:"policy,omitzero"`
	// Threshold is all the policy that a job stored by an earlier release has; zero meant the default.
	Threshold float64 `json:"threshold,omitempty"`
	// Budget is that of compare; zero means its default.
	Budget  time.Duration `json:"budget,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`

	// Trusted says that all the code is from the project's own branches. Other
	// code needs a sandbox, has caches of its own and never enters the history.
	Trusted bool `json:"trusted,omitempty"`
}

// Source says where the commits are.
type Source struct {
	// URL is an address to fetch from, without a password, or a folder.
	URL string `json:"url"`
	// Refs lead to commits that no branch has, such as "refs/pull/7/head".
	Refs []string `json:"refs,omitempty"`
	// Env authenticates git to a private repository. It is never stored: the
	// queue fetches on the server, and sends the worker the commits.
	Env []string `json:"-"`
	// Pack holds those commits, as the function Pack made them.
	Pack []byte `json:"-"`
}

// Limit is the job's time-out.
func (s *Spec) Limit() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

func (s *Spec) policy() policy.Policy {
	if s.Threshold > 0 {
		return policy.Uniform(s.Threshold)
	}
	return s.Policy
}

// Check reports why a job could not be carried out, if that is plain from its description.
func (s *Spec) Check() error {
	paired := s.Kind == Compare || s.Kind == Bisect
	switch {
	case !paired && s.Kind != Run && s.Kind != Profile:
		return fmt.Errorf("%q is no kind of job: choose run, compare, bisect or profile", s.Kind)
	case !isHash(s.Head):
		return fmt.Errorf("the head of a job must be a full commit hash, not %q", s.Head)
	case paired && !isHash(s.Base):
		return fmt.Errorf("the base of a %s job must be a full commit hash, not %q", s.Kind, s.Base)
	case !paired && s.Base != "":
		return fmt.Errorf("a %s job has no base", s.Kind)
	case !s.Suite.With(s.Variants...).Runnable():
		return errors.New("the job's suite has no run command")
	case s.Trusted && s.PullRequest != 0:
		return errors.New("a job on a pull request cannot be trusted")
	case s.Timeout < 0 || s.Budget < 0:
		return errors.New("a job's time-out and budget cannot be negative")
	case s.Dir != "" && s.Dir != "." && !isInside(s.Dir):
		return fmt.Errorf("the folder %q is outside the repository", s.Dir)
	}
	for name := range s.Files {
		if !isInside(name) {
			return fmt.Errorf("the file %q is outside the repository", name)
		}
	}
	return s.Source.check()
}

func (s *Source) check() error {
	if s.URL == "" || strings.HasPrefix(s.URL, "-") {
		return fmt.Errorf("%q is not the address of a repository", s.URL)
	}
	if address, err := url.Parse(s.URL); err == nil && address.User != nil && strings.HasPrefix(address.Scheme, "http") {
		return errors.New("the repository's address holds credentials, which would reach the worker")
	}
	for _, ref := range s.Refs {
		if !strings.HasPrefix(ref, "refs/") || strings.ContainsAny(ref, ":* \n") {
			return fmt.Errorf("%q is not the full name of a ref", ref)
		}
	}
	return nil
}

func isHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func isInside(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsAny(name, `\:`) &&
		!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}
