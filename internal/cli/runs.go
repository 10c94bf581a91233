package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

func newRunsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List recorded runs, the last to arrive first",
		Example: `  stepwatch runs
  stepwatch runs --commit 3f9a1c2
  stepwatch runs --hidden`,
		Args: cobra.NoArgs,
	}
	var filter store.RunFilter
	cmd.Flags().StringVar(&filter.Commit, "commit", "", "only runs of this `commit`")
	cmd.Flags().StringVar(&filter.Branch, "branch", "", "only runs on the branch of this `name`")
	cmd.Flags().IntVar(&filter.PullRequest, "pr", 0, "only runs of the pull request with this `number`")
	cmd.Flags().BoolVar(&filter.OnlyHidden, "hidden", false, "only hidden runs")
	cmd.Flags().IntVar(&filter.Limit, "limit", 20, "list at most this `many`; 0 lists all")
	return a.onProject(cmd, store.Read, func(p openedProject, _ []string) error {
		if filter.Limit < 0 {
			return errors.New("--limit cannot be negative")
		}
		runs, err := p.Runs(p.ctx, filter)
		if err != nil {
			return err
		}
		return a.print(p.format, map[string]any{"runs": runs}, func() *document.Document {
			return report.Runs(runs, p.settings)
		})
	})
}

func newHideCommand(a *app) *cobra.Command {
	return hidingCommand(a, true, "Hid", &cobra.Command{
		Use:   "hide RUN...",
		Short: "Take bad runs out of the history, keeping them",
		Long: `Hide takes runs out of the history, by the numbers that 'stepwatch runs' shows.
An alert that rested on them is withdrawn. 'stepwatch restore' puts them back.`,
		Example: "  stepwatch hide 41 42\n  stepwatch hide --commit 3f9a1c2",
	})
}

func newRestoreCommand(a *app) *cobra.Command {
	return hidingCommand(a, false, "Restored", &cobra.Command{
		Use:     "restore RUN...",
		Short:   "Put hidden runs back into the history",
		Example: "  stepwatch restore 41 42\n  stepwatch restore --commit 3f9a1c2",
	})
}

func hidingCommand(a *app, hidden bool, verb string, cmd *cobra.Command) *cobra.Command {
	commit := cmd.Flags().String("commit", "", "all runs of this `commit`")
	return a.onProject(cmd, store.Existing, func(p openedProject, args []string) error {
		numbers, err := p.runNumbers(args, *commit)
		if err != nil {
			return err
		}
		if err := p.SetHidden(p.ctx, hidden, numbers...); err != nil {
			return err
		}
		return p.finishEdit(document.Join(verb, " ", text.Counted(len(numbers), "run"), "."))
	})
}

func (p openedProject) runNumbers(args []string, commit string) (numbers []int64, err error) {
	for _, arg := range args {
		number, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a run's number; 'stepwatch runs' lists them, "+
				"and --commit takes a commit", arg)
		}
		numbers = append(numbers, number)
	}
	if commit != "" {
		runs, err := p.Runs(p.ctx, store.RunFilter{Commit: commit})
		if err != nil {
			return nil, err
		}
		if len(runs) == 0 {
			return nil, fmt.Errorf("commit %s has no runs", commit)
		}
		for _, run := range runs {
			numbers = append(numbers, run.Number)
		}
	}
	if len(numbers) == 0 {
		return nil, errors.New("name runs by the numbers that 'stepwatch runs' shows, or by --commit")
	}
	return numbers, nil
}
