package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
)

// task is the work on one request. Nothing in it has to survive a crash.
type task struct {
	*Bot
	request store.BotRequest

	// busy is held during an attempt, and guards the rest.
	busy     sync.Mutex
	comment  forge.Comment
	finished bool
	// shown is what each thread's reply says, so that an unchanged one costs no request.
	shown        map[forge.Thread]forge.Comment
	failingSince time.Time
	retryAt      time.Time
}

// refusal is an answer to a request that trying again would not change.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// claim reports whether an attempt is due, which must then follow.
func (t *task) claim() bool {
	if !t.busy.TryLock() {
		return false
	}
	if t.finished || time.Now().Before(t.retryAt) {
		t.busy.Unlock()
		return false
	}
	return true
}

// attempt takes a step. After a failure it waits about as long as the request has been failing.
func (t *task) attempt(ctx context.Context) {
	defer t.busy.Unlock()
	done, err := t.step(ctx)
	if err == nil {
		t.failingSince = time.Time{}
	} else if t.failingSince.IsZero() {
		t.failingSince = time.Now()
	}
	if err != nil && time.Since(t.failingSince) > patience {
		t.Logger.Error("gave up on a comment", "comment", t.comment.URL, "error", err)
		done, err = true, nil
	}
	if done && err == nil {
		err = t.requests.Finish(ctx, t.request.CommentID)
		t.finished = err == nil
	}
	if err != nil {
		t.warn(ctx, "answering a comment", err, "comment", t.comment.URL)
		t.retryAt = time.Now().Add(min(time.Since(t.failingSince), longestRetry))
	}
}

func (t *task) step(ctx context.Context) (done bool, err error) {
	if err := json.Unmarshal(t.request.Comment, &t.comment); err != nil {
		return false, err
	}
	if len(t.request.Plan) == 0 {
		var refused refusal
		if done, err := t.begin(ctx); errors.As(err, &refused) {
			return true, t.answer(ctx, t.refusalReply(refused))
		} else if done || err != nil {
			return done, err
		}
	}
	var p plan
	if err := json.Unmarshal(t.request.Plan, &p); err != nil {
		return false, err
	}
	return t.follow(ctx, &p)
}

// begin deals with a new request: it ends it, or gives it a plan.
func (t *task) begin(ctx context.Context) (done bool, err error) {
	self, err := t.project.Forge.Self(ctx)
	if err != nil {
		return false, err
	}
	settings, unreadable := t.project.Settings(ctx)
	if unreadable != nil {
		settings = &config.Config{}
	}
	permitted, err := Permitted(ctx, t.project.Forge, settings.Bot, t.comment.Author)
	broken := errors.Is(unreadable, connect.ErrSettings)
	switch {
	case err != nil:
		return false, err
	case !permitted && (unreadable == nil || broken):
		// An answer would let anyone make the bot post.
		t.Logger.Info("ignored a comment from someone without write access", "user", t.comment.Author.Login, "comment", t.comment.URL)
		return true, nil
	case !permitted:
		return false, unreadable
	case broken:
		return false, refusal{unreadable}
	}
	if action := command.Triage(t.comment.Body, self.Login); action != "" {
		err := t.triage(ctx, action)
		return err == nil, err
	}
	if err = unreadable; err == nil {
		done, err = t.prepare(ctx, settings, self)
	}
	if err != nil && !errors.As(err, &refusal{}) && !errors.Is(err, errUnvouched) {
		err = errors.Join(err, t.answer(ctx, delayedReply()))
	}
	return done, err
}

func (t *task) triage(ctx context.Context, action string) error {
	if t.Triager != nil && !t.comment.Thread.Pull {
		switch handled, err := t.Triager.Triage(ctx, t.project.Name, t.comment, action); {
		case errors.Is(err, store.ErrInvalid):
			return refusal{err}
		case handled && err == nil && action == "bisect": // the others close the issue at once
			return t.answer(ctx, bisectingReply())
		case handled || err != nil:
			return err
		}
	}
	return refusef("%s works only on an issue that stepwatch filed for an alert", action)
}

// follow submits the jobs that are missing, and shows how all of them stand.
func (t *task) follow(ctx context.Context, p *plan) (done bool, err error) {
	jobs, done := make([]*queue.Job, len(p.Targets)), true
	for i, target := range p.Targets {
		if jobs[i], err = t.Queue.ByKey(ctx, t.project.Name, t.jobKey(target)); err != nil && !errors.Is(err, queue.ErrNotFound) {
			return false, err
		}
	}
	for i, target := range p.Targets {
		if jobs[i] == nil {
			// Submitting fetches the commits, which can take a while.
			if err := t.acknowledge(ctx, p, jobs); err != nil {
				return false, err
			}
			if jobs[i], err = t.submit(ctx, p, target); err != nil {
				return false, errors.Join(err, t.show(ctx, p, jobs, submitFailedNote))
			}
		}
		if jobs[i].NoWorker && time.Since(jobs[i].Created) > patience {
			if err := t.Queue.Cancel(ctx, jobs[i].ID, "since no worker took it"); err != nil {
				return false, err
			}
		}
		done = done && jobs[i].Ended()
	}
	if err := t.show(ctx, p, jobs, ""); err != nil || !done {
		return false, err
	}
	// The mention needs a comment of its own, since on Gitea one that an edit adds notifies nobody.
	_, err = forge.UpsertComment(ctx, t.project.Forge, t.comment.Thread, fmt.Sprintf("finished-%d", t.comment.ID), t.finishedReply(t.shown[p.Thread].URL).Markdown())
	return true, err
}

func (t *task) jobKey(target string) string { return fmt.Sprintf("bot/%d/%s", t.comment.ID, target) }

func (t *task) submit(ctx context.Context, p *plan, target string) (*queue.Job, error) {
	remote, err := t.project.Forge.Remote(ctx)
	if err != nil {
		return nil, err
	}
	spec := p.Spec
	spec.Target, spec.Source.Env = target, remote.Env
	return t.Queue.Submit(ctx, t.jobKey(target), spec)
}

func (t *task) acknowledge(ctx context.Context, p *plan, jobs []*queue.Job) error {
	if _, posted := t.shown[p.Thread]; posted {
		return nil
	}
	return t.show(ctx, p, jobs, "")
}

// show posts the state of the jobs and, if that goes to a tracking issue, a link to it where the request was made.
func (t *task) show(ctx context.Context, p *plan, jobs []*queue.Job, note string) error {
	posted, err := t.post(ctx, p.Thread, t.progressReply(p, jobs, note))
	if err != nil || p.Thread == t.comment.Thread {
		return err
	}
	return t.answer(ctx, pointerReply(posted.URL))
}

func (t *task) answer(ctx context.Context, reply *document.Document) error {
	_, err := t.post(ctx, t.comment.Thread, reply)
	return err
}

func (t *task) post(ctx context.Context, thread forge.Thread, reply *document.Document) (forge.Comment, error) {
	body := reply.Markdown()
	if last, posted := t.shown[thread]; posted && last.Body == body {
		return last, nil
	}
	posted, err := forge.UpsertComment(ctx, t.project.Forge, thread, fmt.Sprintf("request-%d", t.comment.ID), body)
	if err != nil {
		delete(t.shown, thread)
		return posted, err
	}
	if t.shown == nil {
		t.shown = map[forge.Thread]forge.Comment{}
	}
	posted.Body = body
	t.shown[thread] = posted
	return posted, nil
}
