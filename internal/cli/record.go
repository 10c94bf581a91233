package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/format"
	"stepwatch/internal/git"
	"stepwatch/internal/text"
)

func newRecordCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record [FILE...]",
		Short: "Add a run to the history, and say what is new",
		Long: `Record adds the results in the files, or on standard input, as one run.

The commit, branch and pull request come from git or the CI's variables. A run of
a pull request or of a tree with uncommitted changes is judged against the
history, but stays out of it. Recording the same results again adds nothing, and
a fresh run of the same commit adds samples to that commit.`,
		Example: `  go test -bench=. -count=5 | stepwatch record
  stepwatch record jmh-result.json --label jdk=21 --fail-on regression
  stepwatch record old.json --commit v1.2
  stepwatch record results.json --server https://perf.example.org`,
	}
	o := recordFlags(cmd)
	var input format.Options
	var given git.Given
	var measured string
	flags := cmd.Flags()
	inputFormatFlag(cmd, &input.Format)
	flags.StringVar(&given.Commit, "commit", "", "the `revision` that was measured, or any label outside a repository")
	flags.StringVar(&given.Branch, "branch", "", "`name` of the branch whose history the run belongs to")
	flags.IntVar(&given.PullRequest, "pr", 0, "`number` of the pull request that was measured")
	flags.BoolVar(&given.Clean, "allow-dirty", false, "count the run as the commit's although tracked files have changed")
	flags.StringVar(&measured, "time", "", "when it was measured, as a `date` such as "+text.DateExamples+" (default: now)")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		when, err := measuredAt(measured)
		if err != nil {
			return err
		}
		file, err := a.readRun(paths, input)
		if err != nil {
			return err
		}
		given.MainBranch, given.ResultFiles = settings.Project.Branch, paths
		identity, err := git.Identify(cmd.Context(), ".", git.FromCI(os.Getenv), given)
		if err != nil {
			return err
		}
		identity.Time, identity.Context = when, file.Context
		return o.record(cmd.Context(), a, settings, identity, file.Results, file.Failures...)
	}
	return cmd
}

func measuredAt(typed string) (time.Time, error) {
	if typed == "" {
		return time.Now(), nil
	}
	if when, ok := text.Date(typed); ok {
		return when, nil
	}
	return time.Time{}, fmt.Errorf("--time %q is not a date such as %s", typed, text.DateExamples)
}

// readRun reads all the files before anything is stored.
func (a *app) readRun(paths []string, input format.Options) (*format.File, error) {
	if len(paths) == 0 && isTerminal(a.stdin) {
		return nil, errors.New("name a result file, or pipe a harness's output in\nSee 'stepwatch record --help'")
	} else if len(paths) == 0 {
		paths = []string{"-"}
	}
	var files []*format.File
	for _, path := range paths {
		file, err := a.openResultFile(path, input)
		if failed, ok := errors.AsType[*format.FailedError](err); ok && len(paths) > 1 {
			a.warn("%v", err) // the other files' results are still worth storing
			file, err = failed.File, nil
		}
		if err != nil {
			return nil, err
		}
		if file.Commits > 1 {
			return nil, fmt.Errorf("%s is a history of %d commits, not one run; add it with 'stepwatch import'", path, file.Commits)
		}
		files = append(files, file)
	}
	all, repeated := format.Merge(files)
	a.warnAll(all.Warnings)
	if repeated > 0 {
		a.note("Taken as repeats, since several files have them: %s.", text.Counted(repeated, "result"))
	}
	return all, nil
}
