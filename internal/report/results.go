package report

import (
	"maps"
	"math"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/document"
	"stepwatch/internal/format"
	"stepwatch/internal/stats"
	"stepwatch/internal/text"
)

// ResultFiles shows what was read from each file.
func ResultFiles(names []string, files []*format.File) *document.Document {
	doc := &document.Document{}
	for i, file := range files {
		cases := map[string]bool{}
		table := document.NewTable("Benchmark", "Metric", ">Value", ">Spread", ">Samples", "Better")
		for j, result := range file.Results {
			var name document.Text
			cases[result.Benchmark] = true
			if j == 0 || file.Results[j-1].Benchmark != result.Benchmark {
				name = document.Code(result.Benchmark)
			}
			table.Add(name, document.Code(result.Metric), document.Plain(result.Unit.Format(result.Value)),
				resultSpread(result), document.Join(max(1, len(result.Samples))),
				document.Plain(result.Better.String()))
		}
		holds := document.Join(text.Counted(len(cases), "benchmark"), ", ", text.Counted(len(file.Results), "result"))
		facts := document.Facts{{Name: "Format", Value: document.Plain(file.Format)}, {Name: "Holds", Value: holds}}
		for _, key := range slices.Sorted(maps.Keys(file.Context)) {
			facts = append(facts, document.Fact{Name: key, Value: document.Code(file.Context[key])})
		}
		doc.Add(document.Heading{Level: 1, Text: document.Code(names[i])}, facts, table)
	}
	return doc
}

// resultSpread is the samples' standard deviation as a share of their mean.
func resultSpread(result bench.Result) document.Text {
	spread := math.Sqrt(stats.Variance(result.Samples)) / math.Abs(stats.Mean(result.Samples))
	if !bench.Optional(spread).Known() {
		return nil
	}
	return document.Plain("±" + Percent(spread)).With(document.StyleMuted)
}
