package store

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

const uncheckedBlocks = `SELECT count(*) FROM value_blocks WHERE checksum IS NULL
	UNION ALL SELECT count(*) FROM sample_blocks WHERE checksum IS NULL`

// Each folder in testdata holds a database and its export as one released format
// wrote them. They never change. testdata/make.sh writes those of a new format.
func TestEveryReleasedFormatOpens(t *testing.T) {
	folders := must(filepath.Glob("testdata/format*"))(t)
	same(t, len(folders) > 0, true)
	for _, folder := range folders {
		export, path := string(must(os.ReadFile(filepath.Join(folder, "lab.jsonl")))(t)), filepath.Join(t.TempDir(), "lab.db")
		packed := must(os.Open(filepath.Join(folder, "lab.db.gz")))(t)
		defer packed.Close()
		noError(t, os.WriteFile(path, must(io.ReadAll(must(gzip.NewReader(packed))(t)))(t), 0o644))
		readOnly := &Store{name: path}
		readOnly.connectFile(path, "&immutable=1")
		same(t, isReadOnly(readOnly.migrate(t.Context(), migrations(), Read)), true)
		noError(t, readOnly.migrateCopy(t.Context()))
		checkFixture(t, readOnly, export)
		noError(t, readOnly.Close())

		migrated := openAt(t, path)
		checkFixture(t, migrated, export)
		same(t, must(All(t.Context(), migrated, Column[int], uncheckedBlocks))(t), []int{0, 0})
		database.Each(t, func(t *testing.T, location string) {
			s := openAt(t, location)
			must(restore(t, s, export, everything))(t)
			checkFixture(t, s, export)
		})
	}
}

func checkFixture(t *testing.T, s *Store, export string) {
	t.Helper()
	p := s.Project("shop")
	history := must(p.History(t.Context(), linux, "", Selection{Samples: true}))(t)
	parse := history.Series[0]
	same(t, []any{len(history.Runs), parse.Benchmark, len(parse.Values), parse.Samples[19]}, []any{20, "shop.BenchmarkParseJSON", 20, []float64{1499, 1501, 1503}})
	stored := must(p.Alert(t.Context(), 1))(t)
	same(t, []any{stored.State, stored.Verdict, stored.Commit.Hash, stored.Changes[0].Benchmark}, []any{alert.Accepted, bench.Regression, "c13", "shop.BenchmarkParseJSON"})
	same(t, len(must(p.Runs(t.Context(), RunFilter{OnlyHidden: true}))(t)), 1)

	// The same results must still be known as such.
	header, results, err := s.Project("other").Run(t.Context(), 1)
	noError(t, err)
	same(t, must(s.Project("other").Add(t.Context(), &bench.Run{RunInfo: header.RunInfo, Results: results}, AddOptions{}))(t).Duplicate, true)

	// A later export may say more, but not less.
	now := strings.Split(exported(t, s, everything), "\n")
	for i, line := range strings.Split(strings.TrimSpace(export), "\n")[1:] {
		var old, current any
		noError(t, json.Unmarshal([]byte(line), &old))
		noError(t, json.Unmarshal([]byte(now[i+1]), &current))
		if !holds(current, old) {
			t.Fatalf("line %d was\n%s\nand is\n%s", i+2, line, now[i+1])
		}
	}
}

// holds reports whether a JSON value has all that another has.
func holds(whole, part any) bool {
	fields, isObject := part.(map[string]any)
	others, _ := whole.(map[string]any)
	for name, field := range fields {
		if !holds(others[name], field) {
			return false
		}
	}
	return isObject || reflect.DeepEqual(whole, part)
}
