package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
)

type listedRun struct {
	Number      int
	Commit      struct{ Hash string }
	Branch      string
	Config      string
	Context     map[string]string
	Dirty       bool
	Hidden      bool
	ResultCount int `json:"result_count"`
}

func listRuns(t *testing.T, dir string, args ...string) []listedRun {
	t.Helper()
	return decode[struct{ Runs []listedRun }](t, expect(t, 0, dir, append([]string{"runs", "--limit=0", "--format=json"}, args...)...)).Runs
}

// storedChanges lists what detect finds, as "benchmark commit verdict ratio".
func storedChanges(t *testing.T, dir string, args ...string) (changes []string) {
	t.Helper()
	found := decode[struct {
		Changes []struct {
			Benchmark, Commit, Verdict string
			Ratio                      float64
		}
	}](t, expect(t, 0, dir, append([]string{"detect", "--format=json"}, args...)...))
	for _, c := range found.Changes {
		changes = append(changes, fmt.Sprintln(c.Benchmark, c.Commit, c.Verdict, c.Ratio))
	}
	return changes
}

func saveIn(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// steppingCSV is a history in which every seventh benchmark slows by half in the middle.
func steppingCSV(benchmarks, commits int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var csv bytes.Buffer
	csv.WriteString("benchmark,commit,value,unit\n")
	for commit := range commits {
		for i := range benchmarks {
			level := 100.0
			if i%7 == 0 && commit >= commits/2 {
				level = 150
			}
			fmt.Fprintf(&csv, "Case%d,c%d,%.3f,ns\n", i, commit, level+random.NormFloat64())
		}
	}
	return csv.String()
}

func TestRecordInARepository(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	repo.Write("sub folder/code.go", "package code")
	dir, runs := filepath.Join(repo.Dir, "sub folder"), 0
	record := func(status int, name string, parse int, args ...string) outcome {
		t.Helper()
		runs++
		saveIn(t, dir, "out.txt", fmt.Sprintf("pkg: shop\nBenchmark%s-8 100 %d ns/op\nBenchmarkSort-8 100 %d ns/op\n", name, parse+runs*7%5, 5000+runs*13%29))
		return expect(t, status, dir, append([]string{"record", "out.txt", "--fail-on", "regression"}, args...)...)
	}
	repo.Commit("Start")
	mentions(t, expect(t, 2, dir, "runs").stderr, "no database", "Start a history with")
	if _, err := os.Stat(filepath.Join(repo.Dir, ".stepwatch")); err == nil {
		t.Error("a command that reads made a database")
	}
	mentions(t, record(2, "Parse", 1000).stderr, "is recorded", "no history to judge")
	for i := range 8 {
		repo.Commit("Harmless")
		if got := record(0, "Parse", 1000, "--allow-no-history"); strings.Contains(got.stderr, "unjudged") != (i < 2) {
			t.Errorf("run %d: %s", i+2, got.stderr)
		}
	}
	if tracked := repo.Git("ls-files"); strings.Contains(tracked, ".stepwatch") {
		t.Errorf("git does not ignore the database: %s", tracked)
	}

	repo.Write("sub folder/code.go", "package slow")
	dirty := record(1, "Parse", 2000)
	mentions(t, dirty.stdout+dirty.stderr, "dirty tree", "sub folder/code.go", "shop.BenchmarkParse", "1 regression")
	mentions(t, record(1, "Parse", 2000, "--pr", "12", "--allow-dirty").stdout, "pull request 12")
	if changes := storedChanges(t, dir); len(changes) > 0 {
		t.Errorf("runs that stay out of the history changed it: %v", changes)
	}
	repo.Commit("Slow \x1b[31mdown")
	slow := record(1, "Parse", 2000, "--context", "toolchain=gcc 14")
	mentions(t, expect(t, 1, dir, "record", "out.txt", "--fail-on", "regression").stdout, "Nothing added", "run 12")
	if newest := listRuns(t, repo.Dir)[0]; newest.Number != 12 || newest.Context["toolchain"] != "gcc 14" || newest.Branch != "main" || strings.Contains(slow.stdout, "\x1b") {
		t.Errorf("got %+v\n%s", newest, slow.stdout)
	}

	mentions(t, expect(t, 0, dir, "hide", "12").stdout, "Hid 1 run")
	repo.Commit("Rename")
	mentions(t, record(0, "ParseJSON", 1000).stdout, "stepwatch rename shop.BenchmarkParse shop.BenchmarkParseJSON", "Too new to judge: 1 result")
	expect(t, 0, dir, "rename", "shop.BenchmarkParse", "shop.BenchmarkParseJSON")
	repo.Commit("Slow again")
	mentions(t, record(1, "ParseJSON", 3000).stdout, "shop.BenchmarkParseJSON")
	expect(t, 0, dir, "restore", "12")
	if hidden := listRuns(t, dir, "--hidden"); len(hidden) > 0 {
		t.Errorf("still hidden: %v", hidden)
	}
	mentions(t, record(2, "ParseJSON", 1000, "--label", "pool=new").stdout, "Other configurations have one")
}

func TestRecordFromShallowClonesInAnyOrder(t *testing.T) {
	t.Parallel()
	repo, db := testenv.NewRepo(t), database.SQLite(t)
	var hashes, clones []string
	for i := range 4 {
		hashes, clones = append(hashes, repo.Commit(fmt.Sprint("Commit ", i))), append(clones, filepath.Join(t.TempDir(), "a clone"))
		repo.Git("clone", "--quiet", "--no-local", "--depth=1", ".", clones[i])
		repo.Git("-C", clones[i], "checkout", "--quiet", "--detach")
	}
	for _, i := range []int{2, 0, 3, 1} {
		record := command(t, clones[i], "record", "--db", db)
		record.Stdin = strings.NewReader(fmt.Sprintf("BenchmarkA 1 %d ns/op\n", 100+i))
		mentions(t, finish(t, record).stdout, "on main")
	}
	saveIn(t, clones[3], "again.txt", "BenchmarkA 1 103.5 ns/op\n")
	mentions(t, expect(t, 0, clones[3], "record", "again.txt", "--db", db).stdout, "3 earlier commits")
	if runs := listRuns(t, repo.Dir, "--db", db, "--commit", hashes[3][:7]); len(runs) != 2 {
		t.Errorf("got %v", runs)
	}
}

func TestBadInputStoresNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saveIn(t, dir, "good.txt", "BenchmarkA 1 5 ns/op\n")
	saveIn(t, dir, "good.csv", steppingCSV(2, 3))
	saveIn(t, dir, "bad.csv", "benchmark,commit,value,unit\na,c1,1,ns\na,c2,fast,ns\n")
	for want, args := range map[string][]string{
		"bad.csv:3":  {"import", "good.csv", "bad.csv"},
		"missing":    {"record", "--commit=a", "good.txt", "missing"},
		"--commit":   {"record", "good.txt"},
		"name=value": {"record", "--commit=a", "good.txt", "--label=pool"},
		"not a date": {"record", "--commit=a", "good.txt", "--time=01/02/2026"},
		"one run":    {"import", "good.txt"},
		"no databas": {"backup", "copy.db"},
	} {
		mentions(t, expect(t, 2, dir, args...).stderr, want)
	}
	if files, _ := os.ReadDir(dir); len(files) != 3 {
		t.Errorf("left behind: %v", files)
	}
}

