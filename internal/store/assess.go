package store

import (
	"context"

	"stepwatch/internal/bench"
)

// Assess lets update bring the alerts into line with a timeline of the main
// branch. Detection takes place outside any lock, so if a newer timeline has
// been assessed meanwhile, it does nothing.
func (p *Project) Assess(ctx context.Context, timeline *Timeline, update func(*AlertTx) error) error {
	return p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		current, err := alerts.Tx.Exec(ctx, `INSERT INTO assessments (project, config, revision) VALUES (?, ?, ?)
			ON CONFLICT (project, config) DO UPDATE SET revision = excluded.revision
			WHERE assessments.revision <= excluded.revision`, p.Name, string(timeline.Config), timeline.Revision)
		if err != nil || current == 0 {
			return err
		}
		return update(alerts)
	})
}

// RecordedConfigs lists the configurations that alerts can be about: those with
// any run that was recorded rather than imported, even a hidden one.
func (p *Project) RecordedConfigs(ctx context.Context) ([]bench.Config, error) {
	return All(ctx, p.store, Column[bench.Config],
		"SELECT DISTINCT config FROM runs WHERE project = ? AND pull_request = 0 AND NOT dirty AND NOT imported ORDER BY 1", Text(p.Name))
}
