package config

// Suite is a set of benchmarks with the commands that build and run it.
type Suite struct {
	// Harness is the family that the suite uses, as in bench.Measure.
	Harness string `toml:"harness"`
	// Fetch downloads dependencies. It is the one step that has the network on a worker.
	Fetch string `toml:"fetch"`
	Build string `toml:"build"`
	// Run prints results, or writes them to Output. {filter} in it stands for the cases to run.
	Run    string            `toml:"run"`
	Output string            `toml:"output"`
	Env    map[string]string `toml:"env"`
}

// Variant is a named other way to build or run a suite.
type Variant struct {
	Build string            `toml:"build"`
	Run   string            `toml:"run"`
	Env   map[string]string `toml:"env"`
}
