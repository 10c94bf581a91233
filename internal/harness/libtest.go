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
	names := eachCase(cases, func(name, _ string) string { return strings.TrimLeft(name, "-") })
	return append([]string{"--exact"}, names...)
}
