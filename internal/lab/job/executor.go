package job

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"stepwatch/internal/git"
	"stepwatch/internal/measure/sandbox"
)

// maxLog is how much of what a job prints is kept.
const maxLog = 4 << 20

// Executor carries out jobs on this machine. The zero value works.
type Executor struct {
	// Dir holds clones, builds and caches. The default is in the user's cache folder.
	Dir string
	// Unconfined runs trusted jobs outside the sandbox, as they are where there is none.
	Unconfined bool
	// Hidden, Readable, PassEnv and Limits are those of the sandbox.
	Hidden, Readable, PassEnv []string
	Limits                    sandbox.Limits
}

// Sandboxed returns nil if untrusted code can run here, and else the reason.
func (e *Executor) Sandboxed() error { return sandbox.Available() }

// ErrBusy says that another job is being measured.
var ErrBusy = errors.New("this machine is measuring another job")

// Reserve keeps the other processes that share Dir from measuring, until release is called.
func (e *Executor) Reserve() (release func(), err error) {
	dir, err := workDir(e.Dir)
	if err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "measuring.lock"))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, ErrBusy)
	}
	return func() { _ = lock.Unlock() }, nil
}

func workDir(dir string) (string, error) {
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder to work in; name one with --work-dir: %w", err)
		}
		dir = filepath.Join(cache, "stepwatch", "worker")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// Execute carries out a job, and writes its progress to log, which may be nil. A fault of
// the job or its code is in the outcome. An error means that another try might succeed.
func (e *Executor) Execute(ctx context.Context, spec Spec, log io.Writer) (*Outcome, error) {
	return nil, errors.New("the experiments are not connected yet")
}

// cappedWriter passes on as much as it has room for, then a notice, and drops the rest.
type cappedWriter struct {
	mutex  sync.Mutex
	w      io.Writer
	room   int
	notice string
}

func (c *cappedWriter) Write(data []byte) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.room < 0 {
		return len(data), nil
	}
	_, err := c.w.Write(data[:min(len(data), c.room)])
	if c.room -= len(data); c.room < 0 && err == nil {
		_, err = io.WriteString(c.w, c.notice)
	}
	return len(data), err
}

var _ = bytes.Buffer{}
var _ git.Repo
