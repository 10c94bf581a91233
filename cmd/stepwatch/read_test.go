package main

import (
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

func TestReadPrintsTheContractedJSON(t *testing.T) {
	t.Parallel()
	cmd := command(t, t.TempDir(), "read", "--format", "json")
	cmd.Stdin = strings.NewReader("pkg: p\nBenchmarkA-8 1 1.5 ns/op\n--- FAIL: BenchmarkB\n")
	got := finish(t, cmd)
	results := decode[struct{ Results []map[string]any }](t, got).Results
	if len(results) != 1 || got.status != 0 {
		t.Fatalf("got %+v", got)
	}
	for field, want := range map[string]any{"benchmark": "p.BenchmarkA", "metric": "time", "unit": "ns", "better": "lower", "value": 1.5} {
		if results[0][field] != want {
			t.Errorf("%s is %v, want %v", field, results[0][field], want)
		}
	}
	if _, ok := results[0]["samples"].([]any); !ok {
		t.Errorf("samples is %v, not a list", results[0]["samples"])
	}
	mentions(t, got.stderr, "standard input:3: BenchmarkB failed")

	again := command(t, t.TempDir(), "read")
	again.Stdin = strings.NewReader(got.stdout)
	mentions(t, finish(t, again).stdout, "p.BenchmarkA", "1.500 ns")
}

func TestReadShowsFilesAndFolders(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(testenv.Root(), "internal", "format", "testdata")
	mentions(t, expect(t, 0, dir, "read", "jmh.json", "criterion").stdout, "jmh-json", "demo.Strings.repeat(size=10, word=a b)", "40.35 ns", "count/evens")
	got := expect(t, 2, dir, "read", "--format", "json", "--input-format", "wrk", "jmh.json")
	mentions(t, got.stderr, "jmh.json: no benchmark results in the format wrk")
	if got.stdout != "" {
		t.Errorf("an error printed %q", got.stdout)
	}
}
