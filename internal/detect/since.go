package detect

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/policy"
	"stepwatch/internal/stats"
)

// Net is how far a series has moved since some run, by steps and by creep.
type Net struct {
	Series int
	bench.Change
	// Verdict is that of the interval, as in a comparison.
	Verdict bench.Verdict
	// Steps are the reported changes since then, as indexes into Result.Changes.
	Steps []int
	// Held are the shifts since then that were no news.
	Held []Shift
	// Creep is the part of Ratio that the steps and shifts do not account for.
	Creep bench.Optional
}

// Since gives the net change from a run to the newest one, for each series
// with results on both sides, in the order of the history's series.
func Since(history *bench.History, result *Result, run int) []Net {
	var nets []Net
	for i := range history.Series {
		series := &history.Series[i]
		if split := series.Search(run + 1); split > 0 && split < len(series.At) && !result.Series[i].Ignore {
			nets = append(nets, netChange(series, result, i, split))
		}
	}
	return nets
}

// netChange compares the points just before a position with the newest ones. Neither end reaches across a shift.
func netChange(series *bench.Series, result *Result, index, split int) Net {
	net, count, summary := Net{Series: index}, len(series.At), &result.Series[index]
	from, to, newest := max(0, split-netRuns), count, max(split, count-netRuns)
	stepped := 1.0
	isLater := func(s *Shift) bool {
		position := series.Search(s.Run)
		if position < split {
			from = max(from, position)
			return false
		}
		stepped *= float64(s.Ratio)
		to, newest = min(to, position), max(newest, position)
		return true
	}
	for _, k := range summary.Changes {
		if isLater(&result.Changes[k].Shift) {
			net.Steps = append(net.Steps, k)
		}
	}
	for _, shift := range summary.Held {
		if isLater(&shift) {
			net.Held = append(net.Held, shift)
		}
	}
	// A release early in its level borrows the runs that follow it.
	old := series.Values[from:max(split, min(from+netRuns, to, newest))]
	recent := series.Values[newest:]
	spread := medianPenalty * float64(summary.Noise) * math.Sqrt(1/float64(len(old))+1/float64(len(recent)))
	net.Change = estimate(stats.Median(old), stats.Median(recent), spread)
	net.Creep = net.Ratio / bench.Optional(stepped)

	// Creep has a stricter test than a move that the detector's shifts vouch for.
	vouched := len(net.Steps)+len(net.Held) > 0 && (net.Ratio > 1) == (stepped > 1)
	differ := vouched || net.Size() > spread*stats.StudentCritical(creepAlpha, float64(max(1, len(old)+len(recent)-2)))
	cost, margin := net.Cost(series.Better), normal95*spread
	net.Verdict = summary.Judge(policy.Estimate{Least: cost - margin, Cost: cost, Most: cost + margin}, differ)
	return net
}
