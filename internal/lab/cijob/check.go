package cijob

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/policy"
	"stepwatch/internal/profile"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// Check is a pull request's paired comparison with its merge base. A job without
// the right to post saves it for one that has, which trusts it no more than a comment.
type Check struct {
	PullRequest int              `json:"pull_request"`
	Head        string           `json:"head"`
	Machine     job.Machine      `json:"machine"`
	Comparison  *measure.Outcome `json:"comparison,omitempty"`
	Failure     *job.Failure     `json:"failure,omitempty"`
	// Causes explains the largest regressions.
	Causes []profile.Difference `json:"causes,omitempty"`
}

// Compare measures a pull request at the commit that started the job.
func (j *Job) Compare(ctx context.Context, number int, head string) (*Check, error) {
	pull, err := j.Forge.PullRequest(ctx, number)
	if err != nil {
		return nil, err
	}
	spec, err := j.spec(job.Compare, pull.Base, cmp.Or(head, pull.Head))
	if err != nil {
		return nil, err
	}
	spec.MergeBase, spec.Source.Refs = true, []string{pull.Ref}
	spec.ExplainRegressions = true
	outcome, err := j.execute(ctx, "pull-request", spec)
	if err != nil {
		return nil, err
	}
	check := &Check{number, spec.Head, outcome.Machine, outcome.Comparison, outcome.Failure, nil}
	for _, profiled := range outcome.Profiles {
		check.Causes = append(check.Causes, *profiled.Difference.Brief())
	}
	return check, nil
}

// Judgement is a check as people see it.
type Judgement struct {
	Document *document.Document
	Status   forge.Status
	Decision policy.Decision

	check    *Check
	outdated bool
}

// Judge reads a check in the light of its pull request's labels.
func (j *Job) Judge(ctx context.Context, check *Check) (*Judgement, error) {
	pull, err := j.Forge.PullRequest(ctx, check.PullRequest)
	if err != nil {
		return nil, err
	}
	label := j.Settings.Alerts.WithDefaults().AcceptLabel
	judgement := &Judgement{Document: &document.Document{}, check: check, outdated: pull.Head != check.Head}
	title := document.Join("Performance of ", report.CommitLink(j.Settings, check.Head))
	judgement.Document.Add(document.Heading{Level: 1, Text: title})
	if check.Failure != nil || check.Comparison == nil {
		judgement.unmeasured(cmp.Or(check.Failure, &job.Failure{Message: "there is no result"}))
	} else {
		judgement.measured(j.Settings, label, pull.HasLabel(label))
	}
	judgement.Status.Name, judgement.Status.URL = j.checkName(), j.URL
	judgement.Status.State = states[judgement.Decision.Status]
	return judgement, nil
}

var states = map[policy.Status]forge.State{
	policy.Pass: forge.Success, policy.Fail: forge.Failure, policy.Unjudged: forge.Error,
}

func (j *Judgement) unmeasured(failure *job.Failure) {
	j.Decision = policy.Decision{Status: policy.Unjudged, Reasons: []string{failure.Message}}
	j.Status.Description = "could not judge: the benchmarks could not be measured"
	j.Document.Add(document.Say("The benchmarks could not be measured: ", document.Code(failure.Message)))
	j.Document.Add(document.Listing{Content: failure.Output})
}

func (j *Judgement) measured(settings *config.Config, label string, accepted bool) {
	outcome := j.check.Comparison
	evidence := outcome.Evidence()
	evidence.Accepted = accepted
	j.Decision = policy.Of(settings).Gate(policy.OnRegression, evidence)
	j.Document.Add(document.Paragraph{Text: report.ComparisonHeadline(outcome)})
	j.Document.Add(report.Refusal(&j.Decision)...)
	j.Status.Description = describe(j.Decision, &outcome.Result)
	switch {
	case len(j.Decision.Regressed)+len(j.Decision.Undecided) == 0:
	case accepted:
		j.Status.Description += "; accepted by label"
		j.Document.Add(document.Say("The label ", document.Code(label), " accepts the slowdown."))
	case len(j.Decision.Regressed) > 0:
		j.Document.Add(document.Say("If the slowdown is intended, add the label ", document.Code(label), "."))
	default:
		j.Document.Add(document.Say("A larger ", document.Code("budget"), " under ", document.Code("[alerts]"),
			" may settle it. The label ", document.Code(label), " accepts it unjudged."))
	}
	j.Document.Add(report.ComparisonBlocks(&outcome.Result)...)
	j.Document.Add(report.Causes(settings, j.check.Head, j.check.Causes)...)
	j.Document.Add(document.Say("Paired with its merge base on ", document.Code(j.check.Machine.String()), "."))
}

// describe is the one line of a commit's status.
func describe(decision policy.Decision, result *compare.Result) string {
	if err := decision.Err(); err != nil {
		return text.Line(err.Error())
	}
	return fmt.Sprintf("%d slower, %d faster, %d unchanged, %d inconclusive", result.Count(bench.Regression),
		result.Count(bench.Improvement), result.Count(bench.Unchanged), result.Count(bench.Inconclusive))
}

// checkName keeps the checks of a matrix of jobs apart.
func (j *Job) checkName() string {
	return strings.Join(strings.Fields("stepwatch "+j.Dir+" "+j.Suite+" "+bench.NewConfig(j.Labels).Title()), " ")
}

// Post sets the commit's status, and keeps one comment up to date unless the pull request has moved on.
func (j *Job) Post(ctx context.Context, judgement *Judgement) error {
	if err := j.Forge.SetStatus(ctx, judgement.check.Head, judgement.Status); err != nil || judgement.outdated {
		return err
	}
	body := judgement.Document.MarkdownParts(j.Forge.BodyLimit())[0]
	thread := forge.Thread{Number: judgement.check.PullRequest, Pull: true}
	_, err := forge.UpsertComment(ctx, j.Forge, thread, "check/"+j.checkName(), body)
	return err
}

// Save writes the check for another job to post.
func (c *Check) Save(path string) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}

// largestCheck is far above the check of a suite of thousands.
const largestCheck = 64 << 20

// Load reads a check that another job saved. It must be about the commit that the forge
// says that job ran on, and that must be the head of the pull request that it names.
func (j *Job) Load(ctx context.Context, path, head string) (*Check, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var check Check
	if err := json.NewDecoder(io.LimitReader(file, largestCheck)).Decode(&check); err != nil {
		return nil, fmt.Errorf("%s is not a check of at most 64 MiB from 'stepwatch ci --save': %w", path, err)
	}
	pull, err := j.Forge.PullRequest(ctx, check.PullRequest)
	if err != nil {
		return nil, err
	}
	if head == "" || check.Head != head || pull.Head != head {
		return nil, fmt.Errorf("%s is not posted: the job before this one "+
			"did not run on the head of pull request %d", path, check.PullRequest)
	}
	return &check, nil
}
