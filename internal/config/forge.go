package config

// Forge describes where issues and comments are posted.
type Forge struct{}
