package store

import (
	"bytes"
	"context"
	"encoding/gob"

	"stepwatch/internal/bench"
)

// Unassessed lists the configurations that have not been assessed at the project's revision.
func (p *Project) Unassessed(ctx context.Context) ([]bench.Config, error) {
	return All(ctx, p.store, Column[bench.Config], `SELECT config FROM runs WHERE project = ? AND pull_request = 0 AND NOT dirty
		EXCEPT SELECT config FROM summaries JOIN projects ON name = project WHERE project = ? AND summaries.revision = projects.revision
		ORDER BY 1`, Text(p.Name), Text(p.Name))
}

// Assess stores what was learnt from a timeline of the main branch: the
// summaries of all its series and, through update, its alerts. If a newer
// timeline has been assessed meanwhile, it does nothing.
func (p *Project) Assess(ctx context.Context, timeline *Timeline, summaries []Summary, update func(*AlertTx) error) error {
	_, c, err := p.open(ctx)
	if err != nil {
		return err
	}
	rows := make([]summaryRow, 0, len(summaries))
	for _, s := range summaries {
		if series, ok := c.seriesOf[s.Key]; ok {
			rows = append(rows, summaryRow{series, s.Value, float64(s.Noise), s.Time, s.Change})
		}
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(rows); err != nil {
		return err
	}
	return p.UpdateAlerts(ctx, func(alerts *AlertTx) error {
		current, err := alerts.Tx.Exec(ctx, `INSERT INTO summaries (project, config, revision, data) VALUES (?, ?, ?, ?)
			ON CONFLICT (project, config) DO UPDATE SET revision = excluded.revision, data = excluded.data
			WHERE summaries.revision <= excluded.revision`, p.Name, string(timeline.Config), timeline.Revision, data.Bytes())
		if err != nil || current == 0 || update == nil {
			return err
		}
		return update(alerts)
	})
}
