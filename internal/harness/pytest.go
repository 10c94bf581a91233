package harness

import (
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"stepwatch/internal/bench"
)

var pytestHarness = harness{
	name: bench.HarnessPytest, kind: "pytest", find: findPytest, driver: newPytest,
	command: "python -m pytest --benchmark-only --benchmark-json=bench.json", filter: pytestFilter,
}

const (
	// pythonSite takes what pip writes beside the package's own folder.
	pythonSite = ".stepwatch/python"
	// maxPytestFiles keeps the command readable; past it, folders are named.
	maxPytestFiles = 8
)

func newPytest(checkout *Checkout) Driver {
	return &pythonDriver{
		Checkout: checkout, helper: "stepwatch_pytest.py", requirement: bench.HarnessPytest,
		targets: pytestTargets, results: pytestResults, plan: savedPlan[pythonPlan](checkout),
	}
}

func pytestResults(c Case, answer reply) ([]bench.Result, error) {
	result := object{"fullname": c.Name, "stats": object{"mean": answer.value(c) / 1e9}}
	return resultsOf("pytest-benchmark", object{"benchmarks": []object{result}})
}

func findPytest(p *project) []Found {
	targets := pytestTargets(p)
	if len(targets) == 0 {
		return nil
	}
	suite := Found{
		Name: "pytest", Title: "pytest-benchmark",
		VariantName: "system-malloc", Variant: withEnv("PYTHONMALLOC", "malloc"),
		Advice: "PYTHONPATH makes each side import its own code, and not a copy that is installed.",
	}
	python, roots := systemPython, importRoots(p)
	if runtime.GOOS == "windows" {
		python = "python"
	}
	suite.Fetch = uvSync(p, bench.HarnessPytest)
	if suite.Fetch != "" {
		python = "uv run --no-sync python"
	} else if makesFiles(p) {
		suite.Fetch = python + pipInstall + pythonSite + " --no-deps --editable ."
		roots = append(roots, pythonSite)
	}
	suite.Harness = bench.HarnessPytest
	suite.Env = map[string]string{"PYTHONPATH": strings.Join(roots, string(os.PathListSeparator))}
	// A project's addopts may switch benchmarks off, or share them among processes. Where warnings
	// are errors, the one about having no results ends pytest before it says what went wrong.
	suite.Run = python + " -m pytest " + words(targets) + " -q -o addopts= -W ignore" +
		" --benchmark-only --benchmark-max-time=0.1 --benchmark-json={output} {filter}"
	return []Found{suite}
}

// pytestTargets names a folder that holds only benchmarks, since files come and go over a history. Among
// other tests it names the files, since pytest would import all the rest in every run, with all that they need.
func pytestTargets(p *project) []string {
	fixture := regexp.MustCompile(`def test\w*\([^)]*\bbenchmark\b`)
	files := slices.DeleteFunc(p.holding("*.py", "benchmark"), func(name string) bool {
		return !fixture.MatchString(p.read(name))
	})
	var targets []string
	for _, name := range files {
		dir := path.Dir(name)
		mixed := slices.ContainsFunc(p.names, func(other string) bool {
			within := dir == "." || strings.HasPrefix(other, dir+"/")
			return within && collected(other) && !slices.Contains(files, other)
		})
		if collected(name) && (!mixed || len(files) > maxPytestFiles) {
			name = dir
		}
		targets = append(targets, name)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// collected reports whether pytest finds a file without being given its name.
func collected(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "test_") && path.Ext(base) == ".py" || strings.HasSuffix(base, "_test.py")
}

// pytestFilter drops parameters that hold characters which -k cannot take.
func pytestFilter(cases []bench.Measure) []string {
	keyword := regexp.MustCompile(`^[\w:+.\[\]-]+$`)
	return []string{"-k", strings.Join(eachCase(cases, func(name, _ string) string {
		path, parameters, parametrized := strings.Cut(name, "[")
		function := path[strings.LastIndex(path, ":")+1:]
		if parametrized && keyword.MatchString(parameters) {
			return function + "[" + parameters
		}
		return function
	}), " or ")}
}
