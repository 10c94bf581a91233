package format

import (
	"strings"
	"testing"
)

func TestRatesOfBytes(t *testing.T) {
	checkExamples(t, []example{
		{name: "have one unit", input: "benchmark,value,unit\na,1.5,GiB/s\nb,2.5,MB/s",
			want: "a | bandwidth 1610.613 MB/s higher\nb | bandwidth 2.5 MB/s higher"},
		{name: "have it in a history", input: "benchmark,commit,value,unit\na,c1,900,MB/s\na,c2,1.5,GB/s",
			want: "a | bandwidth 1500 MB/s higher"},
		{name: "keep one unit where the console picks the prefix", input: "a time: [1 s 1 s 1 s]\n thrpt: [1 GiB/s 1 GiB/s 1 GiB/s]",
			want: "a | time 1e+09 ns\na | bandwidth 1073.742 MB/s higher"},
		{name: "keep wrk's own megabytes", input: "Running 1s test @ http://h/\nRequests/sec: 5.00\nTransfer/sec: 1.50GB",
			want: "wrk / | throughput 5 ops/s higher\nwrk / | errors 0 count\nwrk / | bandwidth 1536 MB/s higher"},
	})
}

func TestDirectionBelongsToEachMetric(t *testing.T) {
	checkExamples(t, []example{
		{name: "the unit outranks the name", input: `[{"name":"decode time","unit":"tokens/s","value":1},{"name":"hit","unit":"instructions","value":2},{"name":"speed","unit":"errors/s","value":3}]`,
			want: "decode time | value 1 tokens/s higher\nhit | instructions 2 count\nspeed | value 3 errors/s"},
		{name: "so does a cost that stays as given", input: `[{"name":"hit","unit":"p99 ms","value":1},{"name":"score","unit":"J","value":2}]`,
			want: "hit | value 1 p99 ms\nscore | value 2 J"},
		{name: "camel case", input: `[{"name":"cacheHitRate","unit":"%","value":9}]`, want: "cacheHitRate | value 9 % higher"},
		{name: "a time in a suite of rates", input: `{"lastUpdate":1,"entries":{"s":[{"tool":"customBiggerIsBetter","benches":[{"name":"a","value":1,"unit":"ns"},{"name":"b","value":2,"unit":"x"}]}]}}`,
			want: "a | time 1 ns\nb | value 2 x higher"},
	})
}

func TestOutputPastedIntoDocuments(t *testing.T) {
	rule := strings.Repeat("-", 79) + "\n"
	catch2 := rule + "sorting\n" + rule + "a.cpp:1\n\n" +
		"benchmark name                       samples       iterations    estimated\n" +
		"                                     mean          low mean      high mean\n" +
		"                                     std dev       low std dev   high std dev\n" + rule +
		"quick                                          100             1         9 ms\n" +
		"                                              2 us          1 us         3 us\n" +
		"                                              5 ns          4 ns         6 ns"
	checkExamples(t, []example{
		{name: "Go with a remark", input: "BenchmarkA 10 6 ns/op 8 B/op  <- faster", want: "BenchmarkA | time 6 ns\nBenchmarkA | alloc_bytes 8 bytes"},
		{name: "JMH with a remark", input: "Benchmark Mode Cnt Score Error Units\nA.b avgt 5 1.500 Â± 0.100 us/op  <- best avgt of all", want: "A.b | time 1500 ns"},
		{name: "a table with a remark", input: "| Method | Mean |\n|---|---|\n| A | 1 ns | new\n| B | 2 ns |", want: "A | time 1 ns\nB | time 2 ns"},
		{name: "a table with no outer bars", input: "Method | Mean\n------ | ---:\nA | 1.5 ns\nB | 2.5 ns", want: "A | time 1.5 ns\nB | time 2.5 ns"},
		{name: "a table for Atlassian", input: "{noformat}\n||Method ||Mean ||\n| A | 1 ns |", want: "A | time 1 ns"},
		{name: "a namespace in lower case", input: "  out/app.One-report.csv\n| Method | Mean |\n| A | 1 ns |", want: "app.One.A | time 1 ns"},
		{name: "a row is no header", input: "Benchmark | 1.5 ns\nBenchmark | 2.5 ns", refusal: "no benchmark results"},
		{name: "results in Markdown", input: "| benchmark | value | unit |\n|---|--:|---|\n| a | 1.5 | ms |", want: "a | time 1500000 ns"},
		{name: "Catch2 indented", input: "    " + strings.ReplaceAll(catch2, "\n", "\n    "), want: "sorting / quick | time 2000 ns"},
		{name: "libtest with tabs", input: "test a\t... bench:\t5 ns/iter (+/- 0)", want: "a | time 5 ns"},
		{name: "benchmark.js without its count", input: "a x 1,234 ops/sec ±1.20%", want: "a | throughput 1234 ops/s higher"},
		{name: "k6 in a Windows console", input: " Γ£ô http_req_duration...: avg=2┬╡s", want: "k6 | http_req_duration 2000 ns"},
		{name: "names that start like JSON", input: "[1]*9: Mean +- std dev: 2 us +- 1 us\n[2]*9: Mean +- std dev: 3 us +- 1 us", want: "[1]*9 | time 2000 ns\n[2]*9 | time 3000 ns"},
	})
}

