package snippet_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/bot/snippet"
	"stepwatch/internal/measure"
	"stepwatch/internal/testenv"
)

// In each project, a function loops ROUNDS times, and the head raises that a thousandfold.
var projects = map[string]struct {
	programs []string
	files    map[string]string
	code     string
	args     []string
	// missing fails where the harness is not installed.
	missing string
}{
	"go": {
		programs: []string{"go"},
		files: map[string]string{
			"go.mod":  "module demo\n\ngo 1.24\n",
			"work.go": "package demo\n\nfunc Work(n int) int {\n\tfor i := range ROUNDS {\n\t\tn = n*31 ^ i\n\t}\n\treturn n\n}\n",
		},
		code: "import \"demo\"\n\nfunc BenchmarkWork(b *testing.B) {\n\tfor b.Loop() { // not strings.Builder\n\t\tdemo.Work(len(strconv.Itoa(1)))\n\t}\n}",
	},
	"c++": {
		programs: []string{"c++", "ar"}, missing: "echo '#include <benchmark/benchmark.h>' | c++ -E -x c++ -",
		files: map[string]string{
			"include/work.h": "unsigned work(unsigned n);\n",
			"src/work.cc":    "unsigned work(unsigned n) { for (unsigned i = 0; i < ROUNDS; i++) n = n * 31 ^ i; return n; }\n",
			"src/main.cc":    "int main() {}\n",
		},
		code: "#include \"work.h\"\nstatic void Work(benchmark::State& state) {\n  for (auto _ : state) benchmark::DoNotOptimize(work(1));\n}",
		args: []string{"--benchmark_min_time=0.01"},
	},
	"rust": {
		programs: []string{"cargo"},
		files: map[string]string{
			"Cargo.toml": "[package]\nname = \"my-demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"src/lib.rs": "pub fn work(n: u32) -> u32 { (0..ROUNDS).fold(n, |n, i| n.wrapping_mul(31) ^ i) }\n",
		},
		code: "fn work(c: &mut Criterion) {\n    c.bench_function(\"Work\", |b| b.iter(|| my_demo::work(black_box(1))));\n}",
		args: []string{"--measurement-time=0.05", "--warm-up-time", "0.01"},
	},
	"java": {
		programs: []string{"mvn", "javac"},
		files: map[string]string{
			"src/main/java/demo/Demo.java": "package demo;\npublic class Demo {\n  public static int work(int n) { for (int i = 0; i < ROUNDS; i++) n = n * 31 ^ i; return n; }\n}\n",
		},
		code: "import demo.Demo;\n\nint seed = 1;\n\n@Benchmark\npublic int Work() { return Demo.work(seed); }",
		args: strings.Fields("-f 0 -wi 1 -w 100ms -i 1 -r 50ms"),
	},
	"python": {
		programs: []string{"python3"},
		files:    map[string]string{"demo.py": "def work(n):\n    for i in range(ROUNDS):\n        n = (n * 31 ^ i) & 0xFFFF\n    return n\n"},
		code:     "import demo\n\ndef bench_Work():\n    demo.work(1)",
		args:     []string{"--benchmark-max-time=0.02"},
	},
}

// execute works outside the sandbox, where the toolchains' caches are warm.
func execute(t *testing.T, repo *testenv.Repo, commit string, wrapped *snippet.Wrapped, args []string) (*measure.Measurement, error) {
	engine := &measure.Engine{Repo: &git.Repo{Dir: repo.Dir}, CacheDir: t.TempDir()}
	workload := measure.Workload{Suite: wrapped.Suite, Files: wrapped.Files, Args: args}
	return engine.Measure(t.Context(), measure.MeasureRequest{Workload: workload, Side: measure.Side{Revision: commit}, Processes: 1, Budget: 5 * time.Minute})
}

func TestSnippetsMeasureEachSide(t *testing.T) {
	for language, project := range projects {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			for _, program := range project.programs {
				testenv.Program(t, program)
			}
			if project.missing != "" && exec.Command("sh", "-c", project.missing).Run() != nil {
				testenv.Lacks(t, "the harness for "+language+" is not installed")
			}
			repo := testenv.NewRepo(t)
			commit := func(rounds string) string {
				for name, content := range project.files {
					repo.Write(name, strings.ReplaceAll(content, "ROUNDS", rounds))
				}
				return repo.Commit("Loop " + rounds + " times")
			}
			// Criterion is slow to compile, so both sides share one unoptimised build of it.
			own := map[string]config.Template{"rs": {Env: map[string]string{
				"CARGO_TARGET_DIR": t.TempDir(), "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0", "CARGO_PROFILE_RELEASE_DEBUG": "false",
			}}}
			wrapped, err := snippet.Wrap(language, project.code, project.args, own)
			if err != nil {
				t.Fatal(err)
			}
			timeWith := func(rounds string) float64 {
				measured, err := execute(t, repo, commit(rounds), wrapped, project.args)
				if err != nil {
					t.Fatal(err)
				}
				return timeOfWork(t, measured.Results)
			}
			if base, head := timeWith("200"), timeWith("200000"); head < 5*base {
				t.Errorf("the base takes %v ns and the head %v", base, head)
			}
		})
	}
}

