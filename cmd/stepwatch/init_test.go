package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/compare"
	"stepwatch/internal/testenv"
)

func TestInitWritesSettingsThatCompareCanUse(t *testing.T) {
	t.Parallel()
	for kind, file := range map[string]string{"go": "sums_test.go", "cmake": "bench/sums.cpp"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, kind)
			if _, err := os.Stat("/usr/include/benchmark/benchmark.h"); err != nil && kind == "cmake" {
				testenv.Lacks(t, "Google Benchmark is not installed")
			}
			repo := testenv.NewRepo(t)
			if err := os.CopyFS(repo.Dir, os.DirFS(filepath.Join(testenv.Root(), "internal/harness/testdata", kind))); err != nil {
				t.Fatal(err)
			}
			expect(t, 0, repo.Dir, "init")
			mentions(t, expect(t, 2, repo.Dir, "init").stderr, "already")
			repo.Commit("Add benchmarks")
			source, err := os.ReadFile(filepath.Join(repo.Dir, file))
			if err != nil {
				t.Fatal(err)
			}
			repo.Write(file, strings.Replace(string(source), "1000", "30000", 1))
			cmd := command(t, repo.Dir, "compare", "--format", "json")
			cmd.Env = append(cmd.Env, "STEPWATCH_CACHE="+t.TempDir())
			if got := finish(t, cmd); got.status != 0 || decode[compare.Result](t, got).Verdict != bench.Regression {
				t.Errorf("%s%s", got.stdout, got.stderr)
			}
		})
	}
}

func TestInitWithNoBenchmarks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mentions(t, expect(t, 2, dir, "init").stderr, "found no benchmarks", "--kind blank")
	mentions(t, expect(t, 0, dir, "init", "--kind", "blank", "--print").stdout, "[suite.default]")
}
