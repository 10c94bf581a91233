package measure

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
)

// runner starts a driver's commands in a side's worktree.
type runner struct{ side *Built }

func (b *Built) cmdOf(command harness.Command) *exec.Cmd {
	cmd := process.Shell(command.Line)
	if len(command.Args) > 0 {
		cmd = exec.Command(command.Args[0], command.Args[1:]...)
	}
	b.inDir(cmd, cmp.Or(command.Dir, b.Dir))
	cmd.Env = append(cmd.Env, command.Env...)
	return cmd
}

func (r runner) prepare(command harness.Command) (*exec.Cmd, error) {
	cmd := r.side.cmdOf(command)
	if !command.Rotate {
		return cmd, nil
	}
	var err error
	cmd.Path, err = r.side.copies.next(cmd.Path)
	return cmd, err
}

func (r runner) Run(ctx context.Context, command harness.Command) (harness.Output, error) {
	cmd, err := r.prepare(command)
	if err != nil {
		return harness.Output{}, err
	}
	var stdout, stderr cappedBuffer
	var tail process.Tail
	cmd.Stdout = io.MultiWriter(&tail, &stdout)
	messages := io.MultiWriter(&tail, &stderr)
	kind := cmp.Or(command.Step, StepRun)
	if kind != StepRun {
		messages = io.MultiWriter(messages, r.side.engine.log())
	}
	usage, err := r.side.execute(ctx, kind, cmd, messages, process.Options{Core: int(command.Core), Queued: true})
	output := harness.Output{
		Stdout: stdout.kept.Bytes(), Stderr: stderr.kept.Bytes(), Wall: usage.Wall, CPU: usage.CPU, Queued: usage.Queued,
		Switches: usage.Switches,
	}
	return output, withOutput(err, &tail)
}

func (r runner) Start(ctx context.Context, command harness.Command) (io.ReadWriteCloser, error) {
	cmd, err := r.prepare(command)
	if err != nil {
		return nil, err
	}
	c := &conversation{side: r.side.Label}
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirReplies.Close()
	c.requests, c.replies = requests, replies
	cmd.Stdout, cmd.Stderr = &c.tail, &c.tail
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	if err = r.side.wrap(cmd, StepRun); err == nil {
		c.process, err = process.StartOn(cmd, int(command.Core))
	}
	if err != nil {
		return nil, errors.Join(r.side.blame(ctx, StepRun, err), requests.Close(), replies.Close())
	}
	c.wait = sync.OnceValue(func() error {
		_, err := c.process.Wait()
		return cmp.Or(err, errors.New("the harness ended early"))
	})
	stop := context.AfterFunc(ctx, c.process.Kill)
	go func() { // its children may hold the pipe open, and end only with the wait
		defer stop()
		_ = c.wait()
	}()
	return c, nil
}

// conversation is a process that answers requests.
type conversation struct {
	side              string
	process           *process.Process
	requests, replies *os.File
	tail              process.Tail
	wait              func() error
}

func (c *conversation) Read(into []byte) (int, error) {
	count, err := c.replies.Read(into)
	return count, c.explain(err)
}

func (c *conversation) Write(data []byte) (int, error) {
	count, err := c.requests.Write(data)
	return count, c.explain(err)
}

// exitPatience lets a process that has closed its pipes end with its own status.
const exitPatience = time.Second

// explain turns a broken pipe into what the process last printed.
func (c *conversation) explain(err error) error {
	if err == nil {
		return nil
	}
	defer time.AfterFunc(exitPatience, c.process.Kill).Stop()
	return &StepError{Kind: StepRun, Side: c.side, Err: c.wait(), Output: c.tail.String()}
}

func (c *conversation) Close() error {
	c.process.Kill()
	_ = c.wait()
	_ = c.requests.Close()
	_ = c.replies.Close()
	return nil
}
