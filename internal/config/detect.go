package config

import (
	"fmt"
	"regexp"
	"strings"
)

// Detect holds the settings of change detection.
type Detect struct {
	Rules Rules `toml:"rules"`
	// Threshold is the least change worth reporting.
	Threshold Percent `toml:"threshold"`
	// Overrides set other thresholds for some series. The last that matches wins.
	Overrides []Override `toml:"override"`
}

// Override is a threshold for the series that match all that it names.
type Override struct {
	Metric string `toml:"metric"`
	// Benchmark may match any part of the full name.
	Benchmark *regexp.Regexp `toml:"benchmark"`
	Threshold Percent        `toml:"threshold"`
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

func (r *Rules) String() string {
	if r.Autofiler {
		return "autofiler"
	}
	return "stepwatch"
}

// Type names the value in a flag's help.
func (r *Rules) Type() string { return "rules" }
