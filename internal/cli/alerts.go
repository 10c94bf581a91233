package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"stepwatch/internal/alert"
	"stepwatch/internal/config"
	"stepwatch/internal/document"
	"stepwatch/internal/forge"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/lab/filer"
	"stepwatch/internal/lab/job"
	"stepwatch/internal/measure"
	"stepwatch/internal/store"
)

func newAlertsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "List, read, triage and file the alerts that recorded runs have raised",
		Example: `  stepwatch alerts
  stepwatch alerts show 3
  stepwatch alerts accept 3
  stepwatch alerts file --dry-run`,
		Args: cobra.NoArgs,
	}
	var format string
	formatFlag(cmd, &format)
	all := cmd.Flags().Bool("all", false, "list the alerts that are no longer open too")
	onAlerts(a, cmd, store.Read, func(ctx context.Context, f *filer.Filer, _ int64) error {
		filter := store.AlertFilter{States: []alert.State{alert.Open}}
		if *all {
			filter.States = nil
		}
		alerts, err := f.Project.Alerts(ctx, filter)
		if err != nil {
			return err
		}
		return a.print(format, map[string]any{"alerts": alerts}, func() *document.Document { return lab.AlertList(alerts, f.Settings) })
	})
	cmd.AddCommand(newAlertsShowCommand(a), newAlertsFileCommand(a))
	for action, short := range map[string]string{
		"accept": "Accept an alert's change as intended", "noise": "Dismiss an alert as noise", "reopen": "Open an alert again",
		"confirm": "Ask for another paired run", "bisect": "Ask for a bisection",
	} {
		triage := &cobra.Command{Use: action + " NUMBER", Short: short, Example: "  stepwatch alerts " + action + " 3", Args: cobra.ExactArgs(1)}
		onAlerts(a, triage, store.Existing, func(ctx context.Context, f *filer.Filer, number int64) error {
			person, _ := user.Current()
			actor := cmp.Or(person, &user.User{Username: "command line"}).Username
			if err := filer.Act(ctx, f.Project, number, filer.Action{Verb: action, Actor: actor}); err != nil {
				return err
			}
			a.note("Noted for alert %d. A running server, or 'stepwatch alerts file', does the rest.", number)
			return nil
		})
		cmd.AddCommand(triage)
	}
	return cmd
}

// onAlerts makes a command work on a project's alerts, and on the one whose number it is given.
func onAlerts(a *app, cmd *cobra.Command, mode store.Mode, work func(context.Context, *filer.Filer, int64) error) {
	database := databaseFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var number int64
		if len(args) > 0 {
			if number, err = strconv.ParseInt(args[0], 10, 64); err != nil {
				return fmt.Errorf("%q is not the number of an alert; 'stepwatch alerts' lists them", args[0])
			}
		}
		settings, err := a.settings()
		if err != nil {
			return err
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		project, err := database.openProject(ctx, settings, mode)
		if err != nil {
			return err
		}
		defer project.Store().Close()
		return work(ctx, &filer.Filer{Project: project, Settings: rootedSettings(settings)}, number)
	}
}

func newAlertsShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "show NUMBER", Short: "Print an alert's report, with its evidence", Args: cobra.ExactArgs(1),
		Example: "  stepwatch alerts show 3 --format markdown"}
	var format string
	formatFlag(cmd, &format)
	onAlerts(a, cmd, store.Read, func(ctx context.Context, f *filer.Filer, number int64) error {
		stored, err := f.Project.Alert(ctx, number)
		if err != nil {
			return err
		}
		doc, err := f.Report(ctx, number)
		if err != nil {
			return err
		}
		return a.print(format, stored, func() *document.Document { return doc })
	})
	return cmd
}

func newAlertsFileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "file",
		Short: "Confirm, bisect and profile open alerts on this machine, and bring their issues up to date",
		Long: `File does once what a server does all the time. The forge is the one in
stepwatch.toml or the CI's variables; without one, the evidence is only stored.`,
		Example: "  stepwatch alerts file --dry-run",
		Args:    cobra.NoArgs,
	}
	dryRun := dryRunFlag(cmd)
	unconfirmed := cmd.Flags().Bool("no-measure", false, "run no experiments, and file on the history alone")
	onAlerts(a, cmd, store.Existing, func(ctx context.Context, f *filer.Filer, _ int64) (err error) {
		f.Owner = "command " + rand.Text()
		f.Forge, f.Notifier, err = connectForge(f.Settings, f.Project.Name)
		if *dryRun && errors.Is(err, forge.ErrNoToken) {
			a.note("There is no token, so only new issues are shown, and no news on filed ones.")
		} else if err != nil && !errors.Is(err, forge.ErrUnconfigured) {
			return err
		}
		if *dryRun {
			f.Forge, f.Rehearsal = forge.DryRun(f.Forge, a.stdout), &filer.Rehearsal{}
		} else if f.Forge == nil {
			a.note("No forge is set up, so nothing is posted. 'stepwatch alerts show' has the evidence.")
		}
		if repo, err := git.Open(ctx, f.Settings.Dir); err == nil && !*unconfirmed {
			if f.Dir, err = measure.DirWithin(ctx, repo, f.Settings.Dir); err != nil {
				return err
			}
			f.Origin = job.InCheckout(repo)
			f.Runner = &filer.Here{Executor: &job.Executor{Unconfined: true}, Log: a.stderr,
				Artifacts: filepath.Join(f.Settings.Dir, stateFolder, "artifacts")}
		}
		return f.Step(ctx)
	})
	return cmd
}

func dryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "print what would be posted; post nothing, and store nothing about alerts")
}

// connectForge opens the forge of this CI job or of the settings, and gives the
// settings its address. The secrets then leave the environment, which benchmarks inherit.
func connectForge(settings *config.Config, project string) (forge.Forge, *forge.Notifier, error) {
	defer forge.ForgetSecrets()
	secrets := forge.Secrets{Project: project}
	notifier, err := forge.NewNotifier(secrets)
	if err != nil {
		return nil, nil, err
	}
	options, err := forge.FromCI(settings, secrets)
	if err != nil {
		return nil, notifier, err
	}
	settings.Project.URL = cmp.Or(settings.Project.URL, options.URL())
	opened, err := forge.Open(options)
	return opened, notifier, err
}
