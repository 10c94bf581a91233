//go:build unix

package harness

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/testenv"
)

// needRegistry guards a test whose project downloads its harness.
func needRegistry(t *testing.T, program string) {
	t.Helper()
	t.Parallel()
	testenv.Program(t, program)
	if os.Getenv("STEPWATCH_TEST_ALL") == "" {
		t.Skip("it downloads packages; set STEPWATCH_TEST_ALL to run it")
	}
}

func sample(name string) string { return string(testenv.Must(os.ReadFile("testdata/" + name))) }

const criterionCases = `
use criterion::{criterion_group, criterion_main, BatchSize, Criterion, Throughput};
use std::time::Duration;

fn benches(c: &mut Criterion) {
    let mut group = c.benchmark_group("g");
    group.measurement_time(Duration::from_secs(3600)).warm_up_time(Duration::from_secs(3600));
    group.bench_function("sleep", |b| b.iter(|| std::thread::sleep(Duration::from_millis(2))));
    group.bench_function("panics", |b| b.iter(|| panic!("on purpose")));
    group.bench_function("custom", |b| b.iter_custom(|n| Duration::from_nanos(7 * n)));
    group.bench_function("batched", |b| b.iter_batched(|| vec![1; 9], |mut v| v.pop(), BatchSize::PerIteration));
    group.finish();
    let mut group = c.benchmark_group("bytes");
    group.throughput(Throughput::Bytes(8)).bench_function("a (b)", |b| b.iter(sums::sum));
}

criterion_group!(all, benches);
criterion_main!(all);
`

func TestCriterionIsDrivenWhateverTimesItsCodeSets(t *testing.T) {
	needRegistry(t, "cargo")
	manifest := sample("cargo/Cargo.toml") + "[[bench]]\nname = 'cases'\nharness = false\nrequired-features = ['extra']\n" +
		"[features]\nextra = []\n[profile.bench]\nopt-level = 0\n"
	suite := config.Suite{Harness: bench.HarnessCriterion, Env: map[string]string{"CARGO_PROFILE_BENCH_DEBUG": "0"}}
	d := checkOut(t, "cargo", suite, "Cargo.toml", manifest, "benches/cases.rs", criterionCases)
	cases := d.survey()
	d.expect(cases, map[string]string{
		"sum": "", "g/sleep": "", "g/panics": "on purpose", "g/custom": "", "g/batched": "", "bytes/a (b)": "",
	})
	showsSleep(t, cases["g/sleep"])
	if custom := cases["g/custom"]; custom.Results[0].Value != 7 || !custom.WallClock {
		t.Errorf("got %+v", custom)
	}
	d.runsAlone(cases["sum"])
	original := testenv.Must(d.Command(cases["bytes/a (b)"], 1)).Args[0]
	d.agreesWith(quote(original)+" --bench --quick --noplot bytes", cases["bytes/a (b)"])
	d.relinked(original)
}

// relinked insists that the second layout has a program of its own.
func (d *driven) relinked(original string) {
	d.t.Helper()
	if moved, err := os.ReadFile(original + "-layout1"); err != nil || string(moved) == string(testenv.Must(os.ReadFile(original))) {
		d.t.Errorf("%s was not linked anew: %v", original, err)
	}
}

const googleCases = `
#include <benchmark/benchmark.h>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

template <class T> void Bytes(benchmark::State& state) {
  for (auto _ : state) benchmark::DoNotOptimize(state.iterations());
  state.SetBytesProcessed(state.iterations() * 8);
  std::puts("noise");
}
BENCHMARK_TEMPLATE(Bytes, int[2])->Arg(8)->UseRealTime();
void Sleep(benchmark::State& state) { for (auto _ : state) usleep(2000); }
BENCHMARK(Sleep);
BENCHMARK_TEMPLATE(Bytes, char)->Threads(2);
void Fails(benchmark::State& state) { state.SkipWithError("on purpose"); }
BENCHMARK(Fails);
void Crashes(benchmark::State&) { std::abort(); }
BENCHMARK(Crashes);
`

func needGoogleBenchmark(t *testing.T) {
	t.Helper()
	t.Parallel()
	testenv.Program(t, "cmake")
	if _, err := os.Stat("/usr/include/benchmark/benchmark.h"); err != nil {
		testenv.Lacks(t, "Google Benchmark is not installed")
	}
}

func TestGoogleBenchmarkIsDriven(t *testing.T) {
	needGoogleBenchmark(t)
	const sized, threaded = "Bytes<int[2]>/8/real_time", "Bytes<char>/threads:2"
	lists := sample("cmake/CMakeLists.txt") + "find_package(benchmark)\nforeach(name cases)\n" +
		"add_executable(${name} ${name}.cpp)\ntarget_link_libraries(${name} benchmark::benchmark_main)\nendforeach()"
	d := checkOut(t, "cmake", config.Suite{Harness: bench.HarnessGoogle}, "CMakeLists.txt", lists, "cases.cpp", googleCases)
	cases := d.survey()
	d.expect(cases, map[string]string{"Sum": "", sized: "", threaded: "", "Sleep": "", "Fails": "on purpose", "Crashes": "abort"})
	showsSleep(t, cases["Sleep"])
	if !cases[threaded].Parallel {
		t.Error("the case with threads is parallel")
	}
	d.runsAlone(cases["Sum"])
	original := testenv.Must(d.Command(cases[sized], 1)).Args[0]
	d.agreesWith(quote(original)+" --benchmark_filter=Bytes --benchmark_min_time=0.001 --benchmark_out=out >&2; cat out", cases[sized])
	d.relinked(original)
}