func TestImportedHistoryIsTheFilesAndMovesOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saveIn(t, dir, "history.csv", steppingCSV(15, 60))
	want := storedChanges(t, dir, "history.csv")
	if len(want) != 3 {
		t.Fatalf("the file has the changes %v", want)
	}
	mentions(t, expect(t, 0, dir, "import", "history.csv").stdout, "Imported 60 runs with 900 results")
	mentions(t, expect(t, 0, dir, "import", "history.csv").stdout, "Nothing new")
	mentions(t, expect(t, 0, dir, "import", "history.csv", "--label=os=plan9", "--label=arch=arm").stdout, "gave the labels to 60 runs")
	saveIn(t, dir, "next.csv", "benchmark,value,unit\nCase0,150,ns\n")
	mentions(t, expect(t, 0, dir, "record", "next.csv", "--commit=c60", "--label=os=plan9", "--label=arch=arm", "--fail-on=regression").stdout,
		"No new change against 60 earlier commits")
	expect(t, 0, dir, "hide", "--commit=c60")
	expect(t, 0, dir, "export", "lab.jsonl")
	mentions(t, expect(t, 2, dir, "export", "history.csv").stderr, "exists")
	database.Each(t, func(t *testing.T, location string) {
		backup := filepath.Join(t.TempDir(), "backup.db")
		expect(t, 0, dir, "import", "lab.jsonl", "--db", location)
		expect(t, 0, dir, "backup", backup, "--db", location)
		for _, db := range []string{".stepwatch/history.db", location, backup} {
			if got := storedChanges(t, dir, "--db", db); !slices.Equal(got, want) {
				t.Errorf("%s has %v, and the file %v", db, got, want)
			}
		}
	})
}

func TestRealHistoriesImportAsTheyRead(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"gab-datajs/cargo-data.js", "gab-datajs/go-unit-in-name-data.js"} {
		dir, file := t.TempDir(), testenv.Shared(t, "formats/"+name)
		expect(t, 0, dir, "import", file)
		if got, want := storedChanges(t, dir), storedChanges(t, dir, file); !slices.Equal(got, want) || len(listRuns(t, dir)) == 0 {
			t.Errorf("%s: the store has %v, and the file %v", name, got, want)
		}
	}
}
