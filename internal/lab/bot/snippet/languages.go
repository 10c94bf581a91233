package snippet

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"stepwatch/internal/config"
)

// builtIns keep each process short, since a comparison repeats processes until it is sure.
func builtIns() []builtIn {
	const fetch, build = "sh " + Dir + "/fetch.sh", "sh " + Dir + "/build.sh"
	return []builtIn{
		{
			name: "go", aliases: []string{"golang"}, signs: []string{"*testing.B"}, wrap: wrapGo,
			suite: config.Suite{Harness: config.HarnessGo, Fetch: "go mod download"},
		},
		{
			name: "cpp", aliases: []string{"c++", "cc", "cxx"}, signs: []string{"benchmark::State"}, wrap: wrapCpp,
			suite: config.Suite{Harness: "google-benchmark", Build: build, Run: Dir + "/snippet --benchmark_min_time=0.1 --benchmark_out={output} --benchmark_out_format=json {filter}"},
		},
		{
			name: "rust", aliases: []string{"rs"}, signs: []string{"&mut Criterion", "criterion::"}, wrap: wrapRust,
			suite: config.Suite{
				Harness: "criterion", Fetch: fetch, Build: build, Run: Dir + "/snippet --bench --noplot --discard-baseline {filter}",
				Args: strings.Fields("--warm-up-time 0.1 --measurement-time 0.3 --sample-size 10 --nresamples 2000"),
			},
		},
		{
			name: "java", signs: []string{"@Benchmark"}, wrap: wrapJava,
			suite: config.Suite{
				Harness: "jmh", Fetch: fetch, Build: build, Run: "java -Djmh.ignoreLock=true @" + Dir + "/classpath org.openjdk.jmh.Main -rf json -rff {output} {filter}",
				Args: strings.Fields("-f 1 -wi 4 -w 500ms -i 3 -r 300ms -foe true"),
			},
		},
		{
			name: "csharp", aliases: []string{"c#", "cs"}, signs: []string{"[Benchmark"}, wrap: wrapCSharp,
			suite: config.Suite{
				Harness: "benchmarkdotnet", Fetch: "dotnet restore " + Dir, Build: "dotnet build " + Dir + " -c Release --no-restore --disable-build-servers -o " + Dir + "/out",
				Run:  "dotnet " + Dir + "/out/Snippet.dll --inProcess --artifacts " + Dir + "/artifacts {filter}",
				Args: strings.Fields("--filter * --job short --exporters fulljson"), Output: Dir + "/artifacts/results/*-report-full*.json",
			},
		},
		{
			name: "python", aliases: []string{"py", "python3"}, signs: []string{"(benchmark)", "def bench"}, wrap: wrapPython,
			suite: config.Suite{
				Harness: "pytest-benchmark", Fetch: fetch, Build: "python3 -m py_compile " + Dir + "/snippet.py",
				Run:  "sh " + Dir + "/run.sh --benchmark-json={output} {filter}",
				Args: strings.Fields("--benchmark-max-time 0.2"),
			},
		},
	}
}

func matches(pattern, code string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(code, -1)
}

// goImports are the packages that a snippet may use without importing them, each with one of its functions.
const goImports = `testing.Short bytes.Clone strings.Clone strconv.Itoa fmt.Sprint math.Abs math/bits.Len sort.Ints
	io.Copy os.Exit errors.New regexp.Compile time.Now sync.NewCond context.Background encoding/json.Marshal slices.Max[[]int] maps.Clone[map[int]int]`

func wrapGo(code string) (string, string) {
	clause, imports, uses := "package snippet", "", ""
	if found := matches(`(?m)^package[ \t]+\w+`, code); found != nil {
		clause, code = found[0][0], strings.Replace(code, found[0][0], "", 1)
	}
	for entry := range strings.FieldsSeq(goImports) {
		location, _, _ := strings.Cut(entry, ".")
		name := path.Base(location)
		if matches(`(^|[^\w.])`+name+`\.[A-Z]`, code) != nil && matches(`["/]`+name+`(/v\d+)?"`, code) == nil {
			// The blank use keeps the import legal if the name was only in a comment.
			imports, uses = imports+fmt.Sprintf("import %q\n", location), uses+"var _ = "+path.Base(entry)+"\n"
		}
	}
	return "snippet_test.go", clause + "\n" + imports + "//line snippet_test.go:1:1\n" + code + "\n" + uses
}

