//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/testenv/database"
)

// killWhileWriting kills a command at a random moment after it has opened the database.
func killWhileWriting(t *testing.T, cmd *exec.Cmd, random *rand.Rand, within time.Duration) {
	t.Helper()
	log := filepath.Join(cmd.Dir, ".stepwatch", "history.db-wal")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for _, err := os.Stat(log); err != nil && len(ended) == 0; _, err = os.Stat(log) {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(time.Duration(random.Int64N(int64(within))))
	_ = cmd.Process.Kill() // it may have ended
	<-ended
}

func TestKilledRecordLeavesWholeRuns(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	saveIn(t, dir, "run.csv", steppingCSV(2000, 1))
	for i := range 8 { // the first ones are killed while they create the tables
		killWhileWriting(t, command(t, dir, "record", "run.csv", "--commit", fmt.Sprint("c", i)), random, time.Duration(5+10*i)*time.Millisecond)
		if got := finish(t, command(t, dir, "export")); got.status != 0 && !strings.Contains(got.stderr, "no database") {
			t.Fatal(got.stderr)
		}
		if i > 2 {
			expect(t, 0, dir, "record", "run.csv", "--commit", fmt.Sprint("c", i))
		}
	}
	var commits []string
	for _, run := range listRuns(t, dir) {
		if commits = append(commits, run.Commit.Hash); run.ResultCount != 2000 {
			t.Errorf("got %+v", run)
		}
	}
	if !slices.Equal(commits[:5], []string{"c7", "c6", "c5", "c4", "c3"}) || len(commits) > 8 {
		t.Errorf("got %v", commits)
	}
}

func TestKilledImportIsAllOrNothing(t *testing.T) {
	t.Parallel()
	dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
	saveIn(t, dir, "history.csv", steppingCSV(20, 1000))
	saveIn(t, dir, "run.txt", "BenchmarkA 1 5 ns/op\n")
	expect(t, 0, dir, "record", "run.txt", "--commit=first")
	for range 5 {
		killWhileWriting(t, command(t, dir, "import", "history.csv"), random, 80*time.Millisecond)
		if count := len(listRuns(t, dir)); count != 1 && count != 1001 {
			t.Fatalf("%d runs", count)
		}
	}
	expect(t, 0, dir, "import", "history.csv")
	if count := len(listRuns(t, dir)); count != 1001 {
		t.Fatalf("%d runs", count)
	}
}

func TestProcessesRecordAtOnceIntoANewDatabase(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		dir := t.TempDir()
		saveIn(t, dir, "run.csv", steppingCSV(200, 1))
		var group sync.WaitGroup
		for i := range 10 {
			record := command(t, dir, "record", "run.csv", "--db", location, "--commit", fmt.Sprint("c", i/2))
			group.Go(func() {
				if output, err := record.CombinedOutput(); err != nil {
					t.Errorf("%v: %s", err, output)
				}
			})
		}
		if group.Wait(); len(listRuns(t, dir, "--db", location)) != 5 {
			t.Error("runs were lost or doubled")
		}
	})
}

func TestDiskThatFillsUpLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saveIn(t, dir, "small.csv", steppingCSV(2, 3))
	saveIn(t, dir, "large.csv", steppingCSV(8000, 4))
	saveIn(t, dir, "run.csv", steppingCSV(8000, 1))
	expect(t, 0, dir, "import", "small.csv")
	before := expect(t, 0, dir, "export").stdout
	for _, args := range [][]string{{"import", "large.csv"}, {"record", "run.csv", "--commit=next"}, {"backup", "copy.db"}} {
		limited := command(t, dir, args...)
		limited.Path, limited.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -f 128 && exec "$@"`, "sh"}, limited.Args...)
		if got := finish(t, limited); got.status != 2 || !strings.Contains(got.stderr, "disk is full") {
			t.Errorf("%v: %+v", args, got)
		}
	}
	if files, _ := os.ReadDir(dir); expect(t, 0, dir, "export").stdout != before || len(files) != 4 {
		t.Errorf("the history changed, or files were left: %v", files)
	}
	expect(t, 0, dir, "import", "large.csv")
}

func TestReadOnlyDatabaseCanBeReadButNotWritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saveIn(t, dir, "history.csv", steppingCSV(2, 3))
	saveIn(t, dir, "run.csv", steppingCSV(2, 1))
	expect(t, 0, dir, "import", "history.csv", "--db=lab.db")
	// Root ignores permissions, so the commands run as nobody, from a copy that nobody can reach.
	program, err := os.ReadFile(command(t, dir).Path)
	if err != nil {
		t.Fatal(err)
	}
	writer := exec.Command("sh", "-c", "cat >stepwatch && chmod 555 stepwatch . && chmod 444 lab.db && chmod 755 ..") // a file that this process had open could be busy
	writer.Dir, writer.Stdin = dir, bytes.NewReader(program)
	if output, err := writer.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	t.Cleanup(func() { _ = os.Chmod(dir, 0o755) })
	run := func(args ...string) outcome {
		cmd := database.Unprivileged(command(t, dir, append(args, "--db=lab.db")...))
		cmd.Path = filepath.Join(dir, "stepwatch")
		return finish(t, cmd)
	}
	if got := run("runs"); got.status != 0 || !strings.Contains(got.stdout, "c2") {
		t.Errorf("%+v", got)
	}
	if got := run("record", "run.csv", "--commit=next"); got.status != 2 || !strings.Contains(got.stderr, "read-only") {
		t.Errorf("%+v", got)
	}
}

func TestDamagedDatabaseIsNamedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	saveIn(t, dir, "history.csv", steppingCSV(100, 100))
	expect(t, 0, dir, "import", "history.csv", "--db=lab.db")
	whole, err := os.ReadFile(filepath.Join(dir, "lab.db"))
	if err != nil {
		t.Fatal(err)
	}
	half := len(whole) / 2
	for _, damaged := range []string{string(whole[:half]), string(whole[:half]) + strings.Repeat("\xa5", half), "garbage" + string(whole[7:])} {
		saveIn(t, dir, "lab.db", damaged)
		for _, args := range [][]string{{"detect"}, {"backup", "copy.db"}, {"import", "history.csv"}} {
			mentions(t, expect(t, 2, dir, append(args, "--db=lab.db")...).stderr, "lab.db", "damaged")
		}
		if after, _ := os.ReadFile(filepath.Join(dir, "lab.db")); string(after) != damaged {
			t.Error("the file changed")
		}
	}
}
