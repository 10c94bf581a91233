package report

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/stats"
)

// ResultFiles shows what was read from each file.
func ResultFiles(names []string, files []*format.File) *Document {
	document := &Document{}
	for i, file := range files {
		cases := map[string]bool{}
		table := NewTable("Benchmark", "Metric", ">Value", ">Spread", ">Samples", "Better")
		for j, result := range file.Results {
			var name Text
			if cases[result.Benchmark] = true; j == 0 || file.Results[j-1].Benchmark != result.Benchmark {
				name = Code(result.Benchmark)
			}
			table.Add(name, Code(result.Metric), Plain(result.Unit.Format(result.Value)),
				resultSpread(result), Plain(strconv.Itoa(max(1, len(result.Samples)))), Plain(result.Better.String()))
		}
		facts := Facts{{"Format", Plain(file.Format)}, {"Holds", Plain(Counted(len(cases), "benchmark") + ", " + Counted(len(file.Results), "result"))}}
		for _, key := range slices.Sorted(maps.Keys(file.Context)) {
			facts = append(facts, Fact{key, Code(file.Context[key])})
		}
		document.Add(Heading{1, Code(names[i])}, facts, table)
	}
	return document
}

// resultSpread is the samples' standard deviation as a share of their mean.
func resultSpread(result bench.Result) Text {
	spread := math.Sqrt(stats.Variance(result.Samples)) / math.Abs(stats.Mean(result.Samples))
	if !bench.Optional(spread).Known() {
		return nil
	}
	return Plain("±" + Percent(spread)).With(StyleMuted)
}
