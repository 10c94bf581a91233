package compare

import (
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/stats"
)

// ScoreConfidence is the level of a Score's interval, as in JMH.
const ScoreConfidence = 0.999

// Score sums up one side alone as JMH does: the mean, with Student's interval.
type Score struct {
	bench.Measure
	Score float64 `json:"score"`
	// Error is half the width of the interval from Low to High.
	Error   bench.Optional `json:"error"`
	Low     bench.Optional `json:"low"`
	High    bench.Optional `json:"high"`
	Min     float64        `json:"min"`
	Max     float64        `json:"max"`
	Stdev   bench.Optional `json:"stdev"`
	Samples []float64      `json:"samples"`
}

// Scores gives a score for each result, over all its samples.
func Scores(results []bench.Result) []Score {
	scores := make([]Score, len(results))
	critical := map[int]float64{}
	for i, result := range results {
		samples := result.Samples
		if len(samples) == 0 {
			samples = []float64{result.Value}
		}
		mean, stdev, margin := stats.Mean(samples), math.NaN(), math.NaN()
		if count := len(samples); count > 1 {
			if critical[count] == 0 {
				critical[count] = stats.StudentCritical(1-ScoreConfidence, float64(count-1))
			}
			stdev, margin = math.Sqrt(stats.Variance(samples)), stats.StandardError(samples)*critical[count]
		}
		scores[i] = Score{
			Measure: result.Measure, Score: mean, Min: slices.Min(samples), Max: slices.Max(samples), Samples: samples,
			Error: bench.Optional(margin), Low: bench.Optional(mean - margin), High: bench.Optional(mean + margin), Stdev: bench.Optional(stdev),
		}
	}
	return scores
}
