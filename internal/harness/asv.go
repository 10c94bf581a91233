package harness

import (
	"regexp"

	"stepwatch/internal/bench"
)

var asvHarness = harness{
	name:    bench.HarnessASV,
	command: "asv run --python=same --set-commit-hash=HEAD", filter: asvFilter,
}

func asvFilter(cases []bench.Measure) []string {
	return eachCase(cases, func(name, _ string) string {
		return "--bench=^" + regexp.QuoteMeta(beforeParameters(name)) + `($|\()`
	})
}
