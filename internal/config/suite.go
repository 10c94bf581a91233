package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/text"
)

// Placeholders in a suite's run command.
const (
	// FilterPlaceholder becomes the harness's arguments that select cases, and nothing when all cases run.
	FilterPlaceholder = "{filter}"
	// OutputPlaceholder becomes the path of a file for the results.
	OutputPlaceholder = "{output}"
)

// HarnessGo is the harness of a Go module with no settings.
const HarnessGo = "go"

// Suite is a set of benchmarks with the commands that build and run it. The
// commands are shell lines, run in the folder of the settings file.
type Suite struct {
	// Harness is the family that the suite uses, as in bench.Measure.
	Harness string `toml:"harness" json:"harness,omitempty"`
	// Packages narrow a driven suite to some of its packages, targets, modules or files.
	Packages []string `toml:"packages" json:"packages,omitempty"`
	// Fetch downloads dependencies. It is the one step that has the network on a worker.
	Fetch string `toml:"fetch" json:"fetch,omitempty"`
	Build string `toml:"build" json:"build,omitempty"`
	// Run prints results, or writes them to OutputPlaceholder or to Output.
	Run string `toml:"run" json:"run,omitempty"`
	// Args are further arguments of the harness. They go where FilterPlaceholder is, or else last.
	Args []string `toml:"args" json:"args,omitempty"`
	// Output is the file, folder or glob pattern that holds the results. It is deleted before each run.
	Output string `toml:"output" json:"output,omitempty"`
	// Format names the results' format, where it cannot be recognised.
	Format string            `toml:"format" json:"format,omitempty"`
	Env    map[string]string `toml:"env" json:"env,omitempty"`
	// Toolchain prints the versions that a build depends on, beyond those of the well-known compilers.
	Toolchain string `toml:"toolchain" json:"toolchain,omitempty"`
}

// Variant is a named other way to build or run a suite. Its commands replace
// the suite's; its arguments and variables add to them.
type Variant struct {
	Build string            `toml:"build" json:"build,omitempty"`
	Run   string            `toml:"run" json:"run,omitempty"`
	Args  []string          `toml:"args" json:"args,omitempty"`
	Env   map[string]string `toml:"env" json:"env,omitempty"`
}

// NativeGo reports whether stepwatch builds and starts the suite's test binaries itself.
func (s Suite) NativeGo() bool { return s.Harness == HarnessGo && s.Run == "" }

// Runnable reports whether the suite says how to run it.
func (s Suite) Runnable() bool { return s.Run != "" || s.Driven() }

// GoPackages are the package patterns of a native Go suite.
func (s Suite) GoPackages() []string {
	if len(s.Packages) == 0 {
		return []string{"./..."}
	}
	return s.Packages
}

// With applies variants in order.
func (s Suite) With(variants ...Variant) Suite {
	for _, variant := range variants {
		env := map[string]string{}
		maps.Copy(env, s.Env)
		maps.Copy(env, variant.Env)
		s.Build, s.Run = cmp.Or(variant.Build, s.Build), cmp.Or(variant.Run, s.Run)
		s.Args, s.Env = slices.Concat(s.Args, variant.Args), env
	}
	return s
}

// ErrNoSuite says that the settings name no benchmarks to run.
var ErrNoSuite = errors.New("no suite is set up: 'stepwatch init' writes one to " + FileName)

// Suite finds a suite and returns its name. With no name it is the only one,
// or the one called "default"; a Go module with no settings has such a suite.
func (c *Config) Suite(name string) (string, Suite, error) {
	suites := c.Suites
	if len(suites) == 0 {
		if _, err := os.Stat(filepath.Join(c.Dir, "go.mod")); err != nil {
			return "", Suite{}, ErrNoSuite
		}
		suites = map[string]Suite{"default": {Harness: HarnessGo}}
	}
	if name == "" {
		name = "default"
		names := slices.Sorted(maps.Keys(suites))
		if len(names) == 1 {
			name = names[0]
		} else if !slices.Contains(names, name) {
			return "", Suite{}, fmt.Errorf("there are several suites: choose one of %s", strings.Join(names, ", "))
		}
	}
	suite, err := findNamed("suite", name, suites)
	if err == nil && !suite.Runnable() {
		err = fmt.Errorf("the suite %q has no run command", name)
	}
	return name, suite, err
}

// Variant finds a variant.
func (c *Config) Variant(name string) (Variant, error) { return findNamed("variant", name, c.Variants) }

func findNamed[T any](kind, name string, named map[string]T) (T, error) {
	found, ok := named[name]
	switch {
	case ok:
		return found, nil
	case len(named) == 0:
		return found, fmt.Errorf("there is no %s %q: %s has none", kind, name, FileName)
	}
	nearest := text.Nearest(name, slices.Sorted(maps.Keys(named)))
	return found, fmt.Errorf("there is no %s %q; did you mean %q?", kind, name, nearest)
}
