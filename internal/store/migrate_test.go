package store

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/testenv/database"
)

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	database.Each(t, func(t *testing.T, location string) {
		s := must(Open(t.Context(), location, Create))(t)
		noError(t, s.migrate(t.Context(), append(migrations(), migration{"9999_future", "CREATE TABLE future (id {{id}})"}), Create))
		noError(t, s.Close())
		before, _ := os.ReadFile(location)
		for _, mode := range []Mode{Create, Existing, Read} {
			_, err := Open(t.Context(), location, mode)
			same(t, errors.Is(err, ErrNewer), true)
		}
		after, _ := os.ReadFile(location)
		same(t, after, before)
	})
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	other := must(sql.Open("sqlite", filepath.Join(dir, "other.db")))(t)
	must(other.Exec("CREATE TABLE recipes (name TEXT)"))(t)
	noError(t, other.Close())
	noError(t, os.WriteFile(filepath.Join(dir, "history.csv"), []byte(strings.Repeat("a,b,1,ns\n", 50)), 0o644))
	for name, want := range map[string]string{"other.db": "another program's", "history.csv": "not a stepwatch database", "": "a folder"} {
		before, _ := os.ReadFile(filepath.Join(dir, name))
		_, err := Open(t.Context(), filepath.Join(dir, name), Create)
		after, _ := os.ReadFile(filepath.Join(dir, name))
		if same(t, after, before); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	same(t, len(must(os.ReadDir(dir))(t)), 2)
}

func TestOnlyCreateMakesADatabase(t *testing.T) {
	database.Each(t, func(t *testing.T, location string) {
		for _, mode := range []Mode{Existing, Read, Existing} {
			_, err := Open(t.Context(), location, mode)
			same(t, errors.Is(err, ErrNoDatabase), true)
		}
	})
}

