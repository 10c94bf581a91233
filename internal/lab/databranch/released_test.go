package databranch

import (
	"path/filepath"
	"strings"
	"testing"

	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/store"
	"stepwatch/internal/testenv"
)

// ../testdata/make.sh says what is on the branch.
func TestTheFirstReleasesBranchOpensWholeAndGoesOn(t *testing.T) {
	branch, remote := newBranch(t)
	branch.Project = "shop"
	ctx := t.Context()
	remote.Git("fetch", "--quiet", testenv.Must(filepath.Abs("../testdata/release1/data.bundle")), "stepwatch-data:data")
	released := remote.Git("rev-parse", "data")
	check := func(c *Copy) error {
		history := testenv.Must(c.Project.History(ctx, testenv.Must(c.Project.RecordedConfigs(ctx))[0], "", store.Selection{}))
		if len(history.Runs) != 30 || len(history.Series) != 3 {
			t.Errorf("%d runs of %d series", len(history.Runs), len(history.Series))
		}
		reader := &filer.Filer{Project: c.Project, Settings: &config.Config{}}
		for number, parts := range map[int64][]string{
			1: {"Filed as", "Confirmed", "Commit 31", "BenchmarkParse"},
			2: {"Put down to the machine", "BenchmarkSort"},
			3: {"Filed as", "Accepted", "Commit 48", "BenchmarkScan"},
		} {
			testenv.Mentions(t, testenv.Must(reader.Report(ctx, number)).Markdown(), parts...)
		}
		return nil
	}
	update(t, branch, check)
	if remote.Git("rev-parse", "data") != released {
		t.Errorf("reading wrote:\n%s", remote.Git("show", "--stat", "data"))
	}

	update(t, branch, func(c *Copy) error { return (&filer.Filer{Project: c.Project, Settings: &config.Config{}}).Step(ctx) })
	update(t, branch, check)
	update(t, branch, func(c *Copy) error {
		open, err := c.Project.Alert(ctx, 1)
		if err == nil && (open.State != alert.Open || open.Commit.Subject != "Commit 31") {
			t.Errorf("the alert is %+v", open)
		}
		return err
	})
	if changed := remote.Git("diff", "--name-only", "--diff-filter=a", strings.TrimSpace(released), "data"); changed != "" {
		t.Errorf("files of the release were changed: %s", changed)
	}
}
