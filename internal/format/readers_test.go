package format

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestJMH(t *testing.T) {
	checkExamples(t, []example{
		{name: "rows with and without count and error", input: "Benchmark Mode Cnt Score Error Units\nA.a thrpt 2 47,037 ops/us\nA.b avgt 1.500 s/op\nA.c ss 5 2.000 ? 0.100 min/op\nA.d avgt 5 ≈ 10⁻³ ms/op",
			want: "A.a | throughput 4.7037e+07 ops/s higher\nA.b | time 1.5e+09 ns\nA.c | single_shot_time 1.2e+11 ns\nA.d | time 1000 ns"},
		{name: "the table of 2014", input: "Benchmark (n) Mode Samples Score Score error Units\nc.g.A.a 10 avgt 5 23.912 2.661 ns/op\nc.g.A.b N/A avgt 5 1.000 0.100 ns/op",
			want: "c.g.A.a(n=10) | time 23.912 ns\nc.g.A.b | time 1 ns"},
		{name: "a run that was stopped", input: "# Benchmark mode: Average time, time/op\n# Benchmark: p.A.a\n# Warmup Fork: 1 of 1\nIteration 1: 90.0 ns/op\n# Fork: 1 of 1\n# Warmup Iteration 1: 50.0 ns/op\nIteration 1: hello\n2.0 ns/op\nIteration 2: 4.0 ns/op",
			want: "p.A.a | time 3 ns [2 4]"},
		{name: "a CSV after a spreadsheet", input: "PARAM: n,SCORE,BENCHMARK,MODE,THREADS,SAMPLES,UNIT\n1,\"1,500\",p.A.a,avgt,1,5,ns/op\n2,0.25,p.A.a,avgt,1,5,ns/op",
			want: "p.A.a(n=1) | time 1500 ns\np.A.a(n=2) | time 0.25 ns"},
		{name: "threads tell jobs apart", input: "Benchmark;Mode;Threads;Samples;Score;Error;Unit\np.A.a;thrpt;1;5;1,500;NaN;ops/min\np.A.a;thrpt;4;5;6,000;NaN;ops/min",
			want: "p.A.a [threads=1] | throughput 0.025 ops/s higher\np.A.a [threads=4] | throughput 0.1 ops/s higher"},
	})
}

func TestBenchmarkDotNet(t *testing.T) {
	checkExamples(t, []example{
		{name: "units in titles and decimal commas", input: "Method;N;Mean [μs];Error [μs];Allocated [KB]\nA;1;1.234;0,5;2",
			want: "A(N=1) | time 1234000 ns\nA(N=1) | alloc_bytes 2048 bytes"},
		{name: "parameters called Name and Value", input: "| Method | Name | Value | Unit | Mean |\n|---|---|---|---|--:|\n| **A** | **x** | 1 | m | **1,234 ns** |\n| B | y | 2 | m | NA |",
			want: "A(Name=x, Value=1, Unit=m) | time 1234 ns", warning: "B(Name=y, Value=2, Unit=m) failed"},
		{name: "classes from the console", input: "  out/Ns.One-report.csv\n| Method | Mean |\n| A | 1 ns |\n\n  out/Ns.Two-report.csv\n| Method | Mean |\n| A | 2 ms |",
			want: "Ns.One.A | time 1 ns\nNs.Two.A | time 2000000 ns"},
		{name: "namesakes in two tables", input: "| Method | Mean |\n| A | 1 ns |\n\n| Method | Mean |\n| A | 2 ns |", want: "A | time 1 ns\nA #2 | time 2 ns"},
		{name: "generated job names", input: `{"HostEnvironmentInfo":{},"Benchmarks":[
			{"DisplayInfo":"T.A: Job-ABCDEF(Server=True, WarmupCount=1) [N=1]","MethodTitle":"A","Parameters":"N=1","FullName":"T.A(N: 1)","Statistics":{"Mean":1}},
			{"DisplayInfo":"T.A: Job-GHIJKL(Server=False, WarmupCount=1) [N=1]","MethodTitle":"A","Parameters":"N=1","FullName":"T.A(N: 1)","Statistics":{"Mean":2}},
			{"FullName":"T.B","Statistics":null}]}`,
			want: "T.A(N: 1) [Server=True] | time 1 ns\nT.A(N: 1) [Server=False] | time 2 ns", warning: "T.B failed"},
	})
}

