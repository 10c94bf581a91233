package internal

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers is the order in docs/architecture.md: a package imports only those before it.
var layers = []string{
	"wait", "text", "stats", "bench", "format/quantity", "config", "policy", "format", "harness", "detect",
	"compare", "alert", "profile",
	"git", "measure", "store", "forge", "document", "report", "lab", "web", "demo", "cli",
}

func TestImportsPointUpward(t *testing.T) {
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.Name() == "testdata" || entry.Name() == "testenv" {
			return filepath.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		own := layerOf(filepath.ToSlash(path))
		if own < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "stepwatch/internal/")
			if layer := layerOf(imported); ours && (layer < 0 || layer > own) {
				t.Errorf("%s imports %s, which is not above it", path, imported)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func layerOf(path string) int {
	if strings.HasPrefix(path, "format/quantity") {
		return slices.Index(layers, "format/quantity")
	}
	top, _, _ := strings.Cut(path, "/")
	return slices.Index(layers, top)
}
