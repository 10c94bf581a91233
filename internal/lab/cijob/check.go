package cijob

import (
	"cmp"
	"context"
	"path"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/profile"
)

// Check is what one job found out about a request with one suite. A job without the
// right to post saves it for one that has, which trusts it no more than a comment.
type Check struct {
	PullRequest int    `json:"pull_request"`
	Head        string `json:"head"`
	// Dir, Suite and Config name what was measured. Suite is empty if the project has just one.
	Dir    string       `json:"dir,omitempty"`
	Suite  string       `json:"suite,omitempty"`
	Config bench.Config `json:"config,omitempty"`
	// Shard has no costs. Plan stands for them, since shards with different costs may miss benchmarks.
	Shard measure.Shard `json:"shard,omitzero"`
	Plan  string        `json:"plan,omitempty"`
	// Job and Place tell which of a matrix's jobs made it.
	Job     string        `json:"job,omitempty"`
	Place   measure.Shard `json:"place,omitzero"`
	Machine job.Machine   `json:"machine"`
	// SetUp are the files from the job's earlier steps, which both sides were given.
	SetUp []string `json:"set_up,omitempty"`

	// A check has one of these three.
	Comparison *measure.Outcome `json:"comparison,omitempty"`
	History    *HistoryCheck    `json:"history,omitempty"`
	Failure    *job.Failure     `json:"failure,omitempty"`
	// Causes explains the largest regressions.
	Causes []profile.Difference `json:"causes,omitempty"`
}

// HistoryCheck is a request's own results, held against the history.
type HistoryCheck struct {
	lab.Recorded
	// Accepted is the gate's answer if any slowdown is intended.
	Accepted policy.Decision `json:"accepted"`
}

func (j *Job) newCheck(request *Request) *Check {
	return &Check{
		PullRequest: request.Number, Head: request.Head, Dir: j.Dir, Config: j.Config,
		Shard: measure.Shard{Index: j.Shard.Index, Count: j.Shard.Count},
		Job:   j.Event.Name, Place: j.Event.Place, Machine: job.ThisMachine(),
	}
}

// Compare measures a request against its merge base, with each of the job's suites.
func (j *Job) Compare(ctx context.Context, request *Request) ([]*Check, error) {
	suites, err := j.SuiteNames()
	if err != nil {
		return nil, err
	}
	if err := j.weighShards(ctx, request.Head); err != nil {
		return nil, err
	}
	var checks []*Check
	for _, suite := range suites {
		check, err := j.compareWith(ctx, request, suite)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	return checks, nil
}

func (j *Job) compareWith(ctx context.Context, request *Request, suite string) (*Check, error) {
	spec := job.Spec{
		Kind: job.Compare, Base: request.Base, Head: request.Head, MergeBase: true,
		SuiteName: suite, Shard: j.Shard, ExplainRegressions: true, DropBuilds: true,
	}
	if request.ref != "" {
		spec.Source.Refs = []string{request.ref}
	}
	outcome, err := j.execute(ctx, "pull-request", spec)
	if err == nil && outcome.Failure != nil && j.lacksSuite(ctx, outcome.Base.Hash, suite) {
		j.logf("the merge base has no such suite, so the head is run alone")
		outcome, err = j.headAlone(ctx, spec)
	}
	if err != nil {
		return nil, err
	}
	check := j.newCheck(request)
	check.Plan, check.Failure = digest(j.Shard.Costs), outcome.Failure
	if check.Failure == nil {
		check.Comparison = cmp.Or(outcome.Comparison, &measure.Outcome{}) // a shard may be empty
	}
	if len(j.Settings.Suites) > 1 {
		check.Suite = suite
	}
	if j.repo.SetUp != nil {
		check.SetUp = j.repo.SetUp.Added
	}
	for _, profiled := range outcome.Profiles {
		check.Causes = append(check.Causes, *profiled.Difference.Brief())
	}
	return check, nil
}

// lacksSuite reports whether a commit is from before the suite was added.
func (j *Job) lacksSuite(ctx context.Context, commit, suite string) bool {
	if commit == "" {
		return false
	}
	if len(j.Settings.Suites) == 0 { // the project's own files are its suite
		_, err := j.repo.Run(ctx, "cat-file", "-e", commit+":"+j.Dir)
		return err != nil
	}
	content, _ := j.repo.Run(ctx, "cat-file", "blob", commit+":"+path.Join(j.Dir, config.FileName))
	settings, err := config.Parse(config.FileName, []byte(content))
	if err != nil {
		return false
	}
	_, has := settings.Suites[suite]
	return !has
}

// headAlone gives a comparison in which every result is new. Limits still apply to those.
func (j *Job) headAlone(ctx context.Context, paired job.Spec) (*job.Outcome, error) {
	spec := job.Spec{Kind: job.Run, Head: paired.Head, SuiteName: paired.SuiteName, Shard: paired.Shard}
	outcome, err := j.execute(ctx, "head", spec)
	if err != nil || outcome.Run == nil {
		return outcome, err
	}
	result := compare.Result{NewResults: outcome.Run.Results, Threshold: policy.Of(j.Settings).Default().Threshold}
	for _, found := range outcome.Run.Results {
		result.OnlyHead = append(result.OnlyHead, found.Key)
	}
	result.Summarise()
	return &job.Outcome{Comparison: &measure.Outcome{Result: result}}, nil
}

// AgainstHistory judges results that an earlier step measured, for a project with no suite. It stores nothing.
func (j *Job) AgainstHistory(ctx context.Context, request *Request, run *bench.Run) (*Check, error) {
	run.PullRequest = max(1, request.Number) // any number keeps it out of the history
	options := lab.RecordOptions{Settings: j.Settings, MainBranch: j.branch.MainBranch, BaseBranch: j.Event.BaseBranch}
	// The job has measured either the head, or the forge's merge of it with the base.
	if checkout, err := j.repo.Commit(ctx, "HEAD"); err == nil && checkout.Hash != request.Head {
		options.BaseCommit = checkout.Parent
	}
	scope := databranch.Scope{
		Configs: []bench.Config{run.Config}, Branches: []string{options.BaseBranch}, Commits: []string{request.Base},
	}
	check := j.newCheck(request)
	err := j.read(ctx, scope, func(c *databranch.Copy) error {
		recorded, err := lab.Record(ctx, c.Project, run, options)
		if err == nil {
			check.History = &HistoryCheck{*recorded, j.ifAccepted(run, recorded)}
		}
		return err
	})
	return check, err
}

// ifAccepted leaves the gate only the limits and the failures.
func (j *Job) ifAccepted(run *bench.Run, recorded *lab.Recorded) policy.Decision {
	evidence := policy.Evidence{Failures: recorded.Failures, Accepted: true}
	for _, result := range run.Results {
		finding := policy.Finding{Measure: result.Measure, Change: bench.Change{After: result.Value}}
		if recorded.Judged > 0 {
			finding.Verdict = bench.Unchanged
		}
		evidence.Findings = append(evidence.Findings, finding)
	}
	return policy.Of(j.Settings).Gate(policy.OnRegression, evidence)
}

// read runs work on part of the history, and pushes nothing.
func (j *Job) read(ctx context.Context, scope databranch.Scope, work func(*databranch.Copy) error) error {
	branch := *j.branch
	branch.ReadOnly, branch.Scope = true, &scope
	return branch.Update(ctx, "", work)
}
