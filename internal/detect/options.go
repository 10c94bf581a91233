package detect

import (
	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

// Options are the settings of detection. The zero value means the defaults.
type Options config.Detect

// OptionsFrom takes the options from a project's settings.
func OptionsFrom(settings config.Detect) Options { return Options(settings) }

// ThresholdFor is the least relative change worth reporting in a series.
func (o Options) ThresholdFor(key bench.Key) float64 {
	threshold := o.Threshold.Or(bench.DefaultThreshold)
	if o.Rules.Autofiler {
		threshold = o.Threshold.Or(autofilerThreshold)
	}
	for _, override := range o.Overrides {
		if (override.Metric == "" || override.Metric == key.Metric) &&
			(override.Benchmark == nil || override.Benchmark.MatchString(key.Benchmark)) {
			threshold = override.Threshold.Or(threshold)
		}
	}
	return threshold
}
