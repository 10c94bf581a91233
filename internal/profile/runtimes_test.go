package profile

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/profile/disasm"
	"stepwatch/internal/testenv"
)

func TestC(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"position-independent": {"-g", "-fomit-frame-pointer"},
		"fixed addresses":      {"-gdwarf-4", "-no-pie", "-fcf-protection"},
		"static":               {"-g", "-gz", "-static"},
	} {
		t.Run(name, func(t *testing.T) {
			p := record(t, Options{}, buildC(t, flags...))
			instruction := inlinedFrom(t, hottest(t, p, "hot_loop"), "mix", "hot.c:5")
			contains(t, instruction.Code, "return sum * 31")
			contains(t, folded(t, p), "main;work;hot_loop;mix ")
			if ratio := shareOf(p, "hot_loop") / shareOf(p, "warm_loop"); ratio < 1.5 || ratio > 6 {
				t.Errorf("hot_loop has %.1f times warm_loop's share, and does 3 times its work", ratio)
			}
			if p.Sources[0].Name != "hot program" || p.Sources[0].Kind != Program {
				t.Errorf("sources: %+v", p.Sources)
			}
		})
	}
}

func TestStrippedProgram(t *testing.T) {
	t.Parallel()
	program := buildC(t, "-g")
	named := hottest(t, record(t, Options{Syntax: disasm.ATT}, program), "hot_loop")
	contains(t, named.Instructions[0].Text, "%")

	run(t, "", "objcopy", "--only-keep-debug", program, program+".debug")
	run(t, "", "strip", program)
	p := record(t, Options{}, program)
	hottest(t, p, "[hot program+"+named.Start.String()+"]")
	contains(t, strings.Join(p.Notes, "\n"), "stripped", "without -s")

	run(t, "", "objcopy", "--add-gnu-debuglink="+program+".debug", program)
	inlinedFrom(t, hottest(t, record(t, Options{}, program), "hot_loop"), "mix", "hot.c:5")
}

func TestCPlusPlusWithThreadsAndALibraryBehindAScript(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, dir, "gcc", "-O2", "-g", "-DLIBRARY", "-shared", "-fPIC", "-o", "libwork.so", testdata("hot.c"))
	run(t, dir, "g++", "-O2", "-g", "-pthread", "-o", "hot", testdata("hot.cpp"), "-L.", "-lwork", "-Wl,-rpath,$ORIGIN")
	write(t, dir, "run.sh", "#!/bin/sh\n./hot\necho done >&2\n")
	var stdout, stderr strings.Builder
	p := recordCommand(t, Options{}, Command{Args: []string{"./run.sh"}, Dir: dir, Stdout: &stdout, Stderr: &stderr})
	hottest(t, p, "demo::Key<unsigned int>::operator<")
	if !slices.ContainsFunc(p.Regions, func(r Region) bool { return r.Method == "hot_loop" && r.Source == "libwork.so" }) {
		t.Errorf("the library's loop has no region: %+v", p.Methods)
	}
	if len(strings.Fields(stdout.String())) != 2 || stderr.String() != "done\n" {
		t.Errorf("the program's streams were mixed up: %q and %q", stdout.String(), stderr.String())
	}
}

func TestRust(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, dir, "rustc", "-O", "-g", testdata("hot.rs"))
	p := record(t, Options{}, filepath.Join(dir, "hot"))
	inlinedFrom(t, hottest(t, p, "hot::hot_loop"), "hot::mix", "hot.rs:5")
	contains(t, folded(t, p), "hot::main;hot::hot_loop")
}

