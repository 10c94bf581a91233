package detect

import (
	"fmt"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// Explain says in plain sentences why one series was or was not reported.
// The result must come from the same history and policy. The sentences hold
// commit labels as given, so escape them like any other text.
func Explain(history *bench.History, result *Result, series int, p policy.Policy) []string {
	e := explainer{history, result, &history.Series[series], &result.Series[series]}
	if len(e.series.At) < 2 {
		return []string{"Not reported: there is no earlier result to compare with."}
	}
	if e.summary.Ignore {
		return []string{"Not reported: the settings ignore it."}
	}
	if p.Rules.Autofiler {
		return e.logic()
	}
	lines := []string{e.noise()}
	for _, index := range e.summary.Changes {
		lines = append(lines, e.change(&result.Changes[index])...)
	}
	return append(lines, e.rest()...)
}

type explainer struct {
	history *bench.History
	result  *Result
	series  *bench.Series
	summary *Summary
}

func (e explainer) noise() string {
	s, count := e.summary, len(e.series.At)
	switch {
	case s.Exact:
		return fmt.Sprintf("Its %d results have next to no noise, so one changed run is enough to report a move of %s or more.",
			count, percent(s.Threshold))
	case !s.Noise.Known():
		return fmt.Sprintf("With %d results, its noise is not known yet.", count)
	}
	own := ""
	if s.OwnNoise < 0.8*s.Noise {
		own = fmt.Sprintf(", or %s after allowing for what the rest of the suite did in the same runs", percent(float64(s.OwnNoise)))
	}
	return fmt.Sprintf("It has %d results, which vary by %s from run to run%s. A step of about %s would show within ten runs; the threshold is %s.",
		count, percent(float64(s.Noise)), own, percent(float64(s.Detectable)), percent(s.Threshold))
}

func (e explainer) change(c *Change) []string {
	scale := e.series.Unit.ScaleFor(c.Before, c.After)
	size := ""
	if c.Low.Known() && c.High.Known() && c.Low != c.High {
		size = fmt.Sprintf(", a ratio of %.3f (%.3f to %.3f)", c.Ratio, c.Low, c.High)
	} else if c.Ratio.Known() {
		size = fmt.Sprintf(", a ratio of %.3f", c.Ratio)
	}
	lines := []string{fmt.Sprintf("Reported: %s at %s, from %s over %s to %s over %s%s. The chance that this step is real is %s.",
		c.Verdict, e.commit(c.Run), scale.Format(c.Before), runCount(c.RunsBefore), scale.Format(c.After), runCount(c.RunsAfter), size, chance(c.Confidence))}
	if c.Uncertain() {
		lines = append(lines, fmt.Sprintf("Noise blurs its place: the cause is after %s, up to %s.", e.commit(c.Base), e.commit(c.Head)))
	}
	group := &e.result.Groups[c.Group]
	if group.SuiteWide {
		lines = append(lines, fmt.Sprintf("Nearly the whole suite (%d series) moved there, so the cause may be the machine or the toolchain.", len(group.Changes)))
	} else if len(group.Changes) > 1 {
		lines = append(lines, fmt.Sprintf("It is one of %d series that moved there.", len(group.Changes)))
	}
	for _, differs := range group.Context {
		lines = append(lines, fmt.Sprintf("The runs' %s changed there from %s to %s.", differs.Key, differs.Before, differs.After))
	}
	if c.UndoneBy != NoChange {
		lines = append(lines, fmt.Sprintf("It was undone at %s.", e.commit(e.result.Changes[c.UndoneBy].Run)))
	}
	return lines
}

// rest covers what was seen and not reported.
func (e explainer) rest() []string {
	var lines []string
	if modes := e.summary.Modes; modes != nil {
		scale := e.series.Unit.ScaleFor(modes.Low, modes.High)
		lines = append(lines, fmt.Sprintf("Bimodal: it flipped %d times between %s and %s, with %s of runs at the higher level. Flips are not reported as steps.",
			modes.Flips, scale.Format(modes.Low), scale.Format(modes.High), percent(modes.HighShare)))
	}
	if miss := e.summary.closest; miss != nil {
		lines = append(lines, e.nearMiss(miss))
	} else if len(e.summary.Changes) == 0 {
		lines = append(lines, e.steady())
	}
	lines = append(lines, e.newest()...)
	if e.summary.Stale {
		lines = append(lines, fmt.Sprintf("Results seem to have stopped: it has none in the last %s.", runCount(e.summary.Missed)))
	}
	return lines
}

func (e explainer) steady() string {
	values, show := e.series.Values, e.series.Unit.Format
	switch half := len(values) / 2; {
	case slices.Min(values) == slices.Max(values):
		return fmt.Sprintf("Not reported: every result is %s.", show(values[0]))
	case len(values) < 2*shortest:
		return fmt.Sprintf("Not reported: telling a step from noise takes at least %d results.", 2*shortest)
	default:
		return fmt.Sprintf("Not reported: no run divides it into two levels. The median of its older half is %s, and of its newer half %s.",
			show(stats.Median(values[:half])), show(stats.Median(values[half:])))
	}
}

// newest points out a last result that is far from the level, which is what a reader has usually come to ask about.
func (e explainer) newest() []string {
	const farOut = 4
	values := e.series.Values
	if e.summary.Exact || len(values) < 2*shortest || len(e.summary.Levels) == 0 {
		return nil
	}
	level, last := e.summary.Levels[len(e.summary.Levels)-1], values[len(values)-1]
	earlier := values[max(e.series.Search(level.From), len(values)-recentRuns) : len(values)-1]
	usual := math.Abs(stats.Mean(earlier))*e.summary.Threshold + farOut*math.Sqrt(stats.Variance(earlier))
	if len(earlier) < shortest || math.Abs(last-level.Value) <= usual {
		return nil
	}
	return []string{fmt.Sprintf("Its newest result, %s, is far from its level of %s. One run cannot tell a step from an outlier; the next few will.",
		e.series.Unit.Format(last), e.series.Unit.Format(level.Value))}
}

func (e explainer) nearMiss(miss *nearMiss) string {
	which, scale := "its likeliest step", e.series.Unit.ScaleFor(miss.before, miss.after)
	if len(e.summary.Changes) > 0 {
		which = "its likeliest other step"
	}
	size := fmt.Sprintf("from %s to %s", scale.Format(miss.before), scale.Format(miss.after))
	if bench.NewChange(miss.before, miss.after).Size() < 10 && miss.before > 0 {
		size += fmt.Sprintf(" (%+.1f%%)", 100*(miss.after/miss.before-1))
	}
	var reason string
	switch miss.doubt {
	case tooSmall:
		reason = fmt.Sprintf("is below the threshold of %s", percent(e.summary.Threshold))
	case otherMix:
		reason = "is only a change in how often runs land on each of its usual levels, as when a pool of machines changes its mix"
	case gradual:
		reason = "is a slow creep rather than a step; --since shows what it adds up to"
	case tooBrief:
		reason = "was small and over within a few runs"
	case returning:
		reason = "only takes back a shift that was no news"
	case amidUnrest:
		reason = fmt.Sprintf("does not stand out: levels shifted so often around then that it would have taken %s", percent(math.Expm1(miss.bar)))
	default:
		reason = fmt.Sprintf("could be noise: the chance that it is real and above the threshold is %s", chance(miss.confidence))
	}
	return fmt.Sprintf("Not reported: %s, %s at %s, %s.", which, size, e.commit(miss.run), reason)
}

func (e explainer) commit(run int) string {
	return bench.ShortHash(e.history.Runs[run].Commit.Hash)
}

func percent(share float64) string {
	const beyondMeaning = 1000
	if share > beyondMeaning {
		return fmt.Sprintf("over %d%%", 100*beyondMeaning)
	}
	if share >= 0.1 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.2g%%", math.Round(1e5*share)/1e3)
}

func chance(probability float64) string {
	switch {
	case probability > 0.99:
		return "over 99%"
	case probability < 0.01:
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*probability)
}

func runCount(count int) string {
	if count == 1 {
		return "1 run"
	}
	return fmt.Sprintf("%d runs", count)
}
