package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
)

// AlertFilter picks alerts; its zero value picks all.
type AlertFilter struct {
	States []alert.State
	// Before picks alerts with lower numbers, for paging.
	Before int64
	Limit  int
}

// Alerts lists alerts without their changes, newest first.
func (p *Project) Alerts(ctx context.Context, filter AlertFilter) ([]alert.Alert, error) {
	return listAlerts(ctx, p.store, Text(p.Name), filter)
}

// Alert returns an alert with its changes.
func (p *Project) Alert(ctx context.Context, number int64) (*alert.Alert, error) {
	return readAlert(ctx, p.store, Text(p.Name), number)
}

// AlertsAt lists the alerts with a change that a commit was ever taken to have caused, revealed or undone.
func (p *Project) AlertsAt(ctx context.Context, hash string) ([]int64, error) {
	return All(ctx, p.store, Column[int64], "SELECT alert FROM alert_commits WHERE project = ? AND commit_hash = ? ORDER BY alert", Text(p.Name), Text(hash))
}

// AlertEvents returns an alert's log, oldest first.
func (p *Project) AlertEvents(ctx context.Context, number int64) ([]alert.Event, error) {
	return All(ctx, p.store, func(row Scanner, e *alert.Event) error {
		return row.Scan(&e.Revision, (*Time)(&e.Time), &e.Kind, &e.Actor, &e.Commit, &e.Note)
	}, "SELECT revision, happened, kind, actor, commit_hash, note FROM alert_events WHERE project = ? AND alert = ? ORDER BY revision", Text(p.Name), number)
}

// StepAlert gives an alert one piece of evidence.
func (p *Project) StepAlert(ctx context.Context, number int64, evidence alert.Evidence) error {
	return p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		stored, err := alerts.Get(ctx, number)
		if err != nil {
			return err
		}
		outcome, err := alert.Step(stored, evidence)
		if err != nil {
			return err
		}
		if err := alerts.Commit(ctx, outcome); err != nil {
			return err
		}
		return alerts.Separate(ctx)
	})
}

// AddAlertEvent logs something that changes no state, such as a filed issue.
func (p *Project) AddAlertEvent(ctx context.Context, number int64, event alert.Event) error {
	return p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		stored, err := alerts.Get(ctx, number)
		if err != nil {
			return err
		}
		return alerts.Save(ctx, stored, &event)
	})
}

// AlertTx reads and writes a project's alerts while nobody else can.
type AlertTx struct {
	Tx      *Tx
	project string
	// keys are those of all alerts, once a new one has needed them.
	keys map[string]bool
}

// UpdateAlerts runs work in a transaction that has the project to itself.
func (p *Project) UpdateAlerts(ctx context.Context, work func(*AlertTx) error) error {
	return p.store.Write(ctx, func(tx *Tx) error {
		if err := p.lockRow(ctx, tx); err != nil {
			return err
		}
		return work(&AlertTx{Tx: tx, project: p.Name})
	})
}

// List is Project.Alerts.
func (a *AlertTx) List(ctx context.Context, filter AlertFilter) ([]alert.Alert, error) {
	return listAlerts(ctx, a.Tx, a.project, filter)
}

// Get is Project.Alert.
func (a *AlertTx) Get(ctx context.Context, number int64) (*alert.Alert, error) {
	return readAlert(ctx, a.Tx, a.project, number)
}

// Commit stores the outcome of a step. It fills in a new alert's number and key, and each event's revision and time.
func (a *AlertTx) Commit(ctx context.Context, outcome alert.Outcome) error {
	stored := outcome.Alert
	if stored.Number == 0 {
		if err := a.giveKey(ctx, stored); err != nil {
			return err
		}
	}
	if len(outcome.Events) == 0 {
		return a.Save(ctx, stored, nil)
	}
	for i := range outcome.Events {
		event := &outcome.Events[i]
		if err := a.Save(ctx, stored, event); err != nil {
			return err
		}
		event.Revision, event.Time = stored.Revision, stored.Updated
	}
	if outcome.Split == nil {
		return nil
	}
	return a.Commit(ctx, *outcome.Split)
}

// Separate stores what alert.Separate makes of the open alerts. It follows a judgement or a measurement.
func (a *AlertTx) Separate(ctx context.Context) error {
	listed, err := a.List(ctx, AlertFilter{States: []alert.State{alert.Open}})
	if err != nil || len(listed) < 2 {
		return err
	}
	open := make([]*alert.Alert, len(listed))
	for i := range listed {
		open[i], err = a.Get(ctx, listed[i].Number)
		if err != nil {
			return err
		}
	}
	for _, outcome := range alert.Separate(open) {
		if err := a.Commit(ctx, outcome); err != nil {
			return err
		}
	}
	return nil
}

