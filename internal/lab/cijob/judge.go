package cijob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/text"
)

// These keep a comment to one screen, however many jobs there were.
const (
	mostReasons    = 6
	longestReason  = 400
	mostNamedParts = 8
)

// verdict is the gate's answer on a commit, with the accepting label and without.
// The comment keeps it, so that a change of labels needs no measuring.
type verdict struct {
	Head            string
	Plain, Accepted policy.Decision
	// Slower and Undecided say what the label would accept.
	Slower, Undecided bool
	// Tally describes a pass.
	Tally string
}

// Judgement is the one answer to all of a request's checks.
type Judgement struct {
	Status   forge.Status
	Decision policy.Decision
	// Unmeasured is set if a job could not measure at all.
	Unmeasured error

	request *Request
	verdict verdict
	// top gives the verdict, and details its grounds.
	top, details document.Document
	// news says that there is something that people should be told.
	news bool
}

// Document is the judgement for a reader.
func (j *Judgement) Document() *document.Document {
	return &document.Document{Blocks: slices.Concat(j.top.Blocks, j.details.Blocks)}
}

// Judge reads checks in the light of their request's labels. With whole, they must be all that its jobs make.
func (j *Job) Judge(ctx context.Context, request *Request, checks []*Check, whole bool) (*Judgement, error) {
	if err := j.refresh(ctx, request); err != nil {
		return nil, err
	}
	judgement := &Judgement{request: request}
	var parts []*part
	if reasons := gaps(checks); whole && len(reasons) > 0 {
		missing := policy.Decision{Status: policy.Unjudged, Reasons: reasons}
		judgement.verdict.add(&part{plain: missing, accepted: missing}, false)
		judgement.Unmeasured = missing.Err()
	}
	checks = joinShards(checks)
	mixed := slices.ContainsFunc(checks, func(c *Check) bool {
		return c.Config.Platform() != checks[0].Config.Platform()
	})
	for _, check := range checks {
		settings, err := j.settingsOf(check)
		if err != nil {
			return nil, err
		}
		if !whole && check.isEmptyShard() {
			continue
		}
		p := judgePart(settings, check)
		p.name = cmp.Or(check.title(mixed), check.Job, "benchmarks")
		parts = append(parts, p)
		if check.Failure != nil {
			judgement.Unmeasured = errors.New(text.Line(check.Failure.Message))
		}
	}
	slices.SortStableFunc(parts, func(a, b *part) int {
		return cmp.Or(cmp.Compare(b.gravity(), a.gravity()), cmp.Compare(a.name, b.name))
	})
	for _, p := range parts {
		judgement.verdict.add(p, len(parts) > 1)
	}
	judgement.verdict.Head, judgement.verdict.Tally = request.Head, tally(parts)
	judgement.details.Add(layOut(parts)...)
	judgement.news = judgement.Unmeasured != nil || len(parts) > 0 && parts[0].gravity() > 0
	j.conclude(judgement)
	return judgement, nil
}

func (v *verdict) add(p *part, named bool) {
	prefix := ""
	if named {
		prefix = p.name + ": "
	}
	addDecision(&v.Plain, p.plain, prefix)
	addDecision(&v.Accepted, p.accepted, prefix)
	v.Slower = v.Slower || len(p.plain.Regressed) > 0
	v.Undecided = v.Undecided || len(p.plain.Undecided) > 0
}

// addDecision keeps the graver status. One that is unknown is no pass.
func addDecision(sum *policy.Decision, more policy.Decision, prefix string) {
	switch {
	case more.Status == policy.Pass || sum.Status == policy.Fail:
	case more.Status == policy.Fail:
		sum.Status = policy.Fail
	default:
		sum.Status = policy.Unjudged
	}
	for _, reason := range more.Reasons[:min(len(more.Reasons), mostReasons-len(sum.Reasons))] {
		sum.Reasons = append(sum.Reasons, fmt.Sprintf("%.*s", longestReason, text.Line(prefix+reason)))
	}
}

func tally(parts []*part) string {
	counts, first := map[bench.Verdict]int{}, len(parts) > 0
	for _, p := range parts {
		first = first && p.first
		for verdict, count := range p.verdicts {
			counts[verdict] += count
		}
	}
	if first {
		return "there is nothing to compare with yet"
	}
	return fmt.Sprintf("%d slower, %d faster, %d unchanged, %d inconclusive",
		counts[bench.Regression], counts[bench.Improvement], counts[bench.Unchanged], counts[bench.Inconclusive])
}

// layOut shows the gravest part, gives a line to each other that is news, and folds the rest away.
func layOut(parts []*part) []document.Block {
	if len(parts) == 1 {
		return append([]document.Block{document.Say(parts[0].headline)}, parts[0].blocks...)
	}
	var blocks, rest []document.Block
	others := 0
	for i, p := range parts {
		title := document.Join(document.Code(p.name), " ", p.headline)
		switch {
		case p.gravity() == 0 || i >= mostNamedParts:
			others++
			rest = append(rest, document.Say(title))
		case i == 0:
			blocks = append(append(blocks, document.Say(title)), p.blocks...)
		default:
			blocks = append(blocks, document.Details{Summary: title, Blocks: p.blocks})
		}
	}
	if others > 0 {
		summary := document.Join(others, " of ", len(parts), " suites and configurations, in short")
		blocks = append(blocks, document.Details{Summary: summary, Blocks: rest})
	}
	return blocks
}

var states = map[policy.Status]forge.State{
	policy.Pass: forge.Success, policy.Fail: forge.Failure, policy.Unjudged: forge.Error,
}

// conclude picks the answer that the labels call for.
func (j *Job) conclude(judgement *Judgement) {
	v, label := judgement.verdict, j.Settings.Alerts.WithDefaults().AcceptLabel
	accepted := forge.PullRequest{Labels: judgement.request.Labels}.HasLabel(label)
	decision := v.Plain
	if accepted {
		decision = v.Accepted
	}
	decision.Status = cmp.Or(decision.Status, policy.Pass)
	description := v.Tally
	if err := decision.Err(); err != nil {
		description = err.Error()
	}
	top := &judgement.top
	top.Add(document.Heading{Level: 1, Text: document.Join("Performance of ", report.CommitLink(j.Settings, v.Head))})
	top.Add(report.Refusal(&decision)...)
	switch {
	case !v.Slower && !v.Undecided:
	case accepted:
		description += "; accepted by label"
		top.Add(document.Say("The label ", document.Code(label), " accepts the slowdown."))
	case v.Slower:
		top.Add(document.Say("If the slowdown is intended, add the label ", document.Code(label), "."))
	default:
		top.Add(document.Say("A larger ", document.Code("budget"), " under ", document.Code("[alerts]"),
			" may settle it. The label ", document.Code(label), " accepts it unjudged."))
	}
	judgement.Decision = decision
	judgement.Status = forge.Status{
		Name: j.statusName(), Description: description, URL: j.Event.URL, State: states[decision.Status],
	}
}
