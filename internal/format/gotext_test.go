package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"
)

func TestGoText(t *testing.T) {
	checkExamples(t, []example{
		{name: "a shared CPU count is dropped", input: "BenchmarkA-8 1 2 ns/op\nBenchmarkB/n-10-8 1 3 ns/op",
			want: "BenchmarkA | time 2 ns\nBenchmarkB/n-10 | time 3 ns"},
		{name: "several CPU counts are cases", input: "BenchmarkA 1 4 ns/op\nBenchmarkA-4 1 1 ns/op",
			want: "BenchmarkA | time 4 ns\nBenchmarkA-4 | time 1 ns"},
		{name: "sizes on one CPU", input: "BenchmarkA/n-8 1 2 ns/op\nBenchmarkA/n-16 1 3 ns/op",
			want: "BenchmarkA/n-8 | time 2 ns\nBenchmarkA/n-16 | time 3 ns"},
		{name: "one size on one CPU", input: "BenchmarkA/n-1024 1 2 ns/op\nBenchmarkB/n-1024 1 3 ns/op", want: "BenchmarkA/n-1024 | time 2 ns\nBenchmarkB/n-1024 | time 3 ns"},
		{name: "-v shows the true name", input: "BenchmarkA\nBenchmarkA/n-8\nBenchmarkA/n-8 1 2 ns/op", want: "BenchmarkA/n-8 | time 2 ns"},
		{name: "processes", input: "pkg: p\nBenchmarkA 1 1 ns/op\nBenchmarkA 1 2 ns/op\nPASS\npkg: p\nBenchmarkA 1 9 ns/op\nPASS",
			want: "p.BenchmarkA | time 2 ns [1 2 9] by [2 1]"},
		{name: "packages from the closing line", input: "BenchmarkA 1 1 ns/op\nok  \tp\t1.0s\nBenchmarkA 1 2 ns/op\nok  \tq\t1.0s",
			want: "p.BenchmarkA | time 1 ns\nq.BenchmarkA | time 2 ns"},
		{name: "two platforms", input: "goos: linux\ngoarch: arm64\nBenchmarkA 1 1 ns/op\ngoos: linux\ngoarch: amd64\nBenchmarkA 1 2 ns/op",
			want: "BenchmarkA [linux/arm64] | time 1 ns\nBenchmarkA [linux/amd64] | time 2 ns"},
		{name: "log lines within a result", input: "BenchmarkA-2 \tstarting\nBenchmarkA is warm\ndone     10\t 5 ns/op\t 8 B/op\n...BenchmarkB-2 \t1\t6 ns/op",
			want: "BenchmarkA | time 5 ns\nBenchmarkA | alloc_bytes 8 bytes\nBenchmarkB | time 6 ns"},
		{name: "own metrics", input: "Unit wins/op better=higher\nBenchmarkA 1 2 ns/op 3 wins/op 4 p99-ms 5 req/s NaN x/op",
			want: "BenchmarkA | time 2 ns\nBenchmarkA | wins/op 3 wins/op higher\nBenchmarkA | p99-ms 4000000 ns\nBenchmarkA | req/s 5 ops/s higher", warning: "gave NaN for x/op"},
		{name: "two times of one case", input: "BenchmarkA 1 2 ns/op 3 ms/op 4 ns/call",
			want: "BenchmarkA | time 2 ns\nBenchmarkA | ms/op 3000000 ns\nBenchmarkA | ns/call 4 ns"},
		{name: "cut short", input: "pkg: p\nBenchmarkA 1 2 ns/op\nBenchmarkB 100 31", want: "p.BenchmarkA | time 2 ns", warning: "input:3: p.BenchmarkB failed: its result is cut short"},
		{name: "only failures", input: "--- FAIL: BenchmarkA\nFAIL", refusal: "BenchmarkA failed"},
		{name: "events split a line", input: `{"Action":"output","Package":"p","Output":"BenchmarkA-2 \t"}` + "\n" +
			`{"Action":"output","Package":"q","Output":"BenchmarkA-2 1 7 ns/op\n"}` + "\n" + `{"Action":"output","Package":"p","Output":"1\t2 ns/op\n"}`,
			want: "p.BenchmarkA | time 2 ns\nq.BenchmarkA | time 7 ns"},
	})
}

func TestGoTextAgreesWithBenchfmt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var output strings.Builder
	for i := range 2000 {
		if i%100 == 0 {
			fmt.Fprintf(&output, "pkg: p%d\n", random.IntN(3))
		}
		fmt.Fprintf(&output, "BenchmarkA/n=%d \t%d\t%.*f ns/op\n", random.IntN(20), random.IntN(1e6), random.IntN(12), random.ExpFloat64()*1e5)
	}
	want := map[string][]float64{}
	for reader := benchfmt.NewReader(strings.NewReader(output.String()), ""); reader.Scan(); {
		result := reader.Result().(*benchfmt.Result)
		name := result.GetConfig("pkg") + ".Benchmark" + result.Name.String()
		want[name] = append(want[name], result.Values[0].OrigValue)
	}
	results := mustRead(t, output.String()).Results
	if len(results) != len(want) {
		t.Fatalf("%d results, want %d", len(results), len(want))
	}
	for _, result := range results {
		if !slices.Equal(result.Samples, want[result.Benchmark]) {
			t.Errorf("%s: got %v, want %v", result.Benchmark, result.Samples, want[result.Benchmark])
		}
	}
}