func TestErrorsHoldNoPassword(t *testing.T) {
	real := strings.Replace(database.Postgres(t), "postgres@", "nobody:hunter2@", 1)
	for _, location := range []string{real, real + "&sslmode=hunter2%", strings.Replace(real, "postgres:", "mysql:", 1)} {
		if _, err := Open(t.Context(), location, Create); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

// laterMigration stands for one of a later version that rewrites much.
var laterMigration = migration{"9999_later", `ALTER TABLE runs ADD COLUMN later BIGINT; UPDATE runs SET later = number;
	CREATE TABLE later AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) SELECT i FROM n;`}

const migrateVariable = "STEPWATCH_TEST_MIGRATE"

// openLater opens a database as that version would.
func openLater(ctx context.Context, location string, starting func()) (*Store, error) {
	s, err := Open(ctx, location, Restricted)
	if err != nil {
		return nil, err
	}
	starting()
	return s, s.migrate(ctx, append(migrations(), laterMigration), Existing)
}

func TestKilledMigrationLosesNothing(t *testing.T) {
	if location := os.Getenv(migrateVariable); location != "" {
		must(openLater(t.Context(), location, func() { fmt.Println("starting") }))(t)
		return
	}
	random := rand.New(rand.NewPCG(3, 4))
	database.Each(t, func(t *testing.T, location string) {
		p := openAt(t, location).Project("")
		addAll(t, p, runOf("a", "x", 1), runOf("b<a", "x", 2))
		for range 5 {
			child := exec.Command(os.Args[0], "-test.run=^TestKilledMigrationLosesNothing$")
			child.Env = append(os.Environ(), migrateVariable+"="+location)
			output := must(child.StdoutPipe())(t)
			noError(t, child.Start())
			same(t, must(bufio.NewReader(output).ReadString('\n'))(t), "starting\n")
			time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
			_, _ = child.Process.Kill(), child.Wait()
			same(t, shown(t, p, "", Selection{}), "x: a=1 b=2")
		}
		later := must(openLater(t.Context(), location, func() {}))(t)
		defer later.Close()
		same(t, must(All(t.Context(), later, Column[int], "SELECT count(*) FROM later UNION ALL SELECT max(later) FROM runs ORDER BY 1"))(t), []int{2, 100000})
	})
}

func TestFullDiskLosesNothing(t *testing.T) {
	s := openAt(t, database.SQLite(t))
	p, large := s.Project(""), runOf("b<a", "x", 2)
	addAll(t, p, runOf("a", "x", 1))
	large.Results[0].Samples = make([]float64, 100_000)
	must(s.Exec(t.Context(), "PRAGMA max_page_count = 1"))(t) // no more pages than it has
	if _, err := p.Add(t.Context(), large, AddOptions{}); err == nil || !strings.Contains(err.Error(), "the disk is full") {
		t.Fatalf("got %v", err)
	}
	same(t, shown(t, p, "", Selection{}), "x: a=1")
	must(s.Exec(t.Context(), "PRAGMA max_page_count = 1000000"))(t)
	addAll(t, p, large)
	same(t, shown(t, p, "", Selection{}), "x: a=1 b=2")
}

func TestAFlippedBitNamesItsRunAndHidingThatMendsTheHistory(t *testing.T) {
	for _, table := range []string{"value_blocks", "sample_blocks"} {
		onBoth(t, func(t *testing.T, p *Project) {
			ctx, s := t.Context(), p.Store()
			second := runOf("b<a", "x", 2)
			second.Results[0].Samples = []float64{1, 3}
			addAll(t, p, runOf("a", "x", 1), second)
			data := must(All(ctx, s, Column[[]byte], "SELECT data FROM "+table+" WHERE run = 2"))(t)[0]
			for at := range data {
				data[at] ^= 1 << (at % 8)
				must(s.Exec(ctx, "UPDATE "+table+" SET data = ? WHERE run = 2", data))(t)
				data[at] ^= 1 << (at % 8)
				_, err := p.History(ctx, linux, "", Selection{Samples: true})
				if err == nil || !strings.Contains(err.Error(), "stepwatch hide 2") {
					t.Fatalf("byte %d of %s: got %v", at, table, err)
				}
			}
			noError(t, p.SetHidden(ctx, true, 2))
			same(t, shown(t, p, "", Selection{Samples: true}), "x: a=1")
			same(t, strings.Count(exported(t, s, Scope{}), `{"run"`), 1)
		})
	}
}

func TestDamagedBlocksAreErrors(t *testing.T) {
	values, samples := packBlock([]point{{3, 1.5, 0.1, []float64{1, 2}, []int{1, 1}}, {measure: 100, value: 7}})
	random := rand.New(rand.NewPCG(5, 6))
	for range 20000 {
		spoilt := [2][]byte{append([]byte(nil), values...), append([]byte(nil), samples...)}
		target := &spoilt[random.IntN(2)]
		(*target)[random.IntN(len(*target))] = byte(random.IntN(256))
		*target = (*target)[:len(*target)-random.IntN(2)]
		err := unpackBlock(0, spoilt[0], spoilt[1], nil, func(p *point) {
			if !finite(p.value) || p.measure >= blockWidth {
				t.Fatalf("got %+v", p)
			}
		})
		if len(spoilt[0]) < len(values) && err == nil {
			t.Fatal("a block that was cut short decoded")
		}
	}
}

func TestASampleTakesAtMostThirtyBytes(t *testing.T) {
	for _, repeats := range []int{0, 2, 10} {
		path := database.SQLite(t)
		s := must(Open(t.Context(), path, Create))(t)
		const series, runs = 150, 200
		history := &bench.History{Series: make([]bench.Series, series)}
		for run := range runs {
			history.Runs = append(history.Runs, bench.RunInfo{Commit: bench.Commit{Hash: fmt.Sprintf("%040d", run), Parent: fmt.Sprintf("%040d", run-1)}})
			for i := range history.Series {
				s := &history.Series[i]
				s.Measure, s.At, s.Values = timeOf(fmt.Sprint("example.org/module/package.BenchmarkCase", i)), append(s.At, int32(run)), append(s.Values, rand.Float64())
				s.Samples = append(s.Samples, nil)
				for range repeats {
					s.Samples[run] = append(s.Samples[run], rand.Float64())
				}
			}
		}
		must(s.Project("").Import(t.Context(), []*bench.History{history}, "", nil))(t)
		noError(t, s.Close())
		if size := must(os.Stat(path))(t).Size() / int64(series*runs*max(1, repeats)); size > 30 {
			t.Errorf("with %d repeats a sample takes %d bytes", repeats, size)
		} else {
			t.Log(repeats, size)
		}
	}
}
