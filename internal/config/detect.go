package config

// Detect holds the settings of change detection.
type Detect struct{}
