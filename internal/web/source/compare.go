package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
)

// keptComparisons is enough for a few readers to turn their pages. Each has a row for every series.
const keptComparisons = 4

// Side names recorded results.
type Side struct {
	// Revision is a release, a branch, a pull request as "#12", or a commit. An empty base is the head's own.
	Revision string
	Config   bench.Config
}

// Comparison is two recorded commits side by side.
type Comparison struct {
	*lab.Comparison
	releaseNotes
}

// releaseNotes tells of the sides that were named as releases.
type releaseNotes struct {
	// Released has their names, by commit.
	Released map[string]string
	// unmeasured names those for which an earlier commit stands.
	unmeasured []string
}

// Compare judges a head against a base as the gate would. A branch as the
// base of a head that has left it means the commit at which it did so.
func (s *Source) Compare(ctx context.Context, project *store.Project, base, head Side) (*Comparison, error) {
	lines, err := project.Lines(ctx)
	if err != nil {
		return nil, err
	}
	f := &sideFinder{Source: s, project: project, lines: lines}
	f.Released = map[string]string{}
	base.Revision, head.Revision = strings.TrimSpace(base.Revision), strings.TrimSpace(head.Revision)
	after, err := f.find(ctx, head)
	if err != nil {
		return nil, err
	}
	before, err := f.findBase(ctx, base, after)
	if err != nil {
		return nil, err
	}
	compared, err := s.judge(ctx, project, before, after)
	return &Comparison{compared, f.releaseNotes}, err
}

// judge is lab.Compare, whose answer may be shared and so must not be altered.
func (s *Source) judge(ctx context.Context, project *store.Project, base, head *lab.Side) (*lab.Comparison, error) {
	revision, err := project.Revision(ctx)
	if err != nil {
		return nil, err
	}
	rules := s.Policy(project.Name)
	key := fmt.Sprintf("%q %d %s %s %s", project.Name, revision, base.Key(), head.Key(), rules)
	return s.comparisons.get(key, func() (*lab.Comparison, error) {
		return lab.Compare(ctx, project, rules, base, head)
	})
}

// sideFinder looks up what people call a commit.
type sideFinder struct {
	*Source
	project *store.Project
	lines   []store.Line
	releaseNotes
}

// findBase gives nil for the head's own.
func (f *sideFinder) findBase(ctx context.Context, base Side, head *lab.Side) (*lab.Side, error) {
	switch {
	case base.Revision == "" && base.Config == head.Config:
		return nil, nil
	case base.Revision == "":
		base.Revision = head.Commit.Hash
	case base.Config == head.Config && f.isBranch(base.Revision):
		fork, err := head.ForkFrom(ctx, f.project, base.Revision)
		if err != nil {
			return nil, err
		}
		if fork != "" {
			return f.commit(ctx, base.Config, fork)
		}
	}
	return f.find(ctx, base)
}

func (f *sideFinder) find(ctx context.Context, side Side) (*lab.Side, error) {
	digits, marked := strings.CutPrefix(side.Revision, "#")
	number, _ := strconv.Atoi(digits) // anything else is no pull request
	if marked && number > 0 {
		sides, err := lab.RequestSides(ctx, f.project, store.RunFilter{PullRequest: number, Config: &side.Config})
		if err != nil {
			return nil, err
		}
		return sides[0], nil
	}
	released, err := f.release(ctx, side)
	switch {
	case err != nil:
		return nil, err
	case released != nil:
		f.Released[released.Commit.Hash] = side.Revision
		return released, nil
	case f.isBranch(side.Revision):
		return lab.SideAt(ctx, f.project, store.Point{Config: side.Config, Branch: side.Revision})
	}
	return f.commit(ctx, side.Config, side.Revision)
}

func (f *sideFinder) isBranch(name string) bool {
	return slices.ContainsFunc(f.lines, func(line store.Line) bool { return line.Branch == name })
}

func (f *sideFinder) commit(ctx context.Context, config bench.Config, hash string) (*lab.Side, error) {
	return lab.SideAt(ctx, f.project, store.Point{Config: config, Commit: hash})
}

// release gives nil if no release has the side's name.
func (f *sideFinder) release(ctx context.Context, side Side) (*lab.Side, error) {
	main, err := f.project.Timeline(ctx, side.Config, "")
	if err != nil {
		return nil, err
	}
	tag, found, err := f.tag(ctx, f.project, main.Commits, side.Revision)
	if err != nil || !found {
		return nil, err
	}
	exact, err := f.commit(ctx, side.Config, tag.Commit)
	if !errors.Is(err, store.ErrNotFound) {
		return exact, err
	}
	run, placed := lastRunBefore(main.Commits, tag)
	if !placed {
		return nil, unplaced(tag)
	}
	f.unmeasured = append(f.unmeasured, tag.Name)
	return f.commit(ctx, side.Config, main.Commits[run].Commit.Hash)
}
