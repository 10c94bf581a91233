package view

import (
	"context"
	"errors"
	"slices"

	"stepwatch/internal/bench"
)

// Loader reads some series of the very history that a snapshot was made of, or all if keys is nil.
type Loader func(ctx context.Context, keys []bench.Key) (*bench.History, error)

var errMoved = errors.New("the history changed while it was being read")

// light is the snapshot without its values, which are most of its memory and are quick to read again.
func (s *Snapshot) light() *Snapshot {
	light := s.withOwnSeries()
	light.points = 0
	for i := range light.Series {
		light.Series[i].Values, light.Series[i].Errors = nil, nil
	}
	return light
}

func (s *Snapshot) withOwnSeries() *Snapshot {
	history := *s.History
	history.Series = slices.Clone(history.Series)
	return &Snapshot{History: &history, analysis: s.analysis, points: s.points}
}

// With returns the snapshot with the values of these series. Any other may have none.
func (s *Snapshot) With(ctx context.Context, series ...int) (*Snapshot, error) {
	var keys []bench.Key
	for _, index := range series {
		if s.Series[index].Values == nil {
			keys = append(keys, s.Series[index].Key)
		}
	}
	if len(keys) == 0 {
		return s, nil
	}
	loaded, err := s.load(ctx, keys)
	if err != nil {
		return nil, err
	}
	filled := s.withOwnSeries()
	for _, one := range loaded.Series {
		if index, ok := s.SeriesOf(one.Key); ok && len(one.Values) == len(s.Series[index].At) {
			filled.Series[index] = one
		}
	}
	if slices.ContainsFunc(series, func(index int) bool { return filled.Series[index].Values == nil }) {
		return nil, errMoved
	}
	return filled, nil
}

// WithBenchmarks is With for every metric of these keys' benchmarks, as a report of their changes needs.
func (s *Snapshot) WithBenchmarks(ctx context.Context, keys []bench.Key) (*Snapshot, error) {
	var series []int
	for _, key := range keys {
		series = append(series, s.Named(key.Benchmark)...)
	}
	return s.With(ctx, series...)
}
