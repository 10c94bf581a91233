package bench

import (
	"encoding/json"
	"math"
)

// Optional is a figure that may have no finite value, such as a ratio to a
// zero baseline. JSON holds null for it then.
type Optional float64

// None is the Optional without a value.
func None() Optional { return Optional(math.NaN()) }

// Known reports whether the figure is finite.
func (o Optional) Known() bool { return !math.IsNaN(float64(o)) && !math.IsInf(float64(o), 0) }

// MarshalJSON writes the number, or null.
func (o Optional) MarshalJSON() ([]byte, error) {
	if !o.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(o))
}

// UnmarshalJSON reads a number, or null.
func (o *Optional) UnmarshalJSON(data []byte) error {
	*o = None() // encoding/json leaves a number alone on null
	return json.Unmarshal(data, (*float64)(o))
}
