package harness

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

// suiteOf finds the suite in files given as names and contents in turn.
func suiteOf(t *testing.T, files ...string) Found {
	t.Helper()
	project := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		project[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	suites, err := Find(project, "")
	if err != nil {
		t.Fatalf("%q: %v", files, err)
	}
	return suites[0]
}

func TestLibtestGetsNightlyUnlessTheProjectPinsOne(t *testing.T) {
	for pinned, want := range map[string]string{"": "nightly", "channel = 'stable'": "nightly", "channel = 'nightly-2026-01-01'": ""} {
		suite := suiteOf(t, "Cargo.toml", "", "src/lib.rs", "#[bench]", "rust-toolchain.toml", pinned)
		if got := suite.Env["RUSTUP_TOOLCHAIN"]; got != want {
			t.Errorf("%q: got %q, want %q", pinned, got, want)
		}
	}
}

// The crate would take libtest's --exact for a name, and run nothing.
func TestBencherRunsOnStableWithoutAFilter(t *testing.T) {
	suite := suiteOf(t, "Cargo.toml", "[dev-dependencies]\nbencher = '0.1'\n[[bench]]\nname = 'sums'\nharness = false")
	if !strings.HasSuffix(suite.Run, "--bench sums") || suite.Env["RUSTUP_TOOLCHAIN"] != "" {
		t.Errorf("got %+v", suite)
	}
}

func TestCatch2ReachesHiddenBenchmarks(t *testing.T) {
	const unit, body = `TEST_CASE("unit", "[.]") { CHECK(a); }`, ` { BENCHMARK("b") { return f(x, "[.]"); }; }`
	for source, want := range map[string]string{
		`TEST_CASE("a")` + body + unit:                                                              "",
		`TEST_CASE("a", "[sort]") { BENCHMARK_ADVANCED("b")(Chronometer m) {}; }`:                   "",
		`TEST_CASE("a, b", "[sort][!benchmark]")` + body + unit:                                     word("[!benchmark]"),
		`TEST_CASE_METHOD(F, "a", "[.][bench]")` + body + `SCENARIO("b", "[bench]")` + body:         word("[bench]"),
		`TEST_CASE("a", "[!benchmark]")` + body + `TEST_CASE("b")` + body:                           word("*"),
		`TEMPLATE_TEST_CASE("a", "[.slow]", int, long)` + body + `TEST_CASE("b", "[.slow]")` + body: word("*"),
	} {
		suite := suiteOf(t, "CMakeLists.txt", "add_executable(t t.cc)\ntarget_link_libraries(t Catch2::Catch2WithMain)", "t.cc", source)
		command, _, _ := strings.Cut(suite.Run, " --")
		if _, got, _ := strings.Cut(command, " "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

// BenchmarkDotNet refuses an option that is given twice.
func TestBenchmarkDotNetLeavesItsFilterToTheComparison(t *testing.T) {
	run := suiteOf(t, "b.csproj", "BenchmarkDotNet").Run
	if strings.Contains(run, "--filter") || !strings.Contains(run, "--attribute Benchmark ") || !strings.HasSuffix(run, " {filter}") {
		t.Error(run)
	}
}

// A verdict takes about ten pairs, so a suite of ten benchmarks must leave time for them.
func TestTenJMHBenchmarksGetTwelvePairsInTheBudget(t *testing.T) {
	words := strings.Fields(suiteOf(t, "pom.xml", "jmh-core").Run)
	value := func(option string) string { return words[slices.Index(words, option)+1] }
	fork := 700 * time.Millisecond // to start the JVM
	for count, length := range map[string]string{"-wi": "-w", "-i": "-r"} {
		n, _ := strconv.Atoi(value(count))
		each, err := time.ParseDuration(value(length))
		if n == 0 || err != nil {
			t.Fatal(words)
		}
		fork += time.Duration(n) * each
	}
	if total := 12 * 2 * 10 * fork; total > 10*time.Minute {
		t.Errorf("they take %s", total)
	}
}
