package format

import "testing"

// writtenFromSource has output in the shape that the source of each harness gives it.
var writtenFromSource = []example{
	{name: "package-benchmark", input: `=====
Baseline 'Current_run'
=====

Host 'h' with 2 'x86_64' processors with 8 GB memory, running:
#1 SMP

=====
Text
=====

join words
╒════════╤════╕
│ Metric                     │  p0 │ p50 │ p100 │ Samples │
╞════════╪════╡
│ Malloc (total) (K) *       │   2 │   2 │    2 │      10 │
├────────┼────┤
│ Memory (resident peak) (M) │   9 │  10 │   11 │      10 │
│ Throughput (# / s) (K)     │ 480 │ 476 │  430 │      10 │
│ Time (wall clock) (μs) *   │   2 │   3 │    9 │      10 │
│ Frames drawn               │   9 │   8 │    7 │      10 │
╘════════╧════╛`, want: `Text:join words | allocs 2000 count
Text:join words | max_rss 1e+07 bytes
Text:join words | throughput 476000 ops/s higher
Text:join words | time 3000 ns
Text:join words | frames_drawn 8 count higher`},
	{name: "package-benchmark in Markdown, by metric", input: `## Baseline 'main'

### Time (wall clock)

| Test | p0 | p50 | p100 | Samples |
|:--|--:|--:|--:|--:|
| Text:join (ns) * | 1 | 1.25e+07 | 2e+07 | 9 |

| Time (wall clock) (ns) * | p0 | p50 | p100 | Samples |
| old | 1 | 2 | 3 | 9 |`, want: "Text:join | time 1.25e+07 ns"},
	{name: "PHPBench's dump", input: `<?xml version="1.0"?>
<phpbench version="1.7"><suite tag=""><benchmark class="\App\HashBench">
<subject name="benchMd5"><variant revs="10"><parameter-set name="short"/>
<iteration time-net="20" mem-peak="700"/><iteration time-net="40" mem-peak="700"/>
<stats mean="3" mode="2.5"/><baseline-stats mean="90" mode="90"/></variant></subject>
<subject name="benchBad"><variant revs="1"><parameter-set name="0"/>
<errors><error exception-class="RuntimeException">boom</error></errors></variant></subject>
</benchmark></suite></phpbench>`, want: `App\HashBench::benchMd5 # short | time 2500 ns [2000 4000] by [1 1]
App\HashBench::benchMd5 # short | peak_memory 700 bytes [700 700] by [1 1]`, warning: `HashBench::benchBad failed: RuntimeException`},
	{name: "PHPBench's console", input: `PHPBench (1.7.0) running benchmarks...

\App\HashBench

    benchMd5 # short........................I4 - Mo1,200.500μs (±1.00%)
    benchSha................................R1 I2 ✔ [Mo2.000ms vs. Mo9.000ms] -77.78% (±0.50%)
    benchBad                      ERROR
| benchmark | subject | set | mem_peak | mode | rstdev |
| HashBench | benchSha | | 1.5mb | 2.000ms | ±0.50% |`, want: `App\HashBench::benchMd5 # short | time 1200500 ns
App\HashBench::benchSha | time 2000000 ns`, warning: "benchBad failed"},
	{name: "PHPBench's report alone", input: `+--+--+
| benchmark | subject | set | revs | mem_peak | mode | rstdev |
+--+--+
| HashBench | benchSha | | 10 | 1.5mb | 2.000ms +3.00% | ±0.50% |`, want: "HashBench::benchSha | time 2000000 ns\nHashBench::benchSha | peak_memory 1500000 bytes"},
	{name: "tasty-bench's console", input: `All
  sort
    small: OK (0.21s)
      63.0 ns ± 3.4 ns, 223 B  allocated,   0 B  copied, 2.0 MB peak memory
    large: FAIL
      104  μs ± 4.9 μs, 20% more than baseline
    bad:   FAIL
      Exception: boom
  top:     OK
    1.250 s

2 out of 4 tests failed (5.03s)`, want: `All.sort.small | time 63 ns
All.sort.small | alloc_bytes 223 bytes
All.sort.small | copied_bytes 0 bytes
All.sort.small | peak_memory 2097152 bytes
All.sort.large | time 104000 ns
All.top | time 1.25e+09 ns`, warning: "All.sort.bad failed"},
	{name: "tasty's tests", input: "All\n  a: OK\n  b: FAIL\n    boom\n\nBenchmarkA 1 2 ns/op", want: "BenchmarkA | time 2 ns"},
	{name: "tasty-bench's CSV", input: "Name,Mean (ps),2*Stdev (ps),Allocated,Copied,Peak Memory\n\"All.a,b\",48500,4000,16,0,2097152",
		want: "All.a,b | time 48.5 ns\nAll.a,b | alloc_bytes 16 bytes\nAll.a,b | copied_bytes 0 bytes\nAll.a,b | peak_memory 2097152 bytes"},
	{name: "Haskell's console", input: `benchmarking sort/10
time                 23.50 μs   (23.10 μs .. 23.90 μs)
                     0.999 R²   (0.998 R² .. 1.000 R²)
mean                 24.00 μs   (23.80 μs .. 24.40 μs)
std dev              900.0 ns   (700.0 ns .. 1.200 μs)
allocated:           1.000 R²   (1.000 R² .. 1.000 R²)
  iters              96.000     (95.900 .. 96.100)
  y                  2500.000   (2400.000 .. 2600.000)`, want: "sort/10 | time 23500 ns\nsort/10 | mean_time 24000 ns\nsort/10 | alloc_bytes 96 bytes"},
	{name: "Haskell's JSON", input: `[ "criterion", "1.6", [ {"reportName":"a","reportMeasured":[[0.001,0,0,1],[0.04,0,0,20],[0.09,0,0,30]],"reportAnalysis":` +
		`{"anMean":{"estPoint":2.5e-3},"anRegress":[{"regResponder":"time","regCoeffs":{"iters":{"estPoint":2.4e-3}}}]}} ] ]`,
		want: "a | time 2400000 ns [2000000 3000000]\na | mean_time 2500000 ns"},
	{name: "Haskell's CSV after a second run", input: "Name,Mean,MeanLB,MeanUB\na,9e-6,8e-6,1e-5\nName,Mean,MeanLB,MeanUB\na,2e-6,1e-6,3e-6", want: "a | time 2000 ns"},
	{name: "Android", input: `{"context":{"build":{"model":"P"}},"benchmarks":[{"name":"scroll","className":"app.Ui","metrics":{
"frameCount":{"median":50},"timeToInitialDisplayMs":{"median":300,"runs":[290,310]},"memoryHeapSizeMaxKb":{"median":2}},
"sampledMetrics":{"frameOverrunMs":{"P50":-4,"P99":8,"runs":[[-4,8]]}}},
{"name":"parse","className":"app.Micro","metrics":{"timeNs":{"median":70,"runs":[60,80]},"allocationCount":{"median":3}}}]}`,
		want: `app.Ui.scroll | timeToInitialDisplay 3e+08 ns [2.9e+08 3.1e+08] by [1 1]
app.Ui.scroll | memoryHeapSizeMax 2048 bytes
app.Ui.scroll | frameOverrun_p50 -4000000 ns
app.Ui.scroll | frameOverrun_p99 8000000 ns
app.Micro.parse | time 70 ns [60 80]
app.Micro.parse | allocs 3 count`},
	{name: "oha's JSON", input: `{"summary":{"successRate":1,"average":0.002,"requestsPerSec":500,"sizePerRequest":null,"sizePerSec":2e6},
"latencyPercentiles":{"p99.9":0.009},"statusCodeDistribution":{"200":3,"503":1},"errorDistribution":{"aborted due to deadline":4}}`,
		want:    "oha | latency_mean 2000000 ns\noha | throughput 500 ops/s higher\noha | bandwidth 2 MB/s higher\noha | latency_p99.9 9000000 ns\noha | success 75 % higher",
		warning: "only 75%"},
	{name: "oha's console", input: "Summary:\n  Success rate:\t100.00%\n  Total:\t1.0 sec\n  Slowest:\t1.5000 10 sec\n  Average:\t2.0000 ms\n  Requests/sec:\t500.0000\n\n" +
		"  Size/request:\t2 KiB\n\nResponse time histogram:\n  0.001 ms [4] |■\n\nResponse time distribution:\n  50.00% in 1.5000 ms\n\n" +
		"Response time distribution (2xx only):\n  50.00% in 9.0000 ms\n\nStatus code distribution:\n  [200] 4 responses",
		want: "oha | latency_max 1.5e+10 ns\noha | latency_mean 2000000 ns\noha | throughput 500 ops/s higher\noha | bytes_in 2048 bytes\noha | latency_p50 1500000 ns\noha | success 100 % higher"},
	{name: "JMeter's report", input: "Label,# Samples,Average,90% Line,Std. Dev.,Error %,Throughput\nTOTAL,10,5,9,1.5,0.000%,2.50000",
		want: "Total | latency_mean 5000000 ns\nTotal | latency_p90 9000000 ns\nTotal | throughput 2.5 ops/s higher\nTotal | success 100 % higher"},
	{name: "JMeter's statistics", input: `{"Total":{"sampleCount":10,"errorCount":0,"meanResTime":5,"pct1ResTime":9,"throughput":2}}`,
		want: "Total | latency_mean 5000000 ns\nTotal | latency_pct1 9000000 ns\nTotal | throughput 2 ops/s higher\nTotal | success 100 % higher"},
	{name: "Gatling's stats.json", input: `{"path":"","stats":{"numberOfRequests":{"total":4,"ko":0},"meanResponseTime":{"total":5}},
"contents":{"req_a":{"path":"a","stats":{"numberOfRequests":{"total":4,"ko":0},"percentiles3":{"total":"9"}}}}}`,
		want: "All Requests | latency_mean 5000000 ns\nAll Requests | success 100 % higher\na | latency_pct3 9000000 ns\na | success 100 % higher"},
	{name: "Gatling's older console", input: "---- Global Information ----\n> request count   4 (OK=4      KO=0     )\n> mean response time   5 (OK=5      KO=-     )\n> mean requests/sec   2.5 (OK=2.5    KO=-     )",
		want: "All Requests | success 100 % higher\nAll Requests | latency_mean 5000000 ns\nAll Requests | throughput 2.5 ops/s higher"},
	{name: "pgbench before 14", input: "transaction type: a.sql\nnumber of clients: 2\nlatency average = 2.000 ms\n" +
		"tps = 900.5 (including connections establishing)\ntps = 1000.5 (excluding connections establishing)",
		want: "pgbench a.sql(clients=2) | latency_mean 2000000 ns\npgbench a.sql(clients=2) | throughput 1000.5 ops/s higher"},
}

func TestOutputWrittenFromSource(t *testing.T) { checkExamples(t, writtenFromSource) }
