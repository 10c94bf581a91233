package cli

import (
	"github.com/spf13/cobra"

	"stepwatch/internal/document"
	"stepwatch/internal/report"
	"stepwatch/internal/store"
)

func newRenameCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rename [OLD NEW]",
		Short: "Join the history of a renamed benchmark",
		Long: `Rename shows all results of the benchmark OLD, past and future, under the name NEW,
in every metric and configuration. Both are full names. No result is changed, so
--undo takes it back. Without names it lists the renames so far.`,
		Example: "  stepwatch rename pkg.BenchmarkParse pkg.BenchmarkParseJSON\n" +
			"  stepwatch rename --undo pkg.BenchmarkParse pkg.BenchmarkParseJSON",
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
			return a.print(p.format, map[string]any{"renames": renames}, func() *document.Document {
				return report.Renames(renames)
			})
		}
		change, outcome := p.Rename, " is now shown as "
		if *undo {
			change, outcome = p.Unrename, " is no longer shown as "
		}
		if err := change(p.ctx, store.Rename{Old: args[0], New: args[1]}); err != nil {
			return err
		}
		return p.finishEdit(document.Join(document.Code(args[0]), outcome, document.Code(args[1]), "."))
	})
}
