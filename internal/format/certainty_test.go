package format

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestTablesAreNotGuessed(t *testing.T) {
	const unsure = "it is not certain what these columns hold"
	checkExamples(t, []example{
		{name: "a row for each request", input: "timestamp,latency_ms\n1780000000,5\n1780000001,6", refusal: "name the benchmark or the commit"},
		{name: "no known title", input: "response-time,status\n0.1,200\n0.2,200", refusal: "The columns are: response-time, status"},
		{name: "a count of requests", input: "name,Request Count,latency_ms\na,600,5", refusal: unsure + `: "Request Count"`},
		{name: "no unit", input: "name,mean,stddev\na,1.5,0.1", refusal: unsure + `: "mean"`},
		{name: "a unit that names what is counted", input: "name,unit,elapsed\na,op,2e-8", refusal: `not certain that "op" is the unit`},
		{name: "spread and settings", input: "name,threads,timeout_ms,mean_ms,stddev_ms\na,1,500,2,0.1\na,4,500,3,0.2",
			want: "a [threads=1] | mean 2000000 ns\na [threads=4] | mean 3000000 ns"},
		{name: "a size that may be a result", input: "name,size,time_ns\na,10,1\nb,100,2", refusal: unsure + `: "size"`},
		{name: "a size that tells rows apart", input: "name,message_bytes,time_ns\na,10,1\na,100,2", refusal: unsure + `: "message_bytes"`},
		{name: "an interval", input: "name,mean_ns,ci_lower_ns,ci_upper_ns\na,2,1,3", want: "a | mean 2 ns"},
		{name: "a row that failed", input: "name,value,unit,status\na,5,ns,ok\nb,1,ns,FAILED", want: "a | time 5 ns", warning: "b failed: status FAILED"},
		{name: "a second figure", input: "benchmark,commit,value,unit,heap\na,c1,1,ns,5\na,c2,1,ns,6", refusal: `whether the column "heap" is a setting or a result`},
		{name: "a description that tells rows apart", input: "name,description,value,unit\na,cold,9,ns\na,warm,1,ns", refusal: `input:3: the column "description" tells apart`},
		{name: "so does a toolchain", input: "name,commit,toolchain,value\na,c1,gcc,9\na,c1,clang,1", refusal: `"toolchain" tells apart`},
		{name: "and an attribute of Otava's", input: "commit,dataset,p99\nc1,small,1\nc1,large,9", refusal: `"dataset" tells apart`},
		{name: "a row's number does not", input: "id,name,value,unit\n1,a,1,ns\n2,a,3,ns", want: "a | time 2 ns [1 3]"},
		{name: "a hash that is an algorithm", input: "name,hash,value,unit\na,md5,1,ns\na,sha1,2,ns", want: "a [hash=md5] | time 1 ns\na [hash=sha1] | time 2 ns"},
		{name: "a time that is a duration", input: "name,commit,value,time\na,c1,1,0.25", refusal: "looks like a duration"},
		{name: "a label for each commit", input: "name,commit,value,job\na,c1,1,x\na,c2,1,y\na,c3,1,z", refusal: "differs with each commit"},
		{name: "a quotation mark in a name", input: "name,value,unit\nparse(\"x\"),1,ns", want: `parse("x") | time 1 ns`},
		{name: "an open one in the last column", input: "name,value,notes\na,1,\"b\nc,2,d", refusal: "never closed"},
	})
}

func TestRowsThatSumUpOthersAreNoCases(t *testing.T) {
	const table, cases = "name,value,unit\na,2,ns\nb,8,ns\n", "a | time 2 ns\nb | time 8 ns"
	const leftOut = "which sums up the"
	checkExamples(t, []example{
		{name: "a total", input: table + "Total,10,ns", want: cases, warning: `input:4: left out "Total"`},
		{name: "several statistics", input: table + "SUM:,10,ns\nAverage,5,ns\nGeometric mean,4,ns", want: cases, warning: leftOut},
		{name: "in another unit", input: table + "Total,0.01,us", want: cases, warning: leftOut},
		{name: "with no unit", input: table + "Total,7,", want: cases, warning: leftOut},
		{name: "rounded", input: "name,time_ns\na,1.11\nb,2.22\nTotal,3.34", want: "a | time 1.11 ns\nb | time 2.22 ns", warning: leftOut},
		{name: "of each metric", input: table + "a,1,B\nb,2,B\nTotal,10,ns\nTotal,3,B", warning: leftOut,
			want: "a | time 2 ns\na | size 1 bytes\nb | time 8 ns\nb | size 2 bytes"},
		{name: "of each group", input: table + "Subtotal,10,ns\nc,1,ns\nSubtotal,1,ns\nTotal,11,ns", want: cases + "\nc | time 1 ns", warning: leftOut},
		{name: "of each commit", input: "commit,name,value,unit\nc1,a,1,ns\nc1,b,2,ns\nc1,Total,3,ns\nc2,a,2,ns\nc2,b,8,ns\nc2,Total,10,ns", want: cases, warning: leftOut},
		{name: "in place of a commit", input: "commit,a (ns)\nc1,4\nc2,2\nAverage,3", want: "a | time 2 ns", warning: leftOut},
		{name: "in place of a row's number", input: "id,name,value,unit\n1,a,2,ns\n2,b,8,ns\nTotal,,10,ns", want: cases, warning: leftOut},
		{name: "below a harness's rows", input: "Name,Mean (ps),2*Stdev (ps)\na,2000,1\nb,8000,2\nTotal,10000,3\nAverage,5000,", want: cases},
		{name: "a harness's own case", input: "Name,Mean (ps),2*Stdev (ps)\na,2000,1\nb,8000,2\nsum,10000,1", want: cases + "\nsum | time 10 ns"},
		{name: "a total that was measured", input: table + "total,12,ns", want: cases + "\ntotal | time 12 ns", warning: `took "total" for a benchmark`},
		{name: "operations", input: "name,time_ns\nsum,1000\nsort,1010\nmean,1007", want: "sum | time 1000 ns\nsort | time 1010 ns\nmean | time 1007 ns"},
	})
}

