package queue

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/config"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
	"stepwatch/internal/testenv/database"
)

const quick = 2 * time.Second

func connect(t *testing.T, location string, mode store.Mode) *store.Store {
	t.Helper()
	db := testenv.Must(store.Open(t.Context(), location, mode))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func start(t *testing.T, q *Queue) *Queue {
	t.Helper()
	if err := q.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := q.Close(); err != nil {
			t.Error(err)
		}
	})
	return q
}

func measuring(t *testing.T, targets ...string) Options {
	return Options{Executor: &job.Executor{Dir: t.TempDir(), Unconfined: true}, Targets: targets, Patience: quick}
}

func runSpec(t *testing.T, script string) job.Spec {
	t.Helper()
	testenv.Program(t, "sh")
	repo := testenv.NewRepo(t)
	repo.Write("build.sh", script)
	return job.Spec{
		Project: "demo", Kind: job.Run, Source: job.Source{URL: repo.Dir}, Head: repo.Commit("Add a benchmark"),
		Branch: "main", Trusted: true, Suite: config.Suite{Build: "sh build.sh", Run: "echo 'BenchmarkSum 1 100 ns/op'"},
	}
}

func await(t *testing.T, q *Queue, id int64, reached func(*Job) bool) *Job {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		got := testenv.Must(q.Job(t.Context(), id))
		if reached(got) {
			return got
		}
		if got.Ended() || time.Now().After(deadline) {
			t.Fatalf("job is %s (%s):\n%s", got.State, got.Note, testenv.Must(q.Log(t.Context(), id, 0)))
		}
	}
}

func is(state State) func(*Job) bool { return func(j *Job) bool { return j.State == state } }

func logged(t *testing.T, q *Queue, words string) func(*Job) bool {
	return func(j *Job) bool { return bytes.Contains(testenv.Must(q.Log(t.Context(), j.ID, 0)), []byte(words)) }
}

func recordedRuns(t *testing.T, db *store.Store) int {
	return len(testenv.Must(db.Project("demo").Runs(t.Context(), store.RunFilter{})))
}

func TestARunEntersTheHistoryOnce(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		ctx, db, spec := t.Context(), connect(t, location, store.Create), runSpec(t, "echo measuring >&2")
		q := start(t, testenv.Must(Open(ctx, db, measuring(t, "Arm 64"))))
		spec.Target = "ARM 64"
		var submitting sync.WaitGroup
		for range 4 {
			submitting.Go(func() { testenv.Must(q.Submit(ctx, "nightly", spec)) })
		}
		submitting.Wait()
		done := await(t, q, testenv.Must(q.ByKey(ctx, "demo", "nightly")).ID, is(Done))
		if all := testenv.Must(q.List(ctx, Filter{Project: "demo", KeyPrefix: "night"})); len(all) != 1 || recordedRuns(t, db) != 1 || done.Outcome.Run.Results[0].Value != 100 {
			t.Errorf("%d jobs, %d runs, outcome %+v", len(all), recordedRuns(t, db), done.Outcome)
		}
		if log := testenv.Must(q.Log(ctx, done.ID, 0)); !bytes.Contains(log, []byte("measuring")) || !bytes.Equal(testenv.Must(q.Log(ctx, done.ID, 7)), log[7:]) {
			t.Errorf("log: %s", log)
		}
		all := testenv.Must(q.Artifact(ctx, done.ID, job.ZipName))
		if _, err := testenv.Must(zip.NewReader(bytes.NewReader(all.Data), all.Size)).Open(job.LogName); err != nil {
			t.Error(err)
		}

		if err := q.expire(ctx); err != nil || len(testenv.Must(q.Artifacts(ctx, done.ID))) == 0 {
			t.Errorf("fresh artifacts were dropped: %v", err)
		}
		if err := q.jobs.Expire(ctx, 0, time.Hour); err != nil {
			t.Fatal(err)
		}
		if _, err := q.Artifact(ctx, done.ID, job.LogName); !errors.Is(err, ErrNotFound) || testenv.Must(q.Job(ctx, done.ID)).Outcome == nil {
			t.Errorf("after the retention: %v", err)
		}
	})
}

func TestAJobWithNoWorkerSaysSo(t *testing.T) {
	t.Parallel()
	q := start(t, testenv.Must(Open(t.Context(), connect(t, database.SQLite(t), store.Create), measuring(t, "amd"))))
	spec := runSpec(t, "")
	spec.Target = "arm64"
	if got := testenv.Must(q.Submit(t.Context(), "", spec)); !got.NoWorker || !strings.Contains(got.Note, "--target arm64") {
		t.Errorf("%+v", got)
	}
	if workers := testenv.Must(q.Serving(t.Context(), "amd")); len(workers) != 1 || workers[0].Machine.Cores == 0 {
		t.Errorf("%+v", workers)
	}
}

func TestCancellingAndTimingOutFreeTheMachine(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), connect(t, database.SQLite(t), store.Create)
	q := start(t, testenv.Must(Open(ctx, db, measuring(t))))
	slow := runSpec(t, "echo begun >&2; sleep 600")
	first := testenv.Must(q.Submit(ctx, "", slow))
	await(t, q, first.ID, logged(t, q, "begun"))
	slow.Timeout = 300 * time.Millisecond
	second := testenv.Must(q.Submit(ctx, "", slow))
	if err := q.Cancel(ctx, first.ID, "by the test"); err != nil {
		t.Fatal(err)
	}
	if failed := await(t, q, second.ID, is(Failed)); !strings.Contains(failed.Note, "time-out") || failed.Attempts != 1 {
		t.Errorf("%+v", failed)
	}
	if got := testenv.Must(q.Job(ctx, first.ID)); got.State != Cancelled || recordedRuns(t, db) != 0 {
		t.Errorf("%+v", got)
	}
}