func TestQuotedCellsInHarnessTables(t *testing.T) {
	const header = "command,mean,stddev\n"
	checkExamples(t, []example{
		{name: "span lines", input: header + "\"cd a\nmake\",1,0\n\"cd b\n\nmake\",2,0\nls,3,0",
			want: "cd a\nmake | time 1e+09 ns\ncd b\n\nmake | time 2e+09 ns\nls | time 3e+09 ns"},
		{name: "a stray mark joins no rows", input: header + "disk 5\",1,0\ndisk 7\",2,0",
			want: "disk 5\" | time 1e+09 ns\ndisk 7\" | time 2e+09 ns"},
	})
}

func TestOtherVersionsOfHarnesses(t *testing.T) {
	checkExamples(t, []example{
		{name: "Catch before 2.9", input: "benchmark name                                  iters   elapsed ns      average\n" + strings.Repeat("-", 79) +
			"\nsort 10 items                                     100       532000      5.32 µs", want: "sort 10 items | time 5320 ns"},
		{name: "JMH of 2013", input: "Benchmark Mode Thr Cnt Sec Mean Mean error Units\nA.b avgt 1 5 2 1.500 0.100 nsec/op", want: "A.b | time 1.5 ns"},
		{name: "perf's milliseconds with no unit", input: "Performance counter stats for process id '71':\n 2.500000 task-clock # 1 CPUs\n 0.003000000  seconds time elapsed",
			want: "process | cpu_time 2500000 ns\nprocess | time 3000000 ns"},
		{name: "perf's nanoseconds with no unit", input: "Performance counter stats for 'a':\n 2,500,000 task-clock\n 0.003 +- 0.001  seconds time elapsed",
			want: "a | cpu_time 2500000 ns\na | time 3000000 ns"},
		{name: "perf by interval", input: "1.000753600,9,,cycles,1001357454,100.00,,", refusal: "only its totals"},
		{name: "a Windows path that is not escaped", input: `{"context":{"executable":"C:\Users\u\b.exe","num_cpus":1},"benchmarks":[{"name":"a","real_time":2}]}`, want: "a | time 2 ns"},
		{name: "aggregates with no deviation", input: "Benchmark Time CPU Iterations\nBM_a_mean 2 ns 2 ns 3\nBM_a_median 1 ns 1 ns 3\nBM_a_stddev nan ns nan ns 3", want: "BM_a | time 2 ns\nBM_a | cpu_time 2 ns"},
		{name: "iai-callgrind's summary 3", input: `{"module_path":"a::b","callgrind_summary":{"callgrind_run":{"total":{"summary":{"Ir":{"metrics":{"Both":[6,5]}},"L1hits":{"metrics":{"Left":7}}}}}}}`,
			want: "a::b | instructions 6 count\na::b | l1_hits 7 count"},
		{name: "k6's machine-readable summary", input: `{"config":{"duration":4},"results":{"metrics":[{"name":"http_reqs","type":"counter","contains":"default","values":{"count":10}}],` +
			`"checks":{"metrics":[{"name":"checks_succeeded","type":"rate","values":{"rate":0.5}}]}}}`, want: "k6 | http_reqs 2.5 ops/s higher\nk6 | checks_succeeded 50 % higher"},
		{name: "k6's stream", input: `{"type":"Metric","data":{"name":"vus"},"metric":"vus"}`, refusal: "--summary-export"},
		{name: "data.js of Go on several CPU counts", input: `{"lastUpdate":1,"entries":{"s":[{"tool":"go","benches":[{"name":"B","value":4,"unit":"ns/op","extra":"9 times"},` +
			`{"name":"B","value":2,"unit":"ns/op","extra":"9 times\n2 procs"}]}]}}`, want: "B | time 4 ns\nB [2 procs] | time 2 ns"},
		{name: "PkgBenchmark", input: `{"name":"P","benchmarkgroup":"[{\"BenchmarkTools\":\"1\"},[[\"BenchmarkGroup\",{\"data\":{\"a\":[\"TrialEstimate\",{\"time\":3}]}}]]]"}`, want: "a | time 3 ns"},
		{name: "Hyperfoil's first JSON", input: `{"total":[{"phase":"p","metric":"m","summary":{"meanResponseTime":5,"responseCount":2,"startTime":0,"endTime":1000}}]}`,
			want: "p/m | throughput 2 ops/s higher\np/m | latency_mean 5 ns\np/m | errors 0 count"},
	})
}

