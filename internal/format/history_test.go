package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

// timelineListing shows settled histories as their commits, then each series' points.
func timelineListing(file *HistoryFile) string {
	var shown []string
	for _, history := range file.Histories {
		history.Settle()
		line := history.Config.Title() + ":"
		for _, run := range history.Runs {
			line += " " + run.Commit.Hash
		}
		shown = append(shown, line)
		for _, s := range history.Series {
			line = fmt.Sprintf("%s %s %s %s %v %v", s.Benchmark, s.Metric, s.Unit, s.Better, s.At, s.Values)
			if s.Samples != nil {
				line += fmt.Sprint(" ", s.Samples)
			}
			shown = append(shown, line)
		}
	}
	return strings.Join(shown, "\n")
}

func TestHistoryCSV(t *testing.T) {
	const header = "benchmark,commit,value,unit\n"
	for _, e := range []example{
		{name: "a benchmark that appears late comes first", input: header + "a,c3,1,ns\nb,c1,2,ns\nb,c2,3,ns\nb,c3,4,ns",
			want: ": c1 c2 c3\na time ns lower [2] [1]\nb time ns lower [0 1 2] [2 3 4]"},
		{name: "repeats, gaps, zero and less", input: header + "a,c1,1,us\na,c2,NA,us\na,c3,0,us\na,c4,,us\na,c1,3000,ns\na,c5,-1,ns",
			want: ": c1 c3 c5\na time ns lower [0 1 2] [2000 0 -1] [[1000 3000] [] []]"},
		{name: "time orders", input: "benchmark,commit,value,unit,time\na,c2,2,ns,01/02/2024\na,c1,1,ns,13/01/2024\na,c3,3,ns,2024-03-01T00:00:00Z",
			want: ": c1 c2 c3\na time ns lower [0 1 2] [1 2 3]"},
		{name: "newest first, with days that tie", input: "benchmark,commit,value,date\na,c3,3,2024-01-02\na,c2,2,2024-01-02\na,c1,1,2024-01-01",
			want: ": c1 c2 c3\na value  lower [0 1 2] [1 2 3]"},
		{name: "labels and other columns", input: "benchmark,commit,value,unit,metric,OS,pool,host,better,subject\na,c1,1,pts,rank,Linux,x,h1,higher,\"two\nlines\"\na,c1,2,pts,rank,linux,y,h2,higher,\na,c2,3,pts,Rank,linux,X,h3,higher,",
			want: "linux pool=x: c1 c2\na rank pts higher [0 1] [1 3]\nlinux pool=y: c1\na rank pts higher [0] [2]"},
		{name: "from a German spreadsheet", input: "sep=;\r\nMy results\r\n\r\nBenchmark;Commit;Value (ms);\r\na;c1;1.234;\r\n;;;\r\n\"a\";c2;2,5\r\nTotal;;1236,5;\r\n",
			want: ": c1 c2\na time ns lower [0 1] [1.234e+09 2.5e+06]"},
		{name: "Otava", input: "time,commit,throughput,response_time_ms,note\n2024.01.02 0:00:00 +0100,c2,20,,slow\n2024.01.01 0:00:00 +0100,c1,10,1.5,ok",
			want: ": c1 c2\nthroughput value  higher [0 1] [10 20]\nresponse_time time ns lower [0] [1.5e+06]"},
		{name: "an unsettled number", input: header + "a,c1,5,ns\na,c2,\"1,234\",ns", refusal: `input:3: "1,234" may mean`},
		{name: "an unsettled date", input: "benchmark,commit,value,time\na,c1,1,01/02/2024", refusal: `input:2: "01/02/2024" may have the day or the month first`},
		{name: "no date", input: "benchmark,commit,value,time\na,c1,1,soon", refusal: `input:2: "soon" is not a date`},
		{name: "no number", input: header + "a,c1,1,ns\na,c2,12 or so,ns", refusal: `input:3: column "value": "12 or so" is not a number`},
		{name: "a bare decimal comma", input: header + "a,c1,1,5,ns", refusal: "input:2: the row has 5 cells"},
		{name: "cut short", input: header + "a,c1,15,ns\na,c2,1", refusal: "input:3: the row ends before its unit"},
		{name: "an open quote", input: header + "\"a,c1,15,ns\na,c2,1,ns\n", refusal: "input:2: a quotation mark is never closed"},
		{name: "no commit column", input: "benchmark,value,unit\na,1,ns", refusal: "needs a commit column"},
		{name: "one run", input: "BenchmarkA 1 2 ns/op", refusal: "not a history"},
	} {
		file, err := ReadHistoryFrom("input", strings.NewReader(e.input), Options{})
		if err != nil || e.refusal != "" {
			if err == nil || e.refusal == "" || !strings.Contains(err.Error(), e.refusal) {
				t.Errorf("%s: error %v, want %q", e.name, err, e.refusal)
			}
		} else if got := timelineListing(file); got != e.want {
			t.Errorf("%s: got\n%s\nwant\n%s", e.name, got, e.want)
		}
	}
}

