package config

import (
	"maps"
	"slices"

	"stepwatch/internal/bench"
)

var drivenHarnesses = []string{
	bench.HarnessGo, bench.HarnessCriterion, bench.HarnessJMH, bench.HarnessGoogle,
	bench.HarnessPytest, bench.HarnessASV, bench.HarnessVitest,
}

// Driven reports whether stepwatch builds the suite's benchmarks and runs each case itself.
func (s Suite) Driven() bool { return s.Run == "" && slices.Contains(drivenHarnesses, s.Harness) }

// SuiteNameOf names the suite that a result of some harness most likely came from, or "" if none fits.
func (c *Config) SuiteNameOf(harness string) string {
	names := slices.Sorted(maps.Keys(c.Suites))
	for _, name := range names {
		if harness != "" && c.Suites[name].Harness == harness {
			return name
		}
	}
	if len(names) == 1 && (harness == "" || c.Suites[names[0]].Harness == "") {
		return names[0]
	}
	return ""
}

// SuiteOf returns the suite that SuiteNameOf names.
func (c *Config) SuiteOf(harness string) (Suite, bool) {
	suite, found := c.Suites[c.SuiteNameOf(harness)]
	return suite, found
}