func TestFiguresThatAreNotTheResult(t *testing.T) {
	checkExamples(t, []example{
		{name: "iai's comparison with another case", input: "a::worst x\n  Instructions:  66|N/A  (***)\n  Comparison with best x\n  Instructions:  63|66  (-4.5%)\na::worst y\n  Instructions:  9|N/A  (***)",
			want: "a::worst x | instructions 66 count\na::worst y | instructions 9 count"},
		{name: "iai's tools in any order", input: "a::b\n  ======= DHAT ======\n  Total bytes:  7|N/A  (***)\n  ======= CALLGRIND ======\n  Instructions:  9|N/A  (***)",
			want: "a::b | dhat_total_bytes 7 bytes\na::b | instructions 9 count"},
		{name: "Criterion's changes", input: `{"mean":{"point_estimate":0.03},"median":{"point_estimate":0.02}}`, refusal: "relative changes"},
		{name: "vegeta's totals so far", input: `{"earliest":"t","requests":1,"latencies":{"mean":9}}` + "\n" + `{"earliest":"t","requests":2,"latencies":{"mean":5},"success":0.5}`,
			want: "vegeta | latency_mean 5 ns\nvegeta | success 50 % higher", warning: "only 50%"},
		{name: "asv's parameters that print alike", input: `{"commit_hash":"a","results":{"m.time_a":{"params":[["<f at 0x1>","<f at 0x2>"]],"result":[1,2]}}}`,
			want: "m.time_a(<f>) | time 1e+09 ns\nm.time_a(<f>) #2 | time 2e+09 ns"},
	})
}

func TestCSVSlips(t *testing.T) {
	checkExamples(t, []example{
		{name: "two numbers in a cell", input: "benchmark,value,unit\na,1 2,ms", refusal: "not a number"},
		{name: "a decimal comma moves the cells", input: "benchmark,value,unit,os\na,1,5,ms", refusal: `"5" is not a unit`},
		{name: "a unit in the first row only", input: "benchmark,value,unit\na,1,ms\na,2,", want: "a | time 1000000 ns\na | value 2", warning: "only some rows"},
		{name: "spellings of a unit", input: "benchmark,value,unit\na,1,ns.\na,3,ｎｓ", want: "a | time 2 ns [1 3]"},
		{name: "colour in a commit", input: "benchmark,commit,value,unit\na,\x1b[32mc1\x1b[0m,1,ns\na,c1,3,ns", want: "a | time 2 ns [1 3]"},
		{name: "a parameter among the figures", input: "name,size,time_ns\na,10,1\na,100,2", want: "a [size=10] | time 1 ns\na [size=100] | time 2 ns"},
	})
}

func TestAHarnessCSVAfterASpreadsheet(t *testing.T) {
	const header = "name;iterations;real_time;cpu_time;time_unit\n"
	checkExamples(t, []example{
		{name: "a point that may group thousands", input: header + "a;10;1.500;1.400;ns", refusal: `"1.500" may mean`},
		{name: "settled by another column", input: header + "a;1.000.000;1.500;1.400;ns",
			want: "a | time 1500 ns\na | cpu_time 1400 ns"},
		{name: "as the harness writes it", input: strings.ReplaceAll(header, ";", ",") + "a,10,1.500,1.400,ns",
			want: "a | time 1.5 ns\na | cpu_time 1.4 ns"},
		{name: "a unit typed into a cell", input: header + "a;10;15;14 ns;ns",
			want: "a | time 15 ns", warning: `"14 ns" is not a number`},
	})
}

func TestFileCountsItsCommits(t *testing.T) {
	entry := func(id string) string {
		return `{"commit":{"id":"` + id + `"},"benches":[{"name":"a","value":1,"unit":"ns"}]}`
	}
	for content, want := range map[string]int{
		"BenchmarkA 1 1 ns/op":                              0,
		"benchmark,value,unit\na,1,ns\na,2,ns":              1,
		"benchmark,commit,value,unit\na,c1,1,ns\na,c2,2,ns": 2,
		`{"lastUpdate":1,"entries":{"s":[` + entry("c1") + "," + entry("c2") + "," + entry("c2") + `]}}`: 2,
	} {
		if got := mustRead(t, content).Commits; got != want {
			t.Errorf("%d commits, want %d, in %s", got, want, content)
		}
	}
}
