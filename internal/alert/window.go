package alert

import (
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// Line is the order of a configuration's measured commits.
type Line interface {
	// Index is a commit's place, or -1.
	Index(hash string) int
	// Locate is Index for a commit that may not be on the line, which it places by its date.
	Locate(bench.Commit) int
	// Backfilled reports whether a step at this place shows only through runs that were added as history.
	Backfilled(index int) bool
}

// Window is the newest stretch of one configuration's history, and what the detector found there.
type Window struct {
	Config  bench.Config
	History *bench.History
	Found   *detect.Result
	Line    Line
	// Start is the place of History's first run on Line.
	Start int
	// FirstSure is the first run at which the window sees what the whole history would.
	FirstSure int
	// Contested says that the newest commits have only just displaced others, as a force-push
	// does, but also a run from a stale clone. Until that is settled, they are no evidence against an alert.
	Contested bool
	// Recorded is the commit whose recording this follows, if there is one.
	Recorded string

	anchors map[int][]*trace
}

// Reaches reports whether the window can have news for an alert. It needs none of the alert's changes.
func (w *Window) Reaches(a *Alert) bool {
	switch {
	case w.Start == 0 || a.State == Open && slices.Contains(a.Configs, w.Config):
		return true
	case a.FixedBy.Hash != "" && w.locate(a.FixedBy) >= 0:
		return true
	}
	return w.locate(a.EstimatedSpan().Commit) > -w.FirstSure
}

// EstimatedSpan is the alert's span among measured commits, which a culprit need not be.
func (a *Alert) EstimatedSpan() Span {
	if a.Lead.History != nil {
		return a.Lead.History.Span
	}
	return a.Span
}

// place is a commit's run in the window; it is negative for one that is older or not on the line.
func (w *Window) place(hash string) int { return w.Line.Index(hash) - w.Start }

// locate is place for a commit that may have been measured elsewhere only, or been removed since.
func (w *Window) locate(commit bench.Commit) int { return w.Line.Locate(commit) - w.Start }

func (w *Window) has(hash string) bool { return w.Line.Index(hash) >= 0 }

func (w *Window) hash(run int) string { return w.History.Runs[run].Commit.Hash }

func (w *Window) newest() string { return w.hash(len(w.History.Runs) - 1) }

// age counts the commits since one; it is large for one that has left the history.
func (w *Window) age(hash string) int { return len(w.History.Runs) - 1 - w.place(hash) }

// commit describes a run's commit, dated as well as is possible.
func (w *Window) commit(run int) bench.Commit {
	commit := w.History.Runs[run].Commit
	commit.Time = w.History.Runs[run].Date()
	return commit
}

func (w *Window) span(base, run, head int) Span {
	return Span{Commit: w.commit(run), Good: w.hash(base), Bad: w.hash(head)}
}

// bounds places a span whose commit is at run: its cause is after base, up to head.
func (w *Window) bounds(span Span, run int) (base, head int) {
	base, head = run-1, run
	if w.has(span.Good) {
		base = min(base, w.place(span.Good))
	}
	if w.has(span.Bad) {
		head = max(head, w.place(span.Bad))
	}
	return base, head
}

// hull is the least range that holds both. An end that has left the line no longer counts.
func (w *Window) hull(a, b Range) Range {
	if w.has(b.Good) && (!w.has(a.Good) || w.place(b.Good) < w.place(a.Good)) {
		a.Good = b.Good
	}
	if w.place(b.Bad) > w.place(a.Bad) {
		a.Bad = b.Bad
	}
	return a
}

// isOver reports whether a later change has taken a series back to where it was before one.
func (w *Window) isOver(c *detect.Change) bool {
	return c.UndoneBy != detect.NoChange || slices.ContainsFunc(w.Found.Series[c.Series].Changes, func(index int) bool {
		later := &w.Found.Changes[index]
		return later.Run > c.Run && (later.After-c.Before)/(c.After-c.Before) <= leftOver
	})
}
