package config

import (
	"fmt"
	"math"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/quantity"
)

// Limit is an absolute bound on a series, written like "5 ms" or 0.
type Limit struct {
	written, unit string
	number        float64
}

// UnmarshalText reads a number and, if it has one, its unit.
func (l *Limit) UnmarshalText(text []byte) error {
	digits, unit := quantity.Split(string(text))
	number, err := quantity.Parse(digits, quantity.Point)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Errorf(`%q is not a limit such as "5 ms", "2 MiB" or 0`, text)
	}
	if quantity.Doubt(digits) == quantity.Comma {
		return fmt.Errorf("the comma in %q could be read two ways: write the number without it, or with a point", text)
	}
	*l = Limit{written: string(text), unit: unit, number: number}
	return nil
}

// MarshalText writes the limit as it was given.
func (l Limit) MarshalText() ([]byte, error) { return []byte(l.written), nil }

func (l Limit) String() string { return l.written }

// In converts the limit to a series' unit, if it measures the same thing. A time always needs its unit.
func (l Limit) In(unit bench.Unit) (value float64, fits bool) {
	if l.unit == "" {
		return l.number, unit != bench.Nanoseconds || l.number == 0
	}
	own := quantity.ParseUnit(l.unit)
	return own.Scale(l.number), own.Base == unit
}
