package store

import (
	"context"
	"errors"
	"time"
)

// ErrOverQuota says that a person has started all the jobs that they may for now.
var ErrOverQuota = errors.New("the quota is used up")

// BotRequest is a comment that addresses the bot. The store does not look into Comment or Plan.
type BotRequest struct {
	CommentID, AuthorID int64
	Comment, Plan       []byte
	Received            time.Time
}

// BotRequests is the bot's memory of one project.
type BotRequests struct {
	store   *Store
	project string
}

// BotRequests opens the bot's memory of a project.
func (s *Store) BotRequests(project string) *BotRequests { return &BotRequests{s, project} }

// Add remembers a request, and reports whether it is new.
func (b *BotRequests) Add(ctx context.Context, request BotRequest) (bool, error) {
	added, err := b.store.Exec(ctx, `INSERT INTO bot_requests (project, comment_id, author_id, comment, received)
		VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, b.project, request.CommentID, request.AuthorID, request.Comment, Time(request.Received))
	return added > 0, err
}

// Open lists the requests that are not finished, oldest first.
func (b *BotRequests) Open(ctx context.Context) ([]BotRequest, error) {
	return All(ctx, b.store, func(row Scanner, r *BotRequest) error {
		return row.Scan(&r.CommentID, &r.AuthorID, &r.Comment, &r.Plan, (*Time)(&r.Received))
	}, `SELECT comment_id, author_id, comment, plan, received FROM bot_requests
		WHERE project = ? AND finished = FALSE ORDER BY received, comment_id`, b.project)
}

// SetPlan gives a request its plan, unless it has one, and returns the plan that holds. It fails with
// ErrOverQuota if that would take its author above quota jobs in the day up to the request.
func (b *BotRequests) SetPlan(ctx context.Context, request BotRequest, jobs, quota int) (plan []byte, err error) {
	err = b.store.Write(ctx, func(tx *Tx) error {
		// Touching the project's row makes servers that share a database take turns.
		if _, err := tx.Exec(ctx, "UPDATE bot_polls SET began = began WHERE project = ?", b.project); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE bot_requests SET plan = ?, jobs = ? WHERE project = ? AND comment_id = ? AND plan IS NULL
			AND (SELECT COALESCE(SUM(jobs), 0) FROM bot_requests WHERE project = ? AND author_id = ? AND received > ?) <= ?`,
			request.Plan, jobs, b.project, request.CommentID, b.project, request.AuthorID, Time(request.Received.Add(-24*time.Hour)), quota-jobs); err != nil {
			return err
		}
		return tx.QueryRow(ctx, "SELECT plan FROM bot_requests WHERE project = ? AND comment_id = ?", b.project, request.CommentID).Scan(&plan)
	})
	if err == nil && len(plan) == 0 {
		err = ErrOverQuota
	}
	return plan, err
}

// Finish ends a request, and keeps only what tells that it was seen.
func (b *BotRequests) Finish(ctx context.Context, commentID int64) error {
	_, err := b.store.Exec(ctx, "UPDATE bot_requests SET finished = TRUE, comment = ? WHERE project = ? AND comment_id = ?", []byte("{}"), b.project, commentID)
	return err
}

// Polled returns when the project was first connected, which is now if it never was, and when it was last polled.
func (b *BotRequests) Polled(ctx context.Context, now time.Time) (began, polled time.Time, err error) {
	if _, err = b.store.Exec(ctx, "INSERT INTO bot_polls VALUES (?, ?, ?) ON CONFLICT DO NOTHING", b.project, Time(now), Time(now)); err == nil {
		err = b.store.QueryRow(ctx, "SELECT began, polled FROM bot_polls WHERE project = ?", b.project).Scan((*Time)(&began), (*Time)(&polled))
	}
	return began, polled, err
}

// SetPolled records a poll, and forgets the finished requests from before a time.
func (b *BotRequests) SetPolled(ctx context.Context, polled, forgetBefore time.Time) error {
	return b.store.Write(ctx, func(tx *Tx) error {
		if _, err := tx.Exec(ctx, "UPDATE bot_polls SET polled = ? WHERE project = ?", Time(polled), b.project); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "DELETE FROM bot_requests WHERE project = ? AND finished = TRUE AND received < ?", b.project, Time(forgetBefore))
		return err
	})
}
