package format

import "stepwatch/internal/bench"

const (
	harnessGo        = bench.HarnessGo
	harnessJMH       = bench.HarnessJMH
	harnessDotNet    = bench.HarnessDotNet
	harnessGoogle    = bench.HarnessGoogle
	harnessCatch2    = bench.HarnessCatch2
	harnessCriterion = bench.HarnessCriterion
	harnessLibtest   = bench.HarnessLibtest
	harnessIai       = bench.HarnessIai
	harnessPytest    = bench.HarnessPytest
	harnessASV       = bench.HarnessASV
	harnessVitest    = bench.HarnessVitest
)
