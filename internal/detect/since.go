package detect

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// Net is how far a series has moved since some run, by steps and by creep.
type Net struct {
	Series int
	bench.Change
	// Verdict is Unchanged if the move is below the threshold, and Inconclusive if noise could explain it.
	Verdict bench.Verdict
	// Steps are the reported changes since then, as indexes into Result.Changes.
	Steps []int
	// Creep is the part of Ratio that those steps do not account for.
	Creep bench.Optional
}

const (
	// netRuns is how many runs make each end of a net change: enough to tame noise, and few enough to show creep.
	netRuns = 10
	// creepAlpha is strict because every series of a suite is tested.
	creepAlpha = 0.001
)

// Since gives the net change from a run to the newest one, for each series
// with results on both sides, in the order of the history's series.
func Since(history *bench.History, result *Result, run int) []Net {
	var nets []Net
	for i := range history.Series {
		series := &history.Series[i]
		if split := series.Search(run + 1); split > 0 && split < len(series.At) {
			nets = append(nets, netChange(series, result, i, split))
		}
	}
	return nets
}

// netChange compares the points just before a position with the newest ones. Neither end reaches across a step.
func netChange(series *bench.Series, result *Result, index, split int) Net {
	net, count := Net{Series: index}, len(series.At)
	from, to, newest := max(0, split-netRuns), count, max(split, count-netRuns)
	stepped := 1.0
	for _, k := range result.Series[index].Changes {
		position := series.Search(result.Changes[k].Run)
		if position < split {
			from = max(from, position)
			continue
		}
		net.Steps = append(net.Steps, k)
		stepped *= float64(result.Changes[k].Ratio)
		to, newest = min(to, position), max(newest, position)
	}
	// A release early in its level borrows the runs that follow it.
	old := series.Values[from:max(split, min(from+netRuns, to, newest))]
	recent := series.Values[newest:]
	net.Before, net.After = stats.Median(old), stats.Median(recent)
	net.Ratio = bench.Optional(net.After / net.Before)
	net.Creep = net.Ratio / bench.Optional(stepped)
	net.judge(series.Better, &result.Series[index], len(old), len(recent))
	return net
}

func (n *Net) judge(better bench.Direction, summary *Summary, before, after int) {
	spread := medianPenalty * float64(summary.Noise) * math.Sqrt(1/float64(before)+1/float64(after))
	n.Change = estimate(n.Before, n.After, spread)
	moved := bench.NewChange(n.Before, n.After).Size()
	degrees := float64(max(1, before+after-2))
	switch {
	case moved == 0 || moved < math.Log1p(summary.Threshold):
		n.Verdict = bench.Unchanged
	case len(n.Steps) == 1 && (n.After > n.Before) == (n.Ratio/n.Creep > 1),
		spread == 0,
		moved > stats.StudentCritical(creepAlpha, degrees)*spread:
		n.Verdict = better.Judge(n.Before, n.After)
	default:
		n.Verdict = bench.Inconclusive
	}
}
