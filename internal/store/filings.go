package store

import (
	"context"
	"encoding/json"
	"errors"
)

// Filing is the state of the work on one alert.
type Filing struct {
	Alert int64 `json:"alert"`
	// Version counts the saves, and is 0 before the first.
	Version int64 `json:"version"`
	// Issue is the number of the alert's issue, or 0.
	Issue   int             `json:"issue,omitempty"`
	Settled string          `json:"settled,omitempty"`
	Dossier json.RawMessage `json:"dossier"`
}

// ErrOvertaken says that another process saved a filing first.
var ErrOvertaken = errors.New("another process is working on this alert")

// Filings lists the filings without their dossiers, by alert.
func (p *Project) Filings(ctx context.Context) ([]Filing, error) {
	return All(ctx, p.store, func(row Scanner, f *Filing) error { return row.Scan(&f.Alert, &f.Version, &f.Issue, &f.Settled) },
		"SELECT alert, version, issue, settled FROM filings WHERE project = ? ORDER BY alert", Text(p.Name))
}

// Filing returns an alert's filing, which is empty if none was saved.
func (p *Project) Filing(ctx context.Context, alert int64) (Filing, error) {
	filing, dossier := Filing{Alert: alert}, "{}"
	err := p.store.QueryRow(ctx, "SELECT version, issue, settled, dossier FROM filings WHERE project = ? AND alert = ?", Text(p.Name), alert).
		Scan(&filing.Version, &filing.Issue, &filing.Settled, &dossier)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	filing.Dossier = json.RawMessage(dossier)
	return filing, err
}

// SaveFiling stores a filing and raises its version, unless a later one is stored.
func (p *Project) SaveFiling(ctx context.Context, filing *Filing) error {
	saved, err := p.store.Exec(ctx, `INSERT INTO filings (project, alert, version, issue, settled, dossier) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (project, alert) DO UPDATE
		SET version = excluded.version, issue = excluded.issue, settled = excluded.settled, dossier = excluded.dossier
		WHERE filings.version < excluded.version`,
		Text(p.Name), filing.Alert, filing.Version+1, filing.Issue, filing.Settled, string(filing.Dossier))
	if err != nil {
		return err
	}
	if saved == 0 {
		return ErrOvertaken
	}
	filing.Version++
	return nil
}
