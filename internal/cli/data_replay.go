package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// replay lets a command run again when another job has pushed to the data branch first.
// Each try reads the same input, though a pipe gives it only once, and only the last try's output is shown.
type replay struct {
	*app
	args          []string
	input, output bytes.Buffer
	// folder has copies of the pipes among the arguments.
	folder string
}

func newReplay(a *app, args []string) (*replay, error) {
	folder, err := os.MkdirTemp("", "stepwatch-input-")
	if err != nil {
		return nil, err
	}
	r := &replay{app: a, args: slices.Clone(args), folder: folder}
	if args[0] != "record" && args[0] != "import" {
		return r, nil
	}
	for i, path := range args {
		info, err := os.Stat(path)
		if err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
			continue
		}
		r.args[i] = filepath.Join(folder, fmt.Sprint(i), filepath.Base(path))
		if err := copyPipe(path, r.args[i]); err != nil {
			r.close()
			return nil, err
		}
	}
	return r, nil
}

func copyPipe(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(filepath.Dir(to), 0o700), os.WriteFile(to, content, 0o600))
}

func (r *replay) nextTry() *app {
	try := &app{stdin: r.stdin, stdout: r.stdout, stderr: r.stderr}
	if !isTerminal(r.stdin) {
		try.stdin = io.MultiReader(bytes.NewReader(r.input.Bytes()), io.TeeReader(r.stdin, &r.input))
	}
	// A person at a terminal, or at a server's log, wants to see things as they happen.
	if !isTerminal(r.stdout) && r.args[0] != "serve" {
		r.output.Reset()
		try.stdout = &r.output
	}
	return try
}

func (r *replay) flush() error {
	_, err := r.output.WriteTo(r.stdout)
	return err
}

func (r *replay) close() { _ = os.RemoveAll(r.folder) } // it is among the temporary files