func timeOfWork(t *testing.T, results []bench.Result) float64 {
	t.Helper()
	for _, result := range results {
		if strings.Contains(result.Benchmark, "Work") && result.Unit == bench.Nanoseconds {
			return result.Value
		}
	}
	t.Fatalf("no time for Work among %+v", results)
	return 0
}

func TestACompileErrorNamesTheSnippetsOwnLine(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	repo.Write("go.mod", "module demo\n\ngo 1.24\n")
	wrapped, err := snippet.Wrap("go", "func BenchmarkA(b *testing.B) {\n\tnowhere()\n}", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = execute(t, repo, repo.Commit("Start"), wrapped, nil)
	if err == nil || !strings.Contains(err.Error(), "snippet_test.go:2:2: undefined: nowhere") {
		t.Errorf("failure: %v", err)
	}
}

func TestOnlyWhatIsMissingIsAdded(t *testing.T) {
	for _, test := range []struct{ language, code, file, has, lacks string }{
		{"go", "package x\n\nimport (\n\t\"testing\"\n)\n\nvar b *testing.B", "snippet_test.go", "package x\n//line", "package snippet"},
		{"cpp", "void A(benchmark::State& s) {}\nBENCHMARK(A)->Arg(8);\nBENCHMARK_MAIN();", "snippet.cc", "Arg(8);\nBENCHMARK_MAIN();\n", "BENCHMARK(A);"},
		{"rust", "fn a(c: &mut Criterion) {}\ncriterion_group! { name = own; targets = a }", "snippet.rs", "criterion_main!(own);", "snippet_group"},
		{"java", "package a.b;\nimport x.Y;\n@State(Scope.Thread)\npublic class Own {\n@Benchmark\npublic void f() {}\n}", "Own.java", "import x.Y; import org.openjdk", "class Snippet"},
		{"java", "import x.Y;\npublic class Own {\n  @Benchmark public void f() {}\n}", "Own.java", "package snippet; import x.Y; import org", "class Snippet"},
		{"java", "@Benchmark public void f() {}\npublic class Helper {}", "Snippet.java", "class Snippet {  @Benchmark", "\nimport"},
		{"py", "def test_a(benchmark): pass\ndef bench_b(benchmark): pass", "snippet.py", "test_bench_b = bench_b", "test_test_a"},
		{"c#", "using System;\n[Benchmark] public void F() {}", "Snippet.cs", "using System;public class Snippet {", "BenchmarkRunner"},
		{"cs", "BenchmarkRunner.Run<A>(args: args);\npublic class A {}", "Snippet.cs", "public class A", "Main("},
	} {
		wrapped, err := snippet.Wrap(test.language, test.code, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if source := wrapped.Files[snippet.Dir+"/"+test.file]; !strings.Contains(source, test.has) || strings.Contains(source, test.lacks) {
			t.Errorf("%s of %q:\n%s", test.file, test.code, source)
		}
	}
}

func TestAProjectsOwnTemplates(t *testing.T) {
	own := map[string]config.Template{
		"Zig":    {File: "bench/snippet.zig", Source: "before\n{snippet}\nafter", Run: "zig run bench/snippet.zig"},
		"golang": {File: "parser/snippet_test.go"},
		"broken": {File: "a"},
	}
	if zig, err := snippet.Wrap("zig", "code", nil, own); err != nil || len(zig.Files) != 1 || zig.Files["bench/snippet.zig"] != "before\ncode\nafter" {
		t.Errorf("a new language: %+v, %v", zig, err)
	}
	if moved, err := snippet.Wrap("go", "package parser", nil, own); err != nil || !slices.Equal(moved.Suite.Packages, []string{"./parser"}) {
		t.Errorf("a changed template: %+v, %v", moved, err)
	}
	for language, want := range map[string]string{"broken": "needs file and run", "cobol": "one of Zig, broken, cpp", "": "not clear"} {
		if _, err := snippet.Wrap(language, "code", nil, own); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", language, err, want)
		}
	}
}
