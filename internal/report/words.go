// Package report turns values into documents.
package report

import (
	"fmt"
	"math"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
)

// Percent shows a share: 0.034 is "3.4%".
func Percent(share float64) string {
	switch size := math.Abs(share); {
	case !bench.Optional(share).Known():
		return "n/a"
	case size >= 0.995:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}

// PercentChange shows a ratio as a signed change: 1.18 is "+18.0%".
func PercentChange(ratio bench.Optional) string {
	const leastShown = 0.001
	switch {
	case !ratio.Known():
	case ratio >= 1:
		return "+" + Percent(float64(ratio)-1)
	case ratio > 0: // so that only a fall to nothing reads as 100%
		return fmt.Sprintf("%.1f%%", 100*(max(float64(ratio), leastShown)-1))
	}
	return Percent(float64(ratio) - 1)
}

// RatioWithInterval is "1.18 (1.15–1.21)", or as much of that as is known.
func RatioWithInterval(ratio, low, high bench.Optional) document.Text {
	if !ratio.Known() {
		return document.Plain("n/a")
	}
	decimals := 2
	if math.Abs(float64(ratio)-1) < 0.1 || math.Abs(float64(ratio)) < 0.1 {
		decimals = 3
	}
	const mostDecimals = 6
	for ratio > 0 && float64(ratio) < math.Pow10(1-decimals) && decimals < mostDecimals { // for two digits that count
		decimals++
	}
	shown := document.Plainf("%.*f", decimals, ratio)
	if low.Known() && high.Known() && low < high {
		interval := document.Plainf(" (%.*f–%.*f)", decimals, low, decimals, high)
		shown = append(shown, interval.With(document.StyleMuted)...)
	}
	return shown
}

// VerdictStyle is the colour of a verdict.
func VerdictStyle(verdict bench.Verdict) document.Style {
	switch verdict {
	case bench.Regression:
		return document.StyleBad
	case bench.Improvement:
		return document.StyleGood
	}
	return 0
}

// VerdictText is a verdict in its colour.
func VerdictText(verdict bench.Verdict) document.Text {
	return document.Plain(string(verdict)).With(VerdictStyle(verdict))
}

// MoveWords is "+18.0%", or "from 0" where there is no ratio.
func MoveWords(ratio bench.Optional, before float64) string {
	if before == 0 && !ratio.Known() {
		return "from 0"
	}
	return PercentChange(ratio)
}

// RunDate is a run's day, or empty if that is unknown.
func RunDate(run bench.RunInfo) string {
	if run.Date().IsZero() {
		return ""
	}
	return run.Date().UTC().Format(time.DateOnly)
}
