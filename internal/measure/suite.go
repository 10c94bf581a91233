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

// wholeSuite runs a suite's own command, which is one process for all its cases.
type wholeSuite struct {
	*Built
	// first are the series that a survey looks for; none means all.
	first []bench.Measure
	// unfiltered is set once the harness's filter has lost a case.
	unfiltered bool
}

func (s *wholeSuite) Survey(ctx context.Context, _ string) ([]harness.Case, error) {
	results, err := s.runHarness(ctx, s.first)
	if err == nil && len(results) == 0 {
		s.unfiltered = true
		results, err = s.runHarness(ctx, nil)
	}
	return []harness.Case{{Results: results, Parallel: true}}, err
}

// Run narrows the suite to the series in the case's results.
func (s *wholeSuite) Run(ctx context.Context, c harness.Case, _ int, _ harness.Core) ([]bench.Result, error) {
	var wanted []bench.Measure
	if !s.unfiltered {
		for _, result := range c.Results {
			wanted = append(wanted, result.Measure)
		}
	}
	results, err := s.runHarness(ctx, wanted)
	s.unfiltered = s.unfiltered || countFound(wanted, results) < len(wanted)
	return results, err
}

func (s *wholeSuite) Close() error { return nil }

func countFound(wanted []bench.Measure, results []bench.Result) int {
	present := make(map[bench.Key]bool, len(results))
	for i := range results {
		present[results[i].Key] = true
	}
	found := 0
	for i := range wanted {
		if present[wanted[i].Key] {
			found++
		}
	}
	return found
}

// named turns the names of cases into what a filter is made from.
func named(names []string) []bench.Measure {
	var cases []bench.Measure
	for _, name := range names {
		cases = append(cases, bench.Measure{Key: bench.Key{Benchmark: name}})
	}
	return cases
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
	case b.driver != nil:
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

// runHarness runs one process of a suite. It may return no results if cases were chosen.
func (b *Built) runHarness(ctx context.Context, cases []bench.Measure) ([]bench.Result, error) {
	cmd := b.suiteCommand(cases, nil)
	if err := b.clearOutput(); err != nil {
		return nil, err
	}
	var printed cappedBuffer
	var tail process.Tail
	cmd.Stdout = io.MultiWriter(&tail, &printed)
	_, failure := b.execute(ctx, StepRun, cmd, &tail, process.Options{})
	if _, exited := errors.AsType[*exec.ExitError](failure); failure != nil && !exited {
		return nil, withOutput(failure, &tail)
	}
	results, failed, err := b.readAll(&printed.kept)
	switch {
	case failure != nil && (len(failed) == 0 || err != nil): // only a failure that is named can be left out
		return nil, withOutput(failure, &tail)
	case errors.Is(err, format.ErrNoResults) && len(cases) > 0:
		return nil, nil
	case err != nil:
		return nil, &StepError{Kind: StepRun, Side: b.Label, Err: err, Output: tail.String()}
	}
	for _, failure := range failed {
		if !slices.Contains(b.failures, failure) {
			b.failures = append(b.failures, failure)
		}
	}
	return results, nil
}

func (b *Built) read(printed io.Reader) ([]bench.Result, error) {
	results, _, err := b.readAll(printed)
	return results, err
}

// readAll reads what a run printed, or else the files that it wrote.
func (b *Built) readAll(printed io.Reader) (results []bench.Result, failures []bench.Failure, err error) {
	options := format.Options{Format: b.Suite.Format}
	var files []*format.File
	take := func(file *format.File, err error) error {
		if err == nil {
			files = append(files, file)
			b.warn(file.Warnings)
		}
		return err
	}
	if b.outputPattern() == "" {
		err = take(format.Read("its output", printed, options))
	} else {
		err = b.outputs(func(root *os.Root, name string) error {
			if err := onlyPlainFiles(root, name); err != nil {
				return err
			}
			return take(format.ReadPath(filepath.Join(b.Root, filepath.FromSlash(name)), options))
		})
	}
	if err == nil && len(files) == 0 {
		output := cmp.Or(b.Suite.Output, config.OutputPlaceholder)
		err = fmt.Errorf("%w: nothing was written to %s", format.ErrNoResults, output)
	}
	all, _ := format.Merge(files)
	return all.Results, all.Failures, err
}

func (b *Built) warn(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(b.warnings, warning) && len(b.warnings) < maxWarnings {
			b.warnings = append(b.warnings, warning)
		}
	}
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
