package queue

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"log/slog"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"stepwatch/internal/store"
)

// maxAttempts counts the starts that end through no fault of the measured code, such as a lost worker.
const maxAttempts = 4

// ticket is a job's entry in River.
type ticket struct {
	Job int64 `json:"job"`
}

func (ticket) Kind() string { return "experiment" }

func driver(db *store.Store) riverdriver.Driver[*sql.Tx] {
	if db.Postgres() {
		return riverdatabasesql.New(db.DB())
	}
	return riversqlite.New(db.DB())
}

func migrate(ctx context.Context, db *store.Store) error {
	migrator, err := rivermigrate.New(driver(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if _, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		// Another process may have been migrating at the same moment.
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// queueName fits any target's name to the few characters that River allows.
func queueName(target string) string {
	sum := sha256.Sum256([]byte(target))
	return "target-" + hex.EncodeToString(sum[:8])
}

func (q *Queue) newClient() (*river.Client[*sql.Tx], error) {
	config := &river.Config{
		FetchCooldown:          q.pace() / 2,
		FetchPollInterval:      q.pace(),
		JobTimeout:             -1, // each job has its own
		LeaderElectionDisabled: q.remote,
		Logger:                 slog.New(warningsOnly{q.options.Logger.Handler()}),
		MaxAttempts:            maxAttempts,
		PollOnly:               true,
		// River does its upkeep only in a client that has a queue.
		Queues:  map[string]river.QueueConfig{"upkeep": {MaxWorkers: 1}},
		Workers: river.NewWorkers(),
	}
	if q.worker != nil {
		config.Queues = map[string]river.QueueConfig{queueName(""): {MaxWorkers: 1}}
		for _, target := range q.worker.info.Targets {
			config.Queues[queueName(target)] = river.QueueConfig{MaxWorkers: 1}
		}
	}
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, drawn *river.Job[ticket]) error {
		return q.worker.work(ctx, drawn)
	}))
	return river.NewClient(driver(q.db), config)
}

func (q *Queue) issueTicket(ctx context.Context, target string) store.IssueTicket {
	return func(tx *sql.Tx, id int64) (int64, error) {
		issued, err := q.client.InsertTx(ctx, tx, ticket{id}, &river.InsertOpts{Queue: queueName(target)})
		if err != nil {
			return 0, err
		}
		return issued.Job.ID, nil
	}
}

// warningsOnly keeps River's regular counts of jobs out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
