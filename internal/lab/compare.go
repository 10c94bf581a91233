package lab

import (
	"cmp"
	"context"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/detect"
	"stepwatch/internal/policy"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

// shortHistory is how many commits show a base's noise; one with fewer before it borrows those that follow.
const shortHistory = 10

// Comparison is a recorded head judged against a base, as the gate judges a run.
type Comparison struct {
	// Base has no hash where the head has no history.
	Base, Head bench.RunInfo
	// OwnBase is what the gate holds the head against, and AgainstOwn says that this is the base.
	OwnBase    bench.RunInfo
	AgainstOwn bool
	// Assumed says that OwnBase stands in for a commit that has no results.
	Assumed bool
	// Branch has OwnBase in its history, and then the commits of Newer.
	Branch string
	Newer  []bench.RunInfo
	// Gate is set for a pull request against its own base. A branch's commit also answers for its alerts.
	Gate *policy.Decision

	// Rows has the clearest changes first.
	Rows        []Row
	Verdict     bench.Verdict
	Overall     []compare.Overall
	Sensitivity report.Sensitivity
	// NewCPU is the head's CPU model, if the history has no result from it.
	NewCPU string
	// OnlyBase and OnlyHead are what the other side lacks.
	OnlyBase, OnlyHead []bench.Key
}

// Compare judges a head against a base, or against its own if base is nil.
func Compare(ctx context.Context, project *store.Project, rules policy.Policy, base, head *Side) (*Comparison, error) {
	own, err := head.baseline(ctx, project)
	if err != nil {
		return nil, err
	}
	main, err := project.MainBranch(ctx)
	if err != nil {
		return nil, err
	}
	c := &Comparison{
		Head: head.RunInfo, OwnBase: own.base(), AgainstOwn: base == nil || base.is(own.base()),
		Assumed: own.assumed() || head.request.Assumed,
		Branch:  cmp.Or(own.timeline.Branch, main), Newer: own.timeline.Commits[own.commits:],
	}
	if base == nil && own.commits > 0 {
		base, err = SideAt(ctx, project, store.Point{Config: head.Config, Commit: c.OwnBase.Commit.Hash})
		if err != nil {
			return nil, err
		}
	}
	base = cmp.Or(base, &Side{})
	c.Base = base.RunInfo
	before, err := base.load(ctx, project)
	if err != nil {
		return nil, err
	}
	after, err := head.load(ctx, project)
	if err != nil {
		return nil, err
	}
	var y yardstick
	if c.AgainstOwn && (head.Aside() || own.commits == 0 || own.commits >= detect.LeastHistory) {
		y, err = ownYardstick(ctx, project, own)
	} else {
		y, err = yardstickAt(ctx, project, rules, base, &before.Run, head)
	}
	if err != nil {
		return nil, err
	}
	judgements := y.judge(after, rules)
	if base.is(head.RunInfo) {
		judgements = identical(after.Results)
	}
	gate := &Recorded{Failures: after.Failures, policy: rules}
	gate.conclude(y.history, &after.Run, judgements, alerted{})
	c.Sensitivity, c.NewCPU = gate.Sensitivity, gate.NewCPU
	if c.AgainstOwn && head.PullRequest != 0 {
		c.Gate = &gate.Gate
	}
	c.tabulate(before.Results, after.Results, judgements, rules)
	return c, nil
}

// yardstick is the runs of a history that precede a position.
type yardstick struct {
	history *bench.History
	before  int
}

func ownYardstick(ctx context.Context, project *store.Project, own baseline) (yardstick, error) {
	w, err := own.load(ctx, project)
	if err != nil {
		return yardstick{}, err
	}
	return yardstick{w.history, own.commits - w.start}, nil
}

// yardstickAt is for a base that the gate never held the head against.
func yardstickAt(
	ctx context.Context, project *store.Project, rules policy.Policy, base *Side, results *bench.Run, head *Side,
) (yardstick, error) {
	around, err := base.baseline(ctx, project)
	if err != nil {
		return yardstick{}, err
	}
	if reach := min(shortHistory+1, len(around.timeline.Commits)); around.commits < reach {
		around.through = around.timeline.Commits[reach-1].Commit.Hash
	}
	w, err := around.load(ctx, project)
	if err != nil {
		return yardstick{}, err
	}
	earlier := around.commits - w.start
	others := &bench.History{Config: w.history.Config, Series: w.history.Series}
	position := make([]int32, len(w.history.Runs))
	for at, run := range w.history.Runs {
		position[at] = -1
		if at < earlier || !base.is(run) && !head.is(run) {
			position[at], others.Runs = int32(len(others.Runs)), append(others.Runs, run)
		}
	}
	for i := range others.Series {
		others.Series[i].Rearrange(position)
	}
	ended := detect.EndingAt(others, earlier, results, rules)
	return yardstick{ended, len(ended.Runs)}, nil
}

// judge gives a judgement for each of a side's results.
func (y yardstick) judge(side *measured, rules policy.Policy) []detect.Judgement {
	judgements := make([]detect.Judgement, 0, len(side.Results))
	for _, part := range side.parts {
		run := *part.run
		if run.Config != y.history.Config && y.before > 0 {
			// Between configurations the machine is what is being compared, so no allowance is made for it.
			run.Context = y.history.Runs[y.before-1].Context
		}
		all := detect.JudgeRun(y.history, y.before, &run, rules)
		for _, i := range part.kept {
			judgements = append(judgements, all[i])
		}
	}
	return judgements
}

// identical judges results against themselves, which no noise can set apart.
func identical(results []bench.Result) []detect.Judgement {
	judgements := make([]detect.Judgement, len(results))
	for i, result := range results {
		judgements[i] = detect.Judgement{Change: bench.NewChange(result.Value, result.Value), Verdict: bench.Unchanged}
	}
	return judgements
}

func (c *Comparison) tabulate(base, head []bench.Result, judgements []detect.Judgement, rules policy.Policy) {
	unmatched := make(map[bench.Key]*bench.Result, len(base))
	for i := range base {
		unmatched[base[i].Key] = &base[i]
	}
	var summary compare.Result
	for i, j := range judgements {
		before, after := unmatched[head[i].Key], &head[i]
		delete(unmatched, after.Key)
		switch rule := rules.For(after.Key); {
		case rule.Ignore:
		case before == nil && j.Verdict == "":
			c.OnlyHead = append(c.OnlyHead, after.Key)
		default:
			row := newRow(before, after, j, rule)
			c.Rows, summary.Comparisons = append(c.Rows, row), append(summary.Comparisons, row.Comparison)
		}
	}
	for _, result := range rules.WithoutIgnored(base) {
		if unmatched[result.Key] != nil {
			c.OnlyBase = append(c.OnlyBase, result.Key)
		}
	}
	summary.Summarise()
	c.Verdict, c.Overall, c.Rows = summary.Verdict, summary.Overall, clearestFirst(c.Rows)
}

// Tally counts the rows of each standing.
func (c *Comparison) Tally() map[Standing]int {
	counts := map[Standing]int{}
	for i := range c.Rows {
		counts[c.Rows[i].Standing]++
	}
	return counts
}

// clearestFirst sorts indexes, since a Row is large.
func clearestFirst(rows []Row) []Row {
	order, rank, size := make([]int, len(rows)), make([]int, len(rows)), make([]float64, len(rows))
	for i := range rows {
		order[i], rank[i], size[i] = i, slices.Index(Standings, rows[i].Standing), rows[i].Change().Size()
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(size[b], size[a]), a-b) })
	sorted := make([]Row, len(order))
	for i, at := range order {
		sorted[i] = rows[at]
	}
	return sorted
}
