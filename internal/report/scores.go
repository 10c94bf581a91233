package report

import (
	"fmt"
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/document"
	"stepwatch/internal/measure"
)

// Scores reports one side alone.
func Scores(subject measure.Subject, scores []compare.Score) *document.Document {
	table := document.NewTable(
		"Benchmark", "Metric", ">Cnt", ">Score", ">Error (99.9%)", ">Interval", ">Min", ">Max", ">Stdev")
	for _, score := range scores {
		scale := score.Unit.ScaleFor(score.Score)
		margin, interval, stdev := "n/a", "n/a", "n/a"
		if score.Error.Known() {
			margin = "± " + spreadText(scale, float64(score.Error), score.Score)
			stdev = spreadText(scale, float64(score.Stdev), score.Score)
			interval = fmt.Sprintf("[%s, %s]", scale.Format(float64(score.Low)), scale.Format(float64(score.High)))
		}
		table.Add(document.Code(score.Benchmark), document.Plain(score.Metric), document.Join(len(score.Samples)),
			document.Plain(scale.Format(score.Score)),
			document.Plain(margin), document.Plain(interval),
			document.Plain(scale.Format(score.Min)), document.Plain(scale.Format(score.Max)), document.Plain(stdev))
	}
	facts := document.Facts{{Name: "Measured", Value: subjectText(subject)}}
	return &document.Document{Title: "Score", Blocks: []document.Block{facts, table}}
}

// spreadText shows a spread to the last digit of the value that it belongs to.
func spreadText(scale bench.Scale, spread, value float64) string {
	_, decimals, _ := strings.Cut(strings.TrimSuffix(scale.Format(value), scale.Suffix), ".")
	if len(decimals) == 0 || spread/scale.Divisor < math.Pow10(-len(decimals)) {
		return scale.Format(spread)
	}
	return fmt.Sprintf("%.*f%s", len(decimals), spread/scale.Divisor, scale.Suffix)
}
