package stats

import "math"

// Select returns the value that sorting would put at index k, in linear time.
// It reorders the values, leaving none greater before k and none less after it.
func Select(values []float64, k int) float64 {
	low, high := 0, len(values)-1
	for low < high {
		a, b, c := values[low], values[k], values[high]
		pivot := max(min(a, b), min(max(a, b), c))
		equal := low + partition(values[low:high+1], pivot)
		if k < equal {
			high = equal - 1
			continue
		}
		if equal == low {
			// The pivot is the least value, so only setting its equals aside makes progress.
			equal += max(1, partition(values[low:high+1], math.Nextafter(pivot, math.Inf(1))))
			if k < equal {
				break
			}
		}
		low = equal
	}
	return values[k]
}

// partition moves the values below a limit to the front, and counts them.
// It compiles to no branch on the values, which noise would mispredict.
func partition(values []float64, limit float64) (below int) {
	for i, value := range values {
		values[i], values[below] = values[below], value
		step := 0
		if value < limit {
			step = 1
		}
		below += step
	}
	return below
}