func TestGo(t *testing.T) {
	t.Parallel()
	const hotLoop = "example.invalid/hot.hotLoop"
	args := []string{buildGoTest(t), "-test.bench=Hot", "-test.benchtime=5000x"}
	ownProfiler, err := RecordGoTest(t.Context(), Command{Args: args}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	check := func(p *Profile) {
		checkConsistent(t, p)
		inlinedFrom(t, hottest(t, p, hotLoop), "example.invalid/hot.mix", "hot_test.go:7")
		if len(p.Scores) != 1 || p.Scores[0].Benchmark != "example.invalid/hot.BenchmarkHot" || p.Scores[0].Unit != bench.Nanoseconds {
			t.Errorf("scores: %+v", p.Scores)
		}
	}
	check(ownProfiler)
	if !isGoTest(args[0]) {
		t.Error("a test binary is not recognised, so Record would not fall back on Go's profiler")
	}
	check(record(t, Options{}, args...))

	// The go command strips its test binary, and deletes it when it ends.
	p := recordCommand(t, Options{}, Command{Args: []string{"go", "test", "-vet=off", "-bench=Hot", "-benchtime=10000x"}, Dir: filepath.Dir(args[0])})
	if !slices.ContainsFunc(p.Regions, func(r Region) bool {
		return r.Method == hotLoop && strings.HasPrefix(r.Instructions[0].Source, "hot_test.go:")
	}) {
		t.Errorf("methods %+v, notes %q", p.Methods[:3], p.Notes)
	}
}

func TestJVM(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	run(t, dir, "javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", testdata("Hot.java"))
	var stdout strings.Builder
	p := recordCommand(t, Options{SourceRoots: []string{testdata("")}}, Command{Args: []string{"java", "Hot"}, Dir: dir, Stdout: &stdout})
	region := hottest(t, p, "Hot::hotLoop")
	instruction := inlinedFrom(t, region, "Hot::mix", "Hot.java:3")
	if region.Source != "c2, level 4" || region.CompileID == 0 || instruction.Bytecode == "" || instruction.Frames[0].BytecodeIndex == nil {
		t.Errorf("tier %q, compile id %d, instruction %+v", region.Source, region.CompileID, instruction)
	}
	contains(t, instruction.Code, "return sum * 31")
	contains(t, folded(t, p), "JavaCalls::call_helper;", ";Hot::hotLoop;Hot::mix ")
	if stdout.String() != "598881502\n" {
		t.Errorf("the JVM's listings reached the program's output: %.200q", stdout.String())
	}
}

func TestDotnet(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	major, _, _ := strings.Cut(run(t, dir, "dotnet", "--version"), ".")
	write(t, dir, "Hot.cs", content(t, testdata("Hot.cs")))
	write(t, dir, "nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>")
	write(t, dir, "hot.csproj", `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net`+major+
		`.0</TargetFramework><UseAppHost>false</UseAppHost><InvariantGlobalization>true</InvariantGlobalization></PropertyGroup></Project>`)
	run(t, dir, "env", "DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "dotnet", "build", "-c", "Release", "-o", "out", "--disable-build-servers")
	p := record(t, Options{}, "dotnet", filepath.Join(dir, "out", "hot.dll"))
	contains(t, hottest(t, p, "Hot::HotLoop").Source, ".NET ", "Tier1")
	contains(t, folded(t, p), "Hot::Main;")
}

func TestNode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := recordCommand(t, Options{}, Command{Args: []string{testenv.Program(t, "node"), testdata("hot.js")}, Dir: dir})
	region := hottest(t, p, "hotLoop (hot.js)")
	if region.Source != "V8 TurboFan" {
		t.Errorf("tier %q", region.Source)
	}
	if line := p.Lines[0]; line.Place() != "hot.js:4" && line.Place() != "hot.js:5" || line.Code == "" {
		t.Errorf("lines: %+v", p.Lines)
	}
	contains(t, folded(t, p), "anonymous (hot.js:1);")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left in the working folder: %v", left)
	}
}

func TestPythonUnderPerf(t *testing.T) {
	t.Parallel()
	names := []string{"python3.15", "python3.14", "python3.13", "python3.12"}
	found := slices.IndexFunc(names, func(name string) bool { return exec.Command(name, "-V").Run() == nil })
	if found < 0 {
		testenv.Lacks(t, "Python 3.12 or later is not installed")
	}
	p := record(t, Options{CallGraph: CallGraphTables}, names[found], testdata("hot.py"))
	if len(p.OwnCode) == 0 || p.OwnCode[0].Name != "hot_loop (hot.py)" || p.OwnCode[0].Share < 0.5 {
		t.Errorf("own code: %+v", p.OwnCode)
	}
	stacks := strings.Split(folded(t, p), "\n")
	if !slices.ContainsFunc(stacks, func(s string) bool {
		_, inside, _ := strings.Cut(s, "<module> (hot.py);")
		return strings.Contains(inside, "hot_loop (hot.py)")
	}) {
		t.Errorf("no stack leads from the module to its function: %.2000s", stacks)
	}
}

