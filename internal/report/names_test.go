package report

import (
	"strings"
	"testing"

	"stepwatch/internal/bench"
)

func TestClassOfAName(t *testing.T) {
	for name, want := range map[string]string{
		"System.Memory.Span<Byte>.Fill(Size: 1.5)":  "System.Memory.Span<Byte>",
		"tests/test_a.py::test_b[x.y]":              "tests/test_a.py",
		"tests/test_a.py::Suite::test_b[x::y]":      "tests/test_a.py::Suite",
		"example.org/shop/cart.BenchmarkAdd/one.go": "example.org/shop/cart",
		"cart.BenchmarkAdd/small":                   "cart",
		"sort.bench.ts > numbers > quick":           "sort.bench.ts > numbers",
		"module::case":                              "module",
		"BM_Copy<std::string>/8":                    "",
		"sqrt_1.5":                                  "",
		"BenchmarkPlain/a.b":                        "",
	} {
		if got := classOf(bench.Measure{Key: bench.Key{Benchmark: name}}); got != want {
			t.Errorf("%s is in %q, want %q", name, got, want)
		}
	}
}

// Each name has a bar where its short form begins.
func TestNamesLoseWhatTheyShareAndStayApart(t *testing.T) {
	for _, suite := range [][]string{
		{"tests/bench/test_io.py::|test_read[small]", "tests/bench/test_db.py::|test_query"},
		{"tests/bench/|test_io.py::test_run", "tests/bench/|test_db.py::test_run", "tests/bench/test_db.py::|test_open"},
		{"example.org/|json.BenchmarkParse", "example.org/|xml.BenchmarkParse", "example.org/xml.|BenchmarkPrint"},
		{"|a.x.Case.time", "|b.x.Case.time", "b.|y.Case.time", "b.y.Case.|size"},
		{"BenchmarkMath/|add", "BenchmarkMath/|mul"},
		{"suites/nightly/|parse/small", "suites/nightly/|print/small"},
		{"|BM_Sort/8", "|BM_Sort/64"},
		{"|Parse", "|json.Parse"},
		{"|solo/only"},
	} {
		var series []bench.Series
		for _, marked := range suite {
			for _, metric := range []string{bench.MetricTime, "allocations"} {
				key := bench.Key{Benchmark: strings.Replace(marked, "|", "", 1), Metric: metric}
				series = append(series, bench.Series{Measure: bench.Measure{Key: key}})
			}
		}
		names := NewNames(series)
		for i, one := range series {
			left, want, _ := strings.Cut(suite[i/2], "|")
			prefix, short := names.Split(one.Measure)
			if short != want || prefix != strings.TrimRight(left, "./:") {
				t.Errorf("%s is split into %q and %q", suite[i/2], prefix, short)
			}
		}
	}
}
