package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Percent is a share written like "2%". It serves as a setting and as a flag.
type Percent struct {
	// Fraction is 0.02 for "2%".
	Fraction float64
	// Given tells "0%" from a setting that was left out.
	Given bool
}

// Or returns the fraction, or a default if none was given.
func (p Percent) Or(fallback float64) float64 {
	if p.Given {
		return p.Fraction
	}
	return fallback
}

// Set reads the share. The percent sign is required, since "0.5" could mean half or half a percent.
func (p *Percent) Set(text string) error {
	digits, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(digits), ",", ".", 1), 64)
	if err != nil || !(value >= 0) || math.IsInf(value, 0) || !signed && value != 0 {
		return fmt.Errorf("%q is not a percentage such as \"2%%\"", text)
	}
	*p = Percent{Fraction: value / 100, Given: true}
	return nil
}

// UnmarshalText reads the share from a settings file.
func (p *Percent) UnmarshalText(text []byte) error { return p.Set(string(text)) }

// MarshalText writes the share as Set reads it.
func (p Percent) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p *Percent) String() string {
	if !p.Given {
		return ""
	}
	return strconv.FormatFloat(100*p.Fraction, 'g', 12, 64) + "%"
}

// Type names the value in a flag's help.
func (p *Percent) Type() string { return "percent" }