func TestOtherConsoles(t *testing.T) {
	checkExamples(t, []example{
		{name: "Criterion's interval in two units", input: "a  time:   [999.10 ps 1.0021 ns 1.0100 ns]\nb  time:   [998.00 ns 999.50 ns 1.0010 µs]\n  time:   [-1.0% +0.5% +2.0%] (p = 0.5)",
			want: "a | time 1.0021 ns\nb | time 999.5 ns"},
		{name: "Criterion's two streams out of step", input: "Benchmarking g/a: Analyzing\nBenchmarking g/b: Analyzing\ng/a\nsome log line\n  time:   [1 ns 1 ns 1 ns]\ng/b\n  time:   [2 ns 2 ns 2 ns]",
			want: "g/a | time 1 ns\ng/b | time 2 ns"},
		{name: "Criterion in a legacy code page", input: "a  time:   [1.0 \xb5s 2.0 \xb5s 3.0 \xb5s]", want: "a | time 2000 ns"},
		{name: "Criterion's namesakes in two targets", input: " Running benches/x.rs (target/release/deps/x-0123456789abcdef)\na  time:   [1 ns 1 ns 1 ns]\n Running benches/y.rs (target/release/deps/y-0123456789abcdef)\na  time:   [2 ns 2 ns 2 ns]",
			want: "a [x] | time 1 ns\na [y] | time 2 ns"},
		{name: "libtest with a log line", input: "running 2 tests\ntest m::a ... hello\nbench:  1,200 ns/iter (+/- 3)\ntest m::b ... FAILED", want: "m::a | time 1200 ns", warning: "m::b failed"},
		{name: "libtest's JSON", input: `{ "type": "bench", "name": "m::a", "median": 5.5, "deviation": 1, "mib_per_second": 30 }`,
			want: "m::a | time 5.5 ns\nm::a | bandwidth 30 MB/s higher"},
		{name: "Google Benchmark of 2017", input: "Benchmark  Time  CPU Iterations\nBM_A/8   10 ns   9 ns   700   2MB/s   3k items/s\nBM_A_BigO  1.2 N  1.2 N\nBM_A_RMS  3 %  3 %",
			want: "BM_A/8 | time 10 ns\nBM_A/8 | cpu_time 9 ns\nBM_A/8 | bandwidth 2 MB/s higher\nBM_A/8 | throughput 3072 ops/s higher"},
		{name: "Google Benchmark's CSV after a spreadsheet", input: "ITERATIONS;NAME;REAL_TIME;CPU_TIME;TIME_UNIT\n9;BM_A;1.500;0,5;us",
			want: "BM_A | time 1500000 ns\nBM_A | cpu_time 500 ns"},
		{name: "Google Benchmark's cases named like Go's", input: "Benchmark  Time  CPU Iterations\nBenchmarkSort   10 ns   9 ns   700",
			want: "BenchmarkSort | time 10 ns\nBenchmarkSort | cpu_time 9 ns"},
		{name: "iai's total replaces its threads", input: "a::b c\nprinted\n  ## pid: 1\n  Instructions:  5|4  (+25%)\n  ## Total\n  Instructions:  9|8  (+12%)\n  ======= DHAT ======\n  Total bytes:  7|N/A  (***)",
			want: "a::b c | instructions 9 count\na::b c | dhat_total_bytes 7 bytes"},
		{name: "benchmark.js suites with the same names", input: "lib x 1,000 ops/sec ±1% (9 runs sampled)\nlib x 2 ops/sec ±1% (9 runs sampled)",
			want: "lib | throughput 1000 ops/s higher\nlib #2 | throughput 2 ops/s higher"},
		{name: "perf in a German locale", input: " Performance counter stats for 'x':\n\n  1.234,50 msec task-clock # 1,0 CPUs\n  1.234  instructions:u\n\n  1,500000000 seconds time elapsed\n3 tests",
			want: "x | cpu_time 1.2345e+09 ns\nx | instructions:u 1234 count\nx | time 1.5e+09 ns"},
		{name: "Hyperfoil without throughput", input: "PHASE  METRIC  REQUESTS  MEAN     p50\nmain   a       34        3.25 ms  3 ms\n       b       13        2 s      1 s",
			want: "main/a | latency_mean 3250000 ns\nmain/a | latency_p50 3000000 ns\nmain/b | latency_mean 2e+09 ns\nmain/b | latency_p50 1e+09 ns"},
		{name: "Hyperfoil's wrapped rows", input: "PHASE  METRIC  REQUESTS  MEAN  ERRORS  4xx\n       5xx  CACHE\n-----\nmain   a       34        3 ms  1       2\n       4    9\n-----",
			want: "main/a | latency_mean 3000000 ns\nmain/a | errors 7 count"},
		{name: "asv's console", input: "[ 30.00%] ··· m.S.mem_a   2.42k\n[ 35.00%] ··· m.S.time_b   11.1±0.01μs\n[ 40.00%] ··· m.S.time_c   failed",
			want: "m.S.mem_a | size 2420 bytes\nm.S.time_b | time 11100 ns", warning: "m.S.time_c failed"},
	})
}

