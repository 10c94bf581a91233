package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Detect says what counts as a change, in a history and in a comparison alike.
type Detect struct {
	Rules Rules `toml:"rules" json:"rules,omitzero"`
	// Threshold is the least change that counts.
	Threshold Percent `toml:"threshold" json:"threshold,omitzero"`
	// RuleOut is the slowdown that a comparison must exclude to pass a gate.
	RuleOut Percent `toml:"rule_out" json:"rule_out,omitzero"`
	// Overrides set other rules for some series. For each key, the last that matches and sets it wins.
	Overrides []Override `toml:"override" json:"overrides,omitempty"`
}

// Override is for the series that match all that it names.
type Override struct {
	Metric string `toml:"metric" json:"metric,omitempty"`
	// Benchmark may match any part of the full name.
	Benchmark *regexp.Regexp `toml:"benchmark" json:"benchmark,omitempty"`

	Threshold Percent `toml:"threshold" json:"threshold,omitzero"`
	// Ignore leaves the series unjudged and unreported. ReportOnly only keeps them from failing a gate.
	Ignore     *bool `toml:"ignore" json:"ignore,omitempty"`
	ReportOnly *bool `toml:"report_only" json:"report_only,omitempty"`
	// Limit is the worst value that passes a gate.
	Limit *Limit `toml:"limit" json:"limit,omitempty"`
}

func (d Detect) check() error {
	for i, override := range d.Overrides {
		if override.Limit != nil && override.Metric == "" {
			return fmt.Errorf(`[[detect.override]] number %d has a limit, so it needs a metric, such as "time"`, i+1)
		}
	}
	return nil
}

// Rules names a way of finding changes. It serves as a setting and as a flag.
type Rules struct {
	// Autofiler selects the rules of .NET's performance auto-filer over stepwatch's own.
	Autofiler bool
}

// Set reads "stepwatch" or "autofiler".
func (r *Rules) Set(text string) error {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "stepwatch":
		r.Autofiler = false
	case "autofiler", "auto-filer":
		r.Autofiler = true
	default:
		return fmt.Errorf("rules %q are neither stepwatch nor autofiler", text)
	}
	return nil
}

// UnmarshalText reads the name from a settings file.
func (r *Rules) UnmarshalText(text []byte) error { return r.Set(string(text)) }

// MarshalText writes the name.
func (r Rules) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r *Rules) String() string {
	if r.Autofiler {
		return "autofiler"
	}
	return "stepwatch"
}

// Type names the value in a flag's help.
func (r *Rules) Type() string { return "rules" }