func TestAStoppedWorkerGivesItsJobBack(t *testing.T) {
	t.Parallel()
	ctx, db, gate := t.Context(), connect(t, database.SQLite(t), store.Create), filepath.Join(t.TempDir(), "gate")
	q := start(t, testenv.Must(Open(ctx, db, measuring(t))))
	submitted := testenv.Must(q.Submit(ctx, "", runSpec(t, "echo begun >&2; test -e "+gate+" || sleep 600")))
	await(t, q, submitted.ID, logged(t, q, "begun"))
	if err := errors.Join(q.Close(), os.WriteFile(gate, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	q = start(t, testenv.Must(Open(ctx, db, measuring(t))))
	if done := await(t, q, submitted.ID, is(Done)); done.Attempts != 2 || recordedRuns(t, db) != 1 {
		t.Errorf("%+v", done)
	}
}

func TestAFailedFetchIsTriedAgain(t *testing.T) {
	t.Parallel()
	q := start(t, testenv.Must(Open(t.Context(), connect(t, database.SQLite(t), store.Create), measuring(t))))
	spec := runSpec(t, "")
	real := spec.Source.URL
	spec.Source.URL += " moved"
	submitted := testenv.Must(q.Submit(t.Context(), "", spec))
	await(t, q, submitted.ID, func(j *Job) bool { return strings.Contains(j.Note, "git fetch") })
	if err := os.Rename(real, spec.Source.URL); err != nil {
		t.Fatal(err)
	}
	await(t, q, submitted.ID, is(Done))
}

func TestAPrivateRepositoryIsFetchedByTheServer(t *testing.T) {
	t.Parallel()
	options := measuring(t)
	options.CacheDir = t.TempDir()
	q := testenv.Must(Open(t.Context(), connect(t, database.SQLite(t), store.Create), options))
	spec := runSpec(t, "")
	spec.Source.Env = []string{"CREDENTIAL=private"}
	sent := testenv.Must(q.Submit(t.Context(), "", spec))
	spec.Head = strings.Repeat("1", 40)
	if gone := testenv.Must(q.Submit(t.Context(), "", spec)); gone.State != Failed || !strings.Contains(gone.Note, "no such commit") {
		t.Errorf("%+v", gone)
	}
	if err := os.Rename(spec.Source.URL, spec.Source.URL+" out of reach"); err != nil {
		t.Fatal(err)
	}
	await(t, start(t, q), sent.ID, is(Done))
}

func TestAJobThatLostItsTicketInAMoveGetsAnother(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		ctx, db := t.Context(), connect(t, location, store.Create)
		q := testenv.Must(Open(ctx, db, measuring(t)))
		submitted := testenv.Must(q.Submit(ctx, "", runSpec(t, "")))
		testenv.Must(db.Exec(ctx, "DELETE FROM river_job"))
		await(t, start(t, q), submitted.ID, is(Done))
	})
}

func TestALapsedLeaseHandsInNothing(t *testing.T) {
	t.Parallel()
	database.Each(t, func(t *testing.T, location string) {
		ctx := t.Context()
		q := testenv.Must(Open(ctx, connect(t, location, store.Create), Options{}))
		row := testenv.Must(q.jobs.ByID(ctx, testenv.Must(q.Submit(ctx, "", runSpec(t, ""))).ID))
		old, _, err := q.jobs.Claim(ctx, row.ID, row.Ticket, "slow")
		current, _, err2 := q.jobs.Claim(ctx, row.ID, row.Ticket, "next")
		result := store.JobResult{State: Done, Outcome: []byte("{}")}
		got := []error{errors.Join(err, err2), q.jobs.HandIn(ctx, old, result), q.jobs.HandIn(ctx, current, result), q.jobs.HandIn(ctx, current, result)}
		for i, want := range []error{nil, ErrNotFound, nil, ErrNotFound} {
			if !errors.Is(got[i], want) {
				t.Errorf("step %d: %v, want %v", i, got[i], want)
			}
		}
	})
}

func TestTheJobAndNotItsResultDecidesTheBranch(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), connect(t, database.SQLite(t), store.Create)
	q := testenv.Must(Open(ctx, db, Options{}))
	spec := runSpec(t, "")
	spec.Branch = "feature"
	for _, trusted := range []bool{true, false} {
		spec.Trusted = trusted
		row := testenv.Must(q.jobs.ByID(ctx, testenv.Must(q.Submit(ctx, "", spec)).ID))
		lease, _, err := q.jobs.Claim(ctx, row.ID, row.Ticket, "mistaken")
		outcome := `{"run": {"commit": {"hash": "` + spec.Head + `"}, "branch": "main", "results": [{"benchmark": "B", "metric": "time", "unit": "ns", "value": 1}]}}`
		if err := errors.Join(err, q.jobs.HandIn(ctx, lease, store.JobResult{State: Recording, Outcome: []byte(outcome)}), q.recordResults(ctx)); err != nil {
			t.Fatal(err)
		}
	}
	if runs := testenv.Must(db.Project("demo").Runs(ctx, store.RunFilter{})); len(runs) != 1 || runs[0].Branch != "feature" {
		t.Errorf("%+v", runs)
	}
}