func TestRolesCanBeNamed(t *testing.T) {
	const table = "ts,label,took,hits,code\n1,a,10,3,200\n2,a,30,5,404\n"
	for roles, want := range map[string]string{
		"label=benchmark,took=value:ms,*=ignore":                             "a | took 2e+07 ns [1e+07 3e+07]",
		"Label=benchmark,hits=value:count:higher,code=label,*=ignore":        "a [code=200] | hits 3 count higher\na [code=404] | hits 5 count higher",
		"took=value:us,*=ignore":                                             "took | time 20000 ns [10000 30000]",
		"label=benchmark,took=value:ms":                                      `hold: "ts"`,
		"lable=benchmark,took=value:ms,*=ignore":                             `there is no column "lable"`,
		"label=name":                                                         "the roles are label, benchmark",
		"label=benchmark:ms":                                                 "only a value has a unit",
		"label=benchmark,ts=commit,took=value:ms,hits=ignore,code=ignore":    "a | took 3e+07 ns",
		"label=benchmark,took=value:ms,hits=value:count,ts=ignore,code=time": "a | took 2e+07 ns [1e+07 3e+07]\na | hits 4 count higher [3 5]",
	} {
		file, err := Read("input", strings.NewReader(table), Options{Format: "csv:" + roles})
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", roles, err, want)
		}
		if err == nil && listing(file.Results) != want+"\n" {
			t.Errorf("%s: got\n%swant\n%s", roles, listing(file.Results), want)
		}
	}
}

