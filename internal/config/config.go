// Package config reads stepwatch.toml.
package config

import "cmp"

// FileName is the settings file, looked for in the working folder and those above it.
const FileName = "stepwatch.toml"

// Config is a project's settings. The zero value means the defaults.
type Config struct {
	// Dir is the folder that the file is in, and empty where there is no file.
	Dir string `toml:"-"`
	// Origin is the web address of the clone's remote, or of an imported history's repository.
	// It serves links alone, and never names a forge to post to.
	Origin string `toml:"-"`

	Project  Project            `toml:"project"`
	Links    Links              `toml:"links"`
	Repro    Repro              `toml:"repro"`
	Detect   Detect             `toml:"detect"`
	Suites   map[string]Suite   `toml:"suite"`
	Variants map[string]Variant `toml:"variant"`
	Service  Service            `toml:"service"`
	Forge    Forge              `toml:"forge"`
	Alerts   Alerts             `toml:"alerts"`
	Bot      Bot                `toml:"bot"`
}

// Address is the repository's web address for links, and empty if it is not known.
func (c *Config) Address() string { return cmp.Or(c.Project.URL, c.Origin) }
