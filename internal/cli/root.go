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

	"stepwatch/internal/text"
)

// Exit statuses, which scripts rely on.
const (
	exitDone       = 0
	exitGateFailed = 1
	exitError      = 2
)

// gateError says that a --fail-on condition was met.
type gateError struct{ reason string }

func (e gateError) Error() string { return e.reason }

// The sections of the list of commands in the help.
const (
	groupHistory = "history"
	groupMeasure = "measure"
	groupLab     = "lab"
)

// commands holds a constructor for each command; each command's file adds its own.
var commands []func(*app) *cobra.Command

func register(constructors ...func(*app) *cobra.Command) {
	commands = append(commands, constructors...)
}

// Main runs one command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot(&app{stdin: stdin, stdout: stdout, stderr: stderr})
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return exitDone
	}
	fmt.Fprintln(stderr, "stepwatch:", text.Block(err.Error()))
	if errors.As(err, &gateError{}) {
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
	root.PersistentFlags().StringVar(&a.configPath, "config", "", "settings `file` (default: the nearest stepwatch.toml)")
	root.AddGroup(
		&cobra.Group{ID: groupHistory, Title: "History:"},
		&cobra.Group{ID: groupMeasure, Title: "Measurement:"},
		&cobra.Group{ID: groupLab, Title: "Lab:"},
	)
	for _, construct := range commands {
		root.AddCommand(construct(a))
	}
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
