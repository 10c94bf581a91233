// Package process starts a command, measures what it uses, and ends it together with all that it started.
package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainTime is how long output may still arrive after a command's end. Only a daemon that kept the pipe takes so long.
const drainTime = 2 * time.Second

// Usage is what a command and the children that it waited for used.
type Usage struct {
	Wall, CPU time.Duration
	// Queued is how long the first thread waited for a core, if Options asked.
	Queued time.Duration
	// Switches counts the times that it blocked, where the system tells.
	Switches int64
	// MaxRSS is the largest resident set of any one process in bytes, and 0 where that is unknown.
	MaxRSS int64
	// Instructions is set only if they were asked for.
	Instructions int64
}

// Options may make a start slower. That time is not counted.
type Options struct {
	// ExactRSS makes MaxRSS known even for a command smaller than this program.
	ExactRSS bool
	// Instructions needs CountsInstructions.
	Instructions bool
	// Core is one of Cores, to hold the command and its children to. 0 leaves them free.
	Core int
	// Queued asks for the wait for a core, which a command that is held to one always has.
	Queued bool
}

// ErrNoCounters says that this machine does not let a program count instructions.
var ErrNoCounters = errors.New("this machine has no hardware counter of instructions")

// Process is a running command. Wait must be called once.
type Process struct {
	child   *os.Process
	started time.Time
	tree    tree
	queued  bool
	pipes   []*os.File
	copying sync.WaitGroup

	mutex   sync.Mutex
	ended   bool
	copyErr error
}

// Start starts cmd at the head of a process tree of its own, with no input.
// A failure to write its output ends it.
func Start(cmd *exec.Cmd) (*Process, error) { return start(cmd, Options{}) }

// StartOn is Start on one of Cores.
func StartOn(cmd *exec.Cmd, core int) (*Process, error) { return start(cmd, Options{Core: core}) }

// Run runs cmd to its end, or until ctx is done.
func Run(ctx context.Context, cmd *exec.Cmd, options Options) (Usage, error) {
	if ctx.Err() != nil {
		return Usage{}, context.Cause(ctx)
	}
	p, err := start(cmd, options)
	if err != nil {
		return Usage{}, err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	usage, err := p.Wait()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return usage, err
}

var nullDevice = sync.OnceValues(func() (*os.File, error) { return os.OpenFile(os.DevNull, os.O_RDWR, 0) })

// start goes below exec.Cmd, whose Wait would block on the pipes of leftover children and whose set-up would be timed.
func start(cmd *exec.Cmd, options Options) (*Process, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	null, err := nullDevice()
	if err != nil {
		return nil, err
	}
	prepare()
	p := &Process{queued: options.Queued || options.Core != 0}
	files := append([]*os.File{null, null, null}, cmd.ExtraFiles...)
	var outputs []io.Writer
	for i, output := range []io.Writer{cmd.Stdout, cmd.Stderr} {
		switch file, isFile := output.(*os.File); {
		case isFile:
			files[1+i] = file
		case output == nil:
		case i == 1 && output == cmd.Stdout:
			files[2] = files[1]
		default:
			reader, writer, err := os.Pipe()
			if err != nil {
				p.closePipes()
				return nil, err
			}
			defer func() { _ = writer.Close() }()
			files[1+i], p.pipes, outputs = writer, append(p.pipes, reader), append(outputs, output)
		}
	}
	if err := p.launch(cmd, &os.ProcAttr{Dir: cmd.Dir, Env: cmd.Environ(), Files: files}, options); err != nil {
		p.closePipes()
		return nil, err
	}
	for i, output := range outputs {
		p.copying.Go(func() { p.copy(output, p.pipes[i]) })
	}
	return p, nil
}

func (p *Process) copy(to io.Writer, from *os.File) {
	if _, err := io.Copy(to, from); err != nil && !errors.Is(err, os.ErrClosed) {
		p.mutex.Lock()
		p.copyErr = err
		p.mutex.Unlock()
		p.Kill()
	}
}

func (p *Process) closePipes() {
	for _, pipe := range p.pipes {
		_ = pipe.Close()
	}
}

// Pid is the command's process id.
func (p *Process) Pid() int { return p.child.Pid }

// Kill ends the whole tree at once. It may be called at any time, from any goroutine.
func (p *Process) Kill() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.ended {
		p.tree.kill()
	}
}

// Wait waits for the command, and then ends whatever it left running. A status other than 0 is an *exec.ExitError.
func (p *Process) Wait() (Usage, error) {
	var usage Usage
	if p.queued {
		usage.Queued = queuedAtExit(p.child.Pid)
	}
	state, err := p.child.Wait()
	usage.Wall = time.Since(p.started)
	p.mutex.Lock()
	p.ended = true
	p.mutex.Unlock()
	p.tree.finish(state, &usage)
	if len(p.pipes) > 0 {
		abandon := time.AfterFunc(drainTime, p.closePipes)
		p.copying.Wait()
		abandon.Stop()
		p.closePipes()
	}
	switch {
	case p.copyErr != nil:
		return usage, p.copyErr
	case err == nil && !state.Success():
		return usage, &exec.ExitError{ProcessState: state}
	}
	return usage, err
}
