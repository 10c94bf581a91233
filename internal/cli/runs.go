package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stepwatch/internal/config"
	"stepwatch/internal/lab"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

func init() { register(newRunsCommand, newHideCommand, newRestoreCommand, newRenameCommand) }

// onProject adds --db, --project and --format, and makes a command run work on that project.
func (a *app) onProject(cmd *cobra.Command, mode store.Mode, work func(p openedProject, args []string) error) *cobra.Command {
	source, format := databaseFlags(cmd), new(string)
	formatFlag(cmd, format)
	cmd.GroupID = groupHistory
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		project, err := source.openProject(cmd.Context(), settings, mode)
		if err != nil {
			return err
		}
		defer project.Store().Close()
		return work(openedProject{project, a, cmd.Context(), settings, *format}, args)
	}
	return cmd
}

type openedProject struct {
	*store.Project
	app      *app
	ctx      context.Context
	settings *config.Config
	format   string
}

// finishEdit brings the alerts up to date after the history was edited, and says what happened.
func (p openedProject) finishEdit(done report.Text) error {
	news, err := lab.Reassess(p.ctx, p.Project, p.settings)
	if err != nil {
		return err
	}
	return p.app.print(p.format, map[string]any{"done": done.String(), "alerts": news}, func() *report.Document {
		return &report.Document{Blocks: append([]report.Block{report.Say(done)}, lab.NewsBlocks(news, p.settings)...)}
	})
}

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
		return a.print(p.format, map[string]any{"runs": runs}, func() *report.Document { return report.Runs(runs, p.settings) })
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
		return p.finishEdit(report.Join(verb, " ", report.Counted(len(numbers), "run"), "."))
	})
}

func (p openedProject) runNumbers(args []string, commit string) (numbers []int64, err error) {
	for _, arg := range args {
		number, err := strconv.ParseInt(strings.TrimPrefix(arg, "#"), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a run's number; 'stepwatch runs' lists them, and --commit takes a commit", arg)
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

func newRenameCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rename [OLD NEW]",
		Short: "Join the history of a renamed benchmark",
		Long: `Rename shows all results of the benchmark OLD, past and future, under the name NEW,
in every metric and configuration. Both are full names. No result is changed, so
--undo takes it back. Without names it lists the renames so far.`,
		Example: "  stepwatch rename pkg.BenchmarkParse pkg.BenchmarkParseJSON\n  stepwatch rename --undo pkg.BenchmarkParse pkg.BenchmarkParseJSON",
	}
	undo := cmd.Flags().Bool("undo", false, "take back this rename")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && !*undo {
			return nil
		}
		return cobra.ExactArgs(2)(cmd, args)
	}
	return a.onProject(cmd, store.Existing, func(p openedProject, args []string) error {
		if len(args) == 0 {
			renames, err := p.Renames(p.ctx)
			if err != nil {
				return err
			}
			return a.print(p.format, map[string]any{"renames": renames}, func() *report.Document { return report.Renames(renames) })
		}
		change, outcome := p.Rename, " is now shown as "
		if *undo {
			change, outcome = p.Unrename, " is no longer shown as "
		}
		if err := change(p.ctx, store.Rename{Old: args[0], New: args[1]}); err != nil {
			return err
		}
		return p.finishEdit(report.Join(report.Code(args[0]), outcome, report.Code(args[1]), "."))
	})
}
