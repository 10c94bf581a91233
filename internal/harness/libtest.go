package harness

import (
	"strings"

	"stepwatch/internal/bench"
)

var libtestHarness = harness{
	name:    bench.HarnessLibtest,
	command: "cargo bench --", filter: libtestFilter,
}

var iaiHarness = harness{
	name:    bench.HarnessIai,
	command: "cargo bench",
}

func libtestFilter(cases []bench.Measure) []string {
	return append([]string{"--exact"}, eachCase(cases, func(name, _ string) string { return strings.TrimLeft(name, "-") })...)
}
