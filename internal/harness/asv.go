package harness

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
)

var asvHarness = harness{
	name: bench.HarnessASV, kind: "asv", find: findASV, driver: newASV,
	command: "asv run --python=same --set-commit-hash=HEAD", filter: asvFilter,
}

func newASV(checkout *Checkout) Driver {
	return &pythonDriver{
		Checkout: checkout, helper: "stepwatch_asv.py", requirement: "asv-runner", runner: "asv_runner",
		targets: asvTargets, results: asvResults, plan: savedPlan[pythonPlan](checkout),
	}
}

func findASV(p *project) []Found {
	if len(asvTargets(p)) == 0 {
		return nil
	}
	return []Found{{
		Name: "asv", Title: "asv", Suite: config.Suite{Harness: bench.HarnessASV},
		VariantName: "system-malloc", Variant: withEnv("PYTHONMALLOC", "malloc"),
	}}
}

// asvFolder finds the setting in a file that has comments, and so is no JSON.
var asvFolder = regexp.MustCompile(`(?m)^[^/\n]*?(?:"[^"\n]*"[^/\n]*?)*"benchmark_dir"\s*:\s*"([^"]*)"`)

func asvTargets(p *project) []string {
	settings := slices.Concat(p.holding("asv.conf.json", ""), p.holding("asv.conf.jsonc", ""))
	if len(settings) == 0 {
		return nil
	}
	folder := "benchmarks"
	if stated := asvFolder.FindStringSubmatch(p.read(settings[0])); stated != nil {
		folder = stated[1]
	}
	return []string{path.Join(path.Dir(settings[0]), folder)}
}

// asvResults writes what asv would: a result, and above it the catalogue that has its unit.
func asvResults(c Case, answer reply) ([]bench.Result, error) {
	name := beforeParameters(c.Name)
	result := func(value float64) object { return object{"commit_hash": "0", "results": object{name: value}} }
	if answer.Value == nil {
		return resultsOf("asv", result(answer.value(c)/1e9))
	}
	dir, err := os.MkdirTemp("", "stepwatch-asv-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	resultFile := filepath.Join(dir, "machine", "result.json")
	err = errors.Join(
		writeJSON(filepath.Join(dir, "benchmarks.json"), object{name: object{"unit": answer.Detail}}),
		writeJSON(resultFile, result(*answer.Value)),
	)
	if err != nil {
		return nil, err
	}
	file, err := format.ReadPath(resultFile, format.Options{})
	if err != nil {
		return nil, err
	}
	return file.Results, nil
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	return errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}

func asvFilter(cases []bench.Measure) []string {
	return eachCase(cases, func(name, _ string) string {
		return "--bench=^" + regexp.QuoteMeta(beforeParameters(name)) + `($|\()`
	})
}
