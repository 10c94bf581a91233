package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"
)

// AlertFilter picks alerts; its zero value picks all.
type AlertFilter struct {
	States []AlertState
	// Before picks alerts with lower numbers, for paging.
	Before int64
	Limit  int
}

// Alerts lists alerts without their changes, newest first.
func (p *Project) Alerts(ctx context.Context, filter AlertFilter) ([]Alert, error) {
	return listAlerts(ctx, p.store, Text(p.Name), filter)
}

// Alert returns an alert with its changes.
func (p *Project) Alert(ctx context.Context, number int64) (*Alert, error) {
	return readAlert(ctx, p.store, Text(p.Name), number)
}

// AlertsAt lists the alerts with a change that a commit was ever taken to have caused, revealed or undone.
func (p *Project) AlertsAt(ctx context.Context, hash string) ([]int64, error) {
	return All(ctx, p.store, Column[int64], "SELECT alert FROM alert_commits WHERE project = ? AND commit_hash = ? ORDER BY alert", Text(p.Name), Text(hash))
}

// AlertEvents returns an alert's log, oldest first.
func (p *Project) AlertEvents(ctx context.Context, number int64) ([]AlertEvent, error) {
	return All(ctx, p.store, func(row Scanner, e *AlertEvent) error {
		return row.Scan(&e.Revision, (*Time)(&e.Time), &e.Kind, &e.Actor, &e.Commit, &e.Note)
	}, "SELECT revision, happened, kind, actor, commit_hash, note FROM alert_events WHERE project = ? AND alert = ? ORDER BY revision", Text(p.Name), number)
}

// SetAlertState triages an alert as accepted, noise or the machine's doing, or
// opens it again. It does nothing to an alert that has that state already.
func (p *Project) SetAlertState(ctx context.Context, number int64, state AlertState, actor, note string) (*Alert, error) {
	if !slices.Contains([]AlertState{AlertOpen, AlertAccepted, AlertNoise, AlertMachine}, state) {
		return nil, fmt.Errorf("%w: an alert can be set to open, accepted, noise or machine, not %q", ErrInvalid, state)
	}
	return p.changeAlert(ctx, number, func(alert *Alert) *AlertEvent {
		if alert.State == state {
			return nil
		}
		if alert.State = state; state == AlertOpen {
			return &AlertEvent{Kind: EventReopened, Actor: actor, Note: note}
		}
		return &AlertEvent{Kind: string(state), Actor: actor, Note: note}
	})
}

// AddAlertEvent logs something of any kind, such as a confirmation or a filed issue.
func (p *Project) AddAlertEvent(ctx context.Context, number int64, event AlertEvent) (*Alert, error) {
	return p.changeAlert(ctx, number, func(*Alert) *AlertEvent { return &event })
}

func (p *Project) changeAlert(ctx context.Context, number int64, change func(*Alert) *AlertEvent) (alert *Alert, err error) {
	err = p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		if alert, err = alerts.Get(ctx, number); err != nil {
			return err
		}
		return alerts.Save(ctx, alert, change(alert))
	})
	return alert, err
}

// AlertTx reads and writes a project's alerts while nobody else can.
type AlertTx struct {
	Tx      *Tx
	project string
}

// UpdateAlerts runs work in a transaction that has the project to itself.
func (p *Project) UpdateAlerts(ctx context.Context, work func(*AlertTx) error) error {
	return p.store.Write(ctx, func(tx *Tx) error {
		if err := p.lockRow(ctx, tx); err != nil {
			return err
		}
		return work(&AlertTx{tx, p.Name})
	})
}

// List is Project.Alerts.
func (a *AlertTx) List(ctx context.Context, filter AlertFilter) ([]Alert, error) {
	return listAlerts(ctx, a.Tx, a.project, filter)
}

// Get is Project.Alert.
func (a *AlertTx) Get(ctx context.Context, number int64) (*Alert, error) {
	return readAlert(ctx, a.Tx, a.project, number)
}

// Save stores an alert with its changes, numbering it if it is new. An event, if given, is logged and raises the revision.
func (a *AlertTx) Save(ctx context.Context, alert *Alert, event *AlertEvent) error {
	now := time.Now().UTC().Truncate(time.Microsecond)
	if event != nil && !event.Time.IsZero() {
		now = event.Time
	}
	if alert.Number == 0 {
		err := a.Tx.QueryRow(ctx, "SELECT coalesce(max(number), 0) + 1 FROM alerts WHERE project = ?", a.project).Scan(&alert.Number)
		if err != nil {
			return err
		}
		alert.Opened = now
	}
	if event != nil {
		alert.Revision, alert.Updated = alert.Revision+1, now
	}
	bare := *alert
	bare.Changes, bare.Past = nil, nil
	summary, err := json.Marshal(bare)
	if err != nil {
		return err
	}
	changes, err := json.Marshal(alertChanges{alert.Changes, alert.Past})
	if err != nil {
		return err
	}
	_, err = a.Tx.Exec(ctx, `INSERT INTO alerts (project, number, state, revision, summary, changes) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (project, number) DO UPDATE
		SET state = excluded.state, revision = excluded.revision, summary = excluded.summary, changes = excluded.changes`,
		a.project, alert.Number, string(alert.State), alert.Revision, string(summary), string(changes))
	if err != nil {
		return err
	}
	if err := a.noteCommits(ctx, alert); err != nil || event == nil {
		return err
	}
	return a.Tx.insertRows(ctx, "alert_events (project, alert, revision, happened, kind, actor, commit_hash, note)", 8,
		[]any{a.project, alert.Number, alert.Revision, Time(now), event.Kind, Text(event.Actor), Text(event.Commit), Text(event.Note)})
}

func (a *AlertTx) noteCommits(ctx context.Context, alert *Alert) error {
	noted := map[string]bool{"": true}
	for _, change := range alert.Changes {
		for _, hash := range []string{change.Commit.Hash, change.RevealedBy, change.FixedBy.Hash, alert.ConvincedBy} {
			if noted[hash] {
				continue
			}
			noted[hash] = true
			_, err := a.Tx.Exec(ctx, "INSERT INTO alert_commits (project, commit_hash, alert) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", a.project, hash, alert.Number)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func listAlerts(ctx context.Context, q Querier, project string, filter AlertFilter) ([]Alert, error) {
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
	return All(ctx, q, func(row Scanner, alert *Alert) error {
		var summary []byte
		if err := row.Scan(&summary); err != nil {
			return err
		}
		return json.Unmarshal(summary, alert)
	}, query+" ORDER BY number DESC LIMIT ?", append(args, filter.Limit)...)
}

func readAlert(ctx context.Context, q Querier, project string, number int64) (*Alert, error) {
	var summary, changes []byte
	err := q.QueryRow(ctx, "SELECT summary, changes FROM alerts WHERE project = ? AND number = ?", project, number).Scan(&summary, &changes)
	if err == ErrNotFound {
		return nil, fmt.Errorf("alert %d is %w", number, err)
	}
	if err != nil {
		return nil, err
	}
	var alert Alert
	if err := json.Unmarshal(summary, &alert); err != nil {
		return nil, q.explain(err)
	}
	return &alert, q.explain(json.Unmarshal(changes, &alert))
}

// alertChanges is the part of an Alert that lists do without.
type alertChanges struct {
	Changes []AlertChange `json:"changes"`
	Past    []AlertChange `json:"past,omitempty"`
}
