package report

import (
	"fmt"
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/measure"
)

// Scores reports one side alone.
func Scores(subject measure.Subject, scores []compare.Score) *Document {
	table := NewTable("Benchmark", "Metric", ">Cnt", ">Score", ">Error (99.9%)", ">Interval", ">Min", ">Max", ">Stdev")
	for _, score := range scores {
		scale := score.Unit.ScaleFor(score.Score)
		margin, interval, stdev := "n/a", "n/a", "n/a"
		if score.Error.Known() {
			margin, stdev = "± "+spreadText(scale, float64(score.Error), score.Score), spreadText(scale, float64(score.Stdev), score.Score)
			interval = fmt.Sprintf("[%s, %s]", scale.Format(float64(score.Low)), scale.Format(float64(score.High)))
		}
		table.Add(Code(score.Benchmark), Plain(score.Metric), Join(len(score.Samples)), Plain(scale.Format(score.Score)),
			Plain(margin), Plain(interval), Plain(scale.Format(score.Min)), Plain(scale.Format(score.Max)), Plain(stdev))
	}
	return &Document{Title: "Score", Blocks: []Block{Facts{{"Measured", subjectText(subject)}}, table}}
}

// spreadText shows a spread to the last digit of the value that it belongs to.
func spreadText(scale bench.Scale, spread, value float64) string {
	_, decimals, _ := strings.Cut(strings.TrimSuffix(scale.Format(value), scale.Suffix), ".")
	if len(decimals) == 0 || spread/scale.Divisor < math.Pow10(-len(decimals)) {
		return scale.Format(spread)
	}
	return fmt.Sprintf("%.*f%s", len(decimals), spread/scale.Divisor, scale.Suffix)
}
