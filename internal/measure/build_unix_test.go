//go:build unix

package measure

import (
	"errors"
	"path/filepath"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/measure/process"
)

func TestACachedWorkingTreeIsNotCheckedOutAgain(t *testing.T) {
	repo, engine := newEngine(t)
	log := filepath.Join(t.TempDir(), "checkouts")
	repo.Write(".gitattributes", "counted filter=count\n")
	repo.Write("counted", "text")
	repo.Commit("first")
	repo.Git("config", "filter.count.smudge", "echo once >>"+process.Quote(log)+"; cat")
	repo.Write("untracked", "text")
	for range 2 {
		built, err := engine.Build(t.Context(), Workload{Suite: config.Suite{Build: "true", Run: "true"}}, Side{})
		if err := errors.Join(err, built.Close()); err != nil {
			t.Fatal(err)
		}
	}
	if checkouts := len(linesOf(t, log)); checkouts != 1 {
		t.Errorf("%d checkouts", checkouts)
	}
}
