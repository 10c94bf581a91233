package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
	"stepwatch/internal/format"
	"stepwatch/internal/harness"
	"stepwatch/internal/measure/process"
)

const (
	// maxOutputBytes is the most that one run of a harness may print.
	maxOutputBytes = 64 << 20
	// maxFilterBytes keeps a command line within what every system takes. Past it, all cases run.
	maxFilterBytes = 24 << 10
	// outputFile is what the output placeholder stands for, within the worktree.
	outputFile = privateFolder + "/results.json"
)

var errFlood = fmt.Errorf("it printed more than the limit of %d MiB", maxOutputBytes>>20)

type cappedBuffer struct{ kept bytes.Buffer }

func (c *cappedBuffer) Write(data []byte) (int, error) {
	if c.kept.Len()+len(data) > maxOutputBytes {
		return 0, errFlood
	}
	return c.kept.Write(data)
}

// part is what one process runs: a Go benchmark function or package, or if it is zero the whole workload.
type part struct{ pkg, function string }

func (b *Built) parts() []part {
	if !b.nativeGo() {
		return []part{{}}
	}
	return slices.DeleteFunc(b.goParts(), func(p part) bool {
		return len(b.workload.Cases) > 0 && !slices.ContainsFunc(b.workload.Cases, p.holds)
	})
}

// named turns the names of a part's cases into what a filter is made from.
func (p part) named(names []string) []bench.Measure {
	var cases []bench.Measure
	for _, name := range names {
		if p.holds(name) {
			cases = append(cases, bench.Measure{Key: bench.Key{Benchmark: name}})
		}
	}
	return cases
}

// Command prepares one process that runs these cases, or all if there are none,
// with further arguments for the harness. Wrap must be applied before it starts.
func (b *Built) Command(cases []string, args ...string) (*exec.Cmd, error) {
	switch {
	case b.workload.Command != "":
		return b.timedCommand(args), nil
	case !b.nativeGo():
		return b.suiteCommand(part{}.named(cases), args), b.clearOutput()
	}
	for _, pkg := range b.packages {
		if p := (part{pkg: pkg.Path}); len(cases) == 0 && len(b.packages) == 1 {
			return b.goCommand(p, nil, append([]string{"-bench=."}, args...)), nil
		} else if held := p.named(cases); len(held) > 0 && len(held) == len(cases) {
			return b.goCommand(p, held, args), nil
		}
	}
	return nil, fmt.Errorf("%s has no single package with the benchmarks %q", b.Label, cases)
}

func (b *Built) suiteCommand(cases []bench.Measure, extra []string) *exec.Cmd {
	line, args := strings.TrimSpace(b.Suite.Run), slices.Concat(b.Suite.Args, extra)
	if !strings.Contains(line, config.FilterPlaceholder) {
		line += " " + config.FilterPlaceholder
	} else if len(cases) > 0 {
		rerun, _ := harness.RerunOf(cmp.Or(b.Suite.Harness, cases[0].Harness), cases)
		if len(process.Join(rerun.Filter)) <= maxFilterBytes {
			args = append(args, rerun.Filter...)
		}
	}
	output := process.Quote(filepath.Join(b.Root, filepath.FromSlash(outputFile)))
	// A placeholder brings its own quotes, which the user's would undo.
	var replacements []string
	for _, quote := range []string{`"`, `'`, ""} {
		replacements = append(replacements, quote+config.FilterPlaceholder+quote, process.Join(args), quote+config.OutputPlaceholder+quote, output)
	}
	return b.inDir(process.Shell(strings.NewReplacer(replacements...).Replace(line)), b.Dir)
}

// outputPattern is where results are written, within the worktree, and empty if they are printed.
func (b *Built) outputPattern() string {
	switch {
	case b.nativeGo():
		return ""
	case b.Suite.Output != "":
		return path.Join(b.workload.Dir, filepath.ToSlash(b.Suite.Output))
	case strings.Contains(b.Suite.Run, config.OutputPlaceholder):
		return outputFile
	}
	return ""
}

// outputs visits what matches the output pattern. Links cannot lead it out of the worktree.
func (b *Built) outputs(visit func(root *os.Root, name string) error) error {
	pattern := b.outputPattern()
	if pattern == "" {
		return nil
	}
	if !fs.ValidPath(pattern) || filepath.IsAbs(b.Suite.Output) || pattern == cmp.Or(b.workload.Dir, ".") {
		return fmt.Errorf("the suite's output %q must be a file or folder within the repository", b.Suite.Output)
	}
	root, err := os.OpenRoot(b.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	names, err := fs.Glob(root.FS(), pattern)
	for _, name := range names {
		err = cmp.Or(err, visit(root, name))
	}
	return cmp.Or(err, root.MkdirAll(privateFolder, 0o755))
}

// clearOutput keeps one run's results from being taken for the next one's.
func (b *Built) clearOutput() error {
	return b.outputs(func(root *os.Root, name string) error { return root.RemoveAll(name) })
}

// runHarness runs one process of a suite. It may return no results if cases were chosen or it is one part of many.
func (b *Built) runHarness(ctx context.Context, p part, cases []bench.Measure) ([]bench.Result, error) {
	var cmd *exec.Cmd
	if !b.nativeGo() {
		cmd = b.suiteCommand(cases, nil)
	} else if cmd = b.goCommand(p, cases, nil); cmd == nil {
		return nil, nil
	}
	if err := b.clearOutput(); err != nil {
		return nil, err
	}
	var printed cappedBuffer
	var tail process.Tail
	cmd.Stdout = io.MultiWriter(&tail, &printed)
	if _, err := b.execute(ctx, StepRun, cmd, &tail, process.Options{}); err != nil {
		return nil, withOutput(err, &tail)
	}
	results, err := b.read(&printed.kept)
	if errors.Is(err, format.ErrNoResults) && (len(cases) > 0 || b.nativeGo()) {
		return nil, nil
	} else if err != nil {
		return nil, &StepError{Kind: StepRun, Side: b.Label, Err: err, Output: tail.String()}
	}
	return results, nil
}

func (b *Built) read(printed io.Reader) ([]bench.Result, error) {
	options := format.Options{Format: b.Suite.Format}
	if b.outputPattern() == "" {
		file, err := format.Read("its output", printed, options)
		if err != nil {
			return nil, err
		}
		return b.resultsOf(file), nil
	}
	var results []bench.Result
	err := b.outputs(func(root *os.Root, name string) error {
		if err := onlyPlainFiles(root, name); err != nil {
			return err
		}
		file, err := format.ReadPath(filepath.Join(b.Root, filepath.FromSlash(name)), options)
		if err == nil {
			results = append(results, b.resultsOf(file)...)
		}
		return err
	})
	if err == nil && len(results) == 0 {
		err = fmt.Errorf("%w: nothing was written to %s", format.ErrNoResults, cmp.Or(b.Suite.Output, config.OutputPlaceholder))
	}
	return results, err
}

func (b *Built) resultsOf(file *format.File) []bench.Result {
	for _, warning := range file.Warnings {
		if !slices.Contains(b.warnings, warning) && len(b.warnings) < maxWarnings {
			b.warnings = append(b.warnings, warning)
		}
	}
	return file.Results
}

// maxWarnings bounds those kept from reading one side's results.
const maxWarnings = 5

// onlyPlainFiles refuses links and pipes, by which measured code could have a secret read or the reader hang.
func onlyPlainFiles(root *os.Root, name string) error {
	return fs.WalkDir(root.FS(), name, func(found string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() && !file.Type().IsRegular() {
			return fmt.Errorf("%s is not a plain file", found)
		}
		return err
	})
}
