package cijob

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
)

// A hidden line with the verdict parts a comment's top from its details. No outside text starts a line.
const verdictStart, verdictEnd = "\n<!-- stepwatch:verdict ", " -->\n\n"

// statusName keeps apart the jobs that each post for themselves.
func (j *Job) statusName() string {
	labels := bench.NewConfig(j.Labels).Title()
	words := []string{"stepwatch", j.Dir, strings.Join(j.Suites, ","), labels, j.Shard.String()}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func (j *Job) commentKey() string { return "check/" + j.statusName() }

// Post sets the commit's status. It comments only if there is news, but keeps an earlier comment up to date.
func (j *Job) Post(ctx context.Context, judgement *Judgement) error {
	request := judgement.request
	if j.Forge == nil {
		return nil
	}
	if err := j.setStatus(ctx, judgement); err != nil {
		return err
	}
	if request.outdated || request.Queued || request.Number == 0 && j.Event.InCI() {
		return nil
	}
	if !judgement.news {
		_, err := forge.FindComment(ctx, j.Forge, request.thread(), j.commentKey())
		if errors.Is(err, forge.ErrNotFound) {
			j.logf("nothing changed, so there is no comment")
			return nil
		}
		if err != nil {
			return err
		}
	}
	top := judgement.commentTop()
	return j.comment(ctx, request, top+judgement.details.MarkdownParts(j.Forge.BodyLimit() - len(top))[0])
}

// setStatus sets none on GitLab. There a status is one more job in the pipeline,
// which fails that whatever the project allows, and the job's own end says as much.
func (j *Job) setStatus(ctx context.Context, judgement *Judgement) error {
	if j.Event.onGitLab() {
		return nil
	}
	return j.Forge.SetStatus(ctx, judgement.request.Head, judgement.Status)
}

func (j *Job) comment(ctx context.Context, request *Request, body string) error {
	_, err := forge.UpsertComment(ctx, j.Forge, request.thread(), j.commentKey(), body)
	return err
}

func (j *Judgement) commentTop() string {
	encoded, _ := json.Marshal(j.verdict) // it has only text and truth values
	return j.top.Markdown() + verdictStart + base64.StdEncoding.EncodeToString(encoded) + verdictEnd
}

// Relabel answers a change of labels from the verdict that the comment keeps. It is nil if there is none for this head.
func (j *Job) Relabel(ctx context.Context, request *Request) (*Judgement, error) {
	if j.Forge == nil {
		return nil, nil
	}
	comment, err := forge.FindComment(ctx, j.Forge, request.thread(), j.commentKey())
	if err != nil && !errors.Is(err, forge.ErrNotFound) {
		return nil, err
	}
	_, rest, _ := strings.Cut(strings.ReplaceAll(comment.Body, "\r", "")+"\n\n", verdictStart)
	encoded, details, _ := strings.Cut(rest, verdictEnd)
	decoded, _ := base64.StdEncoding.DecodeString(encoded)
	judgement := &Judgement{request: request}
	if json.Unmarshal(decoded, &judgement.verdict) != nil || judgement.verdict.Head != request.Head {
		return nil, nil
	}
	j.conclude(judgement)
	if err := j.setStatus(ctx, judgement); err != nil {
		return judgement, err
	}
	return judgement, j.comment(ctx, request, judgement.commentTop()+strings.TrimSpace(details))
}

// Passed fails unless an earlier job has passed the request's head.
func (j *Job) Passed(ctx context.Context, request *Request) error {
	var state forge.State
	var err error
	if j.Forge != nil {
		state, err = j.Forge.StateOf(ctx, request.Head, j.statusName())
	}
	if err == nil && state != forge.Success {
		err = fmt.Errorf("could not judge: no job has passed %s yet, and a label measures nothing", request.Head)
	}
	return err
}