func wrapCpp(code string) (string, string) {
	source := "#include <benchmark/benchmark.h>\n#line 1\n" + code + "\n"
	for _, function := range matches(`(?m)^(?:static\s+)?void\s+(\w+)\s*\(\s*benchmark::State\s*&\s*\w*\s*\)`, code) {
		if matches(`(BENCHMARK\w*|RegisterBenchmark)\s*\([^)]*\b`+function[1]+`\b`, code) == nil {
			source += "BENCHMARK(" + function[1] + ");\n"
		}
	}
	if matches(`BENCHMARK_MAIN|\bint\s+main\s*\(`, code) == nil {
		source += "BENCHMARK_MAIN();\n"
	}
	return "snippet.cc", source
}

func wrapRust(code string) (string, string) {
	source := code + "\n#[allow(unused_imports)]\nuse criterion::*;\n"
	if matches(`criterion_main!|\bfn\s+main\s*\(`, code) != nil {
		return "snippet.rs", source
	}
	var groups []string
	for _, group := range matches(`criterion_group!\s*[({]\s*(?:name\s*=\s*)?(\w+)`, code) {
		groups = append(groups, group[1])
	}
	if groups == nil {
		groups = []string{"snippet_group"}
		source += "criterion_group!(snippet_group"
		for _, function := range matches(`(?m)^(?:pub\s+)?fn\s+(\w+)\s*\(\s*\w+\s*:\s*&mut\s+(?:criterion::)?Criterion\s*\)`, code) {
			source += ", " + function[1]
		}
		source += ");\n"
	}
	return "snippet.rs", source + "criterion_main!(" + strings.Join(groups, ", ") + ");\n"
}

// afterLast is the position after the last match, or 0.
func afterLast(pattern, code string) int {
	found := regexp.MustCompile(pattern).FindAllStringIndex(code, -1)
	if found == nil {
		return 0
	}
	return found[len(found)-1][1]
}

func wrapJava(code string) (string, string) {
	// JMH refuses the unnamed package. A snippet that names one of the project's sees what is private to it.
	if matches(`(?m)^\s*package\s`, code) == nil {
		code = "package snippet; " + code
	}
	start := afterLast(`(?m)(^|;)\s*(package|import)\s[\w\s.*]+;`, code)
	start += afterLast(`\A(\s*import\s[\w\s.*]+;)+`, code[start:])
	head := code[:start] + " import org.openjdk.jmh.annotations.*; import org.openjdk.jmh.infra.Blackhole; import java.util.*; import java.util.concurrent.TimeUnit; "
	class := matches(`(?m)^[ \t]*(?:@\w+(?:\([^)]*\))?\s+)*public\s+(?:final\s+)?class\s+(\w+)`, code[start:])
	if class != nil && strings.Index(code, class[0][0]) < afterLast(`(?s)\A.*?@Benchmark\b`, code) {
		return class[0][1] + ".java", head + code[start:] + "\n"
	}
	return "Snippet.java", head + "@State(Scope.Thread) @BenchmarkMode(Mode.AverageTime) @OutputTimeUnit(TimeUnit.NANOSECONDS) public class Snippet { " + code[start:] + "\n}\n"
}

// wrapPython makes a test of each function bench… that takes no arguments.
func wrapPython(code string) (string, string) {
	source := code + "\n"
	for _, function := range matches(`(?m)^def\s+(bench\w*)\s*\(\s*(benchmark)?\s*\)`, code) {
		if name := function[1]; function[2] == "" {
			source += fmt.Sprintf("\ndef test_%s(benchmark):\n    benchmark(%[1]s)\n", name)
		} else {
			source += fmt.Sprintf("\ntest_%s = %[1]s\n", name)
		}
	}
	return "snippet.py", source
}

func wrapCSharp(code string) (string, string) {
	if matches(`BenchmarkRunner\.|BenchmarkSwitcher\.`, code) != nil {
		return "Snippet.cs", code + "\n"
	}
	start := afterLast(`(?m)^using\s+[\w\s.=<>,]+;`, code)
	head, rest := code[:start], code[start:]
	if matches(`\bclass\s+\w+`, rest) == nil {
		rest = "public class Snippet { " + rest + "\n}"
	}
	return "Snippet.cs", head + rest + "\nstatic class SnippetEntry { static void Main(string[] args) => BenchmarkSwitcher.FromAssembly(typeof(SnippetEntry).Assembly).Run(args); }\n"
}
