package main

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
)

// labProcess starts a server or a worker, and shows its log if the test fails.
func labProcess(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := command(t, dir, append(args, "--work-dir", filepath.Join(dir, "work"))...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		killLabProcess(cmd)
		_ = log.Close()
		if printed, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", args[0], printed)
		}
	})
	return cmd
}

func killLabProcess(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestJobsOutliveTheirWorkerTheServerAndTheDatabase(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "bwrap")
	ctx, postgres, gate := t.Context(), database.NewServer(t), t.TempDir()
	location := postgres.Database(t)
	expect(t, 0, gate, "worker", "grant", "--db", location, "--project", "demo")
	restricted, _ := url.Parse(location)
	restricted.User = url.User("stepwatch_worker")
	serve := []string{"serve", "--db", location, "--listen", "127.0.0.1:0", "--worker-patience", "4s"}
	server := labProcess(t, serve...)
	workers := map[string]*exec.Cmd{}
	for _, name := range []string{"doomed", "spared"} {
		workers[name] = labProcess(t, "worker", "--db", restricted.String(), "--target", "arm64", "--name", name, "--expose", gate)
	}

	db, err := store.Open(ctx, location, store.Existing)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	q, err := queue.Open(ctx, db, queue.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const jobs = 4
	repo := testenv.NewRepo(t)
	for i := range jobs {
		repo.Write("bench.sh", fmt.Sprintf("echo at the gate >&2; until test -e %s/open; do sleep 0.05; done; echo 'BenchmarkSum 1 %d ns/op' >results", gate, 100+i))
		spec := job.Spec{
			Project: "demo", Kind: job.Run, Target: "arm64", Source: job.Source{URL: repo.Dir}, Head: repo.Commit("Change"),
			Branch: "main", Trusted: true, Suite: config.Suite{Build: "sh bench.sh", Run: "cat results"},
		}
		if _, err := q.Submit(ctx, spec.Head, spec); err != nil {
			t.Fatal(err)
		}
	}
	held := map[string]int64{}
	testenv.Await(t, "both workers to be in mid-job", func() bool {
		running, _ := q.List(ctx, queue.Filter{State: queue.Running})
		for _, one := range running {
			if log, _ := q.Log(ctx, one.ID, 0); strings.Contains(string(log), "at the gate") {
				held[one.Worker] = one.ID
			}
		}
		return len(held) == 2
	})

	killLabProcess(workers["doomed"])
	killLabProcess(server)
	postgres.Stop(t)
	// The spared worker finishes measuring while there is no database to tell.
	if err := os.WriteFile(filepath.Join(gate, "open"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	postgres.Start(t)
	labProcess(t, serve...)

	var done []*queue.Job
	testenv.Await(t, "all jobs to be done", func() bool {
		done, _ = q.List(ctx, queue.Filter{State: queue.Done})
		return len(done) == jobs
	})
	runs, err := db.Project("demo").Runs(ctx, store.RunFilter{})
	measured := map[string]int{}
	for _, run := range runs {
		measured[run.Commit.Hash]++
	}
	for _, one := range done {
		if measured[one.Spec.Head] != 1 || one.Worker != "spared" || one.ID == held["doomed"] && one.Attempts < 2 {
			t.Errorf("job %d has %d runs after %d attempts, the last on %s (%v)", one.ID, measured[one.Spec.Head], one.Attempts, one.Worker, err)
		}
	}
}
