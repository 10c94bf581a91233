package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab/databranch"
	"stepwatch/internal/policy"
)

func newDataCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "data COMMAND...",
		Short: "Run another command on the history that 'stepwatch ci' keeps on the data branch",
		Long: `Data fetches the data branch into a temporary database, runs the command on it,
and pushes whatever the command changed.`,
		Example: `  stepwatch data detect --since v1.2
  stepwatch data import dev/bench/data.js --label os=linux --label arch=amd64
  stepwatch data publish site
  stepwatch data export lab.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().SetInterspersed(false)
	remote := cmd.Flags().String("remote", "origin", "`name` of the git remote that has the branch")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := a.settings()
		if err != nil {
			return err
		}
		locate := func(ctx context.Context) (forge.Remote, error) {
			address, err := (&git.Repo{Dir: projectRoot(settings)}).Run(ctx, "remote", "get-url", "--", *remote)
			return forge.Remote{URL: address}, err
		}
		ci := git.FromCI(os.Getenv)
		if ci.System != "" { // where the job's token opens the repository, and git's own settings may not
			opened, _, err := connectForge(settings, settings.Project.Name)
			if err == nil {
				locate = opened.Remote
			} else if !errors.Is(err, forge.ErrNoToken) {
				return err
			}
		}
		replay, err := newReplay(a, args)
		if err != nil {
			return err
		}
		defer replay.close()
		var gate error
		branch := databranch.For(settings, locate, ci.DefaultBranch)
		err = branch.Update(cmd.Context(), "Run stepwatch "+args[0], func(c *databranch.Copy) error {
			root := newRoot(replay.nextTry())
			inner, _, err := root.Find(args)
			if err != nil || inner.Flags().Set("db", c.Database) != nil {
				return fmt.Errorf("%q is not a command that works on a history", args[0])
			}
			root.SetArgs(slices.Concat([]string{"--config=" + a.configPath}, replay.args))
			gate = root.Execute()
			if _, refused := errors.AsType[*policy.Refusal](gate); !refused {
				return gate
			}
			return nil // a run that a gate refuses is still kept
		})
		return cmp.Or(err, replay.flush(), gate)
	}
	return cmd
}
