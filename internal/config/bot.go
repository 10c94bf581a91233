package config

// Bot describes the pull-request bot.
type Bot struct{}
