package lab

import (
	"cmp"
	"context"

	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/store"
)

// AlertNews is an event, and its alert without the list of changes.
type AlertNews struct {
	Event alert.Event `json:"event"`
	Alert alert.Alert `json:"alert"`
}

// assess reconciles the alerts with a window that ends at the main branch's newest commit.
func (w *window) assess(ctx context.Context, recordedCommit string) ([]AlertNews, error) {
	currentKey, err := w.project.CurrentKeys(ctx)
	if err != nil {
		return nil, err
	}
	news := []AlertNews{}
	err = w.project.Assess(ctx, w.timeline, func(alerts *store.AlertTx) (err error) {
		news, err = newReconciler(w, recordedCommit, currentKey).run(ctx, alerts)
		return err
	})
	return news, err
}

// Reassess brings alerts up to date after runs were hidden or restored, or benchmarks renamed.
func Reassess(ctx context.Context, project *store.Project, settings *config.Config) ([]AlertNews, error) {
	configs, err := project.RecordedConfigs(ctx)
	if err != nil {
		return nil, err
	}
	news := []AlertNews{}
	for _, labels := range configs {
		timeline, err := project.Timeline(ctx, labels, "")
		if err != nil {
			return nil, err
		}
		w, err := openWindow(ctx, project, timeline, cmp.Or(settings, &config.Config{}), store.Selection{Last: windowCommits})
		if err != nil {
			return nil, err
		}
		more, err := w.assess(ctx, "")
		if err != nil {
			return nil, err
		}
		news = append(news, more...)
	}
	return news, nil
}
