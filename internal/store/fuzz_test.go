package store

import (
	"io"
	"os"
	"strings"
	"testing"

	"stepwatch/internal/testenv/database"
)

// FuzzRestore holds an export to all or nothing: what is accepted can be loaded and exported again.
func FuzzRestore(f *testing.F) {
	export, err := os.ReadFile("testdata/format1/lab.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(export))
	f.Fuzz(func(t *testing.T, export string) {
		s := openAt(t, database.SQLite(t))
		restored, err := s.Restore(t.Context(), "lab.jsonl", strings.NewReader(export), Scope{}, nil)
		if err != nil {
			same(t, must(All(t.Context(), s, Column[int], "SELECT count(*) FROM runs"))(t), []int{0})
			return
		}
		for _, name := range restored.Projects {
			must(s.Project(name).Histories(t.Context(), "", Selection{Samples: true}))(t)
		}
		noError(t, s.Export(t.Context(), io.Discard, Scope{}))
	})
}
