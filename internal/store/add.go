package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"stepwatch/internal/bench"
)

// Limits on recording, far above the largest suites. They bound the work and the memory that one run can cause.
const (
	// MaxResults is for one run.
	MaxResults = 500_000
	// MaxMeasures is for the names that a project has ever had.
	MaxMeasures = 2_000_000
)

// AddOptions says more about a run than the run does.
type AddOptions struct {
	// MainBranch, if set, becomes the project's, unless the run is of a pull request.
	MainBranch string
	// Imported runs raise no alerts.
	Imported bool
	// LeastNumber skips numbers, for a copy of a history that leaves some runs out.
	LeastNumber int64
}

// Added says what became of a run.
type Added struct {
	RunHeader
	// Duplicate says that these very results were stored before, as the run described.
	Duplicate bool `json:"duplicate"`
}

// Add stores a run whole or not at all. Most callers want lab.Record, which also looks for changes.
func (p *Project) Add(ctx context.Context, run *bench.Run, options AddOptions) (*Added, error) {
	if err := checkInfo(run.RunInfo); err != nil {
		return nil, err
	}
	if len(run.Results) > MaxResults {
		return nil, fmt.Errorf("%w: a run can have at most %d results; give each suite a label of its own",
			ErrInvalid, MaxResults)
	}
	added := &Added{RunHeader: RunHeader{RunInfo: run.RunInfo, Imported: options.Imported}}
	err := p.write(ctx, func(w *writer) error {
		points, err := w.pointsFrom(ctx, run)
		if err != nil {
			return err
		}
		if run.PullRequest == 0 {
			if err := w.setMainBranch(ctx, options.MainBranch); err != nil {
				return err
			}
		}
		main, err := w.mainBranch(ctx)
		if err != nil {
			return err
		}
		siblings, err := w.selectRuns(ctx, "commit_hash = ?", run.Commit.Hash)
		if err != nil {
			return err
		}
		added.digest = w.digest(points)
		for _, sibling := range siblings {
			if samePlace(sibling.RunInfo, run.RunInfo, main) && bytes.Equal(sibling.digest, added.digest) {
				added.RunHeader, added.Duplicate = sibling, true
				return nil
			}
		}
		if added.Ancestors, err = w.neededAncestors(ctx, run.RunInfo, main); err != nil {
			return err
		}
		w.lastRun = max(w.lastRun, options.LeastNumber-1)
		return w.insert(ctx, &added.RunHeader, points)
	})
	return added, err
}

func (w *writer) pointsFrom(ctx context.Context, run *bench.Run) ([]point, error) {
	points := make([]point, len(run.Results))
	for i, result := range run.Results {
		number, err := w.number(result.Measure)
		if err == nil && result.DirectionAssumed {
			result.Better = w.known.recorded[number].Better
		}
		if err == nil && !run.Aside() {
			err = w.describe(ctx, number, result.Measure)
		}
		if err != nil {
			return nil, err
		}
		points[i] = point{number, result.Value, bench.RepeatError(result.Samples), result.Samples, result.ProcessSizes}
	}
	if len(w.added) > 0 && len(w.known.recorded) > MaxMeasures {
		return nil, fmt.Errorf("%w: a project can have at most %d names of benchmarks and metrics; "+
			"do the names differ from run to run?", ErrInvalid, MaxMeasures)
	}
	return points, w.checkPoints(points)
}

// samePlace reports whether two runs of one commit belong to the same history, or are set aside alike.
func samePlace(a, b bench.RunInfo, main string) bool {
	isMain := func(branch string) bool { return branch == "" || branch == main || main == "" }
	return a.Config == b.Config && a.PullRequest == b.PullRequest && a.Dirty == b.Dirty &&
		(a.Branch == b.Branch || isMain(a.Branch) && isMain(b.Branch))
}

// neededAncestors cuts a run's ancestors after the first that was measured on its branch or the main one.
func (w *writer) neededAncestors(ctx context.Context, info bench.RunInfo, main string) ([]string, error) {
	const mostKept = 250
	line := ancestry(info)
	if len(line) < 2 {
		return nil, nil
	}
	line = line[:min(len(line), 1+mostKept)]
	args := []any{w.name}
	for _, hash := range line {
		args = append(args, hash)
	}
	measured := map[string]bool{}
	err := each(ctx, w.q, func(row Scanner) error {
		var hash, config, branch string
		err := row.Scan(&hash, &config, &branch)
		if config == string(info.Config) && (branch == "" || branch == main || branch == info.Branch && !info.Aside()) {
			measured[hash] = true
		}
		return err
	}, "SELECT commit_hash, config, branch FROM runs WHERE project = ? AND commit_hash IN ("+placeholders(len(line))+") AND pull_request = 0 AND NOT dirty", args...)
	if first := slices.IndexFunc(line, func(hash string) bool { return measured[hash] }); first >= 0 {
		line = line[:first+1]
	}
	return line[1:], err
}

// setMainBranch names the main branch. Going from one usual name to another
// that has no runs is how repositories are renamed, so the history follows.
func (w *writer) setMainBranch(ctx context.Context, name string) error {
	if name == "" || name == w.namedMain {
		return nil
	}
	if err := checkName("a branch's name", name); err != nil {
		return err
	}
	old, err := w.mainBranch(ctx)
	if err != nil {
		return err
	}
	if w.namedMain, w.changed = name, true; slices.Contains(usualMainBranches, old) && slices.Contains(usualMainBranches, name) {
		_, err = w.tx.Exec(ctx, `UPDATE runs SET branch = ? WHERE project = ? AND branch = ? AND pull_request = 0
			AND NOT EXISTS (SELECT 1 FROM runs WHERE project = ? AND branch = ? AND pull_request = 0)`, name, w.name, old, w.name, name)
	}
	return err
}
