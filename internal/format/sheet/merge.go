package sheet

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// Equal reports whether two sheets state the same.
func (s *Sheet) Equal(other *Sheet) bool {
	return maps.Equal(s.Context, other.Context) && reflect.DeepEqual(s.cases, other.cases)
}

// Absorb adds another input of the same run, and counts the results that gained repeats.
func (s *Sheet) Absorb(other *Sheet) (repeated int) {
	setting := other.setting()
	for _, s.Format = range other.formats {
		s.NoteFormat()
	}
	for _, from := range other.cases {
		id := from.Case
		id.Job = JobOf(id.Job, setting)
		to := s.caseFor(from.harness, id)
		to.reason, to.void = cmp.Or(to.reason, from.reason), to.void || from.void
		for _, e := range from.entries {
			pooled := s.entryFor(to, e.metricKey, quantity.Unit{Better: e.better, Assumed: e.assumed})
			pooled.headlines = append(pooled.headlines, Median(e.headlines))
			pooled.samples = append(pooled.samples, e.samples...)
			pooled.sizes = append(pooled.sizes, e.sizes...)
			if len(pooled.headlines) == 2 {
				repeated++
			}
		}
	}
	ours, theirs := s.Context[bench.ContextCPU], other.Context[bench.ContextCPU]
	if repeated > 0 && ours != "" && theirs != "" && ours != theirs {
		s.Warn(0, "some cases were measured on both %q and %q; record each with a --label to keep them apart", ours, theirs)
	}
	maps.Copy(s.Context, other.Context)
	return repeated
}

// setting is what an input states about all of its cases, as opposed to the machine that happened to run them.
func (s *Sheet) setting() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(s.Context)) {
		switch key {
		case bench.ContextCPU, bench.ContextHost, bench.ContextKernel:
		case bench.ContextToolchain:
			parts = append(parts, s.Context[key])
		default:
			parts = append(parts, key+"="+s.Context[key])
		}
	}
	return JobOf(parts...)
}
