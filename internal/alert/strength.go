package alert

import (
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/detect"
)

// The detector is run after every commit, and so gets many chances to be wrong. These make it show its case.
const (
	// A run or two at a new level may be a bad moment of the machine.
	sureConfidence, sureRuns = 0.9, 3
	// probation is for how many commits a change that is not clear must be reported to be convincing.
	probation   = 5
	clearSigmas = 10
	// A faint change that takes more than latestFaint results to show is likelier drift, and comes and goes.
	latestFaint = 40
	// A change must span ownErrors standard errors of its own series. One that a group vouched for is
	// often all that is left of a slow spell of the machine. Beyond ownRuns results, drift outweighs more of them.
	ownErrors, ownRuns = 4.5, 20
)

// Solid reports whether a detected change has evidence enough to open an alert.
func Solid(history *bench.History, found *detect.Result, c *detect.Change) bool {
	series := &history.Series[c.Series]
	timely := len(series.At)-series.Search(c.Run) <= latestFaint
	// Runs after a change make up for a short level before it, as a young history has.
	seen := c.RunsAfter >= sureRuns && c.RunsBefore >= probation && c.RunsBefore+c.RunsAfter >= 2*probation+sureRuns
	summary := &found.Series[c.Series]
	sure := timely && seen && c.Confidence >= sureConfidence && !isFaint(summary, c)
	return summary.Exact || (isClear(found, c) || sure) && !isMarginal(summary, c)
}

// isFaint reports whether a change has little evidence in its own series.
func isFaint(summary *detect.Summary, c *detect.Change) bool {
	return c.Size()*math.Sqrt(float64(min(c.RunsAfter, ownRuns))) < ownErrors*float64(summary.OwnNoise)
}

// isMarginal reports whether a change is within about a standard error of the threshold, and so would come and go.
func isMarginal(summary *detect.Summary, c *detect.Change) bool {
	standardError := math.Log(float64(c.High/c.Low)) / 4
	return c.Size()-standardError < summary.LeastSize()
}

// Convincing reports whether the history alone is evidence enough to file a change that was revealed age commits ago.
func Convincing(found *detect.Result, c *detect.Change, age int) bool {
	sure, clear := c.Confidence >= sureConfidence, isClear(found, c)
	proven := sure && clear || age >= probation && (sure || clear)
	return found.Series[c.Series].Exact || c.RunsAfter >= sureRuns && proven
}

func isClear(found *detect.Result, c *detect.Change) bool {
	return Change{Change: bench.NewChange(c.Before, c.After), Noise: found.Series[c.Series].Noise}.IsClear(c.RunsAfter)
}

// IsClear reports whether a change stands far above the noise of its first few runs.
func (c Change) IsClear(runs int) bool {
	return c.Clarity()*math.Sqrt(float64(min(runs, probation))) >= clearSigmas
}

// Clarity is a step in units of its series' noise.
func (c Change) Clarity() float64 {
	const leastNoise, unknownNoise = 0.002, 0.05
	const largestStep = 3 // twentyfold, which stands for a step from zero too
	if !c.Noise.Known() {
		c.Noise = unknownNoise
	}
	return min(c.Size(), largestStep) / max(float64(c.Noise), leastNoise)
}
