package source

import (
	"cmp"
	"context"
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
