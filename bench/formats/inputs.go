package main

import (
	"fmt"
	"io"
	"math/rand/v2"
)

// input writes a kind of file with a given number of results.
type input struct {
	name    string
	history bool
	// fewer is how many times fewer results it has than the largest history.
	fewer   int
	library string
	write   func(w io.Writer, count int)
}

const (
	benchmarks = 500
	longName   = "suite.query_benchmarks.QuerySet.time_select_related_%d"
)

var random = rand.New(rand.NewPCG(1, 2))

func value() float64 { return 1000 + 50*random.NormFloat64() }

func historyCSV(name, commit string, byRun bool) func(io.Writer, int) {
	return func(w io.Writer, count int) {
		fmt.Fprintln(w, "benchmark,commit,value,unit")
		runs := count / benchmarks
		for i := range runs * benchmarks {
			benchmark, run := i/runs, i%runs
			if byRun {
				benchmark, run = i%benchmarks, i/benchmarks
			}
			fmt.Fprintf(w, name+","+commit+",%.6g,ns\n", benchmark, run, value())
		}
	}
}

func goText(prefix string) func(io.Writer, int) {
	return func(w io.Writer, count int) {
		fmt.Fprintf(w, "%sgoos: linux\n%[1]sgoarch: amd64\n%[1]spkg: example.com/codec\n", prefix)
		for i := range count {
			fmt.Fprintf(w, "%sBenchmarkEncode/format=json/size=%d-8 \t 1000000\t %10.1f ns/op\t 128 B/op\t 3 allocs/op\n", prefix, i/20, value())
		}
	}
}

var inputs = []input{
	{"History CSV, by run", true, 1, "encoding/csv", historyCSV(longName, "%040x", true)},
	{"History CSV, by benchmark", true, 1, "encoding/csv", historyCSV(longName, "%040x", false)},
	{"History CSV, short names", true, 1, "encoding/csv", historyCSV("b%d", "c%d", true)},
	{"Go text", false, 5, "benchfmt", goText("")},
	{"Go text in a CI log", false, 25, "", goText("2026-01-02T10:11:12.1234567Z ")},
	{"Go JSON", false, 25, "", func(w io.Writer, count int) {
		for i := range count {
			fmt.Fprintf(w, `{"Time":"2026-01-02T10:11:12.123456789Z","Action":"output","Package":"example.com/codec","Output":"BenchmarkEncode/size=%d-8 \t1000\t%.1f ns/op\n"}`+"\n", i/20, value())
		}
	}},
	{"Google Benchmark JSON", false, 50, "", func(w io.Writer, count int) {
		fmt.Fprint(w, `{"context": {"num_cpus": 2}, "benchmarks": [`)
		for i := range count {
			fmt.Fprintf(w, "\n"+`{"name": "BM_Copy/%d", "run_type": "iteration", "repetitions": 10, "threads": 1, "iterations": 1000, "real_time": %e, "cpu_time": %[2]e, "time_unit": "ns"},`, i/10, value())
		}
		fmt.Fprintln(w, `{"name": "BM_Last", "real_time": 1}]}`)
	}},
	{"Criterion console", false, 100, "", func(w io.Writer, count int) {
		for i := range count {
			fmt.Fprintf(w, "Benchmarking copy/%d: Analyzing\ncopy/%[1]d  time:   [%.2f ns %.2[2]f ns %.2[2]f ns]\nFound 2 outliers among 100 measurements (2.00%%)\n", i, value())
		}
	}},
}
