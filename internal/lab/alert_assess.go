package lab

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/store"
)

// AlertNews is an event, and its alert without the list of changes.
type AlertNews struct {
	Event alert.Event `json:"event"`
	Alert alert.Alert `json:"alert"`
}

// assess brings the alerts into line with a window that ends at the main branch's newest commit.
func (w *window) assess(ctx context.Context, recordedCommit string) ([]AlertNews, error) {
	currentKey, err := w.project.CurrentKeys(ctx)
	if err != nil {
		return nil, err
	}
	shown := &alert.Window{
		Config: w.timeline.Config, History: w.history, Found: w.found, Line: w.timeline,
		Start: w.start, FirstSure: w.firstSure(), Contested: w.timeline.Contested, Recorded: recordedCommit,
	}
	news := []AlertNews{}
	err = w.project.Assess(ctx, w.timeline, func(alerts *store.AlertTx) error {
		reached, err := alertsIn(ctx, alerts, shown)
		if err != nil {
			return err
		}
		for _, a := range reached {
			a.Rename(currentKey)
		}
		commit := func(outcomes []alert.Outcome) error {
			for _, outcome := range outcomes {
				if err := alerts.Commit(ctx, outcome); err != nil {
					return err
				}
				news = appendNews(news, outcome)
			}
			return nil
		}
		followed := alert.Follow(reached, *shown)
		if err := commit(followed); err != nil {
			return err
		}
		return commit(alert.Separate(alertsOf(followed)))
	})
	return news, err
}

func alertsOf(outcomes []alert.Outcome) []*alert.Alert {
	alerts := make([]*alert.Alert, len(outcomes))
	for i, outcome := range outcomes {
		alerts[i] = outcome.Alert
	}
	return alerts
}

// alertsIn reads the alerts that a window reaches, oldest first.
func alertsIn(ctx context.Context, alerts *store.AlertTx, w *alert.Window) ([]*alert.Alert, error) {
	all, err := alerts.List(ctx, store.AlertFilter{})
	if err != nil {
		return nil, err
	}
	var reached []*alert.Alert
	for _, listed := range slices.Backward(all) {
		if !w.Reaches(&listed) {
			continue
		}
		whole, err := alerts.Get(ctx, listed.Number)
		if err != nil {
			return nil, err
		}
		reached = append(reached, whole)
	}
	return reached, nil
}

func appendNews(news []AlertNews, outcome alert.Outcome) []AlertNews {
	for _, event := range outcome.Events {
		news = append(news, AlertNews{event, headingOf(outcome.Alert)})
	}
	if outcome.Split != nil {
		return appendNews(news, *outcome.Split)
	}
	return news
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

// Revise brings a recording's account of its alerts up to date, once experiments have been made on them.
// What the gate decided stays as it is.
func (r *Recorded) Revise(ctx context.Context, project *store.Project) error {
	numbers := map[int64]bool{}
	for _, news := range r.Alerts {
		numbers[news.Alert.Number] = true
	}
	for _, change := range r.Changes {
		numbers[change.Alert] = true
	}
	delete(numbers, 0)
	for number := range numbers {
		current, err := project.Alert(ctx, number)
		if err != nil {
			return err
		}
		if current.Confirmed() {
			r.adopt(current)
		}
	}
	return nil
}

// adopt puts a confirmed alert's commits and figures in place of the history's estimates.
func (r *Recorded) adopt(confirmed *alert.Alert) {
	measured := map[bench.Key]alert.Change{}
	for _, change := range confirmed.ChangesIn(r.Run.Config) {
		measured[change.Key] = change
	}
	for i, listed := range r.Changes {
		if change, found := measured[listed.Key]; found && listed.Alert == confirmed.Number {
			r.Changes[i].Change = change
		}
	}
	r.Alerts = slices.DeleteFunc(r.Alerts, func(news AlertNews) bool {
		return news.Alert.Number == confirmed.Number && news.Event.Kind == alert.EventUpdated
	})
	for i := range r.Alerts {
		if r.Alerts[i].Alert.Number == confirmed.Number {
			r.Alerts[i].Alert = headingOf(confirmed)
		}
	}
}

func headingOf(whole *alert.Alert) alert.Alert {
	heading := *whole
	heading.Changes, heading.Past = nil, nil
	return heading
}
