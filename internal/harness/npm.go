package harness

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
)

// npmPackage is the part of package.json that is used.
type npmPackage struct {
	Name, PackageManager          string
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
}

func readPackage(p *project) (manifest npmPackage, ok bool) {
	err := json.Unmarshal([]byte(p.read("package.json")), &manifest)
	return manifest, err == nil
}

const npmInstall = " --ignore-scripts --no-audit --no-fund"

// commands install what the lockfile holds, and build. Packages' own scripts run in the build, which has no network.
func (m npmPackage) commands(p *project) (manager, fetch, build string) {
	manager, fetch = "npm", "npm install"+npmInstall
	if p.has("pnpm-lock.yaml") {
		manager, fetch = "pnpm", "pnpm install --frozen-lockfile --ignore-scripts"
	} else if p.has("package-lock.json") {
		fetch = "npm ci" + npmInstall
	}
	build = manager + " rebuild"
	if m.Scripts["build"] != "" {
		build += " && " + manager + " run build"
	}
	return manager, fetch, build
}

var npmMajorVersion = regexp.MustCompile(`^[~^>= v]*(\d+)`)

// vitestVersion is the major version that the package asks for, or otherwise if it names none.
func (m npmPackage) vitestVersion(otherwise int) int {
	stated := npmMajorVersion.FindStringSubmatch(m.DevDependencies["vitest"] + m.Dependencies["vitest"])
	if stated == nil {
		return otherwise
	}
	major, _ := strconv.Atoi(stated[1])
	return major
}

func findNpm(p *project) []Found {
	manifest, ok := readPackage(p)
	if !ok {
		return nil
	}
	suite := Found{Name: "npm", VariantName: "jitless", Variant: withEnv("NODE_OPTIONS", "--jitless")}
	manager, fetch, build := manifest.commands(p)
	suite.Fetch, suite.Build = fetch, build
	if strings.Contains(p.read("package.json"), `"vitest"`) && len(p.holding("*.bench*.*", "")) > 0 {
		suite.Title, suite.Harness = "vitest", bench.HarnessVitest
		suite.VariantName, suite.Variant = "small-heap", withEnv("NODE_OPTIONS", "--max-semi-space-size=1")
		report := "--outputJson {output}"
		version := manifest.vitestVersion(vitestWithProviders - 1)
		suite.needsCommands = version < oldestDrivenVitest
		suite.keepsCommands = suite.needsCommands || version >= vitestWithProviders
		if version >= vitestWithProviders {
			report = "--reporter=json --outputFile={output}"
			suite.Advice = "Delete fetch, build and run for a much quicker comparison, in which stepwatch\n" +
				"times the cases itself. That rests on vitest's experimental provider API."
		}
		suite.Run = "node node_modules/vitest/vitest.mjs bench --run " + report + " {filter}"
		return []Found{suite}
	}
	for _, script := range []string{"bench", "benchmark", "benchmarks", "perf"} {
		if manifest.Scripts[script] != "" {
			suite.Title, suite.Run = "the npm script "+script, manager+" run --silent "+script
			return []Found{suite}
		}
	}
	return nil
}
