package internal

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// layers lists every package, in the order of docs/architecture.md. Each imports only those before it.
var layers = strings.Fields(`
	wait
	memory
	text
	stats
	bench bench/machine
	format/quantity
	config
	policy
	format/logs format/jsondoc format/table format/sheet format/history format/csvfile format/reader format
	format/continuity
	harness/linked harness/classfile harness
	detect
	compare
	alert
	profile/patch profile/disasm profile/jfr profile/unwind profile/object profile/jit profile/perfdata profile/sampler
	profile profile/doctor
	git
	measure/proctree measure/process measure/folder measure/egress measure/quiet measure/sandbox
	measure measure/service
	store
	forge
	document
	report
	lab lab/backfill lab/connect lab/job lab/queue lab/filer lab/databranch
	lab/bot/snippet lab/bot/command lab/bot lab/cijob lab/cijob/workflow
	web/guard web/auth web/client web/view web/source web/api web/pages web
	server
	demo/sample demo
	cli
`)

func TestImportsPointUpward(t *testing.T) {
	imports := importsByPackage(t)
	for name, imported := range imports {
		own := slices.Index(layers, name)
		if own < 0 {
			t.Errorf("%s is not among the layers", name)
			continue
		}
		for _, path := range imported {
			other, ours := strings.CutPrefix(path, "stepwatch/internal/")
			if ours && !slices.Contains(layers[:own], other) {
				t.Errorf("%s imports %s, which is not above it", name, other)
			}
		}
	}
	for _, name := range layers {
		if _, exists := imports[name]; !exists {
			t.Errorf("%s is among the layers, but is no package", name)
		}
	}
}

// importsByPackage covers the files of every platform, and leaves out tests and what only they use.
func importsByPackage(t *testing.T) map[string][]string {
	everyFile := build.Default
	everyFile.UseAllFiles = true
	imports := map[string][]string{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "testdata" || entry.Name() == "testenv" {
			return filepath.SkipDir
		}
		found, _ := everyFile.ImportDir(path, 0) // a folder of assets has no Go files
		if len(found.GoFiles) > 0 {
			imports[filepath.ToSlash(path)] = found.Imports
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return imports
}
