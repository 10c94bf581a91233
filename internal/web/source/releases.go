package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"stepwatch/internal/git"
	"stepwatch/internal/store"
	"stepwatch/internal/web/view"
)

const (
	keptReleases = 10
	tagsLife     = time.Minute
	fullHash     = 40
)

// Release is a named point of a history.
type Release struct {
	Name string
	// Run is the release's own run or, if it was not measured, the last one before it.
	Run int
}

// Releases lists the newest releases within a history, newest first.
func (s *Source) Releases(ctx context.Context, project *store.Project, snapshot *view.Snapshot) ([]Release, error) {
	tags, err := project.Releases(ctx)
	if err != nil {
		return nil, err
	}
	var releases []Release
	for _, tag := range slices.Concat(tags, s.tags.upTo(ctx, s.Repo, snapshot.Runs[len(snapshot.Runs)-1].Commit.Hash)) {
		if run, ok := runOfTag(snapshot, tag); ok {
			releases = append(releases, Release{tag.Name, run})
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return cmp.Or(b.Run-a.Run, cmp.Compare(b.Name, a.Name)) })
	releases = slices.Compact(releases)
	return releases[:min(len(releases), keptReleases)], nil
}

// Start is a run to measure the net change from.
type Start struct {
	Key, Words string
	Run        int
}

// Starts are the releases, then spans of runs for projects that have none.
func (s *Source) Starts(ctx context.Context, project *store.Project, snapshot *view.Snapshot) ([]Start, error) {
	releases, err := s.Releases(ctx, project, snapshot)
	last := len(snapshot.Runs) - 1
	var starts []Start
	for _, release := range releases {
		if release.Run < last {
			starts = append(starts, Start{release.Name, "since " + release.Name, release.Run})
		}
	}
	for _, runs := range []int{100, 30} {
		if runs < last {
			starts = append(starts, Start{fmt.Sprint("~", runs), fmt.Sprintf("over %d runs", runs), last - runs})
		}
	}
	return append(starts, Start{"~all", "since the first run", 0}), err
}

func runOfTag(snapshot *view.Snapshot, tag git.Tag) (int, bool) {
	if run, ok := snapshot.RunOf(tag.Commit); ok || tag.Time.IsZero() {
		return run, ok
	}
	for run, info := range slices.Backward(snapshot.Runs) {
		if !info.Date().IsZero() && !info.Date().After(tag.Time) {
			return run, true
		}
	}
	return 0, false
}

// tagCache saves running git for every page.
type tagCache struct {
	mutex sync.Mutex
	read  time.Time
	tags  map[string][]git.Tag
}

// upTo finds nothing in a checkout that lacks the commit, which is then another project's.
func (c *tagCache) upTo(ctx context.Context, repo *git.Repo, commit string) []git.Tag {
	if repo == nil || len(commit) < fullHash {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.read) > tagsLife {
		c.read, c.tags = time.Now(), map[string][]git.Tag{}
	}
	if _, known := c.tags[commit]; !known {
		c.tags[commit], _ = repo.Tags(context.WithoutCancel(ctx), commit, keptReleases)
	}
	return c.tags[commit]
}
