package bench

import (
	"cmp"
	"math"
	"slices"

	"stepwatch/internal/stats"
)

// Settle makes the history a timeline, in place: the runs are in the order
// that Order gives, the runs of one commit are pooled into one point, and
// Errors is filled from repeats. Series left with no point are dropped.
func (h *History) Settle() {
	timeline, position := Order(h.Runs)
	h.Runs = timeline
	settled := true
	for run, at := range position {
		settled = settled && int(at) == run
	}
	for i := range h.Series {
		h.Series[i].fillErrors()
		if !settled {
			h.Series[i].Rearrange(position)
		}
	}
	h.Series = slices.DeleteFunc(h.Series, func(s Series) bool { return len(s.At) == 0 })
}

// RepeatError is the standard error of a value with these repeats, or 0 if it has none that is finite.
func RepeatError(samples []float64) float32 { return finiteError(stats.StandardError(samples)) }

func finiteError(value float64) float32 {
	if !(value <= math.MaxFloat32) {
		return 0
	}
	return float32(value)
}

func (s *Series) fillErrors() {
	for i, samples := range s.Samples {
		if len(samples) < 2 {
			continue
		}
		if s.Errors == nil {
			s.Errors = make([]float32, len(s.At))
		}
		if s.Errors[i] == 0 {
			s.Errors[i] = RepeatError(samples)
		}
	}
}

// Rearrange moves each point from its run to position[run], drops it where
// that is negative, and pools the points that meet. At need not be ascending before.
func (s *Series) Rearrange(position []int32) {
	stays := true
	for i := 0; i < len(s.At) && stays; i++ {
		stays = position[s.At[i]] == s.At[i] && (i == 0 || s.At[i] > s.At[i-1])
	}
	if stays {
		return
	}
	at, ascending := make([]int32, len(s.At)), true // a fresh slice, since series may share theirs
	for i, run := range s.At {
		at[i] = position[run]
		ascending = ascending && at[i] >= 0 && (i == 0 || at[i] > at[i-1])
	}
	s.At = at
	if ascending {
		return
	}
	points := make([]int32, 0, len(at))
	for i := range at {
		if at[i] >= 0 {
			points = append(points, int32(i))
		}
	}
	slices.SortFunc(points, func(a, b int32) int { return cmp.Or(cmp.Compare(at[a], at[b]), cmp.Compare(a, b)) })
	pooled := Series{Measure: s.Measure, At: make([]int32, 0, len(points)), Values: make([]float64, 0, len(points))}
	errors := make([]float32, 0, len(points))
	for len(points) > 0 {
		count := 1
		for count < len(points) && at[points[count]] == at[points[0]] {
			count++
		}
		if count > 1 && s.Samples == nil { // the runs of a commit are its repeats
			s.Samples, pooled.Samples = make([][]float64, len(at)), make([][]float64, len(pooled.At))
		}
		value, err := s.pool(points[:count])
		pooled.At = append(pooled.At, at[points[0]])
		pooled.Values = append(pooled.Values, value)
		errors = append(errors, err)
		if s.Samples != nil {
			pooled.Samples = append(pooled.Samples, s.poolSamples(points[:count]))
		}
		points = points[count:]
	}
	if slices.ContainsFunc(errors, func(err float32) bool { return err != 0 }) {
		pooled.Errors = errors
	}
	*s = pooled
}

// pool takes the median of several runs, so that one disturbed run does not
// move the point. Its error is the larger of that within and that between them.
func (s *Series) pool(points []int32) (float64, float32) {
	if len(points) == 1 {
		if s.Errors == nil {
			return s.Values[points[0]], 0
		}
		return s.Values[points[0]], s.Errors[points[0]]
	}
	values, within := make([]float64, len(points)), 0.0
	for i, point := range points {
		values[i] = s.Values[point]
		if s.Errors != nil {
			within = math.Hypot(within, float64(s.Errors[point]))
		}
	}
	return stats.Median(values), finiteError(max(within/float64(len(points)), stats.StandardError(values)))
}

func (s *Series) poolSamples(points []int32) []float64 {
	if len(points) == 1 {
		return s.Samples[points[0]]
	}
	var samples []float64
	for _, point := range points {
		samples = append(samples, s.Samples[point]...)
		if len(s.Samples[point]) == 0 {
			samples = append(samples, s.Values[point])
		}
	}
	return samples
}
