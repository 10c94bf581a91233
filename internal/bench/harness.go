package bench

// The values of Measure.Harness that can run chosen cases.
const (
	HarnessGo        = "go"
	HarnessJMH       = "jmh"
	HarnessDotNet    = "benchmarkdotnet"
	HarnessGoogle    = "google-benchmark"
	HarnessCatch2    = "catch2"
	HarnessCriterion = "criterion"
	HarnessLibtest   = "libtest"
	HarnessIai       = "iai-callgrind"
	HarnessPytest    = "pytest-benchmark"
	HarnessASV       = "asv"
	HarnessVitest    = "vitest"
)
