package format

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/bench"
	"stepwatch/internal/testenv"
)

type manifestEntry struct {
	File       string
	Format     string
	Benchmarks *int
	Refuse     bool
	Expect     []struct {
		Name  string `json:"name_contains"`
		Value float64
		Unit  bench.Unit
	}
}

func TestFilesOfPublicProjects(t *testing.T) {
	for _, folder := range []string{"formats", "traps"} {
		root := testenv.Shared(t, folder)
		data, err := os.ReadFile(filepath.Join(root, "manifest.json"))
		if err != nil {
			t.Fatal(err)
		}
		var manifest []manifestEntry
		if err := json.Unmarshal(data, &manifest); err != nil {
			t.Fatal(err)
		}
		for _, entry := range manifest {
			t.Run(entry.File, func(t *testing.T) { checkManifestEntry(t, filepath.Join(root, entry.File), entry) })
		}
	}
}

func checkManifestEntry(t *testing.T, path string, entry manifestEntry) {
	file, err := ReadPath(path, Options{})
	if entry.Refuse != (err != nil) {
		t.Fatalf("error %v, want a refusal: %v", err, entry.Refuse)
	}
	if entry.Refuse {
		return
	}
	file.Results = append(file.Results, file.Discarded...)
	if entry.Format != "" && file.Format != entry.Format {
		t.Errorf("format %s, want %s", file.Format, entry.Format)
	}
	for _, want := range entry.Expect {
		near := func(value float64) bool { return math.Abs(value-want.Value) <= 1e-3*want.Value }
		if !slices.ContainsFunc(file.Results, func(r bench.Result) bool {
			return strings.Contains(r.Benchmark, want.Name) && r.Unit == want.Unit && (near(r.Value) || slices.ContainsFunc(r.Samples, near))
		}) {
			t.Errorf("no result like %+v", want)
		}
	}
	cases := map[string]bool{}
	for _, result := range file.Results {
		cases[result.Benchmark] = true
	}
	if entry.Benchmarks != nil && len(cases) != *entry.Benchmarks {
		t.Errorf("%d benchmarks, want %d", len(cases), *entry.Benchmarks)
	}
}
