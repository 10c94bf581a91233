package config

// Service describes a service whose overhead is measured.
type Service struct{}
