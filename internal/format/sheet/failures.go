package sheet

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// Fail records a case that ran and failed. It has no result, whatever figures the file gives.
func (s *Sheet) Fail(line int, id Case, cause string) {
	reason := "failed"
	cause = strings.TrimSpace(cause)
	if cause != "" {
		reason = fmt.Sprintf("failed: %.200s", cause)
	}
	s.reject(line, id, reason, true)
}

// Check records a failure if a figure in its base unit is none that a working benchmark could give. It reports
// whether the figure is a number at all: an impossible one can still be shown, though it is no result.
func (s *Sheet) Check(id Case, metric string, unit quantity.Unit, value float64) bool {
	key := bench.Key{Metric: metric, Unit: unit.Base}
	switch {
	case math.IsNaN(value):
		s.reject(0, id, fmt.Sprintf("gave NaN for %.100s", metric), isCaseTime(key))
	case math.IsInf(value, 0):
		s.reject(0, id, fmt.Sprintf("gave infinity for %.100s", metric), isCaseTime(key))
	case !key.Possible(value):
		s.reject(0, id, fmt.Sprintf("gave %s for %.100s", unit.Base.Format(value), metric), true)
	}
	return quantity.Finite(value)
}

// isCaseTime tells the time that a case took from parts of it and from statistics, which may well be zero.
func isCaseTime(key bench.Key) bool { return !key.Possible(0) }

func (s *Sheet) reject(line int, id Case, reason string, void bool) {
	if s.InHistory {
		return
	}
	id.Name = cmp.Or(strings.TrimSpace(id.Name), "a benchmark with no name")
	c := s.caseFor(s.Harness, id)
	if c.reason == "" || void && !c.void {
		c.reason, c.void = ValidText(reason), void
		s.Warn(line, "%.300s %s", c.Name, c.reason)
	}
}
