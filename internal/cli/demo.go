package cli

import (
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"

	"stepwatch/internal/demo"
)

func newDemoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the whole loop find a real slowdown in a sample project",
		Long: `Demo makes a small Go repository with a slowdown among its commits. It measures
them, detects the change, confirms, bisects and profiles it, prints the issue
that it would file, and serves the dashboard. It needs only Go and git.`,
		Example: "  stepwatch demo\n  stepwatch demo --serve-for 0",
		Args:    cobra.NoArgs,
	}
	listen := cmd.Flags().String("listen", "127.0.0.1:0", "the `address` of the dashboard; port 0 is any free one")
	serving := cmd.Flags().Duration("serve-for", 0,
		"how long to serve the dashboard (default: until Ctrl-C, or 30s with no terminal)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("serve-for") {
			*serving = 30 * time.Second
			if isTerminal(a.stdin) || isTerminal(a.stdout) {
				*serving = demo.UntilInterrupted
			}
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		listener, err := net.Listen("tcp", *listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		dir, err := os.MkdirTemp("", "stepwatch-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		progress := a.progress()
		defer progress.clear()
		show := &demo.Demo{
			Dir: dir, Listener: listener, Out: a.stdout, Colour: a.colour(), Progress: progress.update,
			Clear: progress.clear,
		}
		return show.Run(ctx, *serving)
	}
	return cmd
}