func TestOtherJSON(t *testing.T) {
	checkExamples(t, []example{
		{name: "Julia", input: `[{"Julia":"1.10","BenchmarkTools":"1.5"},[["BenchmarkGroup",{"data":{"g":["BenchmarkGroup",{"data":{"a":["Trial",{"times":[1,2,9],"gctimes":[0,0,5],"memory":16,"allocs":1}]}}]}}]]]`,
			want: "g/a | time 2 ns [1 2 9]\ng/a | gc_time 0 ns\ng/a | alloc_bytes 16 bytes\ng/a | allocs 1 count"},
		{name: "asv's parameters", input: `{"commit_hash":"c","result_columns":["result","params"],"results":{"m.time_a":[[1,null,NaN,4],[["1","2"],["'x'","<f at 0x7f>"]]]}}`,
			want: "m.time_a(1, 'x') | time 1e+09 ns\nm.time_a(2, <f>) | time 4e+09 ns", warning: "m.time_a(1, <f>) failed"},
		{name: "Hyperfoil", input: `{"stats":[{"name":"w","metric":"a","isWarmup":true,"total":{"summary":{"meanResponseTime":9}}},
			{"name":"main","metric":"a","total":{"summary":{"startTime":0,"endTime":2000,"responseCount":10,"meanResponseTime":5,"percentileResponseTime":{"99.0":7},
				"requestTimeouts":1,"invalid":2,"extensions":{"http":{"status_5xx":2}}}}}]}`,
			want: "main/a | throughput 5 ops/s higher\nmain/a | latency_mean 5 ns\nmain/a | latency_p99 7 ns\nmain/a | errors 3 count"},
		{name: "iai-callgrind", input: `{"module_path":"a::b","id":"c","profiles":[{"tool":"Callgrind","summaries":{"total":{"summary":{"Callgrind":{"Ir":{"metrics":{"Both":[{"Int":6},{"Int":5}]}}}}}}}]}`,
			want: "a::b c | instructions 6 count"},
		{name: "direction for each entry", input: `[{"name":"a","unit":"req/s","value":1},{"name":"b","unit":"ms","value":2},{"name":"cache hit","unit":"%","value":3}]`,
			want: "a | throughput 1 ops/s higher\nb | time 2000000 ns\ncache hit | value 3 % higher"},
		{name: "as people type it", input: "// results\n[\n {\"Name\":\"a\", \"UNIT\":\"ms\", \"Value\":\"1,5\",}, /* later */\n]", want: "a | time 1500000 ns"},
		{name: "a number with two readings", input: `[{"name":"a","unit":"ms","value":"1,500"}]`, refusal: "may mean 1500"},
		{name: "cut short", input: "{\n\"benchmarks\": [\n{\"name\": \"a\"", refusal: "input:3: malformed JSON: it ends before its last bracket"},
		{name: "a missing comma", input: "[\n{\"name\": \"a\"\n\"value\": 1}]", refusal: "input:3: malformed JSON"},
		{name: "Bencher's measures", input: `{"a":{"latency":{"value":3},"file-size":{"value":4},"throughput":{"value":5}}}`,
			want: "a | time 3 ns\na | file_size 4 bytes\na | throughput 5 ops/s higher"},
	})
}

func TestDirectionOfCustomJSONCanBeNamed(t *testing.T) {
	file, err := Read("input", strings.NewReader(`[{"name":"free","unit":"MB","value":1}]`), Options{Format: "gab-custom-bigger"})
	if err != nil || listing(file.Results) != "free | size 1000000 bytes higher\n" {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestCriterionFilesTakeTheirNameFromBeside(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"new/estimates.json": `{"mean":{"point_estimate":3},"slope":null}`,
		"new/sample.json":    `{"iters":[1,2],"times":[2,8]}`,
		"new/benchmark.json": `{"full_id":"g/a b"}`,
		"new/raw.csv":        "group,function,value,sample_measured_value,unit,iteration_count\ng,a b,,2,ns,1\ng,a b,,8,ns,2\n",
	})
	for _, path := range []string{"", "new/estimates.json", "new/sample.json", "new/raw.csv"} {
		file, err := ReadPath(filepath.Join(root, path), Options{})
		if err != nil || listing(file.Results) != "g/a b | time 3 ns [2 4]\n" {
			t.Errorf("%s: got %+v, %v", path, file, err)
		}
	}
}
