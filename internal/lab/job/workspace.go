package job

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"stepwatch/internal/git"
)

func measuringLock(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "measuring.lock")) }

// awaitTurn waits until no other process that shares the folder is measuring.
func awaitTurn(ctx context.Context, dir string, log io.Writer) (release func(), err error) {
	lock := measuringLock(dir)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, _ = fmt.Fprintln(log, "waiting for another job on this machine to finish measuring")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = lock.Unlock() }, err
}

// inWorkspace completes a CI job's own clone with the commits to measure and the history before them.
func inWorkspace(ctx context.Context, clone git.Repo, spec *Spec) (*git.Repo, error) {
	var flags []string
	if clone.Shallow(ctx) {
		flags = []string{"--unshallow"}
	}
	if len(flags) > 0 || haveCommits(ctx, &clone, spec) != nil {
		// A clone that cannot be deepened may do as it is.
		if err := fetchCommits(ctx, &clone, spec, spec.commits(), flags...); haveCommits(ctx, &clone, spec) != nil {
			return nil, err
		}
	}
	builds := suiteBuilds(spec)
	if clone.SetUp != nil && !builds { // a suite that builds makes its own, and must not install into a shared one
		setUp := *clone.SetUp
		setUp.Linked = slices.Concat(setUp.Linked, setUp.Environments)
		clone.SetUp = &setUp
	}
	program, _, _ := strings.Cut(strings.TrimSpace(spec.Suite.Run), " ")
	prebuilt := strings.Contains(program, "/") && !strings.Contains(program, "node_modules/") &&
		clone.SetUp.Holds(path.Join(spec.Dir, program))
	if prebuilt && !builds && spec.Base != "" {
		return nil, fmt.Errorf("%w: an earlier step of the job made %s, so both sides would run the same program; "+
			"give the suite a build command", ErrUnobtainable, program)
	}
	return &clone, nil
}

func suiteBuilds(spec *Spec) bool {
	suite := spec.Suite.With(spec.Variants...)
	return suite.Fetch != "" || suite.Build != ""
}
