package harness

import (
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

var pytestHarness = harness{
	name: bench.HarnessPytest, kind: "pytest", find: findPytest,
	command: "python -m pytest --benchmark-only --benchmark-json=bench.json", filter: pytestFilter,
}

const (
	// pythonSite takes what pip writes beside the package's own folder.
	pythonSite = ".stepwatch/python"
	// maxPytestFiles keeps the command readable; past it, folders are named.
	maxPytestFiles = 8
)

func findPytest(p *project) []Found {
	targets := pytestTargets(p)
	if len(targets) == 0 {
		return nil
	}
	python, root := "python3", "."
	if runtime.GOOS == "windows" {
		python = "python"
	}
	if slices.ContainsFunc(p.names, func(name string) bool { return strings.HasPrefix(name, "src/") && path.Ext(name) == ".py" }) {
		root = "src"
	}
	suite := Found{
		Name: "pytest", Title: "pytest-benchmark",
		Advice:      "Python, pytest-benchmark and the dependencies come from PATH. PYTHONPATH makes\neach side import its own code, and not a copy that is installed.",
		VariantName: "system-malloc", Variant: withEnv("PYTHONMALLOC", "malloc"),
	}
	// Where warnings are errors, the one about having no results ends pytest before it says what went wrong.
	suite.Suite = config.Suite{
		Harness: "pytest-benchmark",
		Run:     python + " -m pytest " + strings.Join(targets, " ") + " -q -W ignore --benchmark-only --benchmark-max-time=0.1 --benchmark-json={output} {filter}",
	}
	if makesFiles(p) {
		suite.Advice += "\npip makes the package's generated or compiled files, within the checkout."
		suite.Fetch = python + " -m pip install --quiet --disable-pip-version-check --no-deps --target " + pythonSite + " --editable ."
		root += string(os.PathListSeparator) + pythonSite
	}
	suite.Env = map[string]string{"PYTHONPATH": root}
	return []Found{suite}
}

// makesFiles reports whether the package needs files that only its build writes, and so a fresh checkout lacks.
func makesFiles(p *project) bool {
	signs := regexp.MustCompile(`version[-_]file\b|\bwrite_to\b|ext[-_]modules|rust_extensions|maturin|(?i:cython)`)
	return signs.MatchString(p.read("pyproject.toml") + p.read("setup.py"))
}

// pytestTargets names a folder that holds only benchmarks, since files come and go over a history. Among
// other tests it names the files, since pytest would import all the rest in every run, with all that they need.
func pytestTargets(p *project) []string {
	fixture := regexp.MustCompile(`def test\w*\([^)]*\bbenchmark\b`)
	files := slices.DeleteFunc(p.holding("*.py", "benchmark"), func(name string) bool { return !fixture.MatchString(p.read(name)) })
	var targets []string
	for _, name := range files {
		dir := path.Dir(name)
		mixed := slices.ContainsFunc(p.names, func(other string) bool {
			return (dir == "." || strings.HasPrefix(other, dir+"/")) && collected(other) && !slices.Contains(files, other)
		})
		if collected(name) && (!mixed || len(files) > maxPytestFiles) {
			name = dir
		}
		targets = append(targets, word(name))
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
