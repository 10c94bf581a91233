package config

// Alerts describes what happens when a change is found.
type Alerts struct{}
