package detect

import (
	"fmt"
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// These figures are those in the reports of .NET's performance auto-filer.
const (
	autofilerAlpha = 0.05
	baselineRuns   = 299
	testRuns       = 10
	checkPoints    = 3
)

// Its reports name these rules without figures, so they are stepwatch's choice.
const (
	// tinyTime, in nanoseconds, is a few cycles: less is a loop that was optimised away.
	tinyTime = 1
	// windowedRuns is the length of the window test's baseline, and edgeRuns that of each side of an edge.
	windowedRuns = 10
	edgeRuns     = 5
)

// tTest is the auto-filer's test: Welch's statistic against pooled degrees of freedom.
type tTest struct {
	baseMean, baseVariance, testMean, testVariance float64
	baseCount, testCount                           int
}

func (t tTest) spread() float64 {
	return math.Sqrt(t.baseVariance/float64(t.baseCount) + t.testVariance/float64(t.testCount))
}

func (t tTest) statistic() float64 {
	if t.baseMean == t.testMean {
		return 0
	}
	return math.Abs(t.baseMean-t.testMean) / t.spread()
}

func (t tTest) critical() float64 {
	return stats.StudentCritical(autofilerAlpha, float64(max(1, t.baseCount+t.testCount-2)))
}

func (t tTest) relativeChange() float64 {
	if t.baseMean == t.testMean {
		return 0
	}
	return math.Abs((t.baseMean - t.testMean) / t.baseMean)
}

// trial is the auto-filer's rules applied to one place in a series.
type trial struct {
	// at is the position of the first test run, and run its index in the history.
	at, run    int
	base, test []float64
	tTest
	// changePoint tells whether a change point lies at the start of the test runs.
	changePoint bool
	rules       []rule
}

// rule is one line of the description of logic.
type rule struct {
	name   string
	passed bool
	reason string
}

func (t *trial) passed() bool {
	for _, r := range t.rules {
		if !r.passed {
			return false
		}
	}
	return true
}

// trials replays the auto-filer over a track whose steps are its change
// points: once at each of them, and once for the newest runs if these have none.
func (t *track) trials() []trial {
	var trials []trial
	count, lastFiled := len(t.values), 0
	try := func(at, end int, changePoint bool) {
		tr := trial{at: at, run: int(t.at[at]), changePoint: changePoint}
		tr.base, tr.test = t.values[max(lastFiled, at-baselineRuns):at], t.values[at:min(end, at+testRuns)]
		tr.apply(t)
		trials = append(trials, tr)
		if tr.passed() {
			lastFiled = at
		}
	}
	for k, s := range t.steps {
		try(s.at, t.edge(k+1), true)
	}
	if newest := max(count/2, count-testRuns); newest > t.edge(len(t.steps)-1) {
		try(newest, count, false)
	}
	return trials
}

func (t *trial) apply(track *track) {
	t.tTest = tTest{stats.Mean(t.base), stats.Variance(t.base), stats.Mean(t.test), stats.Variance(t.test), len(t.base), len(t.test)}
	name, sign, side := "IsRegression", 1.0, "above"
	if track.series.Better.Judge(t.baseMean, t.testMean) == bench.Improvement {
		name = "IsImprovement"
	}
	if t.testMean < t.baseMean {
		sign, side = -1, "below"
	}
	show, least := track.series.Unit.Format, percent(track.rule.Threshold)
	beyond := func(value, baseline float64) bool {
		return sign*(value-baseline) > track.rule.Threshold*math.Abs(baseline)
	}
	baseline, compare := t.base[len(t.base)-1], t.test[0]
	floor, tiny := "", false
	if track.series.Unit == bench.Nanoseconds {
		floor, tiny = ", and one of them "+show(tinyTime)+" or more", max(baseline, compare) < tinyTime
	}
	checked := 0
	for _, value := range t.test[1:min(len(t.test), 1+checkPoints)] {
		if beyond(value, baseline) {
			checked++
		}
	}
	window := t.base[max(0, len(t.base)-windowedRuns):]
	lies := map[bool]string{true: "A", false: "No"}[t.changePoint]
	t.rules = []rule{
		{name + "Base", beyond(compare, baseline) && !tiny,
			fmt.Sprintf("The compare, %s, must be %s %s the baseline, %s%s.", show(compare), least, side, show(baseline), floor)},
		{name + "Check", checked == checkPoints,
			fmt.Sprintf("The %d check points after it must be too, and %d are.", checkPoints, checked)},
		{name + "Windowed", beyond(compare, stats.Mean(window)),
			fmt.Sprintf("The compare must be %s %s the mean of the %s before it, %s.", least, side, runCount(len(window)), show(stats.Mean(window)))},
		{"IsChangePoint", t.changePoint,
			fmt.Sprintf("%s change point falls in the window of %s under test.", lies, runCount(len(t.test)))},
		{name + "StdDev", t.statistic() > t.critical() && t.relativeChange() > track.rule.Threshold,
			fmt.Sprintf("T = |%s - %s| / sqrt(%s/%d + %s/%d) = %s must exceed %.12g, and the relative change, %s, must exceed %g.",
				digits(t.baseMean), digits(t.testMean), digits(t.baseVariance), t.baseCount, digits(t.testVariance), t.testCount,
				digits(t.statistic()), t.critical(), digits(t.relativeChange()), track.rule.Threshold)},
	}
}

func digits(value float64) string {
	if !bench.Optional(value).Known() {
		return "unbounded"
	}
	return fmt.Sprintf("%.12g", value)
}

// edge reports whether the runs on the two sides of the change do not overlap.
func (t *trial) edge() bool {
	for _, before := range t.base[max(0, len(t.base)-edgeRuns):] {
		for _, after := range t.test[:min(len(t.test), edgeRuns)] {
			if (after-before)*(t.testMean-t.baseMean) <= 0 {
				return false
			}
		}
	}
	return true
}

// applyAutofiler replaces the track's change points by those that the auto-filer would file.
func (t *track) applyAutofiler() {
	t.logic, t.steps = t.trials(), nil
	for _, tr := range t.logic {
		if !tr.passed() {
			continue
		}
		t.steps = append(t.steps, step{
			at: tr.at, earliest: tr.at, latest: tr.at, before: tr.baseMean, after: tr.testMean, edge: tr.edge(),
			spread: math.Sqrt(tr.baseVariance/float64(tr.baseCount)/(tr.baseMean*tr.baseMean) +
				tr.testVariance/float64(tr.testCount)/(tr.testMean*tr.testMean)),
			confidence: 1 - stats.StudentTail(tr.statistic(), float64(tr.baseCount+tr.testCount-2)),
		})
	}
	t.shifts = t.steps
}

// logic is the auto-filer's description of why it did or did not file.
func (e explainer) logic() []string {
	var lines []string
	for _, t := range e.summary.logic {
		outcome := map[bool]string{true: "Reported", false: "Not reported"}[t.passed()]
		lines = append(lines, fmt.Sprintf("%s: the auto-filer's rules at %s.", outcome, e.commit(t.run)))
		for _, r := range t.rules {
			lines = append(lines, fmt.Sprintf("%s: %s. %s", r.name, map[bool]string{true: "passed", false: "failed"}[r.passed], r.reason))
		}
		lines = append(lines, fmt.Sprintf("IsChangeEdgeDetector: %t. It decides nothing.", t.edge()))
	}
	return lines
}
