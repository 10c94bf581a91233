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
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/measure"
	"stepwatch/internal/measure/egress"
	"stepwatch/internal/measure/quiet"
	"stepwatch/internal/measure/sandbox"
	"stepwatch/internal/text"
)

// maxLog is how much of what a job prints is kept.
const maxLog = 4 << 20

// Executor carries out jobs on this machine. The zero value works.
type Executor struct {
	// Dir holds clones, builds and caches. The default is in the user's cache folder.
	Dir string
	// Unconfined runs trusted jobs outside the sandbox, as they are where there is none.
	Unconfined bool
	// Workspace is a CI job's own clone. Commits are then built from that, with
	// the job's whole environment, and one job on the machine measures at a time.
	Workspace *git.Repo
	// Hidden, Readable, PassEnv, Mirrors and Limits are those of the sandbox.
	Hidden, Readable, PassEnv []string
	Mirrors                   []egress.Mirror
	Limits                    sandbox.Limits
	// Turns keeps a server in the same process from analysing while a benchmark runs.
	Turns quiet.Turns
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
	lock := measuringLock(dir)
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, cmp.Or(err, ErrBusy)
	}
	return func() { _ = lock.Unlock() }, nil
}

func workDir(dir string) (string, error) {
	if dir == "" {
		cache, err := measure.DefaultCacheDir()
		if err != nil {
			return "", fmt.Errorf("there is no folder to work in; name one with --work-dir: %w", err)
		}
		dir = filepath.Join(cache, "worker")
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
	dir, err := workDir(e.Dir)
	if err != nil {
		return nil, err
	}
	if e.Workspace != nil {
		release, err := awaitTurn(ctx, dir, cmp.Or(log, io.Discard))
		if err != nil {
			return nil, err
		}
		defer release()
	}
	var kept bytes.Buffer
	x := &execution{
		Executor: e, spec: &spec, outcome: &Outcome{Machine: ThisMachine(), Head: bench.Commit{Hash: spec.Head}},
		dir: filepath.Join(dir, trustFolder(spec.Trusted), folderName(spec.Project)),
		log: &cappedWriter{w: io.MultiWriter(&kept, cmp.Or(log, io.Discard)), room: maxLog, notice: "\n[The log ends here, at its limit of 4 MiB.]\n"},
	}
	limited, cancel := context.WithTimeoutCause(ctx, spec.Limit(), fmt.Errorf("the job passed its time-out of %s", spec.Limit()))
	defer cancel()
	overlaps := e.Turns.Overlaps()
	err = x.run(limited)
	if e.Turns.Overlaps() > overlaps {
		x.warn("the server analysed results while a benchmark ran, since it could wait no longer")
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.As(err, &passing{}) && limited.Err() == nil:
		return nil, err
	case spec.Shard.Count > 1 && errors.Is(err, measure.ErrNothingMeasured):
		x.say("no benchmark falls to shard %s", spec.Shard)
	case err != nil:
		x.fail(cmp.Or(context.Cause(limited), err))
	}
	return x.outcome, x.attachRecords(&kept)
}

// trustFolder keeps all that untrusted code can write apart from all that trusted code reads.
func trustFolder(trusted bool) string {
	if trusted {
		return "trusted"
	}
	return "untrusted"
}

// passing marks a failure of the machine or the network.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// execution is one job in progress.
type execution struct {
	*Executor
	spec    *Spec
	outcome *Outcome
	// dir belongs to the job's project and level of trust.
	dir string
	log io.Writer

	engine *measure.Engine
	// box is nil for a trusted job that runs outside the sandbox.
	box *sandbox.Sandbox
}

func (x *execution) run(ctx context.Context) error {
	if err := x.spec.Check(); err != nil {
		return err
	}
	missing := x.Sandboxed()
	if missing != nil && !x.spec.Trusted {
		return fmt.Errorf("untrusted code is refused on a machine with no sandbox: %w", missing)
	}
	repo, err := x.checkOut(ctx)
	if errors.Is(err, ErrUnobtainable) {
		return err
	} else if err != nil {
		return passing{err}
	}
	x.engine = &measure.Engine{
		Repo: repo, CacheDir: x.dir, Wrap: x.wrap, Turns: &x.Turns, Log: x.log, Progress: x.progress(),
	}
	if x.spec.Trusted && (x.Unconfined || missing != nil) {
		return x.experiment(ctx)
	}
	return x.confined(ctx)
}

// checkOut gets the job's commits, and notes which they are.
func (x *execution) checkOut(ctx context.Context) (repo *git.Repo, err error) {
	switch {
	case x.Workspace != nil:
		repo, err = inWorkspace(ctx, *x.Workspace, x.spec)
	case x.spec.Source.Pack != nil:
		repo, err = unpack(ctx, x.dir, x.spec)
	default:
		repo, err = mirror(ctx, x.dir, x.spec)
	}
	if err != nil {
		return nil, err
	}
	if x.outcome.Head, err = repo.Commit(ctx, x.spec.Head); err != nil || x.spec.Base == "" {
		return repo, err
	}
	base, err := baseOf(ctx, repo, x.spec)
	if err == nil {
		x.outcome.Base, err = repo.Commit(ctx, base)
	}
	return repo, err
}

// progress writes the state of the work to the log now and then.
func (x *execution) progress() func(string) {
	sometimes := rate.Sometimes{Interval: 5 * time.Second}
	return func(state string) { sometimes.Do(func() { x.say("%s", state) }) }
}

func (x *execution) say(format string, args ...any) { _, _ = fmt.Fprintf(x.log, format+"\n", args...) }

func (x *execution) warn(format string, args ...any) {
	x.say("warning: "+format, args...)
	x.outcome.Warnings = append(x.outcome.Warnings, fmt.Sprintf(format, args...))
}

func (x *execution) fail(err error) {
	message, output, _ := strings.Cut(err.Error(), "\n")
	if step, ok := errors.AsType[*measure.StepError](err); ok {
		message, output = step.Summary(), step.Output
	}
	x.outcome.Failure = &Failure{Message: text.Line(message), Output: output}
	x.say("%s", err)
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
