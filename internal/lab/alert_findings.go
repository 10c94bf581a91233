package lab

import (
	"context"
	"slices"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// AlertFindings gives an alert the shape that reports take: a finding for each
// of its configurations, the lead change's first. The figures are the alert's
// own, so the report agrees with the alert however the history has grown since.
func AlertFindings(ctx context.Context, project *store.Project, stored *alert.Alert) ([]report.Finding, error) {
	return AlertFindingsIn(stored, func(config bench.Config, keys []bench.Key) (*bench.History, error) {
		return project.History(ctx, config, "", store.Selection{Keys: keys})
	})
}

// AlertFindingsIn is AlertFindings for a caller with histories of its own, which must have at least the series asked for.
func AlertFindingsIn(stored *alert.Alert, load func(bench.Config, []bench.Key) (*bench.History, error)) ([]report.Finding, error) {
	var configs []bench.Config
	members := map[bench.Config][]alert.Change{}
	for _, change := range stored.Changes {
		if members[change.Config] == nil {
			configs = append(configs, change.Config)
		}
		members[change.Config] = append(members[change.Config], change)
	}
	var findings []report.Finding
	for _, config := range configs {
		var keys []bench.Key
		for _, change := range members[config] {
			keys = append(keys, change.Key, bench.Key{Benchmark: change.Benchmark, Metric: bench.MetricInstructions, Unit: bench.Count})
		}
		history, err := load(config, keys)
		if err != nil {
			return nil, err
		}
		findings = append(findings, report.Findings([]*report.Detection{restate(history, members[config])})...)
	}
	return findings, nil
}

// restate places an alert's changes in a history, as one group. It leaves out any whose runs are gone.
func restate(history *bench.History, members []alert.Change) *report.Detection {
	runs, series := map[string]int{}, map[bench.Key]int{}
	for i, run := range history.Runs {
		runs[run.Commit.Hash] = i
	}
	for i := range history.Series {
		series[history.Series[i].Key] = i
	}
	result := &detect.Result{Series: make([]detect.Summary, len(history.Series))}
	var group detect.Group
	for _, member := range members {
		index, measured := series[member.Key]
		if !measured {
			continue
		}
		change, placed := place(&history.Series[index], member, runs)
		if !placed {
			continue
		}
		if change.Series = index; len(group.Changes) == 0 {
			group.Run, group.Base, group.Head = change.Run, change.Base, change.Head
		}
		group.Base, group.Head = min(group.Base, change.Base), max(group.Head, change.Head)
		group.Changes = append(group.Changes, len(result.Changes))
		summary := detect.Summary{Changes: []int{len(result.Changes)}, Noise: member.Noise, Exact: member.Noise == 0, Levels: []detect.Level{
			{From: change.From, To: change.Previous, Value: change.Before}, {From: change.Run, To: change.To, Value: change.After}}}
		result.Series[index], result.Changes = summary, append(result.Changes, change)
	}
	result.Groups = []detect.Group{group}
	return &report.Detection{History: history, Result: result}
}

// levelRuns is how far from an alert's commit its levels are drawn, since it does not know where they end.
const levelRuns = 30

func place(series *bench.Series, member alert.Change, runs map[string]int) (detect.Change, bool) {
	if slices.ContainsFunc([]string{member.Commit.Hash, member.Good, member.Bad}, func(hash string) bool { _, found := runs[hash]; return !found }) {
		return detect.Change{}, false
	}
	run := runs[member.Commit.Hash]
	split, end := series.Search(run), len(series.At)
	if fixed, found := runs[member.FixedBy.Hash]; found && fixed > run {
		end = series.Search(fixed)
	}
	if split == 0 || split == end {
		return detect.Change{}, false
	}
	from, to := max(0, split-levelRuns), min(end, split+levelRuns)
	return detect.Change{
		Run: run, Previous: int(series.At[split-1]), Base: runs[member.Good], Head: runs[member.Bad],
		From: int(series.At[from]), To: int(series.At[to-1]), RunsBefore: split - from, RunsAfter: to - split,
		Before: member.Before, After: member.After, Ratio: member.Ratio, Low: member.Low, High: member.High,
		Verdict: member.Better.Judge(member.Before, member.After), Kind: detect.Step, UndoneBy: detect.NoChange, Undoes: detect.NoChange,
	}, true
}
