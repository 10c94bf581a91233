package config

import (
	"fmt"
	"time"
)

// Duration is a span of time written like "90s" or "10m".
type Duration struct{ time.Duration }

// UnmarshalText reads the span.
func (d *Duration) UnmarshalText(text []byte) error {
	span, err := time.ParseDuration(string(text))
	if err != nil || span < 0 {
		return fmt.Errorf("%q is not a span of time such as \"90s\" or \"10m\"", text)
	}
	d.Duration = span
	return nil
}
