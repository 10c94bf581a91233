// Package bot answers requests for benchmarks that people make in comments.
//
// A comment is first only stored. A loop then takes each stored request a step
// further, and every step can be repeated: jobs are submitted under a key, and the
// reply is posted under a marker. So a crash at any point loses and doubles nothing.
package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"stepwatch/internal/forge"
	"stepwatch/internal/lab/bot/command"
	"stepwatch/internal/lab/connect"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/wait"
)

const (
	defaultPoll = time.Minute
	// pollOverlap covers a forge's clock that is behind this one.
	pollOverlap = 5 * time.Minute
	// patience is the age at which a comment is no longer taken up, and how long a request may be stuck.
	patience = 24 * time.Hour
	// memory is how long a finished request is remembered. It outlasts patience, so none can come back.
	memory       = 7 * patience
	stepEvery    = 500 * time.Millisecond
	longestRetry = 5 * time.Minute
	stepsAtOnce  = 8
)

// Triager acts on accept, noise or bisect in a comment on an issue. It may be called
// more than once for a comment, and reports false if the issue is not an alert's.
// An error that is store.ErrInvalid is the answer to the comment.
type Triager interface {
	Triage(ctx context.Context, project string, comment forge.Comment, action string) (handled bool, err error)
}

// Options are what the bot works with.
type Options struct {
	Store *store.Store
	Queue *queue.Queue
	// JobURL and ArtifactURL give addresses on the server.
	JobURL      func(job int64) string
	ArtifactURL func(job int64, name string) string
	// Triager and Logger may be nil.
	Triager Triager
	Logger  *slog.Logger
}

// Bot serves one project.
type Bot struct {
	Options
	project  *connect.Project
	requests *store.BotRequests
	began    time.Time
	wake     chan struct{}
	// login is that of the bot's account, once a poll has learnt it.
	login atomic.Value
}

// New prepares a project's bot. The first time, it notes that earlier comments are not to be answered.
func New(ctx context.Context, project *connect.Project, options Options) (*Bot, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("project", project.Name)
	b := &Bot{Options: options, project: project, requests: options.Store.BotRequests(project.Name), wake: make(chan struct{}, 1)}
	b.login.Store(command.Name)
	var err error
	b.began, _, err = b.requests.Polled(ctx, time.Now())
	return b, err
}

// Run polls the forge and works on requests until ctx ends.
func (b *Bot) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { b.keepPolling(ctx) })
	tasks, slots := map[int64]*task{}, make(chan struct{}, stepsAtOnce)
	for ctx.Err() == nil {
		tasks = b.refresh(ctx, tasks)
		for _, t := range tasks {
			if t.claim() {
				running.Go(func() {
					slots <- struct{}{}
					defer func() { <-slots }()
					t.attempt(ctx)
				})
			}
		}
		select {
		case <-ctx.Done():
		case <-b.wake:
		case <-time.After(stepEvery):
		}
	}
}

// refresh gives each open request a task, and keeps those under way.
func (b *Bot) refresh(ctx context.Context, known map[int64]*task) map[int64]*task {
	open, err := b.requests.Open(ctx)
	if err != nil {
		b.warn(ctx, "reading the bot's requests", err)
		return known
	}
	tasks := map[int64]*task{}
	for _, request := range open {
		if tasks[request.CommentID] = known[request.CommentID]; known[request.CommentID] == nil {
			tasks[request.CommentID] = &task{Bot: b, request: request}
		}
	}
	return tasks
}

func (b *Bot) warn(ctx context.Context, doing string, err error, details ...any) {
	if ctx.Err() == nil {
		b.Logger.Warn(doing+" failed, and will be tried again", append(details, "error", err)...)
	}
}

// receive stores a comment if it is for the bot. It never waits for the forge.
func (b *Bot) receive(ctx context.Context, comment forge.Comment) error {
	fresh := comment.Created.Unix() >= b.began.Unix() && time.Since(comment.Created) < patience
	// Maintainers can edit anyone's comment, and an edit can be made long after the commit was seen.
	if !fresh || comment.Edited || comment.Author.ID <= 0 || forge.MarkerOf(comment.Body) != "" || !command.Addressed(comment.Body, b.login.Load().(string)) {
		return nil
	}
	encoded, err := json.Marshal(comment)
	if err != nil {
		return err
	}
	added, err := b.requests.Add(ctx, store.BotRequest{CommentID: comment.ID, AuthorID: comment.Author.ID, Comment: encoded, Received: time.Now()})
	if added {
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
	return err
}

func (b *Bot) keepPolling(ctx context.Context) {
	failing := false
	wait.Repeat(ctx, cmp.Or(b.project.Own.Forge.Poll.Duration, defaultPoll), func() {
		err := b.poll(ctx)
		if err != nil && !failing {
			b.warn(ctx, "polling the forge", err)
		}
		failing = err != nil
	})
}

// poll finds the comments that no webhook brought, also those made while the server was down.
func (b *Bot) poll(ctx context.Context) error {
	self, err := b.project.Forge.Self(ctx)
	if err != nil {
		return err
	}
	b.login.Store(self.Login)
	now := time.Now()
	_, polled, err := b.requests.Polled(ctx, now)
	if err != nil {
		return err
	}
	comments, err := b.project.Forge.RecentComments(ctx, now.Add(-min(now.Sub(polled)+pollOverlap, patience)))
	if err != nil {
		return err
	}
	for _, comment := range comments {
		if err := b.receive(ctx, comment); err != nil {
			return err
		}
	}
	return b.requests.SetPolled(ctx, now, now.Add(-memory))
}
