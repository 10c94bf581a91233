package harness

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"stepwatch/internal/config"
)

func TestEachKindGivesSettingsThatLoad(t *testing.T) {
	for _, kind := range Kinds() {
		suites, err := Find(os.DirFS("testdata/"+kind), "")
		if err != nil || len(suites) != 1 {
			t.Fatalf("%s: %+v, %v", kind, suites, err)
		}
		if h, _ := named(suites[0].Harness); Driven(suites)[0].Driven() != (h.driver != nil) && runtime.GOOS != "windows" {
			t.Errorf("%s: the registry and the settings differ on whether it is driven", kind)
		}
		settings, err := config.Parse(kind, []byte(SettingsFile(suites)))
		if err != nil {
			t.Fatal(err)
		}
		_, suite, err := settings.Suite("")
		if _, filters := RerunOf(suite.Harness, nil); err != nil || !filters || !reflect.DeepEqual(suite, suites[0].Suite) || len(settings.Variants) != 1 {
			t.Errorf("%s: %+v, %v", kind, settings, err)
		}
	}
}

func TestLayouts(t *testing.T) {
	for want, files := range map[string][]string{
		"-am -pl bench ":                {"pom.xml", "<module>bench</module>", "bench/pom.xml", "jmh-core"},
		"--bench parse --no":            {"Cargo.toml", "[workspace]", "a/Cargo.toml", "# criterion\n[[bench]]\nname = 'parse'\nharness = false"},
		"-DWITH_BENCH=ON":               {"CMakeLists.txt", "project(p)\noption(WITH_BENCH x OFF)\nADD_EXECUTABLE(${PROJECT_NAME} a.cpp)\ntarget_link_libraries(${PROJECT_NAME} benchmark)"},
		"perf/bench_io.py":              {"perf/bench_io.py", "def test_read(tmp_path,\n benchmark): pass"},
		"pytest tests/test_speed.py -q": {"tests/test_speed.py", "def test_a(benchmark): pass", "tests/test_b.py", "import freezegun"},
		"pytest bench -q":               {"bench/test_a.py", "def test_a(benchmark): pass", "bench/test_b.py", "def test_b(benchmark): pass"},
		"PYTHONPATH = '.'":              {"test_a.py", "def test_a(benchmark): pass", "src/native.c", ""},
		"--silent bench":                {"package.json", "\ufeff" + `{"scripts": {"bench": "node b.js"}}`},
		"--features p/std":              {"Cargo.toml", "# criterion\n[package]\nname = 'p'\n[[bench]]\nname = 'b'\nharness = false\nrequired-features = ['std']"},
		"harness = 'go'":                {"tools/go.mod", "", "tools/a/a_test.go", "func BenchmarkA"},
		"--all-extras --group speed'":   {"uv.lock", `name = "pytest-benchmark"`, "pyproject.toml", "[dependency-groups]\ndocs = ['sphinx']\nspeed = ['pytest_benchmark']", "test_a.py", "def test_a(benchmark): pass"},
		"pnpm install --frozen":         {"package.json", `{"scripts": {"bench": "node b.js"}}`, "pnpm-lock.yaml", ""},
		"--reporter=json":               {"package.json", `{"devDependencies": {"vitest": "^5.1.2"}}`, "a.bench.mjs", ""},
		"-f net9.0":                     {"My Bench/My Bench.csproj", "<TargetFrameworks>net8.0;net9.0</TargetFrameworks> BenchmarkDotNet"},
	} {
		project := fstest.MapFS{}
		for i := 0; i < len(files); i += 2 {
			project[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
		}
		suites, err := Find(project, "")
		file := SettingsFile(suites)
		if _, invalid := config.Parse(want, []byte(file)); err != nil || invalid != nil || !strings.Contains(file, want) {
			t.Errorf("%q is missing (%v, %v):\n%s", want, err, invalid, file)
		}
	}
}

func TestAProjectWithNoSettingsHasTheSuiteThatIsFound(t *testing.T) {
	name, suite, err := Choose(&config.Config{Dir: "testdata/asv"}, "")
	if name != "default" || suite.Harness != "asv" || err != nil {
		t.Errorf("got %s, %+v, %v", name, suite, err)
	}
	if _, _, err := Choose(&config.Config{Dir: t.TempDir()}, ""); !errors.Is(err, config.ErrNoSuite) {
		t.Error(err)
	}
}

func TestOtherPeoplesCodeDoesNotCount(t *testing.T) {
	project := fstest.MapFS{"go.mod": {}, "vendor/x/x_test.go": {Data: []byte("func BenchmarkX")}}
	if _, err := Find(project, ""); !errors.Is(err, ErrNothing) {
		t.Error(err)
	}
}

func TestAPythonPackageIsInstalledOnlyIfItsBuildMakesFiles(t *testing.T) {
	for manifest, installs := range map[[2]string]bool{
		{"pyproject.toml", `build.hooks.vcs.version-file = "src/p/_version.py"`}: true,
		{"pyproject.toml", "[tool.setuptools_scm]\nwrite_to = 'p/v.py'"}:         true,
		{"pyproject.toml", `build-backend = "maturin"`}:                          true,
		{"setup.py", "setup(ext_modules=[native])"}:                              true,
		{"pyproject.toml", `build-backend = "flit_core.buildapi"`}:               false,
	} {
		project := fstest.MapFS{manifest[0]: {Data: []byte(manifest[1])}, "test_a.py": {Data: []byte("def test_a(benchmark): pass")}}
		if suites, err := Find(project, ""); err != nil || strings.Contains(suites[0].Fetch, "pip install") != installs {
			t.Errorf("%s: %+v, %v", manifest, suites, err)
		}
	}
}
