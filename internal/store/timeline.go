package store

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/bench"
)

type lineKey struct {
	config bench.Config
	branch string
}

// Timeline is the measured commits of a Line in order, without their results.
type Timeline struct {
	Config bench.Config
	// Branch is empty for the main branch.
	Branch  string
	Commits []bench.RunInfo
	// Imported marks the commits all of whose runs were imported.
	Imported []bool
	// Contested says that the newest commits have displaced others, and have not yet outnumbered them.
	Contested bool
	// Revision is the project's when this was read.
	Revision int64

	runs  [][]int64 // each commit's run ids, as they arrived
	index map[string]int
	// mostResults is the size of the largest run.
	mostResults int
}

// Index returns a commit's place in Commits, or -1.
func (t *Timeline) Index(hash string) int {
	if index, ok := t.index[hash]; ok {
		return index
	}
	return -1
}

// Locate is Index for a commit that may not have been measured here: the
// place of the first commit that is not older, or -1 if it has no date.
func (t *Timeline) Locate(commit bench.Commit) int {
	if index := t.Index(commit.Hash); index >= 0 || commit.Time.IsZero() {
		return index
	}
	index := len(t.Commits)
	for index > 0 && !t.Commits[index-1].Date().Before(commit.Time) {
		index--
	}
	return index
}

// Timeline orders a branch's commits; the empty branch is the main one.
func (p *Project) Timeline(ctx context.Context, config bench.Config, branch string) (*Timeline, error) {
	v, err := p.view(ctx, p.store)
	if err != nil {
		return nil, err
	}
	return v.timelines.get(lineKey{config, branch}, v.revision, func() (*Timeline, error) {
		main, err := v.mainBranch(ctx)
		if err != nil {
			return nil, err
		}
		runs, err := v.selectRuns(ctx, "config = ? AND branch IN (?, ?) AND pull_request = 0 AND NOT dirty",
			append([]any{Text(string(config))}, branchNames(Text(branch), main)...)...)
		slices.SortFunc(runs, func(a, b RunHeader) int { return cmp.Compare(a.Number, b.Number) })
		timeline := newTimeline(withoutHidden(runs))
		if timeline.Config, timeline.Revision = config, v.revision; branch != main {
			timeline.Branch = branch
		}
		return timeline, err
	})
}

func newTimeline(runs []RunHeader) *Timeline {
	infos := make([]bench.RunInfo, len(runs))
	for i := range runs {
		infos[i] = runs[i].RunInfo
	}
	commits, position := bench.Order(infos)
	t := &Timeline{Commits: commits, Imported: slices.Repeat([]bool{true}, len(commits)),
		runs: make([][]int64, len(commits)), index: make(map[string]int, len(commits))}
	for i, at := range position {
		if at >= 0 {
			t.runs[at] = append(t.runs[at], runs[i].id)
			t.Imported[at] = t.Imported[at] && runs[i].Imported
			t.mostResults = max(t.mostResults, runs[i].ResultCount)
			t.index[runs[i].Commit.Hash] = int(at)
		}
	}
	t.Contested = t.contested(runs)
	return t
}

// withoutHidden drops hidden runs, but hands what they know of the first-parent line to their descendants.
func withoutHidden(runs []RunHeader) []RunHeader {
	lines := map[string][]string{}
	runs = slices.DeleteFunc(runs, func(run RunHeader) bool {
		if run.Hidden && run.Commit.Parent != "" {
			lines[run.Commit.Hash] = ancestry(run.RunInfo)
		}
		return run.Hidden
	})
	for i := 0; i < len(runs) && len(lines) > 0; i++ {
		line := ancestry(runs[i].RunInfo)
		for hops := 0; hops < len(lines) && len(line) > 0 && lines[line[len(line)-1]] != nil; hops++ {
			line = append(line, lines[line[len(line)-1]]...)
			runs[i].Ancestors = line[1:]
		}
	}
	return runs
}

// ancestry is a run's first-parent line, from the parent on.
func ancestry(info bench.RunInfo) []string {
	if info.Commit.Parent == "" {
		return nil
	}
	return append([]string{info.Commit.Parent}, info.Ancestors...)
}
