// Package timing times work for the programs in bench.
package timing

import (
	"slices"
	"time"

	"stepwatch/internal/bench"
)

// Times are sorted, the fastest first.
type Times []time.Duration

// Each times some tries, and stops at an error. The tries that were not made count as zero.
func Each(tries int, work func(try int) error) (times Times, err error) {
	times = make(Times, tries)
	for try := 0; try < tries && err == nil; try++ {
		start := time.Now()
		err = work(try)
		times[try] = time.Since(start)
	}
	slices.Sort(times)
	return times, err
}

// Median is the upper one of an even number.
func (t Times) Median() time.Duration { return t[len(t)/2] }

// P95 is the 95th percentile, by nearest rank.
func (t Times) P95() time.Duration { return t[(len(t)*95+99)/100-1] }

// Slowest is the longest.
func (t Times) Slowest() time.Duration { return t[len(t)-1] }

// Show writes a span as reports do.
func Show(span time.Duration) string { return bench.Nanoseconds.Format(float64(span)) }
