package harness

import (
	"testing"

	"stepwatch/internal/bench"
)

const reachingPrograms = `
#include <benchmark/benchmark.h>
#include <cstdio>
#include <sys/wait.h>
#include <unistd.h>
#include "library.h"

#define CASE(name, set_up, work) \
  static void name(benchmark::State& state) { set_up; for (auto _ : state) benchmark::DoNotOptimize(work); } \
  BENCHMARK(name);

CASE(calls, , Cost())
CASE(inlines, , Inlined())
CASE(sets_up, Cost(), Other())
CASE(looks_up, , kTable[Other()])
CASE(forks, if (fork() == 0) _exit(Cost()); wait(nullptr), Other())
CASE(apart, , Other())
`

func TestMachineCodeTellsWhatAChangeReaches(t *testing.T) {
	needGoogleBenchmark(t)
	lists := "cmake_minimum_required(VERSION 3.16)\nproject(sums CXX)\nfind_package(benchmark)\n" +
		"add_library(library library.cpp)\nadd_executable(cases cases.cpp)\n" +
		"target_link_libraries(cases library benchmark::benchmark_main -Wl,--discard-all)\n" +
		"add_executable(reader reader.cpp)\ntarget_link_libraries(reader benchmark::benchmark_main)\n" +
		"file(WRITE ${CMAKE_BINARY_DIR}/made @@)\ntarget_compile_definitions(reader PRIVATE MADE=\"${CMAKE_BINARY_DIR}/made\")"
	got := reachOf(t, "cmake", bench.HarnessGoogle, "CMakeLists.txt", lists, "cases.cpp", reachingPrograms,
		"library.h", "int Cost(), Other(); extern const int kTable[]; inline int Inlined() { return Other() + @@; }",
		"library.cpp", "#include \"library.h\"\nint Added@@() { return 0; } int Cost() { return @@; }\n"+
			"int Other() { return 0; } const int kTable[] = {0, @@};",
		"reader.cpp", "#include <benchmark/benchmark.h>\n#include <cstdio>\n"+
			"void reads(benchmark::State& state) { for (auto _ : state) fclose(fopen(MADE, \"r\")); }\nBENCHMARK(reads);")
	if want := "unreached [apart], own []"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
