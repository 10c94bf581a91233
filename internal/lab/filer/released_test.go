package filer

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/queue"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

// openReleased opens the database that a server of the first release left. ../testdata/make.sh says what is in it.
func openReleased(t *testing.T) *store.Project {
	packed := testenv.Must(os.Open("../testdata/release1/lab.db.gz"))
	defer packed.Close()
	path := filepath.Join(t.TempDir(), "lab.db")
	if err := os.WriteFile(path, testenv.Must(io.ReadAll(testenv.Must(gzip.NewReader(packed)))), 0o644); err != nil {
		t.Fatal(err)
	}
	db := testenv.Must(store.Open(t.Context(), path, store.Existing))
	t.Cleanup(func() { db.Close() })
	return db.Project("shop")
}

func TestTheFirstReleasesJobsOpenWhole(t *testing.T) {
	t.Parallel()
	jobs := testenv.Must(queue.Open(t.Context(), openReleased(t).Store(), queue.Options{}))
	listed := testenv.Must(jobs.List(t.Context(), queue.Filter{Project: "shop"}))
	waiting := listed[0]
	if len(listed) != 8 || waiting.State != queue.Queued || waiting.Spec.Threshold != 0.05 || waiting.Spec.Check() != nil {
		t.Fatalf("%d jobs, and the newest is %+v", len(listed), waiting)
	}
	for _, ended := range listed[1:] {
		whole := testenv.Must(jobs.Job(t.Context(), ended.ID))
		if whole.State != queue.Done || AlertOfJob(whole.Key) == 0 || len(testenv.Must(jobs.Log(t.Context(), whole.ID, 0))) == 0 {
			t.Fatalf("%+v", whole)
		}
		testenv.Mentions(t, whole.Outcome.Report().Markdown(), whole.Spec.Cases[0])
		for _, artifact := range whole.Outcome.Artifacts {
			if kept := testenv.Must(jobs.Artifact(t.Context(), whole.ID, artifact.Name)); int64(len(kept.Data)) != artifact.Size {
				t.Errorf("%s of job %d has %d bytes, want %d", artifact.Name, whole.ID, len(kept.Data), artifact.Size)
			}
		}
	}
}

func TestTheFirstReleasesAlertsGoOnWithoutNewExperimentsOrIssues(t *testing.T) {
	runner := &script{machine: labMachine, verdict: bench.Unchanged}
	w := newWorld(t, runner)
	w.Project = openReleased(t)
	for range 2 { // the issues that it had filed
		testenv.Must(w.Forge.CreateIssue(t.Context(), forge.Draft{Title: "Filed", Body: "Before"}))
	}
	logged := len(testenv.Must(w.Project.AlertEvents(t.Context(), 1)))
	w.says(testenv.Must(w.Report(t.Context(), 1)).Markdown(), "**Confirmed**", "**Culprit:**", "Commit 31", "Filed as")

	w.issues(2)
	alerts := testenv.Must(w.Project.Alerts(t.Context(), store.AlertFilter{}))
	accepted, cleared, open := alerts[0], alerts[1], alerts[2]
	if accepted.State != alert.Accepted || cleared.State != alert.Machine || open.State != alert.Open || len(runner.ran) > 0 {
		t.Fatalf("after %d experiments the alerts are %+v", len(runner.ran), alerts)
	}
	if open.Commit.Subject != "Commit 31" || len(testenv.Must(w.Project.AlertEvents(t.Context(), 1))) != logged {
		t.Errorf("the open alert is %+v", open)
	}

	newest := testenv.Must(w.Project.Runs(t.Context(), store.RunFilter{}))[0]
	info, results := newest.RunInfo, []bench.Result{{Measure: open.Lead.Measure, Value: 1000}}
	for n := range 5 {
		info.Commit, info.Ancestors = bench.Commit{Hash: hashOf(n), Parent: info.Commit.Hash}, nil
		testenv.Must(lab.Record(t.Context(), w.Project, &bench.Run{RunInfo: info, Results: results}, lab.RecordOptions{}))
	}
	w.issues(2)
	thread := forge.Thread{Number: testenv.Must(w.Project.Filing(t.Context(), 1)).Issue}
	if replies := w.site.Replies(thread); len(replies) != 1 || len(runner.ran) > 0 {
		t.Fatalf("after %d experiments the comments are %+v", len(runner.ran), replies)
	}
	w.says(w.site.Replies(thread)[0].Body, "**Recovered** at `"+hashOf(0)[:10])
}
