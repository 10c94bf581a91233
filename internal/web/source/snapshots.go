package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/web/view"
)

const (
	// backgroundPatience is how long an analysis that nobody waits for lets the server's own worker go on.
	backgroundPatience = 10 * time.Minute
	// preparedStarts is how many of the overview's net changes are worked out with the analysis.
	preparedStarts = 4
)

type lineKey struct {
	project, branch string
	config          bench.Config
	// renames is part of the key, since a snapshot from before a rename could not find its values.
	renames [sha256.Size]byte
}

func keyOf(ctx context.Context, project *store.Project, line store.Line) (lineKey, error) {
	renames, err := project.Renames(ctx)
	key := lineKey{project.Name, line.Branch, line.Config, sha256.Sum256(fmt.Append(nil, renames))}
	if line.Main {
		key.branch = ""
	}
	return key, err
}

func (s *Source) occupy(ctx context.Context) (done func()) {
	return s.Queue.Analyse(ctx, backgroundPatience)
}

func (s *Source) analyse(ctx context.Context, key lineKey) (*view.Snapshot, error) {
	project := s.Store.Project(key.project)
	timeline, err := project.Timeline(ctx, key.config, key.branch)
	if err != nil {
		return nil, err
	}
	load := func(ctx context.Context, keys []bench.Key) (*bench.History, error) {
		return project.Load(ctx, timeline, store.Selection{Keys: keys})
	}
	snapshot, err := view.NewSnapshot(ctx, load, s.Policy(key.project))
	if err != nil || len(snapshot.Runs) == 0 {
		return snapshot, err
	}
	starts, err := s.Starts(ctx, project, snapshot)
	for _, start := range starts[:min(len(starts), preparedStarts)] {
		if _, err := snapshot.Since(ctx, start.Run); err != nil {
			return nil, err
		}
	}
	return snapshot, err
}

// version differs once a line's history does, or what counts as a change in it.
func (s *Source) version(ctx context.Context, project *store.Project, line store.Line) (lineKey, string, error) {
	timeline, err := project.Timeline(ctx, line.Config, line.Branch)
	if err != nil {
		return lineKey{}, "", err
	}
	fingerprint, err := project.Fingerprint(ctx, timeline)
	if err != nil {
		return lineKey{}, "", err
	}
	line.Main = timeline.Branch == ""
	key, err := keyOf(ctx, project, line)
	return key, fmt.Sprint(fingerprint, s.Policy(project.Name)), err
}

// Snapshot is a line's history with its changes; current is false while a newer one is being made.
func (s *Source) Snapshot(
	ctx context.Context, project *store.Project, line store.Line,
) (snapshot *view.Snapshot, current bool, err error) {
	key, version, err := s.version(ctx, project, line)
	if err != nil {
		return nil, false, err
	}
	snapshot, current, err = s.snapshots.Get(ctx, key, version)
	if err == nil && len(snapshot.Runs) == 0 {
		err = Missing("a history of that branch and configuration")
	}
	return snapshot, current, err
}

// LinesWith picks the lines whose newest runs have a series.
func (s *Source) LinesWith(
	ctx context.Context, project *store.Project, lines []store.Line, series bench.Key,
) (found []store.Line, _ error) {
	const recentRuns = 10
	for _, line := range lines {
		key, err := keyOf(ctx, project, line)
		if err != nil {
			return nil, err
		}
		if snapshot := s.snapshots.Peek(key); snapshot != nil && line.Main {
			index, ok := snapshot.SeriesOf(series)
			if ok && snapshot.Found.Series[index].Missed < recentRuns {
				found = append(found, line)
			}
			continue
		}
		recent := store.Selection{Keys: []bench.Key{series}, Last: recentRuns}
		history, err := project.History(ctx, line.Config, line.Branch, recent)
		if err != nil {
			return nil, err
		}
		if len(history.Series) > 0 {
			found = append(found, line)
		}
	}
	return found, nil
}

// Warm analyses the histories of all main branches before anyone asks, first the one that a visitor sees first.
// It must not be called by two at once.
func (s *Source) Warm(ctx context.Context) error {
	names, err := s.Store.Projects(ctx)
	if at := slices.Index(names, s.Home); at > 0 {
		names[0], names[at] = names[at], names[0]
	}
	for _, name := range names {
		err = errors.Join(err, s.warmProject(ctx, s.Store.Project(name)))
	}
	return err
}

func (s *Source) warmProject(ctx context.Context, project *store.Project) error {
	revision, err := project.Revision(ctx)
	if err != nil || s.warmed[project.Name] == revision {
		return err
	}
	lines, err := project.Lines(ctx)
	if err != nil {
		return err
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(line store.Line) bool { return !line.Main })
	slices.SortStableFunc(lines, func(a, b store.Line) int { return b.Runs - a.Runs })
	allSettled := true
	for _, line := range lines {
		if s.Queue.Measuring() { // a pause would use up the job's budget
			return nil
		}
		key, version, err := s.version(ctx, project, line)
		if err != nil {
			return err
		}
		settled, err := s.snapshots.Warm(ctx, key, version)
		if err != nil {
			return err
		}
		allSettled = allSettled && settled
	}
	if allSettled {
		s.warmed[project.Name] = revision
	}
	return nil
}
