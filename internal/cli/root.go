// Package cli is the command line: flags and printing, no logic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"stepwatch/internal/memory"
	"stepwatch/internal/policy"
	"stepwatch/internal/text"
)

// Exit statuses, which scripts rely on.
const (
	exitDone       = 0
	exitGateFailed = 1
	exitError      = 2
)

// Main runs one command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	memory.Pace()
	cobra.EnableCommandSorting = false // the help lists commands in the order of their use
	root := newRoot(&app{stdin: stdin, stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(stderr, "stepwatch:", text.Block(err.Error()))
	refusal, refused := errors.AsType[*policy.Refusal](err)
	if refused && refusal.Status == policy.Fail {
		return exitGateFailed
	}
	return exitError
}

func newRoot(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "stepwatch",
		Short: "Find, confirm and explain changes in performance",
		Example: `  stepwatch demo                          # see it all work on a sample project
  go test -bench=. | stepwatch record     # add a run to the history
  stepwatch detect                        # what changed, and at which commit
  stepwatch compare                       # my changes against the main branch`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.Flags().Bool("version", false, "print the version") // without -v, which elsewhere is --verbose
	root.PersistentFlags().StringVar(&a.configPath, "config", "",
		"settings `file` (default: the nearest stepwatch.toml)")
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("History:", newReadCommand(a), newRecordCommand(a), newImportCommand(a), newExportCommand(a),
		newDetectCommand(a),
		newNoiseCommand(a), newAlertsCommand(a), newRunsCommand(a),
		newHideCommand(a), newRestoreCommand(a), newRenameCommand(a))
	section("Measurement:", newInitCommand(a), newCompareCommand(a), newBisectCommand(a), newRunCommand(a),
		newServiceCommand(a),
		newProfileCommand(a), newDoctorCommand(a))
	section("Lab:", newDemoCommand(a), newServeCommand(a), newWorkerCommand(a), newTokenCommand(a), newBotCommand(a),
		newPublishCommand(a), newBackupCommand(a), newCICommand(a), newDataCommand(a))
	explainMistakes(root)
	return root
}

// interruptible is for commands with something to clean up: the first Ctrl-C
// cancels the context, and a second ends the process as usual.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