func TestResultCSV(t *testing.T) {
	checkExamples(t, []example{
		{name: "rows are samples, in order", input: "benchmark,value,unit\na,3,ms\nb,1,KiB\na,1000,us\na,2 ms,", want: "a | time 2000000 ns [3000000 1000000 2000000]\nb | size 1024 bytes"},
		{name: "a history's newest run", input: "benchmark\tcommit\tvalue\tunit\na\tc1\t1\tns\nb\tc1\t1\tns\na\tc2\t2\tns", want: "a | time 2 ns"},
		{name: "a column for each metric", input: "name,time (us),allocs\na,1.5,3", want: "a | time 1500 ns\na | allocs 3 count"},
		{name: "configurations are jobs", input: "benchmark,value,unit,gc,os\na,1,ns,on,linux\na,2,ns,off,linux", want: "a [gc=on] | time 1 ns\na [gc=off] | time 2 ns"},
		{name: "names that differ by case", input: "benchmark,value,unit\na,1,ns\nA,2,ns", want: "a | time 1 ns\nA | time 2 ns", warning: "spelt almost alike"},
		{name: "no header", input: "a,1,ns", refusal: "no benchmark results"},
	})
}

// Whatever gaps the benchmarks have, a file ordered by benchmark gives the order of one that has every commit.
func TestRowOrderSurvivesGaps(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		commits, complete := random.Perm(40), random.IntN(6)
		content := "benchmark,commit,value,unit\n"
		for benchmark := range 6 {
			for position, commit := range commits {
				if benchmark == complete || random.IntN(2) == 0 {
					content += fmt.Sprintf("b%d,c%d,%d,ns\n", benchmark, commit, position)
				}
			}
		}
		file, err := ReadHistoryFrom("input", strings.NewReader(content), Options{})
		if err != nil {
			t.Fatal(err)
		}
		file.Histories[0].Settle()
		for _, series := range file.Histories[0].Series {
			if !slices.EqualFunc(series.At, series.Values, func(run int32, position float64) bool { return float64(run) == position }) {
				t.Fatalf("seed %d: positions %v lie at %v", seed, series.Values, series.At)
			}
		}
	}
}

func TestHistoryCSVAllocatesOnceForARow(t *testing.T) {
	var content strings.Builder
	content.WriteString("benchmark,commit,value,unit,os\n")
	const runs, benchmarks = 1000, 100
	for i := range runs * benchmarks {
		fmt.Fprintf(&content, "\"b%d\",c%d,%d.5,ms,linux\n", i%benchmarks, i/benchmarks, i)
	}
	allocations := testing.AllocsPerRun(1, func() {
		if _, err := ReadHistoryFrom("input", strings.NewReader(content.String()), Options{}); err != nil {
			t.Error(err)
		}
	})
	if allocations > runs*benchmarks*6/5 {
		t.Errorf("%v allocations for %d rows", allocations, runs*benchmarks)
	}
}

