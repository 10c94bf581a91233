package lab

import (
	"cmp"
	"context"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/store"
)

const (
	// windowCommits is how much history a recording looks at, so that its cost stays the same.
	windowCommits = 200
	// windowEdge is the start of a window that has too few runs before it to judge a change by.
	windowEdge = 25
)

// window is a stretch of a timeline, and what the detector found there.
type window struct {
	project  *store.Project
	timeline *store.Timeline
	start    int // of history in timeline
	history  *bench.History
	found    *detect.Result
}

func openWindow(ctx context.Context, project *store.Project, timeline *store.Timeline, settings *config.Config, selection store.Selection) (*window, error) {
	history, err := project.Load(ctx, timeline, selection)
	if err != nil {
		return nil, err
	}
	w := &window{project: project, timeline: timeline, history: history, found: detect.Detect(history, detect.OptionsFrom(settings.Detect))}
	if len(history.Runs) > 0 {
		w.start = timeline.Index(history.Runs[0].Commit.Hash)
	}
	return w, nil
}

// place is a commit's run in the window; it is negative for one that is older or not in the timeline.
func (w *window) place(hash string) int { return w.timeline.Index(hash) - w.start }

// locate is place for a commit that may have been measured elsewhere only, or been removed since.
func (w *window) locate(commit bench.Commit) int { return w.timeline.Locate(commit) - w.start }

// firstSure is the first run at which the window sees what the whole history would.
func (w *window) firstSure() int {
	if w.start == 0 {
		return 0
	}
	return windowEdge
}

// commit describes a run's commit, dated as well as is possible.
func (w *window) commit(run int) bench.Commit {
	commit := w.history.Runs[run].Commit
	commit.Time = w.history.Runs[run].Date()
	return commit
}

func (w *window) span(base, run, head int) store.Span {
	return store.Span{Commit: w.commit(run), Good: w.history.Runs[base].Commit.Hash, Bad: w.history.Runs[head].Commit.Hash}
}

// assess stores the summaries of a window that ends at the main branch's newest commit, and reconciles the alerts with it.
func (w *window) assess(ctx context.Context, recordedCommit string) ([]AlertNews, error) {
	summaries, err := w.summaries(ctx)
	if err != nil {
		return nil, err
	}
	currentKey, err := w.project.CurrentKeys(ctx)
	if err != nil {
		return nil, err
	}
	news := []AlertNews{}
	err = w.project.Assess(ctx, w.timeline, summaries, func(alerts *store.AlertTx) (err error) {
		news, err = newReconciler(w, recordedCommit, currentKey).run(ctx, alerts)
		return err
	})
	return news, err
}

// summaries describes each series, keeping what is known of the time before the window.
func (w *window) summaries(ctx context.Context) ([]store.Summary, error) {
	var stored []store.Summary
	if w.start > 0 {
		var err error
		if stored, _, err = w.project.Search(ctx, store.SeriesQuery{Config: &w.timeline.Config}); err != nil {
			return nil, err
		}
	}
	older := make(map[bench.Key]store.Summary, len(stored))
	for _, summary := range stored {
		older[summary.Key] = summary
	}
	summaries := make([]store.Summary, len(w.history.Series))
	for i := range w.history.Series {
		series, found := &w.history.Series[i], &w.found.Series[i]
		last := len(series.At) - 1
		summary := store.Summary{Measure: series.Measure, Value: series.Values[last], Time: w.history.Runs[series.At[last]].Date(), Noise: found.Noise}
		if old := older[series.Key].Change; old != nil && w.timeline.Index(old.Commit) >= 0 && w.place(old.Commit) < w.firstSure() {
			summary.Change = old
		}
		if len(found.Changes) > 0 {
			if c := &w.found.Changes[found.Changes[len(found.Changes)-1]]; c.Run >= w.firstSure() {
				commit := w.commit(c.Run)
				summary.Change = &store.LatestChange{Commit: commit.Hash, Time: commit.Time, Ratio: c.Ratio, Verdict: c.Verdict}
			}
		}
		summaries[i] = summary
		delete(older, series.Key)
	}
	for _, summary := range older {
		if !summary.Time.After(w.history.Runs[0].Date()) { // a newer one has been hidden or removed
			summaries = append(summaries, summary)
		}
	}
	return summaries, nil
}

// Reassess brings summaries and alerts up to date after runs were hidden or restored, or benchmarks renamed.
func Reassess(ctx context.Context, project *store.Project, settings *config.Config) ([]AlertNews, error) {
	news := []AlertNews{}
	err := eachMainWindow(ctx, project, settings, store.Selection{Last: windowCommits}, func(w *window) error {
		newest := ""
		if runs := w.history.Runs; len(runs) > 0 {
			newest = runs[len(runs)-1].Commit.Hash
		}
		more, err := w.assess(ctx, newest)
		news = append(news, more...)
		return err
	})
	return news, err
}

// Summarise works out each series' noise and latest change from the whole history, and leaves alerts as they are.
func Summarise(ctx context.Context, project *store.Project, settings *config.Config) error {
	return eachMainWindow(ctx, project, settings, store.Selection{}, func(w *window) error {
		summaries, err := w.summaries(ctx)
		if err != nil {
			return err
		}
		return project.Assess(ctx, w.timeline, summaries, nil)
	})
}

// eachMainWindow visits the configurations whose history has changed since they were assessed.
func eachMainWindow(ctx context.Context, project *store.Project, settings *config.Config, selection store.Selection, visit func(*window) error) error {
	configs, err := project.Unassessed(ctx)
	if err != nil {
		return err
	}
	for _, labels := range configs {
		timeline, err := project.Timeline(ctx, labels, "")
		if err != nil {
			return err
		}
		w, err := openWindow(ctx, project, timeline, cmp.Or(settings, &config.Config{}), selection)
		if err != nil {
			return err
		}
		if err := visit(w); err != nil {
			return err
		}
	}
	return nil
}

// Import adds whole histories, all or nothing. They raise no alerts, now or later.
func Import(ctx context.Context, project *store.Project, histories []*bench.History, settings *config.Config, progress func(store.Imported)) (store.Imported, error) {
	settings = cmp.Or(settings, &config.Config{})
	imported, err := project.Import(ctx, histories, settings.Project.Branch, progress)
	if err != nil {
		return imported, err
	}
	return imported, Summarise(ctx, project, settings)
}
