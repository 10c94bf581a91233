package databranch

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

// runAt has some times that scatter by a per cent around a level.
func runAt(commit int, config bench.Config, benchmarks int, level float64) *bench.Run {
	random := rand.New(rand.NewPCG(uint64(commit), 1))
	run := &bench.Run{RunInfo: bench.RunInfo{Branch: "main", Config: config, Commit: bench.Commit{
		Hash: fmt.Sprint("c", commit), Parent: fmt.Sprint("c", commit-1), Time: time.Unix(1e9+int64(commit), 0),
	}}}
	for i := range benchmarks {
		key := bench.Key{Benchmark: fmt.Sprint("Case", i), Metric: bench.MetricTime, Unit: bench.Nanoseconds}
		value := float64(int(level * (1 + random.NormFloat64()/100)))
		run.Results = append(run.Results, bench.Result{Measure: bench.Measure{Key: key}, Value: value})
	}
	return run
}

func fill(ctx context.Context, c *Copy, from, to int, config bench.Config, benchmarks int, level float64) error {
	for commit := from; commit < to; commit++ {
		if _, err := c.Project.Add(ctx, runAt(commit, config, benchmarks, level), store.AddOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func TestAJobReadsOnlyItsScopeAndLosesNothing(t *testing.T) {
	whole, remote := newBranch(t)
	remote.Git("config", "uploadpack.allowFilter", "true")
	ctx := t.Context()
	update(t, whole, func(c *Copy) error {
		err := fill(ctx, c, 0, 20, "os=a", 1, 1000)
		for commit := 20; commit < 26 && err == nil; commit++ {
			_, err = lab.Record(ctx, c.Project, runAt(commit, "os=a", 1, 2000), lab.RecordOptions{})
		}
		return err
	})
	update(t, whole, func(c *Copy) error { return fill(ctx, c, 26, 400, "os=a", 1, 2000) })
	update(t, whole, func(c *Copy) error { return fill(ctx, c, 300, 420, "os=b", 1, 5000) })
	update(t, whole, func(c *Copy) error { return c.Project.SetHidden(ctx, true, 3, 399) })

	// As the first release wrote it, the branch has no index.
	remote.Git("checkout", "--quiet", "data")
	remote.Git("rm", "-r", "--quiet", indexFolder)
	remote.Commit("Drop the index")
	remote.Git("checkout", "--quiet", "main")

	job := *whole
	job.Scope = &Scope{Configs: []bench.Config{"os=a"}}
	count := func(c *Copy) int { return len(testenv.Must(c.Project.Runs(ctx, store.RunFilter{}))) }
	for i, most := range []int{520, 270, 270} {
		update(t, &job, func(c *Copy) error {
			if held := count(c); held > most || held < recentCommits {
				t.Errorf("job %d holds %d runs", i, held)
			}
			recorded, err := lab.Record(ctx, c.Project, runAt(400+i, "os=a", 1, 2000), lab.RecordOptions{})
			if err == nil && (recorded.Run.Number != int64(521+i) || recorded.Judged != 1 || len(recorded.Changes) > 0) {
				t.Errorf("job %d recorded %+v", i, recorded)
			}
			return err
		})
	}
	update(t, &job, func(c *Copy) error {
		if err := c.Require(Scope{Commits: []string{"c20"}}); err != nil {
			return err
		}
		if held := count(c); held < 403 {
			t.Errorf("reaching back, the job holds only %d runs", held)
		}
		return nil
	})
	update(t, whole, func(c *Copy) error {
		hidden := testenv.Must(c.Project.Runs(ctx, store.RunFilter{OnlyHidden: true}))
		alerts := testenv.Must(c.Project.Alerts(ctx, store.AlertFilter{}))
		if count(c) != 523 || len(hidden) != 2 || len(alerts) != 1 {
			t.Fatalf("%d runs, %d hidden, alerts %+v", count(c), len(hidden), alerts)
		}
		if alerts[0].State != alert.Open || alerts[0].Commit.Hash != "c20" {
			t.Errorf("the old alert has become %+v", alerts[0])
		}
		return nil
	})
	if kinds := remote.Git("log", "--format=", "--name-status", "data"); strings.Contains(kinds, "M\t") {
		t.Errorf("no file should change:\n%s", kinds)
	}
}

// A job's cost includes git's, which the clock sees and a CPU profile does not.
func BenchmarkRecording500Results(b *testing.B) {
	for _, runs := range []int{250, 10_000} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			remote := testenv.NewRepo(b)
			remote.Git("config", "uploadpack.allowFilter", "true")
			branch := &Branch{Name: "data", Project: "p", MainBranch: "main",
				Remote: func(context.Context) (forge.Remote, error) { return forge.Remote{URL: remote.Dir}, nil }}
			ctx := b.Context()
			err := branch.Update(ctx, "Fill", func(c *Copy) error { return fill(ctx, c, 0, runs, "", 500, 1e4) })
			branch.Scope = &Scope{Configs: []bench.Config{""}}
			for commit := runs; err == nil && b.Loop(); commit++ {
				err = branch.Update(ctx, "Record", func(c *Copy) error {
					_, err := lab.Record(ctx, c.Project, runAt(commit, "", 500, 1e4), lab.RecordOptions{})
					return err
				})
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
