//go:build unix

package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
	"stepwatch/internal/testenv"
)

func TestMain(m *testing.M) {
	if tools := os.Getenv("STEPWATCH_TEST_HARNESS_PATH"); tools != "" {
		_ = os.Setenv("PATH", tools+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	os.Exit(m.Run())
}

// plainRunner starts commands as they are. The engine's own is above this package.
type plainRunner struct{ checkout *Checkout }

func (r plainRunner) command(ctx context.Context, command Command) *exec.Cmd {
	args := command.Args
	if command.Line != "" {
		args = []string{"sh", "-c", command.Line}
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = cmp.Or(command.Dir, r.checkout.Dir), os.Environ()
	for name, value := range r.checkout.Suite.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, command.Env...)
	return cmd
}

func (r plainRunner) Run(ctx context.Context, command Command) (Output, error) {
	var stdout, stderr bytes.Buffer
	cmd := r.command(ctx, command)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	started := time.Now()
	err := cmd.Run()
	output := Output{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Wall: time.Since(started)}
	if err != nil {
		return output, fmt.Errorf("%v: %w\n%s%s", cmd.Args, err, &stdout, &stderr)
	}
	output.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return output, nil
}

type pipes struct {
	io.Reader
	io.Writer
	close func() error
}

func (p pipes) Close() error { return p.close() }

func (r plainRunner) Start(ctx context.Context, command Command) (io.ReadWriteCloser, error) {
	theirRequests, requests, _ := os.Pipe()
	replies, theirReplies, _ := os.Pipe()
	var printed bytes.Buffer
	cmd := r.command(ctx, command)
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = []*os.File{theirRequests, theirReplies}, &printed, &printed
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(cmd.Start(), theirRequests.Close(), theirReplies.Close()); err != nil {
		return nil, err
	}
	return pipes{replies, requests, sync.OnceValue(func() error {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		return fmt.Errorf("%w\n%s", errors.Join(cmd.Wait(), requests.Close(), replies.Close()), &printed)
	})}, nil
}

// driven is a sample project with its driver.
type driven struct {
	*Checkout
	Driver
	t *testing.T
}

// checkOut copies a project of testdata, and puts further files in it, given as names and contents in turn.
func checkOut(t *testing.T, kind string, suite config.Suite, files ...string) driven {
	t.Helper()
	repo := testenv.NewRepo(t)
	if err := os.CopyFS(repo.Dir, os.DirFS(filepath.Join("testdata", kind))); err != nil {
		t.Fatal(err)
	}
	for file := range slices.Chunk(files, 2) {
		repo.Write(file[0], file[1])
	}
	checkout := &Checkout{Root: repo.Dir, Dir: repo.Dir, Scratch: filepath.Join(repo.Dir, ".stepwatch"), Suite: suite}
	repo.Write(".stepwatch/.gitignore", "*")
	checkout.Runner = plainRunner{checkout}
	driver, _ := New(checkout)
	return driven{checkout, driver, t}
}

// survey builds the project, and has a later driver survey it, as one does that finds the build in the cache.
func (d *driven) survey() map[string]Case {
	d.t.Helper()
	if err := d.Build(d.t.Context()); err != nil {
		d.t.Fatal(err)
	}
	d.Driver, _ = New(d.Checkout)
	layout, cases := d.open(0), map[string]Case{}
	for _, group := range testenv.Must(d.Groups(d.t.Context())) {
		surveyed, err := layout.Survey(d.t.Context(), group)
		if err != nil {
			d.t.Fatal(err)
		}
		for _, c := range surveyed {
			cases[c.Name] = c
		}
	}
	return cases
}

func (d *driven) open(number int) Layout {
	layout := testenv.Must(d.Open(d.t.Context(), number))
	d.t.Cleanup(func() { _ = layout.Close() })
	return layout
}

// expect holds the cases to those named. Each either runs, in another layout and alone, or fails with these words.
func (d *driven) expect(cases map[string]Case, failures map[string]string) {
	d.t.Helper()
	layout := d.open(1)
	for name, c := range cases {
		failure, known := failures[name]
		switch {
		case !known:
			d.t.Errorf("unexpected case %q (%v)", name, c.Err)
		case failure != "":
			testenv.Mentions(d.t, fmt.Sprint(c.Err), failure)
		case c.Err != nil:
			d.t.Errorf("%s: %v", name, c.Err)
		default:
			results, err := layout.Run(d.t.Context(), c, c.Iterations, AllCores)
			if err != nil || !slices.Equal(measuresOf(results), measuresOf(c.Results)) {
				d.t.Errorf("%s: ran %v (%v), and surveyed %v", name, results, err, c.Results)
			}
		}
	}
	for name := range failures {
		if _, found := cases[name]; !found {
			d.t.Errorf("%q was not found", name)
		}
	}
}

// runsAlone insists that a case's own command ends well.
func (d *driven) runsAlone(c Case) {
	d.t.Helper()
	if _, err := d.Run(d.t.Context(), testenv.Must(d.Command(c, 3))); err != nil {
		d.t.Error(err)
	}
}

// agreesWith insists that a case has the series that are read from the output of the harness's own command.
func (d *driven) agreesWith(line string, cases ...Case) {
	d.t.Helper()
	output, err := d.Run(d.t.Context(), Command{Line: line})
	if err != nil {
		d.t.Fatal(err)
	}
	own := testenv.Must(format.Read("output", bytes.NewReader(output.Stdout), format.Options{})).Results
	for _, c := range cases {
		want := slices.DeleteFunc(slices.Clone(own), func(r bench.Result) bool { return r.Benchmark != c.Name })
		if len(want) == 0 || !slices.Equal(measuresOf(c.Results), measuresOf(want)) {
			d.t.Errorf("got %v, and the harness has %v", measuresOf(c.Results), measuresOf(own))
		}
	}
}

func measuresOf(results []bench.Result) []bench.Measure {
	var measures []bench.Measure
	for _, result := range results {
		measures = append(measures, result.Measure)
	}
	slices.SortFunc(measures, func(a, b bench.Measure) int { return cmp.Compare(a.Metric, b.Metric) })
	return measures
}

// showsSleep insists that the time of a case that sleeps for 2 ms is not just its CPU time, which is microseconds.
func showsSleep(t *testing.T, c Case) {
	t.Helper()
	at := slices.IndexFunc(c.Results, func(r bench.Result) bool { return r.Metric == bench.MetricTime })
	if at < 0 || c.Results[at].Value < float64(time.Millisecond)/2 {
		t.Errorf("the sleep is hidden: %+v", c)
	}
}
