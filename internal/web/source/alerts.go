package source

import (
	"context"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
)

// Act acts on an alert in the asker's name.
func (s *Source) Act(ctx context.Context, project *store.Project, number int64, action filer.Action) error {
	if err := Require(ctx, store.ScopeAdmin, project.Name); err != nil {
		return err
	}
	action.Actor = auth.From(ctx).Name
	return filer.Act(ctx, project, number, action)
}

// AlertJobs lists the experiments on an alert.
func (s *Source) AlertJobs(ctx context.Context, project *store.Project, number int64) ([]*queue.Job, error) {
	if s.Queue == nil {
		return nil, nil
	}
	return (&filer.Service{Store: s.Store, Queue: s.Queue}).Jobs(ctx, project.Name, number)
}

// AlertAccounts places an alert in the histories that are in memory, or in the store's where those lag behind.
func (s *Source) AlertAccounts(ctx context.Context, project *store.Project, stored *alert.Alert) ([]report.Account, error) {
	// More than the charts show on both sides of any recent change.
	const recentRuns = 200
	return report.AlertAccounts(stored, func(config bench.Config, keys []bench.Key) (*bench.History, error) {
		if snapshot, current, err := s.Snapshot(ctx, project, store.Line{Config: config}); err == nil {
			if _, placed := snapshot.RunOf(stored.Lead.Estimate().Bad); current || placed {
				filled, err := snapshot.WithBenchmarks(ctx, keys)
				if err != nil {
					return nil, err
				}
				return filled.History, nil
			}
		}
		return project.History(ctx, config, "", store.Selection{Keys: keys, Last: recentRuns})
	})
}