const jmhCases = `
package demo;

import org.openjdk.jmh.annotations.*;

@State(Scope.Thread)
public class Cases {
    @Param({"x"}) String text;
    @Param({"1"}) int size;

    @Benchmark @BenchmarkMode({Mode.AverageTime, Mode.Throughput}) @Fork(jvmArgsAppend = "-Dpause=2")
    public void sleep() throws Exception { Thread.sleep(Long.getLong("pause")); }

    @Benchmark public void fails() { throw new IllegalStateException("on purpose"); }

    @Benchmark @Threads(2) @BenchmarkMode(Mode.SingleShotTime) public int cold() { return size; }
}
`

func TestJMHIsDriven(t *testing.T) {
	needRegistry(t, "mvn")
	const sleep, fails, cold = "demo.Cases.sleep(size=1, text=x)", "demo.Cases.fails(size=1, text=x)", "demo.Cases.cold(size=1, text=x)"
	suite := config.Suite{Harness: bench.HarnessJMH, Args: []string{"Cases"}}
	d := checkOut(t, "maven", suite, "src/main/java/demo/Cases.java", jmhCases)
	cases := d.survey()
	d.expect(cases, map[string]string{sleep: "", fails: "on purpose", cold: ""})
	showsSleep(t, cases[sleep])
	if !cases[cold].Parallel || cases[sleep].Parallel {
		t.Error("only the case with threads is parallel")
	}
	d.runsAlone(cases[sleep])
	d.agreesWith("java -Djmh.ignoreLock=true -Dpause=0 -cp 'target/classes:target/dependency/*' org.openjdk.jmh.Main sleep"+
		" -f 0 -wi 0 -i 1 -r 1ms -rf json -rff out >&2; cat out", cases[sleep])
}

const vitestCases = `
import { bench, describe } from "vitest";

describe("group", () => {
  bench("sleep", () => new Promise((resolve) => setTimeout(resolve, 2)), { time: 1, warmupTime: 1 });
  bench("sleep", () => {}, { time: 1, warmupTime: 1 });
  bench.skip("skipped", () => {});
});
`

func TestVitestIsDriven(t *testing.T) {
	needRegistry(t, "npm")
	const sleep = "src/cases.bench.ts > group > sleep"
	d := checkOut(t, "npm", config.Suite{Harness: bench.HarnessVitest},
		"src/cases.bench.ts", vitestCases, "broken.bench.js", "import './absent.js'",
		"fails.bench.js", "import { bench } from 'vitest'; bench('fails', () => { throw Error('on purpose') })")
	cases := d.survey()
	d.expect(cases, map[string]string{
		"sums.bench.js > sum": "", sleep: "", sleep + " #2": "", "fails.bench.js > fails": "on purpose", "broken.bench.js": "absent",
	})
	showsSleep(t, cases[sleep])
	d.tellsSourceLines(cases[sleep], "src/cases.bench.ts", strings.Count(vitestCases, "\n"))
	d.agreesWith("node node_modules/vitest/vitest.mjs bench --run cases --outputJson out >&2; cat out", cases[sleep], cases[sleep+" #2"])
}

// tellsSourceLines insists that, under the profiler, a file's compiled lines lead up to its last one.
func (d *driven) tellsSourceLines(c Case, file string, lastLine int) {
	d.t.Helper()
	command := testenv.Must(d.Command(c, 3))
	command.Env = append(command.Env, "STEPWATCH_LINE_TABLES="+d.scratchPath("lines.json"))
	testenv.Must(d.Run(d.t.Context(), command))
	var tables map[string][]int
	err := d.readJSON(d.scratchPath("lines.json"), &tables)
	for name, table := range tables {
		if strings.HasSuffix(name, "/"+file) && slices.Max(table) == lastLine {
			return
		}
	}
	d.t.Errorf("want lines up to %d, got %v (%v)", lastLine, tables, err)
}

const vitest5Cases = `
import { test } from "vitest";

test("first", async ({ bench }) => {
  let items = [];
  const pop = bench("pop", { beforeEach: () => (items = [1]) }, () => items.pop().toFixed());
  await bench.compare(pop, bench("sleep", () => new Promise((resolve) => setTimeout(resolve, 2))), { time: 1, warmupTime: 1 });
});
test("second", async ({ bench }) => { await bench("join", () => ["a", "b"].join("")).run({ time: 1, warmupTime: 1 }); });
`

// needVitest5 gives the manifest of a project that uses it.
func needVitest5(t *testing.T) string {
	t.Helper()
	needRegistry(t, "npm")
	if exec.Command("node", "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		testenv.Lacks(t, "vitest 5 needs Node.js 22")
	}
	return strings.Replace(sample("npm/package.json"), "^3.2.0", "^5.1.2", 1)
}

func TestVitest5IsDriven(t *testing.T) {
	manifest := needVitest5(t)
	const file = "sums.bench.js > "
	d := checkOut(t, "npm", config.Suite{Harness: bench.HarnessVitest},
		"package.json", manifest, "sums.bench.js", vitest5Cases)
	cases := d.survey()
	d.expect(cases, map[string]string{file + "first > pop": "", file + "first > sleep": "", file + "second > join": ""})
	showsSleep(t, cases[file+"first > sleep"])
	d.tellsSourceLines(cases[file+"second > join"], "sums.bench.js", strings.Count(vitest5Cases, "\n"))
	d.agreesWith("node node_modules/vitest/vitest.mjs bench --run --reporter=json --outputFile=out >&2; cat out", cases[file+"second > join"])
}
