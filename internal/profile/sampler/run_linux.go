package sampler

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Run runs a command made from Command or Attach, and hands its stream to read
// meanwhile, with a copy to raw if that is set. The failure is the command's own.
func (p Plan) Run(cmd *exec.Cmd, scratch string, raw io.Writer, read func(io.Reader) error) (failure, err error) {
	stream, sink, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	interrupted := stopAsGroup(cmd)
	start := p.startDirect
	if p.access.Perf != "" {
		start = startPerf
	}
	wait, err := start(cmd, sink)
	if err != nil {
		return nil, errors.Join(err, sink.Close())
	}
	ended := make(chan error)
	go func() {
		failure := wait()
		if *interrupted {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever ignored the interrupt
		}
		ended <- failure
	}()
	source := readAhead(stream)
	if raw != nil {
		source = io.TeeReader(source, raw)
	}
	if err = read(source); err != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_, _ = io.Copy(io.Discard, source)
	}
	failure = <-ended
	if errors.Is(failure, exec.ErrWaitDelay) {
		failure = nil
	}
	if complaint := perfComplaint(scratch); (err != nil || failure != nil) && complaint != "" {
		return nil, fmt.Errorf("perf could not record: %s\nSee 'stepwatch doctor'", complaint)
	}
	return failure, err
}

// stopAsGroup makes cancelling interrupt the command with all that it started, as Ctrl-C would.
func stopAsGroup(cmd *exec.Cmd) (interrupted *bool) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid
	interrupted = new(bool)
	cmd.Cancel = func() error {
		*interrupted = true
		return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)
	}
	return interrupted
}

func startPerf(cmd *exec.Cmd, sink *os.File) (wait func() error, err error) {
	cmd.ExtraFiles = []*os.File{sink}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return cmd.Wait, sink.Close()
}

// perfComplaint is perf's log, unless that ends as it does after any recording.
func perfComplaint(scratch string) string {
	const enough = 2000
	// A sandboxed program can put a link or a pipe in the log's place.
	parent, err := os.OpenRoot(filepath.Dir(scratch))
	if err != nil {
		return ""
	}
	defer func() { _ = parent.Close() }()
	file, err := parent.OpenFile(filepath.Join(filepath.Base(scratch), logName), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	log, _ := io.ReadAll(io.LimitReader(file, enough))
	if strings.Contains(string(log), "[ perf record: ") {
		return ""
	}
	return strings.TrimSpace(string(log))
}

// readAhead keeps the stream flowing while its reader is busy loading symbols; the kernel would drop samples otherwise.
func readAhead(stream io.Reader) io.Reader {
	const chunkSize, chunks = 64 << 10, 1024
	queue := make(chan []byte, chunks)
	go func() {
		defer close(queue)
		for chunk := make([]byte, chunkSize); ; {
			n, err := stream.Read(chunk)
			if queue <- bytes.Clone(chunk[:n]); err != nil {
				return
			}
		}
	}()
	return &queueReader{queue: queue}
}

type queueReader struct {
	queue <-chan []byte
	chunk []byte
}

func (r *queueReader) Read(into []byte) (int, error) {
	for len(r.chunk) == 0 {
		chunk, open := <-r.queue
		if !open {
			return 0, io.EOF
		}
		r.chunk = chunk
	}
	n := copy(into, r.chunk)
	r.chunk = r.chunk[n:]
	return n, nil
}