func TestPythonLines(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "py-spy")
	script := write(t, t.TempDir(), "paint.py", `import enum, sys
Colour = enum.Enum("Colour", "red green")
def paint(value):
    return [Colour(value) for _ in range(100)]
for _ in range(40000):
    paint(1)
print("done")
sys.exit(3)
`)
	var stdout strings.Builder
	p, err := Record(t.Context(), Command{Args: []string{testenv.Program(t, "python3"), script}, Stdout: &stdout}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	checkConsistent(t, p)
	// Most of the time is in enum.py, which counts for its caller.
	if hottest := p.Lines[0]; hottest.Place() != "paint.py:4" || hottest.Share < 0.5 || !strings.HasPrefix(hottest.Code, "return [") {
		t.Errorf("lines: %+v", p.Lines)
	}
	if stdout.String() != "done\n" || !strings.Contains(p.Failure, "3") {
		t.Errorf("output %q, failure %q", stdout.String(), p.Failure)
	}
}

func TestMemoryInEachRuntime(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, source, event string
		build, command      []string
		function, place     string
	}{
		{"grow.py", "def grow():\n    return [str(i) for i in range(50000)]\nkept = grow()\n", EventPeak,
			nil, []string{"python3", "grow.py"}, "grow (grow.py)", "grow.py:2"},
		{"grow.js", "function grow(n) {\n  return new Array(n).fill(1);\n}\nfor (let i = 0; i < 200; i++) grow(5000);\nexports.grow = grow;\n", EventBytes,
			nil, []string{"node", "grow.js"}, "grow (grow.js)", "grow.js:1"},
		{"Grow.java", "class Grow {\n  static byte[] kept;\n  static void grow() { kept = new byte[4096]; }\n" +
			"  public static void main(String[] a) { for (int i = 0; i < 500000; i++) grow(); }\n}\n", EventBytes,
			[]string{"javac", "-J-XX:TieredStopAtLevel=1", "Grow.java"}, []string{"java", "-Xmx64m", "Grow"}, "Grow::grow", "Grow.java:3"},
		{"grow.c", "#include <stdlib.h>\nvoid *volatile kept;\nstatic inline void grow(int size) { kept = malloc(size); }\n" +
			"int main() { for (int i = 0; i < 1000; i++) grow(64); }\n", EventAllocations,
			[]string{"gcc", "-O2", "-g", "-o", "grow", "grow.c"}, []string{"./grow"}, "grow", "grow.c:3"},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			write(t, dir, c.file, c.source)
			if c.build != nil {
				run(t, dir, c.build[0], c.build[1:]...)
			}
			testenv.Program(t, pick(c.file == "grow.c", "heaptrack", c.command[0]))
			p, err := Record(t.Context(), Command{Args: c.command, Dir: dir}, Options{Event: c.event})
			if err != nil {
				t.Fatal(err)
			}
			checkConsistent(t, p)
			if len(p.Lines) == 0 || p.Lines[0].Function != c.function || p.Lines[0].Place() != c.place || p.Lines[0].Share < 0.6 {
				t.Errorf("lines %+v, methods %+v", p.Lines, p.Methods)
			}
			if p.Resource != Memory || p.Event != c.event {
				t.Errorf("a profile of %s in %s", p.Event, p.Resource)
			}
		})
	}
}

func TestASavedProfileTakesAThreshold(t *testing.T) {
	t.Parallel()
	saved, _ := json.Marshal(record(t, Options{Threshold: 0.5}, buildC(t)))
	path := write(t, t.TempDir(), "p.json", string(saved))
	for threshold, want := range map[float64]int{0: 1, 0.05: 2, 0.99: 1} {
		if p, err := Open(path, Options{Threshold: threshold}); err != nil || len(p.Regions) != want {
			t.Errorf("threshold %v: %v, or not %d regions", threshold, err, want)
		}
	}
}
