package lab

import (
	"context"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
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

// loadWindow reads a window, and leaves found nil.
func loadWindow(ctx context.Context, project *store.Project, timeline *store.Timeline, selection store.Selection) (*window, error) {
	history, err := project.Load(ctx, timeline, selection)
	if err != nil {
		return nil, err
	}
	w := &window{project: project, timeline: timeline, history: history}
	if len(history.Runs) > 0 {
		w.start = timeline.Index(history.Runs[0].Commit.Hash)
	}
	return w, nil
}

func openWindow(ctx context.Context, project *store.Project, timeline *store.Timeline, settings *config.Config, selection store.Selection) (*window, error) {
	w, err := loadWindow(ctx, project, timeline, selection)
	if err != nil {
		return nil, err
	}
	w.found = detect.Detect(w.history, policy.Of(settings))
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