func (a *AlertTx) giveKey(ctx context.Context, fresh *alert.Alert) error {
	if a.keys == nil {
		all, err := a.List(ctx, AlertFilter{})
		if err != nil {
			return err
		}
		a.keys = map[string]bool{}
		for _, listed := range all {
			a.keys[listed.Key] = true
		}
	}
	stem := fmt.Sprintf("%s-%s", fresh.Verdict, bench.ShortHash(fresh.Commit.Hash))
	fresh.Key = stem
	for n := 2; a.keys[fresh.Key]; n++ {
		fresh.Key = fmt.Sprintf("%s-%d", stem, n)
	}
	a.keys[fresh.Key] = true
	return nil
}

// Save stores an alert with its changes, numbering it if it is new. An event, if given, is logged and raises the revision.
func (a *AlertTx) Save(ctx context.Context, stored *alert.Alert, event *alert.Event) error {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if event != nil && !event.Time.IsZero() {
		now = event.Time
	}
	if stored.Number == 0 {
		err := a.Tx.QueryRow(ctx, "SELECT coalesce(max(number), 0) + 1 FROM alerts WHERE project = ?", a.project).Scan(&stored.Number)
		if err != nil {
			return err
		}
		stored.Opened = now
	}
	if event != nil {
		stored.Revision, stored.Updated = stored.Revision+1, now
	}
	bare := *stored
	bare.Changes, bare.Past = nil, nil
	summary, err := json.Marshal(bare)
	if err != nil {
		return err
	}
	changes, err := json.Marshal(alertChanges{stored.Changes, stored.Past})
	if err != nil {
		return err
	}
	_, err = a.Tx.Exec(ctx, `INSERT INTO alerts (project, number, state, revision, summary, changes) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (project, number) DO UPDATE
		SET state = excluded.state, revision = excluded.revision, summary = excluded.summary, changes = excluded.changes`,
		a.project, stored.Number, string(stored.State), stored.Revision, string(summary), string(changes))
	if err != nil {
		return err
	}
	if err := a.noteCommits(ctx, stored); err != nil || event == nil {
		return err
	}
	return a.Tx.insertRows(ctx, "alert_events (project, alert, revision, happened, kind, actor, commit_hash, note)", 8,
		[]any{a.project, stored.Number, stored.Revision, Time(now), event.Kind, Text(event.Actor), Text(event.Commit), Text(event.Note)})
}

func (a *AlertTx) noteCommits(ctx context.Context, stored *alert.Alert) error {
	noted := map[string]bool{"": true}
	for _, change := range stored.Changes {
		first := change.Estimate().Commit.Hash
		for _, hash := range []string{change.Commit.Hash, first, change.RevealedBy, change.FixedBy.Hash, stored.ConvincedBy} {
			if noted[hash] {
				continue
			}
			noted[hash] = true
			_, err := a.Tx.Exec(ctx, "INSERT INTO alert_commits (project, commit_hash, alert) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", a.project, hash, stored.Number)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func listAlerts(ctx context.Context, q Querier, project string, filter AlertFilter) ([]alert.Alert, error) {
	query, args := "SELECT summary FROM alerts WHERE project = ?", []any{project}
	if len(filter.States) > 0 {
		query += " AND state IN (" + placeholders(len(filter.States)) + ")"
		for _, state := range filter.States {
			args = append(args, Text(string(state)))
		}
	}
	if filter.Before != 0 {
		query, args = query+" AND number < ?", append(args, filter.Before)
	}
	if filter.Limit <= 0 {
		filter.Limit = math.MaxInt32
	}
	return All(ctx, q, func(row Scanner, stored *alert.Alert) error {
		var summary []byte
		if err := row.Scan(&summary); err != nil {
			return err
		}
		return json.Unmarshal(summary, stored)
	}, query+" ORDER BY number DESC LIMIT ?", append(args, filter.Limit)...)
}

func readAlert(ctx context.Context, q Querier, project string, number int64) (*alert.Alert, error) {
	var summary, changes []byte
	err := q.QueryRow(ctx, "SELECT summary, changes FROM alerts WHERE project = ? AND number = ?", project, number).Scan(&summary, &changes)
	if err == ErrNotFound {
		return nil, fmt.Errorf("alert %d is %w", number, err)
	}
	if err != nil {
		return nil, err
	}
	var stored alert.Alert
	if err := json.Unmarshal(summary, &stored); err != nil {
		return nil, q.explain(err)
	}
	err = json.Unmarshal(changes, &stored)
	rebaseAlert(&stored)
	return &stored, q.explain(err)
}

// alertChanges is the part of an Alert that lists do without.
type alertChanges struct {
	Changes []alert.Change `json:"changes"`
	Past    []alert.Change `json:"past,omitempty"`
}
