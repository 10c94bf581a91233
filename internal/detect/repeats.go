package detect

import (
	"slices"

	"stepwatch/internal/bench"
)

const (
	// One repeat in repeatsPerStray may be a stray, if the others scatter strayScatter times less without those.
	repeatsPerStray = 4
	strayScatter    = 4
)

// repeatError is the standard error that a result's repeats give its value. A few
// slow strays say nothing against a median that lies among repeats which agree.
func repeatError(result *bench.Result) float64 {
	whole := float64(bench.RepeatError(result.Samples))
	strays := len(result.Samples) / repeatsPerStray
	if strays == 0 {
		return whole
	}
	sorted := slices.Sorted(slices.Values(result.Samples))
	others := sorted[:len(sorted)-strays]
	if result.Better == bench.Higher {
		others = sorted[strays:]
	}
	among := others[0] <= result.Value && result.Value <= others[len(others)-1]
	if own := float64(bench.RepeatError(others)); among && strayScatter*own < whole {
		return own
	}
	return whole
}
