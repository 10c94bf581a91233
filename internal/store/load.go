package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// Selection picks part of a history; its zero value picks all of it, without repeats.
type Selection struct {
	// Keys picks series; nil picks all.
	Keys []bench.Key
	// Through is the last commit, if not the newest.
	Through string
	// Last limits the history to that many commits.
	Last int
	// Samples asks for the repeats. Errors are there either way.
	Samples bool
}

// History reads a settled history of a branch; the empty branch is the main one.
func (p *Project) History(ctx context.Context, config bench.Config, branch string, selection Selection) (*bench.History, error) {
	timeline, err := p.Timeline(ctx, config, branch)
	if err != nil {
		return nil, err
	}
	return p.Load(ctx, timeline, selection)
}

// Histories reads a branch's history in each of its configurations.
func (p *Project) Histories(ctx context.Context, branch string, selection Selection) ([]*bench.History, error) {
	lines, err := p.Lines(ctx)
	if err != nil {
		return nil, err
	}
	var histories []*bench.History
	for _, line := range lines {
		if line.Branch == branch || line.Main && branch == "" {
			history, err := p.History(ctx, line.Config, branch, selection)
			if err != nil {
				return nil, err
			}
			histories = append(histories, history)
		}
	}
	return histories, nil
}

// Load reads the results along a timeline. The series are in the order of their first recording.
func (p *Project) Load(ctx context.Context, timeline *Timeline, selection Selection) (*bench.History, error) {
	from, to := 0, len(timeline.Commits)
	if selection.Through != "" {
		if to = timeline.Index(selection.Through) + 1; to == 0 {
			return nil, fmt.Errorf("commit %s is %w in the history", selection.Through, ErrNotFound)
		}
	}
	if selection.Last > 0 {
		from = max(0, to-selection.Last)
	}
	v, c, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	loader := newLoader(c, selection.Keys, timeline.runs[from:to], timeline.mostResults)
	for _, blocks := range loader.passes() {
		if err := v.eachBlock(ctx, loader.runs, blocks, selection.Samples, loader.add); err != nil {
			return nil, err
		}
	}
	return &bench.History{Config: timeline.Config, Runs: slices.Clone(timeline.Commits[from:to]), Series: loader.finish(selection.Samples)}, nil
}

// Point names the results of one commit.
type Point struct {
	Config bench.Config
	// Commit is a hash or its start, on any branch or pull request. If it is empty, the newest of Branch is meant.
	Commit, Branch string
}

// At returns a commit's results, with those of several runs pooled and all their repeats.
func (p *Project) At(ctx context.Context, at Point) (*bench.Run, error) {
	timeline, err := p.timelineAt(ctx, at)
	if err != nil {
		return nil, err
	}
	if len(timeline.Commits) == 0 {
		return nil, fmt.Errorf("a run of %s is %w in the configuration %q", cmp.Or(at.Commit, at.Branch, "the main branch"), ErrNotFound, at.Config.Title())
	}
	history, err := p.Load(ctx, timeline, Selection{Last: 1, Samples: true})
	if err != nil {
		return nil, err
	}
	run := &bench.Run{RunInfo: history.Runs[0], Results: make([]bench.Result, len(history.Series))}
	for i, series := range history.Series {
		if run.Results[i] = (bench.Result{Measure: series.Measure, Value: series.Values[0]}); series.Samples != nil {
			run.Results[i].Samples = series.Samples[0]
		}
	}
	return run, nil
}

func (p *Project) timelineAt(ctx context.Context, at Point) (*Timeline, error) {
	if at.Commit == "" {
		return p.Timeline(ctx, at.Config, at.Branch)
	}
	runs, err := p.Runs(ctx, RunFilter{Commit: at.Commit, Config: &at.Config})
	runs = slices.DeleteFunc(runs, func(run RunHeader) bool { return run.Hidden || run.Dirty })
	if slices.ContainsFunc(runs, func(run RunHeader) bool { return !run.Aside() }) {
		runs = slices.DeleteFunc(runs, func(run RunHeader) bool { return run.Aside() })
	}
	slices.Reverse(runs)
	return newTimeline(runs), err
}

// blockVisitor is given bytes that are valid during the visit only.
type blockVisitor func(run int64, block int, values, samples []byte) error

// blockSet is a condition on the numbers of blocks.
type blockSet string

const allBlocks blockSet = "TRUE"

func listedBlocks(numbers []int64) blockSet {
	return blockSet("block IN (" + numberList(numbers) + ")")
}

func blockRange(from, to int) blockSet {
	return blockSet(fmt.Sprintf("block >= %d AND block < %d", from, to))
}

// eachBlock checks and visits some blocks of some runs.
func (v *view) eachBlock(
	ctx context.Context, runs []int64, blocks blockSet, withSamples bool, visit blockVisitor,
) error {
	const runsAtOnce = 500
	var run, block int64
	var values, samples storedBlock
	columns := []any{&run, &block, &values.data, &values.checksum}
	query := "SELECT run, block, data, checksum FROM value_blocks WHERE "
	if withSamples {
		columns = append(columns, &samples.data, &samples.checksum)
		query = `SELECT run, block, v.data, v.checksum, s.data, s.checksum
			FROM value_blocks v LEFT JOIN sample_blocks s USING (run, block) WHERE `
	}
	query += string(blocks) + " AND "
	for some := range slices.Chunk(runs, runsAtOnce) {
		err := each(ctx, v.q, func(row Scanner) error {
			if err := row.Scan(columns...); err != nil {
				return err
			}
			if !values.intact(run, block) || !samples.intact(run, block) {
				return errDamaged
			}
			return visit(run, int(block), values.data, samples.data)
		}, query+"run IN ("+numberList(some)+") ORDER BY run, block")
		if errors.Is(err, errDamaged) {
			return v.damaged(ctx, run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pointsOf reads all of one run, in a project with that many measures.
func (v *view) pointsOf(ctx context.Context, run RunHeader, measures int) ([]point, error) {
	points := make([]point, 0, min(max(run.ResultCount, 0), measures))
	err := v.eachBlock(ctx, []int64{run.id}, allBlocks, true, func(_ int64, block int, values, samples []byte) error {
		return unpackBlock(block, values, samples, nil, func(p *point) { points = append(points, *p) })
	})
	if err == nil && (len(points) != run.ResultCount || len(points) == 0 || points[len(points)-1].measure >= measures) {
		return nil, v.damaged(ctx, run.id)
	}
	return points, err
}

func numberList(numbers []int64) string {
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = strconv.FormatInt(number, 10)
	}
	return strings.Join(words, ",")
}
