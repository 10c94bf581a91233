package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
	"stepwatch/internal/web/view"
)

const (
	// offeredReleases is how many a menu has. Any other is found by its name.
	offeredReleases = 10
	tagsLife        = time.Minute
	fullHash        = 40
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
	inCheckout := s.tags.upTo(ctx, s.Repo, snapshot.Runs)
	var releases []Release
	for _, tag := range slices.Concat(tags, inCheckout[:min(len(inCheckout), offeredReleases)]) {
		if run, ok := runOfTag(snapshot, tag); ok {
			releases = append(releases, Release{tag.Name, run})
		}
	}
	slices.SortFunc(releases, func(a, b Release) int { return cmp.Or(b.Run-a.Run, cmp.Compare(b.Name, a.Name)) })
	releases = slices.Compact(releases)
	return releases[:min(len(releases), offeredReleases)], nil
}

// tag finds a release of any age, among those that were noted and those of the checkout that lead to some runs.
func (s *Source) tag(
	ctx context.Context, project *store.Project, runs []bench.RunInfo, name string,
) (git.Tag, bool, error) {
	noted, err := project.Releases(ctx)
	for _, tag := range slices.Concat(noted, s.tags.upTo(ctx, s.Repo, runs)) {
		if tag.Name == name {
			return tag, true, err
		}
	}
	return git.Tag{}, false, err
}

// Start is a run to measure the net change from.
type Start struct {
	Key, Words string
	Run        int
}

// firstRunKey names the start of a history, as "~30" names the run 30 before the newest.
const firstRunKey = "~all"

// Starts are the newest releases, then spans of runs for projects that have none.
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
			starts = append(starts, overRuns(runs, last))
		}
	}
	return append(starts, overRuns(last, last)), err
}

// ChooseStart gives the start that a key names, or the first for the empty key, and Starts with that among them.
func (s *Source) ChooseStart(
	ctx context.Context, project *store.Project, snapshot *view.Snapshot, key string,
) (chosen Start, starts []Start, err error) {
	starts, err = s.Starts(ctx, project, snapshot)
	if err != nil {
		return chosen, nil, err
	}
	chosen = starts[0]
	if key != "" {
		chosen, err = s.start(ctx, project, snapshot, key)
	}
	if !slices.Contains(starts, chosen) {
		starts = append(starts, chosen)
	}
	return chosen, starts, err
}

// start takes a span of runs, a release or a commit.
func (s *Source) start(
	ctx context.Context, project *store.Project, snapshot *view.Snapshot, key string,
) (Start, error) {
	last := len(snapshot.Runs) - 1
	digits, marked := strings.CutPrefix(key, "~")
	runs, _ := strconv.Atoi(digits) // anything else is no span
	switch {
	case key == firstRunKey:
		return overRuns(last, last), nil
	case marked && runs > 0:
		return overRuns(runs, last), nil
	}
	tag, released, err := s.tag(ctx, project, snapshot.Runs, key)
	if err != nil {
		return Start{}, err
	}
	if released {
		run, placed := runOfTag(snapshot, tag)
		if !placed {
			return Start{}, unplaced(tag)
		}
		return Start{key, "since " + key, run}, nil
	}
	run, measured := snapshot.RunOf(key)
	if !measured {
		return Start{}, Missing("the release or commit %q", key)
	}
	return Start{key, "since " + bench.ShortHash(snapshot.Runs[run].Commit.Hash), run}, nil
}

func overRuns(runs, last int) Start {
	if runs >= last {
		return Start{firstRunKey, "since the first run", 0}
	}
	return Start{fmt.Sprint("~", runs), "over " + text.Counted(runs, "run"), last - runs}
}

func runOfTag(snapshot *view.Snapshot, tag git.Tag) (int, bool) {
	if run, ok := snapshot.RunOf(tag.Commit); ok {
		return run, true
	}
	return lastRunBefore(snapshot.Runs, tag)
}

func lastRunBefore(runs []bench.RunInfo, tag git.Tag) (int, bool) {
	for run, info := range slices.Backward(runs) {
		if !info.Date().IsZero() && !info.Date().After(tag.Time) {
			return run, true
		}
	}
	return 0, false
}

func unplaced(tag git.Tag) error { return Missing("a run at or before the release %q", tag.Name) }

// tagCache saves running git for every page.
type tagCache struct {
	mutex sync.Mutex
	read  time.Time
	tags  map[string][]git.Tag
}

// upTo lists the tags that lead to the last of some runs, newest first.
// It finds nothing in a checkout that lacks that commit, which is then another project's.
func (c *tagCache) upTo(ctx context.Context, repo *git.Repo, runs []bench.RunInfo) []git.Tag {
	if repo == nil || len(runs) == 0 {
		return nil
	}
	commit := runs[len(runs)-1].Commit.Hash
	if len(commit) < fullHash {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.read) > tagsLife {
		c.read, c.tags = time.Now(), map[string][]git.Tag{}
	}
	if _, known := c.tags[commit]; !known {
		c.tags[commit], _ = repo.Tags(context.WithoutCancel(ctx), commit, git.AllTags)
	}
	return c.tags[commit]
}
