package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzRestore holds an export to all or nothing: what is accepted can be loaded, exported and restored again.
func FuzzRestore(f *testing.F) {
	for _, export := range shortExports(f) {
		f.Add(export)
	}
	empty := newEmptyStores(f)
	// Opening a database takes far longer than refusing an export, so one serves until an export is accepted.
	s := empty.open(f)
	f.Cleanup(func() { _ = s.Close() })
	renew := func(t *testing.T) {
		noError(t, s.Close())
		s = empty.open(t)
	}
	f.Fuzz(func(t *testing.T, export string) {
		restored, err := s.Restore(t.Context(), "lab.jsonl", strings.NewReader(export), Scope{Secrets: true}, nil)
		if err != nil {
			same(t, must(All(t.Context(), s, Column[int], "SELECT count(*) FROM runs"))(t), []int{0})
			return
		}
		defer renew(t)
		for _, name := range restored.Projects {
			must(s.Project(name).Histories(t.Context(), "", Selection{Samples: true}))(t)
		}
		var again strings.Builder
		noError(t, s.Export(t.Context(), &again, Scope{Secrets: true}))
		renew(t)
		must(s.Restore(t.Context(), "again.jsonl", strings.NewReader(again.String()), Scope{Secrets: true}, nil))(t)
	})
}

// shortExports has one export for each run and row of the fixture, since the fuzzer does best with small inputs.
func shortExports(f *testing.F) (exports []string) {
	fixture, err := os.ReadFile("testdata/format1/lab.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	const end = `{"end":{"runs":%d,"rows":%d}}`
	var preamble, rows string
	for line := range strings.Lines(string(fixture)) {
		switch {
		case strings.HasPrefix(line, `{"run"`):
			exports = append(exports, preamble+line+fmt.Sprintf(end, 1, 0))
		case strings.HasPrefix(line, `{"row"`):
			rows += line
			exports = append(exports, preamble+rows+fmt.Sprintf(end, 0, strings.Count(rows, "\n")))
		default:
			preamble += line
		}
	}
	return exports
}

// emptyStores copies a migrated database, which is much quicker than migrating.
type emptyStores struct {
	path    string
	content []byte
}

func newEmptyStores(f *testing.F) emptyStores {
	path := filepath.Join(f.TempDir(), "history.db")
	s, err := Open(f.Context(), path, Create)
	if err != nil {
		f.Fatal(err)
	}
	if err := s.Close(); err != nil {
		f.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	return emptyStores{path, content}
}

// open replaces the database that it opened before, which must be closed.
func (e emptyStores) open(t testing.TB) *Store {
	if err := os.WriteFile(e.path, e.content, 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Open(context.Background(), e.path, Existing)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
