package format

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"stepwatch/internal/bench"
	"stepwatch/internal/format/logs"
	"stepwatch/internal/format/quantity"
)

func TestLimits(t *testing.T) {
	long := strings.Repeat("x", logs.MaxLineBytes+1)
	checkExamples(t, []example{
		{name: "JSON nesting", input: strings.Repeat("[", 100_000), refusal: "nested deeper than the limit"},
		{name: "XML nesting", input: "<Catch><BenchmarkResults>" + strings.Repeat("<a>", 100_000), refusal: "nested deeper than the limit"},
		{name: "a CSV's line", input: "benchmark,value,unit\n" + long + ",1,ns", refusal: "input:2: the line is longer than the limit"},
		{name: "a log's line", input: "BenchmarkA 1 2 ns/op\nBenchmark" + strings.ToUpper(long) + " 1 2 ns/op", want: "BenchmarkA | time 2 ns", warning: "input:2: left out lines longer"},
		{name: "JSON on one long line", input: `[{"name":"a","value":1,"unit":"ns","extra":"` + long + `"}]`, want: "a | time 1 ns"},
		{name: "empty", refusal: "the file is empty"},
		{name: "UTF-16 with no mark", input: "B\x00e\x00n\x00", refusal: "no byte-order mark"},
		{name: "a workbook", input: "PK\x03\x04", refusal: "save the sheet as CSV"},
	})
}

// A long table is parsed in batches, ahead of the rows that are being read.
func TestLongTableKeepsItsRowsAndLineNumbers(t *testing.T) {
	const rows = 40_000
	table := "benchmark,value,unit,note\n" + strings.Repeat("a_row_that_is_short,1,ns\n", rows)
	if samples := mustRead(t, table).Results[0].Samples; len(samples) != rows {
		t.Errorf("got %d of %d rows", len(samples), rows)
	}
	checkExamples(t, []example{
		{name: "a bad number", input: table + "b,fast,ns\n" + table, refusal: "input:40002: column"},
		{name: "a stray quote", input: table + "\"b,1,ns\nc,1,ns\nd\",1\n" + table, refusal: "input:40002: a quotation"},
	})
}

func TestOversizedFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(writeFiles(t, map[string]string{"huge.txt": ""}), "huge.txt")
	if err := os.Truncate(path, logs.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadPath(path, Options{}); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestCallerCanLowerTheLimit(t *testing.T) {
	for _, content := range []string{strings.Repeat("BenchmarkA 1 2 ns/op\n", 10_000), "benchmark,value,unit\n" + strings.Repeat("a,1,ns\n", 20_000)} {
		for _, limit := range []int{len(content), len(content) - 1, 10} {
			_, err := Read("input", strings.NewReader(content), Options{MaxBytes: int64(limit)})
			if refused := err != nil && strings.Contains(err.Error(), "larger than the limit"); refused != (limit < len(content)) {
				t.Errorf("%d bytes with a limit of %d: %v", len(content), limit, err)
			}
		}
	}
}

// FuzzRead holds every reader to the promises of File and HistoryFile.
func FuzzRead(f *testing.F) {
	for _, content := range harnessOutputs(f) {
		f.Add(content)
	}
	for _, e := range writtenFromSource {
		f.Add(e.input)
	}
	for _, content := range []string{
		"benchmark;commit;time;value;unit;os\na;c1;1/13/24 2:05 PM;1.234;ms;x\na;c1;;2,5;us;x\n\"b\"\"\";c2;45371;-1e3;;y",
		"time,commit,a (ms),b\n2024-01-01,c1,1,\n2024-01-02,c2,2 s,3",
		"| Method | Job | N | Mean [us] | Gen0 | Allocated |\n| **A** | j | 1 | 1,234.5 | - | 2 KB |",
		`window.BENCHMARK_DATA = {"lastUpdate":1,"entries":{"a":[{"commit":{"id":"c"},"tool":"go","benches":[{"name":"B (p) - ns/op","value":1,"unit":"ns/op"}]}]}}`,
		`{"commit_hash":"c","result_columns":["result","params","samples"],"results":{"m.time_a":[[1,NaN],[["1","2"]],[[1,2],null]]}}`,
		`[{"name":"a","unit":"ms","value":"1,5","samples":[1,2],"process_sizes":[1,1]},]`,
		"a::b\n  Instructions:  5|4  (+25%)\nPHASE  METRIC  THROUGHPUT  MEAN\nm  a  1 req/s  3 ms\n[ 35.00%] ··· m.time_b   11.1±0.01μs",
	} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		open := func() io.Reader { return strings.NewReader(content) }
		if file, err := Read("input", open(), Options{}); err == nil {
			checkResults(t, file.Results)
			merged, _ := Merge([]*File{file, file})
			checkResults(t, merged.Results)
		}
		if file, err := ReadHistoryFrom("input", open(), Options{}); err == nil {
			for _, history := range file.Histories {
				checkHistory(t, history)
			}
		}
	})
}

func checkResults(t *testing.T, results []bench.Result) {
	seen := map[bench.Key]bool{}
	for _, result := range results {
		grouped := 0
		for _, size := range result.ProcessSizes {
			grouped += size
		}
		sound := result.Possible(result.Value) && allFinite(result.Samples) && quantity.Finite(result.Value) && (grouped == 0 || grouped == len(result.Samples))
		if !sound || seen[result.Key] || !isNamed(result.Key) {
			t.Fatalf("unsound result %+v", result)
		}
		seen[result.Key] = true
	}
}

func checkHistory(t *testing.T, history *bench.History) {
	seen := map[bench.Key]bool{}
	for _, series := range history.Series {
		sound := len(series.At) > 0 && len(series.Values) == len(series.At) && allFinite(series.Values) && int(series.At[len(series.At)-1]) < len(history.Runs)
		for i := 1; i < len(series.At); i++ {
			sound = sound && series.At[i-1] < series.At[i]
		}
		if !sound || seen[series.Key] || !isNamed(series.Key) || series.Samples != nil && len(series.Samples) != len(series.At) {
			t.Fatalf("unsound series %+v", series)
		}
		seen[series.Key] = true
	}
}

func isNamed(key bench.Key) bool {
	return key.Benchmark != "" && key.Metric != "" && utf8.ValidString(key.Benchmark+key.Metric+string(key.Unit))
}

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !quantity.Finite(value) })
}
