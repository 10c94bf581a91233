package harness

import (
	"encoding/json"
	"regexp"
	"strings"

	"stepwatch/internal/bench"
)

var vitestHarness = harness{
	name: bench.HarnessVitest, kind: "npm", find: findNpm,
	command: "npx vitest bench --run --outputJson=bench.json", filter: vitestFilter,
}

func findNpm(p *project) []Found {
	var manifest struct{ Scripts map[string]string }
	content := p.read("package.json")
	if json.Unmarshal([]byte(content), &manifest) != nil {
		return nil
	}
	suite := Found{Name: "npm", VariantName: "jitless", Variant: withEnv("NODE_OPTIONS", "--jitless")}
	// Packages' own scripts run in the build, which has no network.
	suite.Fetch, suite.Build = "npm install --ignore-scripts --no-audit --no-fund", "npm rebuild"
	if p.has("package-lock.json") {
		suite.Fetch = strings.Replace(suite.Fetch, "install", "ci", 1)
	}
	if manifest.Scripts["build"] != "" {
		suite.Build += " && npm run build"
	}
	if strings.Contains(content, `"vitest"`) && len(p.holding("*.bench*.*", "")) > 0 {
		suite.Title, suite.Harness = "vitest", "vitest"
		suite.Run = "node node_modules/vitest/vitest.mjs bench --run --outputJson {output} {filter}"
		suite.VariantName, suite.Variant = "small-heap", withEnv("NODE_OPTIONS", "--max-semi-space-size=1")
		return []Found{suite}
	}
	for _, script := range []string{"bench", "benchmark", "benchmarks", "perf"} {
		if manifest.Scripts[script] != "" {
			suite.Title, suite.Run = "the npm script "+script, "npm run --silent "+script
			return []Found{suite}
		}
	}
	return nil
}

// vitestFilter matches the names of the groups and the case, which vitest joins with spaces.
func vitestFilter(cases []bench.Measure) []string {
	return []string{"-t", "(" + strings.Join(eachCase(cases, func(name, _ string) string {
		if _, inFile, ok := strings.Cut(name, " > "); ok {
			name = inFile
		}
		return regexp.QuoteMeta(strings.ReplaceAll(name, " > ", " "))
	}), "|") + ")$"}
}
