package harness

import (
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

var goHarness = harness{
	name: bench.HarnessGo, kind: "go", find: findGo, driver: newGo,
	command: "go test -run=^$ -benchmem", all: "-bench=.", filter: goFilter, targets: goPackages,
}

func findGo(p *project) []Found {
	if len(goModules(p)) == 0 {
		return nil
	}
	return []Found{{
		Name: "go", Title: "Go benchmarks", Suite: config.Suite{Harness: config.HarnessGo},
		Advice:      "Go needs no commands: stepwatch builds and starts the test binaries.\nTo measure only some, add packages = ['./parser/...'].",
		VariantName: "noinline", Variant: withEnv("GOFLAGS", "-gcflags=-l"),
	}}
}

// goModules lists the folders of the modules that have benchmarks. The top one is ".".
func goModules(p *project) []string {
	var modules []string
	for _, name := range p.holding("*_test.go", "func Benchmark") {
		if module, found := p.nearest(name, "go.mod"); found {
			modules = append(modules, module)
		}
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// cutGoName separates the package, which class holds if it is known.
func cutGoName(name, class string) (pkg, benchmark string) {
	if class != "" || strings.HasPrefix(name, "Benchmark") && !strings.Contains(name, ".Benchmark") {
		return class, strings.TrimPrefix(name, class+".")
	}
	if at := strings.Index(name, ".Benchmark"); at >= 0 {
		return name[:at], name[at+1:]
	}
	return "", name
}

func goPackages(cases []bench.Measure) []string {
	packages := eachCase(cases, func(name, class string) string {
		pkg, _ := cutGoName(name, class)
		return pkg
	})
	if len(packages) == 0 || slices.ContainsFunc(packages, func(p string) bool {
		return p == "" || p == "command-line-arguments" || p[0] == '-' || p[0] == '_'
	}) {
		return []string{"./..."}
	}
	return packages
}

var cpuSuffix = regexp.MustCompile(`-([2-9]|[1-9]\d+)$`)

// goFilter has a pattern for each level of a name. A suffix such as -8 may be a CPU count, which -bench does not see.
func goFilter(cases []bench.Measure) []string {
	return []string{"-bench=" + strings.Join(eachCase(cases, func(name, class string) string {
		_, name = cutGoName(name, class)
		suffix := cpuSuffix.FindString(name)
		levels := strings.Split(strings.TrimSuffix(name, suffix), "/")
		for i := range levels {
			levels[i] = regexp.QuoteMeta(levels[i])
		}
		if suffix != "" && len(levels) > 1 {
			levels[len(levels)-1] += "(" + suffix + ")?"
		}
		return "^" + strings.Join(levels, "$/^") + "$"
	}), "|")}
}
