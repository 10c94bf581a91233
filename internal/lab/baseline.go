package lab

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/store"
)

// longBranch is how many commits make a branch its own yardstick; until then the main branch is.
const longBranch = 20

// baseline is the part of a history that a run is judged by.
type baseline struct {
	timeline *store.Timeline
	// through is the nearest commit of the run's line, which may be its own. It is empty if none was measured.
	through string
	// commits is how many of the timeline's come before the run.
	commits int
}

// baselineOf places a run in a history. The branch and the commit that it is based on may each be empty.
func baselineOf(
	ctx context.Context, project *store.Project, run bench.RunInfo, baseBranch, baseCommit string,
) (baseline, error) {
	timeline, err := project.Timeline(ctx, run.Config, cmp.Or(baseBranch, run.Branch))
	if err != nil {
		return baseline{}, err
	}
	least := longBranch
	if baseBranch != "" {
		least = detect.LeastHistory
	}
	if len(timeline.Commits) < least || run.PullRequest != 0 && baseBranch == "" {
		timeline, err = project.Timeline(ctx, run.Config, "")
		if err != nil {
			return baseline{}, err
		}
	}
	if baseCommit != "" {
		return place(run, timeline, []string{baseCommit}), nil
	}
	line, err := lineOf(ctx, project, run)
	return place(run, timeline, line), err
}

// place ends a baseline at the first commit of a line that a timeline has.
func place(run bench.RunInfo, timeline *store.Timeline, line []string) baseline {
	b := baseline{timeline: timeline, commits: len(timeline.Commits)}
	nearest := slices.IndexFunc(line, func(hash string) bool { return timeline.Index(hash) >= 0 })
	if nearest >= 0 {
		b.through = line[nearest]
		b.commits = timeline.Index(b.through) + 1
	}
	if own := timeline.Index(run.Commit.Hash); own >= 0 && !run.Aside() {
		b.commits = min(b.commits, own)
	}
	return b
}

// lineOf lists a run's commit and its ancestors, nearest first. A stored run
// knows them only as far as the last measured commit of its branch, which knows more.
func lineOf(ctx context.Context, project *store.Project, run bench.RunInfo) ([]string, error) {
	known := func(info bench.RunInfo) []string {
		return append([]string{info.Commit.Hash, info.Commit.Parent}, info.Ancestors...)
	}
	line := known(run)
	branch, err := project.Timeline(ctx, run.Config, run.Branch)
	if err != nil || branch.Branch == "" {
		return line, err
	}
	for _, earlier := range slices.Backward(branch.Commits[:max(0, branch.Index(run.Commit.Hash))]) {
		line = append(line, known(earlier)...)
	}
	return line, nil
}

// base is the last commit before the run; its hash is empty if there is none.
func (b baseline) base() bench.RunInfo {
	if b.commits == 0 {
		return bench.RunInfo{}
	}
	return b.timeline.Commits[b.commits-1]
}

// assumed reports whether the base is merely the newest commit.
func (b baseline) assumed() bool { return b.through == "" && b.commits > 0 }

func (b baseline) load(ctx context.Context, project *store.Project) (*window, error) {
	return loadWindow(ctx, project, b.timeline, store.Selection{Through: b.through, Last: windowCommits})
}
