// Package measure builds revisions and measures them. Comparing, confirming
// and bisecting are all the one paired experiment in experiment.go.
package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
	"stepwatch/internal/measure/quiet"
)

// Engine is where and how experiments run. Only Repo is needed, and not even that for commands in place.
type Engine struct {
	Repo *git.Repo
	// CacheDir holds worktrees and finished builds. The default is DefaultCacheDir.
	CacheDir string
	// Wrap may rewrite any command of the measured project before it starts, to confine it.
	// It and Progress are called from several goroutines.
	Wrap func(*exec.Cmd, Step) error
	// Turns, if set, keeps other work of this process apart from the timed runs.
	Turns *quiet.Turns
	// Progress is told the state of the work, often.
	Progress func(state string)
	// Log gets the output of builds, and a line for each decision.
	Log io.Writer
}

// StepKind says what a command is for.
type StepKind = harness.Step

// The steps, in order.
const (
	StepFetch = harness.StepFetch
	StepBuild = harness.StepBuild
	StepRun   = harness.StepRun
)

// Step tells Wrap what a command needs.
type Step struct {
	Kind StepKind
	// Checkout is the worktree, which it may write.
	Checkout string
	// Readable are the folders that git needs in that worktree.
	Readable []string
	Network  bool
}

// StepError is a failure of the measured project's own command, and not of the machine or of git.
type StepError struct {
	Kind StepKind
	// Side is the label of the side, and Output the end of what the command printed.
	Side, Output string
	Err          error
}

func (e *StepError) Error() string {
	return strings.TrimSpace(e.Summary() + "\n" + e.Output)
}

// Summary is the error without the output.
func (e *StepError) Summary() string {
	return fmt.Sprintf("the %s of %s failed: %v", e.Kind, e.Side, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// Workload is what to measure.
type Workload struct {
	Suite config.Suite
	// Dir is the folder within the repository where commands run, with slashes; empty for the top.
	Dir string
	// Command is timed as a whole, in place of the suite's run command.
	Command string
	// Cases and Metrics are the full names of those to measure. None means all.
	Cases, Metrics []string
	// Args are passed to the harness or the command, each as one word.
	Args []string
	// Files are written into each side before it is built. Names are relative to Dir, with slashes.
	Files map[string]string
	// Instructions adds a count of instructions to the metrics of a command, or of a suite that stepwatch drives.
	Instructions bool
	// Shard narrows a suite to one job's part of it.
	Shard Shard
}

// Side is one of the things compared.
type Side struct {
	// Revision is empty for the working tree.
	Revision string
	Variants []config.Variant
	// Command is timed in the current folder as it is, and nothing is checked out or built.
	Command string
	// Label names the side in messages and reports. The default is its command or revision.
	Label string
}

// DirWithin gives a folder's place in a repository, as Workload.Dir has it.
func DirWithin(ctx context.Context, repo *git.Repo, dir string) (string, error) {
	holder, err := git.Open(ctx, dir)
	if err != nil || holder.Dir != repo.Dir {
		return "", ctx.Err() // settings from elsewhere apply at the top
	}
	prefix, err := (&git.Repo{Dir: dir}).Run(ctx, "rev-parse", "--show-prefix")
	return strings.TrimSuffix(prefix, "/"), err
}

func (w Workload) check() error {
	if w.Command == "" && !w.Suite.Runnable() {
		return config.ErrNoSuite
	}
	if w.Instructions && w.Command == "" && w.Suite.Run != "" {
		return errors.New("instructions cannot be counted in a suite with a run command, whose harness chooses " +
			"how often to repeat its cases: leave out 'run', or time a command with --cmd")
	}
	if w.Dir != "" && !filepath.IsLocal(w.Dir) {
		return fmt.Errorf("the folder %q is outside the repository", w.Dir)
	}
	return nil
}

func (w Workload) wantsMetric(metric string) bool {
	return len(w.Metrics) == 0 || slices.Contains(w.Metrics, metric)
}

func (e *Engine) progress(format string, args ...any) {
	if e.Progress != nil {
		e.Progress(fmt.Sprintf(format, args...))
	}
}

func (e *Engine) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(e.log(), format+"\n", args...)
}

func (e *Engine) log() io.Writer {
	if e.Log == nil {
		return io.Discard
	}
	return inTurn{e.Log}
}

// inTurn keeps the commands that run at once from writing at once.
type inTurn struct{ to io.Writer }

var writing sync.Mutex

func (w inTurn) Write(data []byte) (int, error) {
	writing.Lock()
	defer writing.Unlock()
	return w.to.Write(data)
}

// execute is the one place where a command of the project starts. The
// command's standard error, and its output unless that is taken, go to messages.
func (b *Built) execute(ctx context.Context, kind StepKind, cmd *exec.Cmd, messages io.Writer, options process.Options) (process.Usage, error) {
	if cmd.Stderr = messages; cmd.Stdout == nil {
		cmd.Stdout = messages
	}
	if err := b.wrap(cmd, kind); err != nil {
		return process.Usage{}, err
	}
	usage, err := process.Run(ctx, cmd, options)
	if err != nil && ctx.Err() == nil {
		err = &StepError{Kind: kind, Side: b.Label, Err: err}
	}
	return usage, err
}

// Wrap applies the engine's hook to a command that runs benchmarks of this side.
func (b *Built) Wrap(cmd *exec.Cmd) error { return b.wrap(cmd, StepRun) }

func (b *Built) wrap(cmd *exec.Cmd, kind StepKind) error {
	if b.engine.Wrap == nil {
		return nil
	}
	return b.engine.Wrap(cmd, Step{Kind: kind, Checkout: b.Root, Readable: b.objects, Network: kind == StepFetch})
}

// withOutput adds what a command printed to its failure.
func withOutput(err error, output *process.Tail) error {
	if failure, ok := err.(*StepError); ok {
		failure.Output = output.String()
	}
	return err
}

// step fetches or builds, and logs the output.
func (b *Built) step(ctx context.Context, kind StepKind, cmd *exec.Cmd) error {
	var tail process.Tail
	_, err := b.execute(ctx, kind, cmd, io.MultiWriter(&tail, b.engine.log()), process.Options{})
	return withOutput(err, &tail)
}
