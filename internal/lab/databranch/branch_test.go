package databranch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/forge"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

func newBranch(t *testing.T) (*Branch, *testenv.Repo) {
	t.Parallel()
	remote := testenv.NewRepo(t)
	remote.Write("code.txt", "code")
	remote.Commit("Start")
	return &Branch{Name: "data", Project: "p", MainBranch: "main",
		Remote: func(context.Context) (forge.Remote, error) { return forge.Remote{URL: remote.Dir}, nil }}, remote
}

func record(ctx context.Context, c *Copy, commit int, allocations float64) error {
	_, err := lab.Record(ctx, c.Project, &bench.Run{
		RunInfo: bench.RunInfo{Commit: bench.Commit{Hash: fmt.Sprint("c", commit), Time: time.Unix(1e9+int64(commit), 0)}, Branch: "main"},
		Results: []bench.Result{{Measure: bench.Measure{Key: bench.Key{Benchmark: "Parse", Metric: bench.MetricAllocs, Unit: bench.Count}}, Value: allocations}},
	}, lab.RecordOptions{})
	return err
}

func update(t *testing.T, branch *Branch, work func(*Copy) error) {
	t.Helper()
	if err := branch.Update(t.Context(), "Test", work); err != nil {
		t.Error(err)
	}
}

func TestJobsSideBySideLoseNothing(t *testing.T) {
	branch, remote := newBranch(t)
	const jobs = 6
	var running sync.WaitGroup
	for i := range jobs {
		running.Go(func() { update(t, branch, func(c *Copy) error { return record(t.Context(), c, i, 3) }) })
	}
	running.Wait()
	update(t, branch, func(c *Copy) error {
		history, err := c.Project.History(t.Context(), "", "", store.Selection{})
		if err == nil && len(history.Runs) != jobs {
			t.Errorf("%d commits, want %d", len(history.Runs), jobs)
		}
		return err
	})
	if kinds := remote.Git("log", "--format=", "--name-status", "data"); strings.Count(kinds, "A\truns/") != jobs || strings.Contains(kinds, "M\t") {
		t.Errorf("each run should be one file, and no file should change:\n%s", kinds)
	}
}

func TestAlertsFilingsAndMarksSurviveAndAreNotWrittenAgain(t *testing.T) {
	branch, remote := newBranch(t)
	ctx := t.Context()
	update(t, branch, func(c *Copy) error {
		for i := range 12 {
			if err := record(ctx, c, i, float64(3+i/10)); err != nil {
				return err
			}
		}
		return c.Project.SaveFiling(ctx, &store.Filing{Alert: 1, Issue: 7, Dossier: []byte("{}")})
	})
	update(t, branch, func(c *Copy) error { return c.Project.SetHidden(ctx, true, 2) })
	update(t, branch, func(c *Copy) error { return c.Project.Rename(ctx, store.Rename{Old: "Parse", New: "Scan"}) })
	tip := remote.Git("rev-parse", "data")
	update(t, branch, func(c *Copy) error {
		events, _ := c.Project.AlertEvents(ctx, 1)
		filing, _ := c.Project.Filing(ctx, 1)
		history, err := c.Project.History(ctx, "", "", store.Selection{})
		if err == nil && (len(events) == 0 || filing.Issue != 7 || len(history.Runs) != 11 || history.Series[0].Benchmark != "Scan") {
			t.Errorf("events %v, filing %v, history %+v", events, filing, history)
		}
		return err
	})
	if remote.Git("rev-parse", "data") != tip {
		t.Errorf("reading wrote:\n%s", remote.Git("show", "data"))
	}
}

func TestOtherBranchesAndNewerFormatsAreLeftAlone(t *testing.T) {
	branch, remote := newBranch(t)
	branch.Name = "main"
	refused := func(cause string) {
		t.Helper()
		err := branch.Update(t.Context(), "Test", func(c *Copy) error { return record(t.Context(), c, 1, 1) })
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
	refused("something other than")
	remote.Write("format/0000/001.json", `{"stepwatch_data": 99}`)
	remote.Commit("From the future")
	refused("newer stepwatch")
}

func TestAJobThatHasCaughtUpOnceStillOverwritesNothing(t *testing.T) {
	branch, remote := newBranch(t)
	ctx := t.Context()
	update(t, branch, func(c *Copy) error { return record(ctx, c, 0, 3) })
	rival := sync.OnceFunc(func() { update(t, branch, func(c *Copy) error { return record(ctx, c, 1, 3) }) })
	update(t, branch, func(c *Copy) error {
		rival()
		// This push lands on top of the rival's, whose run the copy lacks.
		if err := errors.Join(c.Project.SetHidden(ctx, true, 1), c.Push(ctx, "Test")); err != nil {
			return err
		}
		return record(ctx, c, 2, 3)
	})
	if kinds := remote.Git("log", "--format=", "--name-status", "data"); strings.Count(kinds, "A\truns/") != 3 || strings.Contains(kinds, "M\t") {
		t.Errorf("each run should be one file, and no file should change:\n%s", kinds)
	}
}

func TestWhatChangesEarlierRunsSurvives(t *testing.T) {
	branch, _ := newBranch(t)
	ctx, labelled := t.Context(), bench.NewConfig(map[string]string{"os": "linux"})
	allocations := bench.Measure{Key: bench.Key{Benchmark: "Parse", Metric: bench.MetricAllocs, Unit: bench.Count}}
	for _, config := range []bench.Config{"", labelled} { // the labels were forgotten at first
		update(t, branch, func(c *Copy) error {
			_, err := c.Project.Import(ctx, []*bench.History{{Config: config, Runs: []bench.RunInfo{{Commit: bench.Commit{Hash: "old"}, Config: config}},
				Series: []bench.Series{{Measure: allocations, At: []int32{0}, Values: []float64{3}}}}}, "", nil)
			return err
		})
	}
	for _, name := range []string{"master", "main"} { // the repository renames its main branch
		branch.MainBranch = name
		update(t, branch, func(c *Copy) error {
			_, err := lab.Record(ctx, c.Project, &bench.Run{RunInfo: bench.RunInfo{Commit: bench.Commit{Hash: name}, Branch: name, Config: labelled},
				Results: []bench.Result{{Measure: allocations, Value: 3}}}, lab.RecordOptions{MainBranch: name})
			return err
		})
	}
	update(t, branch, func(c *Copy) error {
		timeline, err := c.Project.Timeline(ctx, labelled, "")
		if err == nil && len(timeline.Commits) != 3 {
			t.Errorf("the history has only %+v", timeline.Commits)
		}
		return err
	})
}