func TestNamesThatLookLikePrefixes(t *testing.T) {
	for _, names := range [][2]string{
		{"10: parse", "100: parse"}, {"10: parse", "10: dump"}, {"json | parse", "yaml | parse"}, {"[json] a", "[json] b"},
		{"[debug] log", "[error] log"}, {"12:00:00 parse", "13:00:00 parse"}, {"app:test: a", "lib:test: a"},
	} {
		const rest = " x 5 ops/sec ±1% (9 runs sampled)\n"
		got := listing(mustRead(t, names[0]+rest+names[1]+rest+"Fastest is "+names[0]).Results)
		if want := fmt.Sprintf("%s | throughput 5 ops/s higher\n%s | throughput 5 ops/s higher\n", names[0], names[1]); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestSavedRunsAreNoResults(t *testing.T) {
	checkExamples(t, []example{
		{name: "vitest's baseline", input: " ✓ a.bench.js\n  name hz min max mean p75 p99 p995 p999 rme samples\n" +
			"  · f  1,000.00  1.0 1.0 1.0000 1.0 1.0 1.0 1.0 ±1.00%  9  [2.00x] ⇑\n    f  500.00  2.0 2.0 2.0000 2.0 2.0 2.0 2.0 ±1.00%  9  (baseline)",
			want: "a.bench.js > f | time 1000000 ns\na.bench.js > f | throughput 1000 ops/s higher"},
		{name: "fio's report so far", input: `{"fio version":"3","timestamp_ms":1000,"jobs":[{"jobname":"a","read":{"iops":1,"runtime":1000}}]}` + "\n" +
			`{"fio version":"3","timestamp_ms":2000,"jobs":[{"jobname":"a","read":{"iops":5,"runtime":2000}}]}`, want: "a | read_iops 5 ops/s higher"},
	})
}

func TestFailuresHaveANameAndACause(t *testing.T) {
	for input, want := range map[string]string{
		"pkg: p\nBenchmarkA-2 1 0 ns/op 0 B/op":                                                                           "p.BenchmarkA gave 0 ns for time",
		"BenchmarkA 1 5 ns/op\nBenchmarkA 1 5 ns/op\nBenchmarkA 1 +Inf ns/op":                                             "BenchmarkA gave infinity for time",
		"--- FAIL: BenchmarkA/x\n    a.go:1: boom\n--- FAIL: BenchmarkA\nFAIL":                                            "BenchmarkA/x failed: a.go:1: boom",
		"BenchmarkA-2 \tpanic: boom\nexit status 2\nFAIL\tp\t0.1s":                                                        "p.BenchmarkA failed: panic: boom",
		"FAIL\tp [build failed]":                                                                                          "p failed: its tests or its build, so results may be missing",
		`[{"name":"a","unit":"ms","value":-1}]`:                                                                           "a gave -1.000 ms for time",
		`[{"name":"a","unit":"req/s","value":NaN}]`:                                                                       "a gave NaN for throughput",
		`{"a":{"latency":{"value":Infinity}}}`:                                                                            "a gave infinity for time",
		"benchmark,value,unit\na,inf,ms":                                                                                  "a gave infinity for time",
		"benchmark,value,unit\na,4,ms\na,4,ms\na,0,ms":                                                                    "a gave 0 ns for time",
		"Benchmark Time CPU Iterations\nBM_a nan ns nan ns 3":                                                             "BM_a gave NaN for time",
		`{"benchmarks":[{"name":"a","real_time":0,"cpu_time":0}]}`:                                                        "a gave 0 ns for time",
		"Benchmark Mode Cnt Score Error Units\nA.b thrpt 5 NaN ops/s":                                                     "A.b failed: it has no score that can be read",
		`[{"benchmark":"A.b","mode":"ss","primaryMetric":{"score":0,"scoreUnit":"s/op"}}]`:                                "A.b gave 0 ns for single_shot_time",
		"test a ... bench: 0 ns/iter (+/- 0)":                                                                             "a gave 0 ns for time",
		"a time: [NaN ns NaN ns NaN ns]":                                                                                  "a gave NaN for time",
		"a x Infinity ops/sec ±0.00% (5 runs sampled)":                                                                    "a gave infinity for throughput",
		"a  fastest │ slowest │ median │ mean │ samples │ iters\n╰─ b  \nthread 'main' panicked at a.rs":                  "a::b failed: thread 'main' panicked at a.rs",
		"transaction type: a.sql\ntps = 5 (without initial connection time)\npgbench: error: Run was aborted":             "pgbench a.sql failed: the run was aborted",
		"Running 1s test @ http://h/\n 5 requests in 1s\nNon-2xx or 3xx responses: 5\nRequests/sec: 5\nTransfer/sec: 1KB": "wrk / failed: no request succeeded",
		`{"lighthouseVersion":"13","requestedUrl":"http://h/","runtimeError":{"code":"NO_FCP"}}`:                          "lighthouse / failed: NO_FCP",
	} {
		_, err := Read("input", strings.NewReader(input), Options{})
		failed, ok := errors.AsType[*FailedError](err)
		if !ok || fmt.Sprint(failed.Failures) != "["+want+"]" {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}

func TestFilesArePooledOnlyIfTheyAgree(t *testing.T) {
	jmh := func(threads, score int) string {
		return fmt.Sprintf(`[{"benchmark":"A.b","threads":%d,"primaryMetric":{"score":%d,"scoreUnit":"ns/op"}}]`, threads, score)
	}
	pytest := func(version string) string {
		return `{"machine_info":{"python_version":"` + version + `"},"benchmarks":[{"name":"a","stats":{"mean":1e-9}}]}`
	}
	google := func(program string) string {
		return `{"context":{"executable":"` + program + `"},"benchmarks":[{"name":"a","real_time":1}]}`
	}
	for files, want := range map[[2]string]string{
		{jmh(1, 1), jmh(1, 3)}:                               "A.b | time 2 ns [1 3] by [1 1]\n",
		{jmh(1, 1), jmh(1, 1)}:                               "A.b | time 1 ns\n",
		{jmh(1, 1), jmh(8, 3)}:                               "A.b [threads=1] | time 1 ns\nA.b [threads=8] | time 3 ns\n",
		{pytest("3.12"), pytest("3.13")}:                     "a [3.12] | time 1 ns\na [3.13] | time 1 ns\n",
		{google("gcc/b"), google("clang/b")}:                 "a [gcc] | time 1 ns\na [clang] | time 1 ns\n",
		{"BenchmarkA-2 1 1 ns/op", "BenchmarkA-8 1 3 ns/op"}: "BenchmarkA [gomaxprocs=2] | time 1 ns\nBenchmarkA [gomaxprocs=8] | time 3 ns\n",
	} {
		merged, _ := Merge([]*File{mustRead(t, files[0]), mustRead(t, files[1])})
		if got := listing(merged.Results); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}