func TestASVFolderAsOneRunHasTheNewestFailures(t *testing.T) {
	result := func(commit string, date int, results string) string {
		return fmt.Sprintf(`{"commit_hash":%q,"date":%d,"params":{"machine":"m"},"results":{%s}}`, commit, date, results)
	}
	file, err := ReadPath(writeFiles(t, map[string]string{
		"m/a.json": result("c2", 2000, `"s.time_a":2e-9,"s.time_b":null`),
		"m/b.json": result("c1", 1000, `"s.time_a":null,"s.time_b":1e-9`),
	}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := listing(file.Results) + fmt.Sprint(file.Failures); got != "s.time_a | time 2 ns\n[s.time_b failed]" {
		t.Errorf("got %s", got)
	}
}

func TestASVFolder(t *testing.T) {
	result := func(commit string, date int, python, version string, seconds float64) string {
		return fmt.Sprintf(`{"commit_hash":%q,"date":%d,"params":{"machine":"m","cpu":"X","python":%q},"result_columns":["result","params","version"],
			"results":{"s.time_a":[[%g],[],%q],"s.track_b":[[7],[]]}}`, commit, date, python, seconds, version)
	}
	file, err := ReadHistory(writeFiles(t, map[string]string{
		"benchmarks.json": `{"s.time_a":{"version":"new"},"s.track_b":{"unit":"KiB"},"version":2}`,
		"m/machine.json":  `{"machine":"m"}`,
		"m/a.json":        result("c2", 2000, "3.12", "new", 2e-9),
		"m/b.json":        result("c1", 1000, "3.12", "old", 1e-9),
		"m/c.json":        result("c1", 1000, "3.13", "new", 3e-9),
		"m/d.json":        "{ damaged",
	}), Options{})
	if err != nil {
		t.Fatal(err)
	}
	want := `machine=m python=3.12: c1 c2
s.time_a time ns lower [1] [2]
s.track_b size bytes lower [0 1] [7168 7168]
s.time_a [version old] time ns lower [0] [1]
machine=m python=3.13: c1
s.time_a time ns lower [0] [3]
s.track_b size bytes lower [0] [7168]`
	if got := timelineListing(file); got != want || len(file.Warnings) != 1 {
		t.Errorf("got\n%s\n%q\nwant\n%s", got, file.Warnings, want)
	}
}

func TestDataJS(t *testing.T) {
	entry := func(commit string, benches ...string) string {
		return fmt.Sprintf(`{"commit":{"id":%q},"tool":"go","benches":[%s]}`, commit, strings.Join(benches, ","))
	}
	combined := `{"name":"BenchmarkA","value":1,"unit":"ns/op\t 8 B/op"}`
	content := `window.BENCHMARK_DATA = {"lastUpdate":1,"entries":{"Go":[` + entry("c1", combined) + "," +
		entry("c2", combined, `{"name":"BenchmarkA - ns/op","value":1,"unit":"ns/op"}`, `{"name":"BenchmarkA - B/op","value":8,"unit":"B/op"}`) + `]}};`
	file, err := ReadHistoryFrom("data.js", strings.NewReader(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := timelineListing(file), ": c1 c2\nBenchmarkA time ns lower [0 1] [1 1]\nBenchmarkA alloc_bytes bytes lower [0 1] [8 8]"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestPublicDataJSKeepsOneSeriesForEachMetric(t *testing.T) {
	file, err := ReadHistory(testenv.Shared(t, "formats/gab-datajs/go-unit-in-name-data.js"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, series := range file.Histories[0].Series {
		if strings.ContainsAny(series.Benchmark+string(series.Unit), " \t") {
			t.Errorf("the series %v still has a unit in its name, or figures in its unit", series.Key)
		}
	}
}
